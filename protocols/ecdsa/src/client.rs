//! Under a workload a client asks for the signature, and puts it together from the signers' shares.

use k256::ecdsa::Signature;
use k256::{ProjectivePoint, Scalar};
use serde::{Deserialize, Serialize};
use uclab_blocks::wire;
use uclab_primitives::Transcript;
use uclab_runtime::registry::Spec;
use uclab_runtime::{Abort, Bytes, Ctx, messages};

use crate::WireScalar;
use crate::presign::Presignature;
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
    spec.message::<MessageRequest>().message::<ShareReply>()
}

/// The client's side.
pub(crate) async fn ask(
    ctx: &Ctx,
    public_key: &ProjectivePoint,
    message: &[u8],
) -> Result<Signature, Abort> {
    ctx.send_all(&ctx.others(), &MessageRequest { message: Bytes(message.into()) })?;
    let replies = ctx.gather::<ShareReply>(&ctx.others()).await?;
    let s: Scalar = replies.iter().map(|(_, reply)| reply.s.0).sum();
    accept(ctx, public_key, message, replies[0].1.r.0, s).await
}

/// A signer's side. `presign` runs in the signers' session.
pub(crate) async fn answer(
    outer: &Ctx,
    presign: impl AsyncFnOnce(&Ctx) -> Result<Presignature, Abort>,
) -> Result<(), Abort> {
    let client = outer.client();
    let MessageRequest { message } = outer.recv(client).await?;
    let signers = Vec::from_iter(outer.members().iter().copied().filter(|&party| party != client));
    // Signers that were asked for different messages are not in one session.
    let request = Transcript::new("ECDSA request").bytes(&message).digest();
    let presignature = presign(&outer.among("signers", &signers).bound_to(&request)).await?;
    let [r, s] = [presignature.r, presignature.share(digest(&message))].map(wire::Scalar);
    outer.send(client, &ShareReply { r, s })
}
