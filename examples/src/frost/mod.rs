//! FROST(ristretto255, SHA-512) of RFC 9591, with the client as its coordinator.
//!
//! `suite` has the arithmetic, and `rounds` has what the parties send. This file is all the glue:
//! from it the protocol gets key generation, scripts, workloads, a referee and live runs.

mod rounds;
mod suite;

use uclab::blocks::keygen::KeyShare;
use uclab::blocks::signing::{PublicKeys, Scheme};
use uclab::curves::curve25519_dalek::RistrettoPoint;
use uclab::primitives::sharing::Quorum;
use uclab::runtime::registry::Spec;
use uclab::runtime::{Abort, Ctx};

use self::suite::Signature;

#[derive(Clone)]
pub struct Frost;

impl Scheme for Frost {
    const NAME: &'static str = "frost";
    const SUMMARY: &'static str = "Threshold Schnorr signatures in two round trips (RFC 9591)";
    type Group = RistrettoPoint;
    type Signature = Signature;

    fn declare(&self, spec: Spec) -> Spec {
        spec.message::<rounds::Start>()
            .message::<suite::Commitment>()
            .message::<rounds::SigningPackage>()
            .message::<rounds::SignatureShare>()
            .requirement(&rounds::COMMITMENT_NOT_IDENTITY)
            .requirement(&rounds::PACKAGE_WELL_FORMED)
            .check(&rounds::SHARE_VERIFIES)
    }

    async fn request(
        &self,
        ctx: &Ctx,
        keys: &PublicKeys<RistrettoPoint>,
        signers: &Quorum,
        message: &[u8],
    ) -> Result<Signature, Abort> {
        rounds::coordinate(ctx, keys, signers, message).await
    }

    async fn sign(&self, ctx: &Ctx, key: &KeyShare<RistrettoPoint>) -> Result<Vec<u8>, Abort> {
        rounds::sign(ctx, key).await
    }

    fn verifies(&self, key: &RistrettoPoint, message: &[u8], signature: &Signature) -> bool {
        signature.verifies(key, message)
    }
}
