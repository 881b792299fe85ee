//! Protocol 4, steps 8 and 9: the one round that needs the message.

use k256::ecdsa::signature::Verifier;
use k256::ecdsa::{Signature, VerifyingKey};
use k256::elliptic_curve::ops::Reduce;
use k256::sha2::{Digest, Sha256};
use k256::{ProjectivePoint, Scalar};
use serde::{Deserialize, Serialize};
use uclab_blocks::wire;
use uclab_runtime::registry::Spec;
use uclab_runtime::{Abort, Check, Ctx, Requirement, messages};

use crate::WireScalar;
use crate::presign::Presignature;

const SIGNATURE_VERIFIES: Check =
    Check::new("signature-verifies", "The assembled signature is valid under the public key");
const S_NONZERO: Requirement =
    Requirement::new("s-nonzero", "The signers' shares do not add up to zero");

#[derive(Serialize, Deserialize)]
pub(crate) struct SignatureShare {
    pub(crate) s: WireScalar,
}

messages!(SignatureShare = "signature-share");

/// A signature before it is normalised and verified, with the digest that it is for.
pub(crate) struct Assembled {
    pub(crate) digest: Scalar,
    pub(crate) r: Scalar,
    pub(crate) s: Scalar,
}

pub(crate) fn declare(spec: Spec) -> Spec {
    spec.message::<SignatureShare>().requirement(&S_NONZERO).check(&SIGNATURE_VERIFIES)
}

pub(crate) fn digest(message: &[u8]) -> Scalar {
    Scalar::reduce(&Sha256::digest(message))
}

/// Departure: s is the lower of s and -s, as other verifiers demand.
pub(crate) fn normalised(r: Scalar, s: Scalar) -> Option<Signature> {
    Some(Signature::from_scalars(r, s).ok()?.normalize_s())
}

pub(crate) fn verifies(
    public_key: &ProjectivePoint,
    message: &[u8],
    signature: &Signature,
) -> bool {
    VerifyingKey::from_affine(public_key.to_affine())
        .is_ok_and(|key| key.verify(message, signature).is_ok())
}

pub(crate) async fn sign(
    ctx: &Ctx,
    presignature: Presignature,
    message: &[u8],
) -> Result<Signature, Abort> {
    let Presignature { public_key, r, .. } = presignature;
    let own =
        ctx.choose(SignatureShare { s: wire::Scalar(presignature.share(digest(message))) }).await;
    ctx.send_all(&ctx.others(), &own)?;
    let shares = ctx.gather::<SignatureShare>(&ctx.others()).await?;
    accept(
        ctx,
        &public_key,
        message,
        r,
        shares.iter().fold(own.s.0, |sum, (_, share)| sum + share.s.0),
    )
    .await
}

/// Step 9
pub(crate) async fn accept(
    ctx: &Ctx,
    public_key: &ProjectivePoint,
    message: &[u8],
    r: Scalar,
    s: Scalar,
) -> Result<Signature, Abort> {
    let Assembled { r, s, .. } = ctx.choose(Assembled { digest: digest(message), r, s }).await;
    let signature = ctx.require(&S_NONZERO, normalised(r, s), None)?;
    let valid = ctx.span("verify", || verifies(public_key, message, &signature));
    ctx.check(&SIGNATURE_VERIFIES, valid, None).map(|()| signature)
}
