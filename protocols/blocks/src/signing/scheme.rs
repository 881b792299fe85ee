//! What the author of a scheme writes.

use serde::Serialize;
use serde::de::DeserializeOwned;
use uclab_primitives::sharing::Quorum;
use uclab_runtime::registry::Spec;
use uclab_runtime::{Abort, Ctx};

use crate::keygen::KeyShare;
use crate::wire::Curve;

/// What a client knows of a shared key.
#[non_exhaustive]
pub struct PublicKeys<G> {
    /// The public key.
    pub key: G,
    /// Every server's share times the generator, from server 1 on.
    pub shares: Vec<G>,
}

/// A threshold signature scheme in which a client asks t servers, over Shamir shares of the key.
#[allow(async_fn_in_trait, reason = "a run stays on one thread")]
pub trait Scheme: Clone + Send + Sync + 'static {
    /// Its name in scenario files.
    const NAME: &'static str;
    /// One line about it.
    const SUMMARY: &'static str;
    /// The group of its keys.
    type Group: Curve;
    /// What the client ends with. Results have its encoding, in hexadecimal.
    type Signature: Serialize + DeserializeOwned + 'static;

    /// Adds its messages, checks and attacks.
    fn declare(&self, spec: Spec) -> Spec;

    /// The client's side. The session's members are the `signers` and the client.
    async fn request(
        &self,
        ctx: &Ctx,
        keys: &PublicKeys<Self::Group>,
        signers: &Quorum,
        message: &[u8],
    ) -> Result<Self::Signature, Abort>;

    /// A signer's side, which must begin by waiting for the client. It returns the message that it
    /// has helped to sign.
    async fn sign(&self, ctx: &Ctx, key: &KeyShare<Self::Group>) -> Result<Vec<u8>, Abort>;

    /// Whether `signature` is valid. The referee judges by this.
    fn verifies(&self, key: &Self::Group, message: &[u8], signature: &Self::Signature) -> bool;
}
