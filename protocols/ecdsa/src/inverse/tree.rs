//! Protocol 2: multiplicative shares become additive ones, level by level of a binary tree.

use std::rc::Rc;

use k256::elliptic_curve::Generate;
use k256::{NonZeroScalar, ProjectivePoint, Scalar};
use uclab_blocks::commit::{self, Commit, FCom};
use uclab_blocks::wire::{self, Point};
use uclab_runtime::registry::{Factory, Invalid, Realization, Settings, Spec};
use uclab_runtime::{Abort, Bytes, Ctx, PartyId, Pending, Step, codec};

use super::interface::{FInv, Inverse, SPARE_PRODUCTS, Sampled};
use crate::links::{Multipliers, pair};
use crate::{WirePoint, WireScalar};

pub(super) struct OverCommitments;

impl Realization<FInv> for OverCommitments {
    fn summary(&self) -> &'static str {
        "Protocol 2, with a level per doubling of the signers"
    }

    fn declare(&self, spec: Spec) -> Spec {
        spec.with(commit::declare)
    }

    fn plan(&self, settings: &mut Settings, (): &()) -> Result<Factory<FInv>, Invalid> {
        let commit = settings.resolve::<FCom>(&())?;
        Ok(Factory::<FInv>::new(move |env| Rc::new(Tree(commit.build(env)))))
    }
}

pub(super) struct Tree(pub(super) Rc<dyn Commit>);

/// psi in the paper: a party's factors of k and of the pad over k.
pub(crate) struct Factors(pub(crate) [Scalar; 2]);

/// Departure: the paper takes t for a power of two. Here two signers multiply at the level of the
/// highest bit in which their positions differ, and one without a partner keeps its values.
fn level(ctx: &Ctx, peer: PartyId) -> u32 {
    let [own, other] =
        [ctx.me(), peer].map(|party| ctx.members().partition_point(|&member| member < party));
    (own ^ other).ilog2() + 1
}

/// Step 4b
fn add_up<'a>(previous: [Scalar; 2], shares: impl Iterator<Item = &'a Vec<Scalar>>) -> [Scalar; 2] {
    let pairs = shares.filter_map(|shares| shares.first_chunk().copied());
    pairs.reduce(|[a, b], [c, d]| [a + c, b + d]).unwrap_or(previous)
}

impl Inverse for Tree {
    fn sample<'a>(&'a self, ctx: Ctx, links: &'a Multipliers) -> Pending<'a, Sampled<'a>> {
        Box::pin(async move {
            // Steps 1 and 2
            let [k, phi] = [(); 2].map(|()| *NonZeroScalar::generate_from_rng(&mut ctx.rng()));
            let Factors(mut psi) =
                ctx.choose(Factors([k, phi * k.invert().expect("k is not 0")])).await;
            let pads = self.0.commit(ctx.child("pad"), Bytes(codec::encode(&wire::Scalar(phi))))?;

            // Step 3, with the first level of step 4.
            let prepare = async |ctx: &Ctx, peer| {
                let first = if level(ctx, peer) == 1 { psi.to_vec() } else { Vec::new() };
                let later = SPARE_PRODUCTS + psi.len() - first.len();
                let (shares, batch) = links.prepare(ctx, peer, first, later).await?;
                Ok((shares, (peer, batch)))
            };
            let (shares, mut batches): (Vec<_>, Vec<_>) =
                ctx.join(ctx.others(), prepare).await?.into_iter().unzip();
            let pads = pads.await?;
            psi = add_up(psi, shares.iter());
            for rho in 2..=ctx.members().len().next_power_of_two().ilog2() {
                let partners = batches.iter_mut().filter(|(peer, _)| level(&ctx, *peer) == rho);
                let shares = ctx.join(partners, async |ctx, (peer, batch)| {
                    batch.multiply(pair(ctx, "level", *peer), psi.to_vec()).await
                });
                let shares = shares.await?;
                psi = add_up(psi, shares.iter());
            }

            // Steps 5 to 7
            let own = ProjectivePoint::mul_by_generator(&psi[0]);
            let points = self.0.commit(ctx.child("nonce"), Bytes(codec::encode(&Point(own))))?;
            let reader = ctx.clone();
            let nonce = Box::pin(async move {
                let opened = points.await?.take(())?.await?;
                opened.iter().try_fold(own, |sum, (from, bytes)| {
                    Ok(sum + reader.decode::<WirePoint>(*from, bytes)?.0)
                })
            });
            // Step 9
            let pad = Step::new(move |()| {
                Ok(Box::pin(multiply_pads(ctx, phi, pads.take(())?)) as Pending<_>)
            });
            Ok(Sampled { inverse: psi[1].into(), batches, nonce, pad })
        })
    }
}

async fn multiply_pads(
    ctx: Ctx,
    own: Scalar,
    opened: Pending<'_, Vec<(PartyId, Bytes)>>,
) -> Result<Scalar, Abort> {
    opened.await?.iter().try_fold(own, |product, (from, bytes)| {
        Ok(product * ctx.decode::<WireScalar>(*from, bytes)?.0)
    })
}
