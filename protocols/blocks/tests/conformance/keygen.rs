use blstrs::{G2Projective, Scalar};
use group::Group;
use uclab_blocks::keygen::{self, CorruptShares, Delivery, KeyShare};
use uclab_primitives::sharing::Quorum;
use uclab_runtime::adversary::{Adversary, Decision, Port};
use uclab_runtime::{Env, Outputs, PartyId};

use crate::{CHEATER, Stack, cause, plus_one, stacks};

fn all_stacks() -> Vec<Stack> {
    stacks(keygen::declare::<G2Projective>)
}

fn generate(stack: &Stack, env: &mut Env, t: u16, n: u16) -> Outputs<KeyShare<G2Projective>> {
    let keygen = keygen::realize(env, &stack.settings, t);
    env.phase("p", &PartyId::servers(n), async |ctx| keygen.generate(ctx.clone()).await)
}

/// Whether the shares of `parties` interpolate to the secret key.
fn recovers(keys: &Outputs<KeyShare<G2Projective>>, parties: &[u16]) -> bool {
    let key = |party| keys.get(PartyId::server(party)).unwrap();
    let coefficients = Quorum::new(parties, parties.len(), 99).unwrap().coefficients::<Scalar>();
    let secret: Scalar = parties.iter().zip(coefficients).map(|(&p, l)| *key(p).secret * l).sum();
    G2Projective::generator() * secret == key(1).public_key
}

#[test]
fn exactly_t_shares_recover_one_agreed_key() {
    for stack in all_stacks() {
        for (t, n) in [(1, 2), (2, 3), (3, 3)] {
            stack.run(n, &[], |env| {
                let keys = generate(&stack, env, t, n);
                let first = keys.get(PartyId::server(1)).unwrap();
                for (party, key) in keys.iter() {
                    assert_eq!(
                        (key.public_key, &key.public_shares),
                        (first.public_key, &first.public_shares)
                    );
                    let public_share = key.public_shares[party.code() as usize - 1];
                    assert_eq!(G2Projective::generator() * *key.secret, public_share);
                }
                for subset in 1..1u16 << n {
                    let parties = Vec::from_iter((1..=n).filter(|p| subset >> (p - 1) & 1 == 1));
                    assert_eq!(recovers(&keys, &parties), parties.len() >= t.into());
                }
            });
        }
    }
}

#[test]
fn the_real_protocol_takes_three_rounds() {
    let stack = &all_stacks()[0];
    let report = stack.run(4, &[], |env| drop(generate(stack, env, 2, 4)));
    assert_eq!((report.phases[0].rounds, report.ideal.len()), (3, 0));
}

#[test]
fn a_bad_share_to_any_party_is_caught_unless_all_must_sign() {
    for stack in all_stacks().iter().filter(|stack| !stack.is_ideal("keygen")) {
        for victim in ["1", "3"] {
            let mut rule = plus_one("key-share", "share");
            rule.to = Some(victim.into());
            let rules = [rule];
            let report = stack.run(3, &rules, |env| drop(generate(stack, env, 2, 3)));
            assert_eq!(cause(&report), Some(("shares-on-polynomial", None)));
            stack.run(3, &rules, |env| assert!(recovers(&generate(stack, env, 3, 3), &[1, 2, 3])));
        }
    }
}

struct Chooser {
    withheld: Vec<PartyId>,
}

impl Adversary for Chooser {
    fn decide(&mut self, _: &mut Port, decision: &mut Decision) {
        if let Some(chosen) = decision.value::<CorruptShares<Scalar>>() {
            chosen.shares = vec![Scalar::from(42)];
        }
        if let Some(delivery) = decision.value::<Delivery<G2Projective>>() {
            delivery.withheld.clone_from(&self.withheld);
        }
    }
}

#[test]
fn the_ideal_adversary_chooses_its_shares_and_who_gets_one() {
    let (stack, victim) = (all_stacks().remove(0).with("keygen", "ideal"), PartyId::server(3));
    let run = stack.simulation(3).attack(Box::new(Chooser { withheld: vec![victim] })).run(|env| {
        let keys = generate(&stack, env, 2, 3);
        assert_eq!(*keys.get(CHEATER).unwrap().secret, Scalar::from(42));
        assert!(recovers(&keys, &[1, 2]) && keys.get(victim).is_none());
    });
    assert_eq!(cause(&run.unwrap()), Some(("adversary-aborted", None)));
}
