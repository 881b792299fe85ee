use std::cell::RefCell;

use blstrs::{G2Projective, Scalar};
use serde::{Deserialize, Serialize};
use uclab_primitives::bbs::{PublicKey, Scheme, Signature};
use uclab_primitives::ietf;
use uclab_runtime::{Abort, Check, Ctx, Env, PartyId};

use crate::Committee;
use crate::request::blind::Blind;
use crate::request::{Records, SignInput, UnblindingState};

pub(crate) const SIGNATURE_VERIFIES: Check =
    Check::new("signature-verifies", "The assembled signature is valid under the public key");

/// What everyone knows after key generation.
pub(crate) struct Public {
    pub(crate) n: u16,
    pub(crate) t: u16,
    /// See [`Env::index_owners`].
    pub(crate) index_owners: Option<u64>,
    pub(crate) scheme: Scheme,
    pub(crate) key: PublicKey,
    /// From server 1 on, if clients have to know them. A refresh changes them.
    pub(crate) public_shares: RefCell<Vec<G2Projective>>,
    pub(crate) blind: Option<Blind>,
    /// Set in the variant `ietf`.
    pub(crate) standard: Option<ietf::Context>,
}

/// A signature with what it signs.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Credential {
    pub(crate) messages: Vec<Scalar>,
    pub(crate) signature: Signature,
}

impl Public {
    pub(crate) fn new(env: &Env, committee: &Committee, scheme: Scheme, key: G2Projective) -> Self {
        Self {
            n: committee.n,
            t: committee.t,
            index_owners: env.index_owners(),
            scheme,
            key: PublicKey::new(key),
            public_shares: RefCell::default(),
            blind: None,
            standard: None,
        }
    }

    /// A server's input: what it has on record about the client of `order`.
    pub(crate) fn records(&self, server: PartyId, order: &SignInput) -> Records {
        self.blind.iter().flat_map(|blind| blind.policy.records(server, &order.messages)).collect()
    }

    pub(crate) fn verifies(&self, Credential { messages, signature }: &Credential) -> bool {
        // Unless issuance is blind, the signers have had the messages, and have not hidden them either.
        let verify = if self.blind.is_some() { Scheme::verify } else { Scheme::verify_open };
        verify(&self.scheme, &self.key, messages, signature)
    }

    /// The last step of every protocol. A failure does not show who cheated.
    pub(crate) async fn accept(
        &self,
        ctx: &Ctx,
        unblinding: UnblindingState,
        signature: Signature,
    ) -> Result<Credential, Abort> {
        let credential = ctx.choose(unblinding.unblind(signature)).await;
        let valid = ctx.span("verify", || self.verifies(&credential));
        ctx.check(&SIGNATURE_VERIFIES, valid, None).map(|()| credential)
    }
}
