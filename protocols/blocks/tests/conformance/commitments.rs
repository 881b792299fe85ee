use blstrs::{G2Projective, Scalar};
use group::Group;
use rand_core::Rng;
use uclab_blocks::{broadcast, commit, zk};
use uclab_runtime::adversary::{Action, Rule};
use uclab_runtime::sim::Outcome;
use uclab_runtime::{Bytes, Ctx, Env, Outputs, PartyId};

use crate::{CHEATER, Stack, cause, plus_one, stacks};

/// Everyone's value as one party sees it, its own among them.
type View<T> = Vec<(PartyId, T)>;

fn secret(ctx: &Ctx) -> u64 {
    ctx.rng().next_u64()
}

fn view<T>(ctx: &Ctx, own: T, mut others: View<T>) -> View<T> {
    assert!(others.is_sorted_by_key(|(party, _)| *party));
    others.insert(ctx.me().code() as usize - 1, (ctx.me(), own));
    others
}

fn agree<T: PartialEq>(views: &Outputs<View<T>>) -> bool {
    views.honest().all(|(_, one)| views.honest().all(|(_, other)| one == other))
}

fn broadcasts(stack: &Stack, env: &mut Env) -> Outputs<View<Bytes>> {
    let broadcast = broadcast::realize(env, &stack.settings);
    env.phase("p", &PartyId::servers(4), async |ctx| {
        let own = Bytes(secret(ctx).to_le_bytes().to_vec());
        let tentative = broadcast.broadcast(ctx.clone(), own.clone())?.await?;
        tentative.confirmation.await?;
        Ok(view(ctx, own, tentative.values))
    })
}

fn commitments(stack: &Stack, env: &mut Env) -> Outputs<View<Bytes>> {
    let commit = commit::realize(env, &stack.settings);
    env.phase("p", &PartyId::servers(4), async |ctx| {
        let own = Bytes(secret(ctx).to_le_bytes().to_vec());
        let committed = commit.commit(ctx.clone(), own.clone())?.await?;
        Ok(view(ctx, own, committed.take(())?.await?))
    })
}

/// The cheater's witness is off by `error`.
fn proofs(stack: &Stack, env: &mut Env, error: u64) -> Outputs<View<G2Projective>> {
    let zk = zk::realize::<G2Projective>(env, &stack.settings);
    env.phase("p", &PartyId::servers(4), async |ctx| {
        let witness = Scalar::from(secret(ctx));
        let claimed = witness + Scalar::from(if ctx.me() == CHEATER { error } else { 0 });
        let point = G2Projective::generator() * witness;
        let committed = zk.commit(ctx.clone(), point, &claimed)?.await?;
        Ok(view(ctx, point, committed.take(())?.await?))
    })
}

/// Honest runs deliver, and an equivocator never splits the honest parties.
fn conforms<T: PartialEq>(stack: &Stack, run: impl Fn(&mut Env) -> Outputs<View<T>>) {
    stack.run(4, &[], |env| {
        let views = run(env);
        assert!(views.complete() && agree(&views));
    });
    let report = stack.run(4, &[Rule::new(Action::Equivocate)], |env| assert!(agree(&run(env))));
    assert!(report.aborts.iter().all(|abort| abort.culprit.is_none_or(|c| c == CHEATER)));
    assert_ne!(report.outcome, Outcome::Stalled);
}

#[test]
fn broadcast_conforms() {
    for stack in stacks(broadcast::declare) {
        conforms(&stack, |env| broadcasts(&stack, env));
    }
}

#[test]
fn commitments_conform() {
    for stack in stacks(commit::declare) {
        conforms(&stack, |env| commitments(&stack, env));
    }
}

#[test]
fn committed_proofs_conform_and_need_the_witness() {
    for stack in stacks(zk::declare::<G2Projective>) {
        conforms(&stack, |env| proofs(&stack, env, 0));
        let report =
            stack.run(4, &[], |env| assert_eq!(proofs(&stack, env, 1).honest().count(), 0));
        assert_eq!(cause(&report), Some(("proof-verifies", Some(CHEATER))));
    }
}

#[test]
fn without_the_echo_an_equivocator_splits_the_parties() {
    let (stack, rules) = (&stacks(broadcast::declare)[0], [Rule::new(Action::Equivocate)]);
    let report = stack.run(4, &rules, |env| drop(broadcasts(stack, env)));
    assert_eq!(cause(&report), Some(("echo-matches", None)));
    let weakened = stack.simulation(4).rules(&rules).skip(&["echo-matches".into()]);
    weakened.run(|env| assert!(!agree(&broadcasts(stack, env)))).unwrap();
}

#[test]
fn a_commitment_binds() {
    for stack in stacks(commit::declare).iter().filter(|stack| !stack.is_ideal("commit")) {
        for field in ["value", "salt"] {
            let report =
                stack.run(4, &[plus_one("opening", field)], |env| drop(commitments(stack, env)));
            assert_eq!(cause(&report), Some(("commitment-opens", Some(CHEATER))));
        }
    }
}

#[test]
fn nobody_opens_before_all_have_committed() {
    for stack in stacks(commit::declare) {
        let report =
            stack.run(4, &[Rule::new(Action::Crash)], |env| drop(commitments(&stack, env)));
        let early = |message: &str| ["broadcast", "receipt"].contains(&message);
        assert_eq!(report.waiting.iter().filter(|wait| early(&wait.message)).count(), 3);
    }
}

#[test]
fn direct_proofs_need_the_witness_and_the_verifiers_statement() {
    let bases = [G2Projective::generator(), G2Projective::generator().double()];
    let point = bases[0] * Scalar::from(3) + bases[1] * Scalar::from(5);
    let members = [CHEATER, PartyId::server(1), PartyId::server(3)];
    for stack in stacks(zk::declare_direct::<G2Projective>) {
        for (witness, expected, valid) in
            [([3, 5], point, true), ([3, 6], point, false), ([3, 5], -point, false)]
        {
            let report = stack.run(3, &[], |env| {
                let zk = zk::realize_direct(env, &stack.settings);
                env.phase("p", &members, async |ctx| match ctx.me() {
                    CHEATER => zk.prove(ctx.clone(), &bases, point, &witness.map(Scalar::from)),
                    _ => zk.verify(ctx.clone(), &bases, expected).await,
                });
            });
            assert_eq!(cause(&report), (!valid).then_some(("proof-verifies", Some(CHEATER))));
            assert!(report.waiting.is_empty());
        }
    }
}
