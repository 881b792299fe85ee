//! Construction 1: online signing. It is the same whatever made the key and the presignatures.

use blstrs::{G1Projective, Scalar};
use ff::Field;
use serde::{Deserialize, Serialize};
use uclab_blocks::wire;
use uclab_primitives::bbs::{Scheme, Signature};
use uclab_runtime::registry::Spec;
use uclab_runtime::{Abort, Ctx, PartyId, Requirement, messages};

use crate::WireScalar;
use crate::prep::{Presignature, Stock};
use crate::request::public::{Credential, Public};
use crate::request::{Job, Records, SignInput, UnblindingState};
use crate::summand::{self, Summand};

const PARTIAL_WELL_FORMED: Requirement =
    Requirement::new("partial-well-formed", "A partial signature has an s iff the variant has one");
const DELTA_INVERTIBLE: Requirement =
    Requirement::new("delta-invertible", "The signers' deltas do not add up to zero");

#[derive(Serialize, Deserialize)]
pub(crate) struct PartialSignature {
    pub(crate) a: Summand,
    pub(crate) delta: WireScalar,
    pub(crate) e: WireScalar,
    pub(crate) s: Option<WireScalar>,
}

messages!(PartialSignature = "partial-signature");

pub(super) fn declare(spec: Spec) -> Spec {
    spec.message::<PartialSignature>()
        .requirement(&PARTIAL_WELL_FORMED)
        .requirement(&DELTA_INVERTIBLE)
}

/// The client's side.
pub(crate) async fn request(
    ctx: &Ctx,
    public: &Public,
    order: &SignInput,
) -> Result<Credential, Abort> {
    let unblinding = order.send(ctx, public).await?;
    let partials = ctx.gather(&order.servers()).await?;
    finish(ctx, public, unblinding, &partials).await
}

/// The signer's side, with a client.
pub(crate) async fn serve(
    ctx: &Ctx,
    public: &Public,
    stock: &Stock,
    records: &Records,
) -> Result<Job, Abort> {
    let job = Job::receive(ctx, public, records).await?;
    ctx.send(ctx.client(), &contribute(ctx, public, stock, &job).await?).map(|()| job)
}

/// The paper's form: every signer has the order as its input, and gets the signature.
pub(crate) async fn sign_together(
    ctx: &Ctx,
    public: &Public,
    stock: &Stock,
    order: &SignInput,
) -> Result<Credential, Abort> {
    let own = contribute(ctx, public, stock, &order.job()).await?;
    ctx.send_all(&ctx.others(), &own)?;
    let mut partials = ctx.gather(&ctx.others()).await?;
    partials.push((ctx.me(), own));
    finish(ctx, public, UnblindingState::open(&order.messages), &partials).await
}

async fn contribute(
    ctx: &Ctx,
    public: &Public,
    stock: &Stock,
    job: &Job,
) -> Result<PartialSignature, Abort> {
    // Step 1: taking a presignature spends it, whatever happens next.
    let presignature = stock.take(ctx, job.index, &job.signers).await?;
    // Step 2
    Ok(ctx.span("sign", || sign(&public.scheme, &job.base(public), presignature)))
}

/// `base` is `g1 + sum of m_k * h_k`. The secret factors are applied in constant time.
fn sign(scheme: &Scheme, base: &G1Projective, tuple: Presignature) -> PartialSignature {
    PartialSignature {
        a: Summand::new(base * tuple.a + scheme.times_h0(&tuple.alpha)),
        delta: wire::Scalar(tuple.delta),
        e: wire::Scalar(tuple.e),
        s: scheme.variant().has_s().then_some(wire::Scalar(tuple.s)),
    }
}

async fn finish(
    ctx: &Ctx,
    public: &Public,
    unblinding: UnblindingState,
    partials: &[(PartyId, PartialSignature)],
) -> Result<Credential, Abort> {
    // Step 3a
    let signature = ctx.span("reconstruct", || {
        let a = summand::sum(ctx, partials.iter().map(|(from, partial)| (*from, partial.a)))?;
        Abort::collect(partials.iter().map(|(from, partial)| {
            let fits = partial.s.is_some() == public.scheme.variant().has_s();
            ctx.require(&PARTIAL_WELL_FORMED, fits.then_some(()), *from)
        }))?;
        ctx.require(&DELTA_INVERTIBLE, reconstruct(a, partials.iter().map(|(_, p)| p)), None)
    })?;
    // Step 3b. Departure: the paper's box outputs the signature in both branches.
    public.accept(ctx, unblinding, signature).await
}

/// `a` is the sum of the partial signatures' points.
fn reconstruct<'a>(
    a: G1Projective,
    partials: impl Iterator<Item = &'a PartialSignature> + Clone,
) -> Option<Signature> {
    let delta: Scalar = partials.clone().map(|partial| partial.delta.0).sum();
    Some(Signature {
        a: a * delta.invert().into_option()?,
        e: partials.clone().map(|partial| partial.e.0).sum(),
        s: partials.map(|partial| partial.s.map(|s| s.0)).sum(),
    })
}
