//! The suites of multiplication, of the proofs about its keys, and of F_Zero.

use std::collections::BTreeSet;

use uclab_homomorphic::{Params, Primes, SecretKey};
use uclab_runtime::sim::RunReport;
use uclab_runtime::{Env, PartyId};

use super::candidate::Candidate;
use crate::mul::key_proofs::FKeyProofs;
use crate::mul::{Demand, FMul};
use crate::wire::WireField;
use crate::zero::FZero;

const ALICE: PartyId = PartyId::server(2);
const BOB: PartyId = PartyId::server(1);
const DEMAND: Demand = Demand { setups: 1, open_products: 4, products_per_request: 1 };

/// Tests a realization of multiplication between honest parties. The shares of a product are fresh
/// and add up, also in a batch that takes its inputs in stages.
pub fn mul<F: WireField>(candidate: &Candidate<FMul<F>>) {
    let (big, zero) = (-F::from(3), F::ZERO);
    let inputs = [[big, big], [big, big], [zero, big], [big, zero]];
    candidate.run_honestly(2, |env| {
        let shares = Vec::from_iter(multiply(candidate, env, &inputs).into_iter().flatten());
        assert_eq!(distinct(shares.concat()), 8, "a share is missing, or repeats");
        assert!(
            shares.iter().zip(inputs).all(|([c, d], [a, b])| *c + d == a * b),
            "a product is wrong"
        );
    });
    candidate.run_honestly(2, |env| multiply_in_stages(candidate, env));
}

fn distinct<F: WireField>(values: Vec<F>) -> usize {
    BTreeSet::from_iter(values.iter().map(|value| value.to_repr().as_ref().to_vec())).len()
}

/// Alice's and Bob's shares for each pair of inputs, where both got one.
fn multiply<F: WireField>(
    candidate: &Candidate<FMul<F>>,
    env: &mut Env,
    inputs: &[[F; 2]],
) -> Vec<Option<[F; 2]>> {
    let (multiplier, pair) = (candidate.build(env, &DEMAND), [ALICE, BOB]);
    let roles = env.phase("setup", &pair, async |ctx| match ctx.me() {
        ALICE => multiplier.alice(ctx.clone()).await.map(Ok),
        _ => multiplier.bob(ctx.clone()).await.map(Err),
    });
    let product = |&[a, b]: &[F; 2]| {
        let shares = env.phase("multiply", &pair, async |ctx| match roles.own(ctx)? {
            Ok(alice) => alice.multiply(ctx.clone(), vec![a]).await,
            Err(bob) => bob.multiply(ctx.clone(), vec![b]).await,
        });
        Some([shares.get(ALICE)?[0], shares.get(BOB)?[0]])
    };
    inputs.iter().map(product).collect()
}

fn multiply_in_stages<F: WireField>(candidate: &Candidate<FMul<F>>, env: &mut Env) {
    let inputs = |party: PartyId| Vec::from_iter((1..=4).map(|k| -F::from(k * party.code())));
    let multiplier = candidate.build(env, &DEMAND);
    let shares = env.phase("all", &[ALICE, BOB], async |ctx| {
        let (own, setup, batch) = (inputs(ctx.me()), ctx.child("setup"), ctx.child("batch"));
        let (mut shares, mut rest) = match ctx.me() {
            ALICE => multiplier.alice(setup).await?.prepare(batch, own[..1].into(), 3).await?,
            _ => multiplier.bob(setup).await?.prepare(batch, own[..1].into(), 3).await?,
        };
        shares.extend(rest.multiply(ctx.child(1), own[1..3].into()).await?);
        shares.extend(rest.multiply(ctx.child(2), own[3..].into()).await?);
        Ok(shares)
    });
    let [c, d] =
        [ALICE, BOB].map(|party| shares.get(party).expect("a party gets no shares of a batch"));
    let is_right = |k: usize| c[k] + d[k] == inputs(ALICE)[k] * inputs(BOB)[k];
    assert!((0..4).all(is_right), "a product in a batch is wrong");
}

/// Tests a realization of the proofs about a multiplier's key. A proof holds for its own key, and
/// not for another that the ideal check of the modulus has found unsound.
pub fn key_proofs(candidate: &Candidate<FKeyProofs>) {
    let params = Params::joye_libert(false);
    candidate.run_honestly(1, |env| {
        let proofs = candidate.build(env, &());
        env.phase("prove", &[BOB], async |ctx| {
            let rng = &mut ctx.rng();
            let [own, other] =
                [1, 2].map(|party| SecretKey::new(params, Primes::for_tests(&params, party), rng));
            let proof = proofs.prove(ctx, &own, rng);
            assert!(proofs.verify(ctx, BOB, own.public(), &proof, true), "a sound key is refused");
            assert!(
                !proofs.verify(ctx, BOB, other.public(), &proof, false),
                "a proof holds for another key"
            );
            Ok(())
        });
    });
}

/// Tests a realization of F_Zero among honest servers. The shares are fresh, and add up to zero for
/// any set of members.
pub fn zero<F: WireField>(candidate: &Candidate<FZero<F>>) {
    sample_zeros(candidate);
}

fn sample_zeros<F: WireField>(candidate: &Candidate<FZero<F>>) -> RunReport {
    candidate.run_honestly(4, |env| {
        let zero = candidate.build(env, &());
        let setups =
            env.phase("setup", &PartyId::servers(4), async |ctx| zero.setup(ctx.clone()).await);
        let mut all = Vec::new();
        for members in [&[1, 2][..], &[1, 2], &[2, 3, 4], &[1, 2, 3, 4]] {
            let members = Vec::from_iter(members.iter().copied().map(PartyId::server));
            let shares = env
                .phase("sample", &members, async |ctx| setups.own(ctx)?.sample(ctx.clone()).await);
            for k in 0..2 {
                let sum: F = shares.iter().map(|(_, shares)| shares[k]).sum();
                assert!(sum == F::ZERO, "the shares of {members:?} do not add up to zero");
            }
            all.extend(shares.iter().flat_map(|(_, shares)| *shares));
        }
        assert_eq!(distinct(all), 2 * 11, "a share is missing, or repeats");
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::conformance::candidate::bundled::{CHEATER, candidates, cause};
    use crate::conformance::candidate::plus_one;
    use crate::{mul, zero};
    use blstrs::Scalar;
    use ff::Field;

    /// Every multiplier under both profiles, over each choice that makes a difference to it. The key
    /// proofs are slow, and have a suite of their own.
    fn multipliers() -> Vec<Candidate<FMul<Scalar>>> {
        let matters = |candidate: &Candidate<_>| {
            let is_over_ot = candidate.choice("mul").starts_with("dkls");
            candidate.is_ideal("key_proofs")
                && (is_over_ot || candidate.is_ideal("ot") && candidate.is_ideal("base_ot"))
        };
        let under = |profile| {
            let all = candidates(mul::declare::<Scalar>).into_iter().filter(matters);
            all.map(move |candidate| candidate.with("params.profile", profile))
        };
        ["hardened", "paper"].into_iter().flat_map(under).collect()
    }

    #[test]
    fn the_bundled_multipliers_conform() {
        multipliers().iter().for_each(super::mul);
    }

    #[test]
    fn the_bundled_key_proofs_and_sharings_of_zero_conform() {
        candidates(mul::key_proofs::declare).iter().for_each(key_proofs);
        candidates(zero::declare::<Scalar>).iter().for_each(super::zero::<Scalar>);
    }

    #[test]
    fn sampling_a_zero_sends_nothing() {
        for candidate in &candidates(zero::declare::<Scalar>) {
            let report = sample_zeros::<Scalar>(candidate);
            assert!(report.phases[1..].iter().all(|phase| phase.messages == 0));
        }
    }

    #[test]
    fn a_failed_multiplication_ruins_the_setup() {
        for candidate in &multipliers() {
            let mut rule = match candidate.choice("mul") {
                "dkls18" => plus_one("mul-reply", "corrections"),
                "dkls19" => plus_one("mul-batch-reply", "corrections"),
                _ => continue,
            };
            rule.nth = Some(1..=1);
            let inputs = [[Scalar::ONE; 2]; 2];
            let report = candidate
                .run(2, &[rule], |env| assert_eq!(multiply(candidate, env, &inputs), [None; 2]));
            assert_eq!(cause(&report), Some(("mul-consistent", Some(CHEATER))));
            assert_eq!(report.aborts[1].check, "ot-setup-intact");
        }
    }
}
