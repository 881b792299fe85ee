//! The suites of broadcast, F_Com, F_Com-ZK and F_ZK.

use rand_core::Rng;
use uclab_runtime::registry::Interface;
use uclab_runtime::sim::RunReport;
use uclab_runtime::{Bytes, Ctx, Env, Outputs, PartyId};

use super::candidate::Candidate;
use crate::broadcast::FBroadcast;
use crate::commit::FCom;
use crate::wire::Curve;
use crate::zk::{FComZk, FZk};

const SERVERS: u16 = 3;
const PROVER: PartyId = PartyId::server(2);

/// Tests a realization of broadcast. Honest servers get all values, and never different ones.
pub fn broadcast(candidate: &Candidate<FBroadcast>) {
    all_see_the_same(candidate, |env| broadcasts(candidate, env));
}

/// Tests a realization of F_Com. Honest servers get all values, and never different ones.
pub fn commit(candidate: &Candidate<FCom>) {
    all_see_the_same(candidate, |env| commitments(candidate, env));
}

/// Tests a realization of F_Com-ZK. Honest servers get all points, never different ones, and none
/// whose prover had a wrong witness.
pub fn committed_proofs<G: Curve>(candidate: &Candidate<FComZk<G>>) {
    all_see_the_same(candidate, |env| proofs(candidate, env, 0));
    let simulation = candidate.simulation(SERVERS).corrupt(&[PROVER]);
    let run = simulation.run(|env| {
        assert_eq!(proofs(candidate, env, 1).honest().count(), 0, "a wrong witness is accepted");
    });
    let aborts = run.expect("the candidate has a bug").aborts;
    assert_eq!(
        aborts.first().and_then(|abort| abort.culprit),
        Some(PROVER),
        "the prover is not blamed"
    );
}

/// Tests a realization of F_ZK. A proof convinces just if the witness fits the verifier's statement.
pub fn direct_proofs<G: Curve>(candidate: &Candidate<FZk<G>>) {
    prove_directly(candidate);
}

/// The reports of a valid proof, of one with a wrong witness, and of one for another statement.
fn prove_directly<G: Curve>(candidate: &Candidate<FZk<G>>) -> Vec<RunReport> {
    let bases = [G::generator(), G::generator().double()];
    let point = bases[0] * G::Scalar::from(3) + bases[1] * G::Scalar::from(5);
    let members = [PROVER, PartyId::server(1), PartyId::server(3)];
    let mut reports = Vec::new();
    for (witness, expected, is_valid) in
        [([3, 5], point, true), ([3, 6], point, false), ([3, 5], -point, false)]
    {
        let run = candidate.simulation(SERVERS).corrupt(&[PROVER]).run(|env| {
            let zk = candidate.build(env, &());
            let verdicts = env.phase("prove", &members, async |ctx| match ctx.me() {
                PROVER => zk.prove(ctx.clone(), &bases, point, &witness.map(G::Scalar::from)),
                _ => zk.verify(ctx.clone(), &bases, expected).await,
            });
            assert_eq!(
                verdicts.honest().count(),
                if is_valid { 2 } else { 0 },
                "a verdict is wrong"
            );
        });
        let report = run.expect("the candidate has a bug");
        assert!(
            report.aborts.iter().all(|abort| abort.culprit == Some(PROVER)),
            "the prover is not blamed"
        );
        assert!(report.waiting.is_empty(), "a verifier is left waiting");
        reports.push(report);
    }
    reports
}

fn all_see_the_same<I: Interface, T: PartialEq>(
    candidate: &Candidate<I>,
    run: impl Fn(&mut Env) -> Outputs<View<T>>,
) {
    candidate.run_honestly(SERVERS, |env| {
        let views = run(env);
        assert!(views.complete() && agree(&views), "honest servers do not get each other's values");
    });
    candidate.run_with_cheaters(SERVERS, |env| agree(&run(env)));
}

/// Everyone's value as one party sees it, its own among them.
type View<T> = Vec<(PartyId, T)>;

fn secret(ctx: &Ctx) -> u64 {
    ctx.rng().next_u64()
}

fn view<T>(ctx: &Ctx, own: T, mut others: View<T>) -> View<T> {
    assert!(
        others.is_sorted_by_key(|(party, _)| *party),
        "the values are not in rising order of parties"
    );
    others.insert(ctx.me().code() as usize - 1, (ctx.me(), own));
    others
}

fn agree<T: PartialEq>(views: &Outputs<View<T>>) -> bool {
    views.honest().all(|(_, one)| views.honest().all(|(_, other)| one == other))
}

fn broadcasts(candidate: &Candidate<FBroadcast>, env: &mut Env) -> Outputs<View<Bytes>> {
    let broadcast = candidate.build(env, &());
    env.phase("exchange", &env.servers(), async |ctx| {
        let own = Bytes(secret(ctx).to_le_bytes().to_vec());
        let tentative = broadcast.broadcast(ctx.clone(), own.clone())?.await?;
        tentative.confirmation.await?;
        Ok(view(ctx, own, tentative.values))
    })
}

fn commitments(candidate: &Candidate<FCom>, env: &mut Env) -> Outputs<View<Bytes>> {
    let commit = candidate.build(env, &());
    env.phase("exchange", &env.servers(), async |ctx| {
        let own = Bytes(secret(ctx).to_le_bytes().to_vec());
        let committed = commit.commit(ctx.clone(), own.clone())?.await?;
        Ok(view(ctx, own, committed.take(())?.await?))
    })
}

/// The prover's witness is off by `error`.
fn proofs<G: Curve>(
    candidate: &Candidate<FComZk<G>>,
    env: &mut Env,
    error: u64,
) -> Outputs<View<G>> {
    let zk = candidate.build(env, &());
    env.phase("exchange", &env.servers(), async |ctx| {
        let witness = G::Scalar::from(secret(ctx));
        let claimed = witness + G::Scalar::from(if ctx.me() == PROVER { error } else { 0 });
        let point = G::generator() * witness;
        let committed = zk.commit(ctx.clone(), point, &claimed)?.await?;
        Ok(view(ctx, point, committed.take(())?.await?))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::conformance::candidate::bundled::{CHEATER, candidates, cause};
    use crate::conformance::candidate::plus_one;
    use crate::{broadcast, commit, zk};
    use k256::ProjectivePoint;
    use uclab_runtime::adversary::{Action, Rule};
    use uclab_runtime::sim::Outcome;

    #[test]
    fn the_bundled_realizations_conform() {
        candidates(broadcast::declare).iter().for_each(super::broadcast);
        candidates(commit::declare).iter().for_each(super::commit);
        candidates(zk::declare::<ProjectivePoint>)
            .iter()
            .for_each(committed_proofs::<ProjectivePoint>);
        candidates(zk::declare_direct::<ProjectivePoint>)
            .iter()
            .for_each(direct_proofs::<ProjectivePoint>);
    }

    fn withstands_an_equivocator<I: Interface, T: PartialEq>(
        candidate: &Candidate<I>,
        run: impl Fn(&mut Env) -> Outputs<View<T>>,
    ) {
        let rules = [Rule::new(Action::Equivocate)];
        let report = candidate.run(4, &rules, |env| assert!(agree(&run(env))));
        assert!(report.aborts.iter().flat_map(|abort| &abort.culprits).all(|&c| c == CHEATER));
        assert_ne!(report.outcome, Outcome::Stalled);
    }

    #[test]
    fn an_equivocator_among_four_neither_splits_nor_stalls_the_others() {
        for candidate in &candidates(broadcast::declare) {
            withstands_an_equivocator(candidate, |env| broadcasts(candidate, env));
        }
        for candidate in &candidates(commit::declare) {
            withstands_an_equivocator(candidate, |env| commitments(candidate, env));
        }
        for candidate in &candidates(zk::declare::<ProjectivePoint>) {
            withstands_an_equivocator(candidate, |env| {
                proofs::<ProjectivePoint>(candidate, env, 0)
            });
        }
    }

    #[test]
    fn a_wrong_proof_fails_the_check_of_that_name() {
        let caught = Some(("proof-verifies", Some(CHEATER)));
        for candidate in &candidates(zk::declare::<ProjectivePoint>) {
            let run = |env: &mut Env| drop(proofs::<ProjectivePoint>(candidate, env, 1));
            assert_eq!(cause(&candidate.run(4, &[], run)), caught);
        }
        for candidate in &candidates(zk::declare_direct::<ProjectivePoint>) {
            let reports = prove_directly::<ProjectivePoint>(candidate);
            assert_eq!(Vec::from_iter(reports.iter().map(cause)), [None, caught, caught]);
        }
    }

    #[test]
    fn without_the_echo_an_equivocator_splits_the_parties() {
        let (candidate, rules) =
            (&candidates::<FBroadcast>(broadcast::declare)[0], [Rule::new(Action::Equivocate)]);
        let report = candidate.run(SERVERS, &rules, |env| drop(broadcasts(candidate, env)));
        assert_eq!(cause(&report), Some(("echo-matches", None)));
        let weakened = candidate
            .simulation(SERVERS)
            .corrupt(&[CHEATER])
            .rules(&rules)
            .skip(&["echo-matches".into()]);
        weakened.run(|env| assert!(!agree(&broadcasts(candidate, env)))).unwrap();
    }

    #[test]
    fn a_commitment_binds() {
        for candidate in candidates::<FCom>(commit::declare)
            .iter()
            .filter(|candidate| !candidate.is_ideal("commit"))
        {
            for field in ["value", "salt"] {
                let report = candidate.run(SERVERS, &[plus_one("opening", field)], |env| {
                    drop(commitments(candidate, env))
                });
                assert_eq!(cause(&report), Some(("commitment-opens", Some(CHEATER))));
            }
        }
    }

    #[test]
    fn nobody_opens_before_all_have_committed() {
        for candidate in candidates::<FCom>(commit::declare) {
            let report = candidate.run(SERVERS, &[Rule::new(Action::Crash)], |env| {
                drop(commitments(&candidate, env))
            });
            let early = |message: &str| ["broadcast", "receipt"].contains(&message);
            assert_eq!(report.waiting.iter().filter(|wait| early(&wait.message)).count(), 2);
        }
    }
}
