//! The suite of F_KG.

use uclab_primitives::sharing::Quorum;
use uclab_runtime::{Env, Outputs, PartyId};

use super::candidate::Candidate;
use crate::keygen::{FKeyGen, KeyShare, Sharing, is_valid, number};
use crate::wire::Curve;

/// Tests a realization of F_KG. Honest servers agree on a fresh key, which any t of their shares
/// give and no fewer. Whatever one server changes in its messages, no honest one accepts a share
/// that does not fit, or another key than the others, and none is blamed.
pub fn keygen<G: Curve>(candidate: &Candidate<FKeyGen<G>>) {
    honest_servers_share_a_fresh_key(candidate);
    candidate.run_with_cheaters(3, |env| are_sound(&generate(candidate, env, 2, 3), 2));
}

fn generate<G: Curve>(
    candidate: &Candidate<FKeyGen<G>>,
    env: &mut Env,
    t: u16,
    n: u16,
) -> Outputs<KeyShare<G>> {
    let keygen = candidate.build(env, &Sharing::new(t, n));
    env.phase("keygen", &PartyId::servers(n), async |ctx| keygen.generate(ctx.clone()).await)
}

fn are_sound<G: Curve>(keys: &Outputs<KeyShare<G>>, t: u16) -> bool {
    keys.honest().all(|(party, key)| {
        let agree = keys.honest().all(|(_, other)| other.public_shares == key.public_shares);
        agree && key.number == number(party) && is_valid(key, t)
    })
}

/// Whether the shares of `parties` interpolate to the secret key.
fn recovers<G: Curve>(keys: &Outputs<KeyShare<G>>, parties: &[u16]) -> bool {
    let key = |party| keys.get(PartyId::server(party)).expect("every server has a share");
    let quorum = Quorum::new(parties, parties.len(), u16::MAX.into()).expect("they are distinct");
    G::generator() * quorum.interpolate(|party| *key(party).secret) == key(1).public_key
}

fn honest_servers_share_a_fresh_key<G: Curve>(candidate: &Candidate<FKeyGen<G>>) {
    for (t, n) in [(1, 2), (2, 3), (3, 3)] {
        candidate.run_honestly(n, |env| {
            let [keys, next] = [(); 2].map(|()| generate(candidate, env, t, n));
            assert!(keys.complete() && next.complete(), "an honest server gets no share");
            assert!(are_sound(&keys, t), "the shares of a {t}-of-{n} key do not fit together");
            for subset in 1..1u16 << n {
                let parties = Vec::from_iter((1..=n).filter(|p| subset >> (p - 1) & 1 == 1));
                let are_enough = parties.len() >= t.into();
                assert_eq!(
                    recovers(&keys, &parties),
                    are_enough,
                    "servers {parties:?} of a {t}-of-{n} key"
                );
            }
            let public_key =
                |keys: &Outputs<KeyShare<G>>| keys.iter().next().map(|(_, key)| key.public_key);
            assert!(public_key(&keys) != public_key(&next), "two sessions give the same key");
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::conformance::candidate::bundled::{CHEATER, candidates, cause};
    use crate::conformance::candidate::plus_one;
    use crate::keygen::{CorruptShares, Delivery, declare};
    use blstrs::{G2Projective, Scalar};
    use uclab_runtime::adversary::{Adversary, Decision, Port};

    fn all_candidates() -> Vec<Candidate<FKeyGen<G2Projective>>> {
        candidates(declare::<G2Projective>)
    }

    #[test]
    fn the_bundled_realizations_conform() {
        all_candidates().iter().for_each(honest_servers_share_a_fresh_key);
        for (key, value) in
            [("realize.keygen", "dkg"), ("realize.zk", "ideal"), ("realize.keygen", "ideal")]
        {
            keygen(
                &Candidate::<FKeyGen<k256::ProjectivePoint>>::declared(
                    declare::<k256::ProjectivePoint>,
                )
                .with(key, value),
            );
        }
    }

    #[test]
    fn the_real_protocol_takes_three_rounds() {
        let candidate = &all_candidates()[0];
        let report = candidate.run(4, &[], |env| drop(generate(candidate, env, 2, 4)));
        assert_eq!((report.phases[0].rounds, report.ideal.len()), (3, 0));
    }

    #[test]
    fn a_bad_share_to_any_party_is_caught_unless_all_must_sign() {
        for candidate in all_candidates().iter().filter(|candidate| !candidate.is_ideal("keygen")) {
            for victim in ["1", "3"] {
                let mut rule = plus_one("key-share", "share");
                rule.to = Some(victim.into());
                let rules = [rule];
                let report = candidate.run(3, &rules, |env| drop(generate(candidate, env, 2, 3)));
                assert_eq!(cause(&report), Some(("shares-on-polynomial", None)));
                candidate.run(3, &rules, |env| {
                    assert!(recovers(&generate(candidate, env, 3, 3), &[1, 2, 3]))
                });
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
        let (candidate, victim) =
            (all_candidates().remove(0).with("realize.keygen", "ideal"), PartyId::server(3));
        let run = candidate
            .simulation(3)
            .corrupt(&[CHEATER])
            .attack(Box::new(Chooser { withheld: vec![victim] }))
            .run(|env| {
                let keys = generate(&candidate, env, 2, 3);
                assert_eq!(*keys.get(CHEATER).unwrap().secret, Scalar::from(42));
                assert!(recovers(&keys, &[1, 2]) && keys.get(victim).is_none());
            });
        assert_eq!(cause(&run.unwrap()), Some(("adversary-aborted", None)));
    }
}
