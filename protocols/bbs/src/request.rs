//! The client's request, which is the same for all signing protocols.

use blstrs::Scalar;
use serde::{Deserialize, Serialize};
use uclab_blocks::{messages, wire};
use uclab_primitives::sharing::Quorum;
use uclab_runtime::registry::Spec;
use uclab_runtime::{Abort, Ctx, PartyId, Requirement};

use crate::WireScalar;
use crate::issuance::Public;

const REQUEST_WELL_FORMED: Requirement = Requirement::new(
    "request-well-formed",
    "A request names t distinct servers, its receiver among them, and the right number of messages",
);

#[derive(Serialize, Deserialize)]
pub(crate) struct SignRequest {
    pub(crate) index: u64,
    pub(crate) signers: Vec<u16>,
    pub(crate) messages: Vec<WireScalar>,
}

messages!(SignRequest = "sign-request");

pub(crate) fn declare(spec: Spec) -> Spec {
    spec.message::<SignRequest>().requirement(&REQUEST_WELL_FORMED)
}

/// A valid request.
#[derive(Clone)]
pub(crate) struct Order {
    /// The signature's id, and the presignature to use.
    pub(crate) index: u64,
    pub(crate) signers: Quorum,
    pub(crate) messages: Vec<Scalar>,
}

impl Order {
    pub(crate) fn servers(&self) -> Vec<PartyId> {
        self.signers.parties().iter().copied().map(PartyId::server).collect()
    }

    /// The client's side.
    pub(crate) fn send(&self, ctx: &Ctx) -> Result<(), Abort> {
        let (signers, messages) = (self.signers.parties().to_vec(), wire::scalars(&self.messages));
        ctx.send_all(&self.servers(), &SignRequest { index: self.index, signers, messages })
    }

    /// The server's side.
    pub(crate) async fn receive(ctx: &Ctx, public: &Public) -> Result<Self, Abort> {
        let request: SignRequest = ctx.recv(PartyId::CLIENT).await?;
        let signers = Quorum::new(&request.signers, public.t.into(), public.n.into())
            .filter(|signers| ctx.me().number().and_then(|me| signers.position(me)).is_some())
            .filter(|_| request.messages.len() == public.scheme.attributes());
        let signers = ctx.require(&REQUEST_WELL_FORMED, signers, PartyId::CLIENT)?;
        Ok(Self { index: request.index, signers, messages: wire::values(&request.messages) })
    }
}
