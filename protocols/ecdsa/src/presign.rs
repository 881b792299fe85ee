//! Protocol 4 up to step 7, with the merged check of section 5: all that needs no message.

use group::Group;
use k256::elliptic_curve::ops::Reduce;
use k256::elliptic_curve::point::AffineCoordinates;
use k256::{ProjectivePoint, Scalar};
use uclab_blocks::commit::Commit;
use uclab_blocks::wire::Point;
use uclab_primitives::sharing::Quorum;
use uclab_runtime::registry::Spec;
use uclab_runtime::{Abort, Bytes, Check, Ctx, Requirement, codec};
use zeroize::Zeroizing;

use crate::inverse::{Inverse, Sampled};
use crate::links::{Multipliers, pair};
use crate::{KeyShare, WirePoint};

const GAMMA_1: Check = Check::new("gamma-1", "The shares of k and of its inverse fit each other");
const GAMMA_2: Check = Check::new("gamma-2", "The signers multiplied the inverse by the key");
const GAMMA_3: Check = Check::new("gamma-3", "The signers multiplied the key by the inverse of k");
const PAD_INVERTIBLE: Requirement = Requirement::new("pad-invertible", "No signer's pad is zero");
const NONCE_VALID: Requirement =
    Requirement::new("nonce-valid", "R is not the identity, and r is not zero");

/// Signing consumes it, and takes a message and never a digest: R is known by then.
pub(crate) struct Presignature {
    pub(crate) public_key: ProjectivePoint,
    pub(crate) r: Scalar,
    /// Shares of 1 / k and of sk / k.
    pub(crate) v: Zeroizing<Scalar>,
    pub(crate) w: Zeroizing<Scalar>,
}

impl Presignature {
    /// Step 8
    pub(crate) fn share(self, digest: Scalar) -> Scalar {
        digest * *self.v + self.r * *self.w
    }
}

/// A signer's shares of the key and of the padded inverse: those that it goes by, and those that
/// it puts into the multipliers.
pub(crate) struct Inputs {
    pub(crate) own: [Scalar; 2],
    pub(crate) multiplied: [Scalar; 2],
}

/// One signer's check values.
pub(crate) struct Gammas {
    pub(crate) values: [ProjectivePoint; 3],
    pub(crate) public_key: ProjectivePoint,
}

/// All signers' check values, added up, and the pad.
pub(crate) struct Opened {
    pub(crate) sums: [ProjectivePoint; 3],
    pub(crate) pad: Scalar,
}

pub(crate) fn declare(spec: Spec) -> Spec {
    spec.check(&GAMMA_1)
        .check(&GAMMA_2)
        .check(&GAMMA_3)
        .requirement(&PAD_INVERTIBLE)
        .requirement(&NONCE_VALID)
}

/// r, unless there is none.
pub(crate) fn x_coordinate(nonce: &ProjectivePoint) -> Option<Scalar> {
    Some(Scalar::reduce(&nonce.to_affine().x()))
        .filter(|r| !bool::from(nonce.is_identity() | r.is_zero()))
}

pub(crate) async fn presign(
    ctx: &Ctx,
    key: &KeyShare,
    links: &Multipliers,
    signers: &Quorum,
    inverse: &dyn Inverse,
    commit: &dyn Commit,
) -> Result<Presignature, Abort> {
    // Steps 1 and 2
    let Sampled { inverse, batches, nonce, pad } = inverse.sample(ctx.child("inv"), links).await?;
    let position = signers.position(key.number).expect("the phase's members are the signers");
    let own = [signers.coefficient::<Scalar>(position) * *key.secret, *inverse];
    let Inputs { own: [sk, v], multiplied: [a, b] } =
        ctx.choose(Inputs { own, multiplied: own }).await;

    // Steps 3 and 4
    let products = ctx.join(batches, async |ctx, (peer, mut batch)| {
        batch
            .multiply(pair(ctx, "key", peer), if ctx.me() < peer { vec![a, b] } else { vec![b, a] })
            .await
    });
    let w = Zeroizing::new(sk * v + products.await?.iter().flatten().sum::<Scalar>());
    let (nonce, public_key) = (nonce.await?, key.public_key);
    let r = ctx.require(&NONCE_VALID, x_coordinate(&nonce), None)?;

    // Step 5, with step 8 of Protocol 2.
    let values = ctx.span("check", || {
        [nonce * v, public_key * v - ProjectivePoint::mul_by_generator(&w), nonce * *w]
    });
    let Gammas { values: mut sums, .. } = ctx.choose(Gammas { values, public_key }).await;
    let committed =
        commit.commit(ctx.child("gamma"), Bytes(codec::encode(&sums.map(Point))))?.await?;

    // Step 6. The pad may be opened only now that all check values are fixed.
    let (opened, pad) = (committed.take(())?, pad.take(())?);
    for (from, bytes) in opened.await? {
        let values: [WirePoint; 3] = ctx.decode(from, &bytes)?;
        sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value.0);
    }
    let Opened { sums, pad } = ctx.choose(Opened { sums, pad: pad.await? }).await;

    // Step 7. Departure: the merged check as printed has lost two of its sum signs.
    let unpad = ctx.require(&PAD_INVERTIBLE, pad.invert().into_option(), None)?;
    let expected =
        ctx.span("check", || [ProjectivePoint::mul_by_generator(&pad), public_key * pad]);
    ctx.check(&GAMMA_1, sums[0] == expected[0], None)?;
    ctx.check(&GAMMA_2, sums[1].is_identity().into(), None)?;
    ctx.check(&GAMMA_3, sums[2] == expected[1], None)?;
    Ok(Presignature { public_key, r, v: (v * unpad).into(), w: (*w * unpad).into() })
}
