//! One evaluation of the VRF.
//!
//! Departure: the client splits its input at random into two parts, and has each multiplied by r.
//! In the paper nothing ties a server's input to that multiplier to its point R. So a server could
//! shift the one, correct its u for a guess at the input, and learn from the client's success
//! whether the guess was right. Here the second product is checked against the points. A shift in
//! the first alone is multiplied by a uniform value, which no guess corrects.

use blstrs::{G1Projective, G2Projective, Gt, Scalar, pairing};
use ff::Field;
use group::Group;
use serde::{Deserialize, Serialize};
use uclab_runtime::registry::Spec;
use uclab_runtime::{Abort, Check, Ctx, messages};

use crate::dkl23::inversion::{self, Answers};
use crate::dkl23::links::PairwiseSetup;
use crate::request::public::{Public, SIGNATURE_VERIFIES};
use crate::request::{Job, Records, SignInput};
use crate::summand::{self, Summand};

const PRODUCTS_MATCH_POINTS: Check = Check::new(
    "products-match-points",
    "The servers multiplied the hidden input by the same r that their points carry",
);

/// A server's share of the second product, times the generator.
#[derive(Serialize, Deserialize)]
struct ProductShare {
    point: Summand,
}

messages!(ProductShare = "product-share");

pub(super) fn declare(spec: Spec) -> Spec {
    spec.message::<ProductShare>().check(&PRODUCTS_MATCH_POINTS)
}

/// The client's side. It returns the proof and the value.
pub(super) async fn evaluate(
    ctx: &Ctx,
    public: &Public,
    links: &PairwiseSetup,
    order: &SignInput,
    input: Scalar,
) -> Result<(G1Projective, Gt), Abort> {
    let (servers, generator) = (order.servers(), G1Projective::generator());
    order.send(ctx, public).await?;
    let checked_part = Scalar::random(&mut ctx.rng());
    let parts = [input - checked_part, checked_part];
    let [first, second] = inversion::multiply_by_r(ctx, links, &servers, parts).await?;
    let product_shares = ctx.gather::<ProductShare>(&servers).await?;
    let answers = Answers::gather(ctx, &servers).await?;
    // Only the sum can be checked, since each server's r is masked. The check comes before any that
    // depends on the input, or the name of the abort would tell whether a guess was right.
    ctx.span("verify", || {
        let points = product_shares.iter().map(|(from, share)| (*from, share.point));
        let product = summand::sum(ctx, points)? + generator * second;
        ctx.check(&PRODUCTS_MATCH_POINTS, product == answers.r_times_base * checked_part, None)
    })?;
    let proof = answers.combine(ctx, first + second)?.a;
    // Against the input itself: signers that all report an e other than 0 must not shift it.
    let valid = ctx.span("verify", || public.key.divides(&generator, &proof, &input));
    ctx.check(&SIGNATURE_VERIFIES, valid, None)?;
    Ok((proof, pairing(&proof.into(), &G2Projective::generator().into())))
}

/// The server's side.
pub(super) async fn serve(
    outer: &Ctx,
    public: &Public,
    links: &PairwiseSetup,
) -> Result<(), Abort> {
    let job = Job::receive(outer, public, &Records::new()).await?;
    inversion::spend_index(outer, &job)?;
    let ctx = &inversion::session(outer, &job);
    let answered = inversion::start(ctx, links, &job.signers).await?.answer(ctx, outer, 2).await?;
    let point = ctx.span("sign", || G1Projective::generator() * answered.with_client[1]);
    let share = answered.finish(ctx, &G1Projective::generator(), Scalar::ZERO, None).await?;
    outer.send(outer.client(), &ProductShare { point: Summand::new(point) })?;
    outer.send(outer.client(), &share)
}
