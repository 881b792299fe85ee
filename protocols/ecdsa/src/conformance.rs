//! What every realization of F_Inv must do, as a function for its author's tests.

use k256::{ProjectivePoint, Scalar};
pub use uclab_blocks::conformance::Candidate;
use uclab_blocks::mul::{self, Demand, FMul};
use uclab_runtime::PartyId;

use crate::inverse::{FInv, Multipliers, SPARE_PRODUCTS, Sampled, pair};

/// Tests a realization of F_Inv among two to five honest signers. They agree on a fresh R and on
/// the pad, their shares add up to the pad over k, and each pair has its spare products.
///
/// # Panics
/// At the first thing that the functionality does not allow.
pub fn inverse(candidate: Candidate<FInv>) {
    let candidate = candidate.beside(mul::declare_batched::<Scalar>).with("realize.mul", "ideal");
    for n in 2..=5 {
        candidate.run_honestly(n, |env| {
            let demand = Demand { setups: 0, open_products: 0, products_per_request: 0 };
            let multiplier =
                candidate.settings().resolve::<FMul<Scalar>>(&demand).expect("it is ideal");
            let (multiplier, inverse) = (multiplier.build(env), candidate.build(env, &()));
            let signers = PartyId::servers(n);
            let links = env
                .phase("setup", &signers, async |ctx| Multipliers::set_up(ctx, &*multiplier).await);
            let nonces = [(); 2].map(|()| {
                let outputs = env.phase("sample", &signers, async |ctx| {
                    let Sampled { inverse, batches, nonce, pad } =
                        inverse.sample(ctx.clone(), links.own(ctx)?).await?;
                    assert_eq!(batches.len(), ctx.others().len(), "a peer has no batch");
                    for (peer, mut batch) in batches {
                        batch
                            .multiply(pair(ctx, "spare", peer), vec![Scalar::ONE; SPARE_PRODUCTS])
                            .await?;
                    }
                    let nonce = nonce.await?;
                    Ok((*inverse, nonce, pad.take(())?.await?))
                });
                let &(_, nonce, pad) = outputs.get(signers[0]).expect("a signer has no output");
                assert!(
                    outputs.iter().all(|(_, own)| (own.1, own.2) == (nonce, pad)),
                    "signers disagree"
                );
                let padded_inverse: Scalar = outputs.iter().map(|(_, own)| own.0).sum();
                let fits = pad != Scalar::ZERO
                    && nonce * padded_inverse == ProjectivePoint::GENERATOR * pad;
                assert!(fits, "the shares of {n} signers do not add up to the pad over k");
                nonce
            });
            assert_ne!(nonces[0], nonces[1], "two sessions give the same nonce");
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bundled_realizations_conform() {
        for name in ["tree", "ideal"] {
            inverse(Candidate::declared(crate::inverse::declare).with("realize.inv", name));
        }
    }
}
