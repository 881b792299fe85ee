//! Construction 1: online signing. It is the same whatever made the key and the presignatures.

use blstrs::{G1Projective, Scalar};
use ff::Field;
use uclab_primitives::bbs::Signature;
use uclab_runtime::registry::Spec;
use uclab_runtime::{Abort, Ctx, PartyId, Requirement};

use super::blame::Blame;
use super::partial::PartialSignature;
use crate::prep::{Presignature, Stock};
use crate::request::public::{Credential, Public};
use crate::request::{Job, Records, SignInput, UnblindingState};
use crate::summand;

const PARTIAL_WELL_FORMED: Requirement =
    Requirement::new("partial-well-formed", "A partial signature has an s iff the variant has one");
const DELTA_INVERTIBLE: Requirement =
    Requirement::new("delta-invertible", "The signers' deltas do not add up to zero");

pub(super) fn declare(spec: Spec) -> Spec {
    spec.message::<PartialSignature>()
        .requirement(&PARTIAL_WELL_FORMED)
        .requirement(&DELTA_INVERTIBLE)
}

/// The client's side.
pub(super) async fn request(
    ctx: &Ctx,
    public: &Public,
    order: &SignInput,
    blame: Option<Blame>,
) -> Result<Credential, Abort> {
    let unblinding = order.send(ctx, public).await?;
    let commitment = unblinding.commitment;
    let partials = ctx.gather(&order.servers()).await?;
    // A client that has told its signers different things is itself the cause of a failure.
    match (finish(ctx, public, unblinding, &partials).await, blame) {
        (Err(abort), Some(blame)) if abort.culprits.is_empty() && order.exceptions.is_empty() => {
            let job = order.job_behind(public, commitment);
            Err(blame.investigate(ctx, public, &job, &partials, abort).await?)
        }
        (result, _) => result,
    }
}

/// The signer's side, with a client.
pub(super) async fn serve(
    ctx: &Ctx,
    public: &Public,
    stock: &Stock,
    records: &Records,
    blame: Option<Blame>,
) -> Result<Job, Abort> {
    let job = Job::receive(ctx, public, records).await?;
    let Contribution { partial, presignature } = contribute(ctx, public, stock, &job).await?;
    ctx.send(ctx.client(), &partial)?;
    if blame.is_some() {
        Blame::stand_by(ctx, public, &job, partial, presignature);
    }
    Ok(job)
}

/// The paper's form: every signer has the order as its input, and gets the signature.
pub(super) async fn sign_together(
    ctx: &Ctx,
    public: &Public,
    stock: &Stock,
    order: &SignInput,
) -> Result<Credential, Abort> {
    let own = contribute(ctx, public, stock, &order.job()).await?.partial;
    ctx.send_all(&ctx.others(), &own)?;
    let mut partials = ctx.gather(&ctx.others()).await?;
    partials.push((ctx.me(), own));
    finish(ctx, public, UnblindingState::open(&order.messages), &partials).await
}

/// A partial signature, and what it was made from.
struct Contribution {
    partial: PartialSignature,
    presignature: Presignature,
}

async fn contribute(
    ctx: &Ctx,
    public: &Public,
    stock: &Stock,
    job: &Job,
) -> Result<Contribution, Abort> {
    // Step 1: taking a presignature spends it, whatever happens next.
    let presignature = stock.take(ctx, job.index, &job.signers).await?;
    // Step 2
    let partial = ctx.span("sign", || PartialSignature::new(public, job, &presignature));
    Ok(Contribution { partial, presignature })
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
