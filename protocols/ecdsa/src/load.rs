//! Under a workload a client asks for the signature, and puts it together from the signers' shares.

use std::cell::{Cell, RefCell};

use k256::ecdsa::Signature;
use k256::{ProjectivePoint, Scalar};
use rand_core::Rng;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use uclab_blocks::wire;
use uclab_primitives::Transcript;
use uclab_runtime::load::{Attempt, Service};
use uclab_runtime::registry::Spec;
use uclab_runtime::{Abort, Bytes, Ctx, PartyId, Pending, messages};

use crate::WireScalar;
use crate::run::{Deployment, Run, artifact};
use crate::sign::{accept, digest, verifies};

#[derive(Serialize, Deserialize)]
struct MessageRequest {
    message: Bytes,
}

#[derive(Serialize, Deserialize)]
struct ShareReply {
    r: WireScalar,
    s: WireScalar,
}

messages!(MessageRequest = "message-request", ShareReply = "share-reply");

pub(crate) fn declare(spec: Spec) -> Spec {
    spec.message::<MessageRequest>().message::<ShareReply>().phase("load")
}

pub(crate) struct Signers<'a> {
    pub(crate) run: &'a Run,
    pub(crate) servers: &'a Deployment,
    pub(crate) public_key: ProjectivePoint,
    pub(crate) corrupt: Vec<PartyId>,
    /// Whether an honest client has accepted a signature that the referee finds invalid.
    pub(crate) saw_invalid: Cell<bool>,
    /// What honest clients have accepted, if anyone wants to know.
    pub(crate) artifacts: Option<RefCell<Vec<Value>>>,
}

impl Signers<'_> {
    fn note_accepted(&self, message: &[u8], signature: &Signature) {
        if !verifies(&self.public_key, message, signature) {
            self.saw_invalid.set(true);
        }
        if let Some(artifacts) = &self.artifacts {
            artifacts.borrow_mut().push(artifact(message, &hex::encode(signature.to_der())));
        }
    }

    async fn request(&self, ctx: &Ctx, mut attempt: Attempt) -> Result<(), Abort> {
        let mut message = [0; 32];
        attempt.rng.fill_bytes(&mut message);
        ctx.send_all(&ctx.others(), &MessageRequest { message: Bytes(message.into()) })?;
        let replies = ctx.gather::<ShareReply>(&ctx.others()).await?;
        let s: Scalar = replies.iter().map(|(_, reply)| reply.s.0).sum();
        let signature = accept(ctx, &self.public_key, &message, replies[0].1.r.0, s).await?;
        if !self.corrupt.contains(&ctx.me()) {
            ctx.ideally(|| self.note_accepted(&message, &signature));
        }
        Ok(())
    }

    async fn serve(&self, outer: &Ctx, attempt: Attempt) -> Result<(), Abort> {
        let MessageRequest { message } = outer.recv(outer.client()).await?;
        // Signers that were asked for different messages are not in one session.
        let signers = self.run.committee.quorum_of(&attempt);
        let ctx = outer.among("signers", &uclab_blocks::committee::parties(&signers));
        let ctx = ctx.bound_to(&Transcript::new("ECDSA request").bytes(&message).digest());
        let presignature = self.servers.presign(&ctx, &signers).await?;
        let [r, s] = [presignature.r, presignature.share(digest(&message))].map(wire::Scalar);
        outer.send(outer.client(), &ShareReply { r, s })
    }
}

impl Service for Signers<'_> {
    fn signers(&self) -> Vec<PartyId> {
        self.run.signers()
    }

    fn attempt(&self, ctx: Ctx, attempt: Attempt) -> Pending<'_, ()> {
        Box::pin(async move {
            if ctx.me() == ctx.client() {
                self.request(&ctx, attempt).await
            } else {
                self.serve(&ctx, attempt).await
            }
        })
    }
}
