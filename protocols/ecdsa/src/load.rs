//! Under a workload a client asks for the signature, and puts it together from the signers' shares.

use std::cell::RefCell;

use k256::ecdsa::Signature;
use k256::{ProjectivePoint, Scalar};
use rand_core::Rng;
use serde::{Deserialize, Serialize};
use uclab_blocks::wire;
use uclab_primitives::Transcript;
use uclab_runtime::load::{Attempt, Service};
use uclab_runtime::registry::Spec;
use uclab_runtime::{Abort, Bytes, Ctx, PartyId, Pending, messages};

use crate::WireScalar;
use crate::run::{Deployment, Run};
use crate::sign::{accept, digest};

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

/// A client, its message and the signature.
type Accepted = (PartyId, [u8; 32], Signature);

pub(crate) struct Signers<'a> {
    pub(crate) run: &'a Run,
    pub(crate) servers: &'a Deployment,
    pub(crate) public_key: ProjectivePoint,
    /// What the clients have accepted, if anyone wants to know.
    pub(crate) accepted: Option<RefCell<Vec<Accepted>>>,
}

impl Signers<'_> {
    async fn request(&self, ctx: &Ctx, mut attempt: Attempt) -> Result<(), Abort> {
        let mut message = [0; 32];
        attempt.rng.fill_bytes(&mut message);
        ctx.send_all(&ctx.others(), &MessageRequest { message: Bytes(message.into()) })?;
        let replies = ctx.gather::<ShareReply>(&ctx.others()).await?;
        let s: Scalar = replies.iter().map(|(_, reply)| reply.s.0).sum();
        let signature = accept(ctx, &self.public_key, &message, replies[0].1.r.0, s).await?;
        self.accepted.iter().for_each(|all| all.borrow_mut().push((ctx.me(), message, signature)));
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
