//! One instance's seed. For every pair of a left and a right term, the parties add the offsets,
//! multiply the coefficients, and share the function that is that product at that sum.

use blstrs::Scalar;
use ff::Field;
use subtle::ConditionallySelectable;
use uclab_primitives::dpf::{Instance, Sapling};
use uclab_primitives::ot::bit_mask;
use uclab_primitives::pcg::{Correlation, Params};
use uclab_runtime::{Abort, Ctx};

use super::transfers::Peer;

const SCALAR_BITS: usize = 256;
const BLOCK_BYTES: usize = 16;

/// This party's side of one instance.
pub(super) struct Half<'a> {
    pub(super) correlation: Correlation,
    pub(super) instance: Instance,
    pub(super) is_left: bool,
    /// Its own terms: the left factor's, or the right one's.
    pub(super) terms: &'a [(u64, Scalar)],
}

/// This party's encoded seed.
pub(super) async fn generate(
    ctx: &Ctx,
    peer: &Peer,
    params: &Params,
    Half { correlation, instance, is_left, terms }: Half<'_>,
) -> Result<Vec<u8>, Abort> {
    let ([lefts, rights], depth) = (correlation.terms(params), correlation.depth(params) as usize);
    let own = |point: usize| terms[if is_left { point / rights } else { point % rights }];
    let offsets = Vec::from_iter((0..lefts * rights).map(|point| own(point).0));
    let payloads = multiply(&ctx.child("payloads"), peer, is_left, terms, [lefts, rights]).await?;
    let positions = add(&ctx.child("positions"), peer, is_left, &offsets, depth).await?;

    let rng = &mut ctx.rng();
    let generators = instance.generators().take(offsets.len());
    let mut saplings =
        Vec::from_iter(generators.map(|generator| Sapling::new(generator, !is_left, rng)));
    for (level, bits) in positions.iter().rev().enumerate() {
        grow(&ctx.child(format_args!("level-{level}")), peer, is_left, &mut saplings, bits).await?;
    }
    let corrections = correct_outputs(&ctx.child("outputs"), peer, &saplings, &payloads).await?;
    let mut seed = Vec::new();
    saplings
        .into_iter()
        .zip(corrections)
        .for_each(|(sapling, correction)| sapling.finish(correction).encode(&mut seed));
    Ok(seed)
}

/// Gilboa's products. Each bit of a right coefficient selects all left ones at once.
async fn multiply(
    ctx: &Ctx,
    peer: &Peer,
    is_left: bool,
    terms: &[(u64, Scalar)],
    [lefts, rights]: [usize; 2],
) -> Result<Vec<Scalar>, Abort> {
    let coefficients = Vec::from_iter(terms.iter().map(|(_, coefficient)| *coefficient));
    let columns = ctx.join(0..rights, async |ctx, right| {
        let shares = if is_left {
            peer.offer_scalars(&ctx.child(right), SCALAR_BITS, lefts, |_, left| coefficients[left])
                .await?
        } else {
            let bytes = coefficients[right].to_bytes_le();
            let bits = Vec::from_iter((0..SCALAR_BITS).map(|k| bytes[k / 8] >> (k % 8) & 1 == 1));
            peer.select_scalars(&ctx.child(right), &bits, lefts).await?
        };
        let weigh = |left: usize| {
            shares.chunks(lefts).rev().fold(Scalar::ZERO, |sum, row| sum.double() + row[left])
        };
        Ok(Vec::from_iter((0..lefts).map(weigh)))
    });
    let columns = columns.await?;
    Ok((0..lefts * rights).map(|point| columns[point % rights][point / rights]).collect())
}

/// A ripple-carry adder. Returns xor shares of the sums' bits, from the lowest.
async fn add(
    ctx: &Ctx,
    peer: &Peer,
    is_left: bool,
    offsets: &[u64],
    depth: usize,
) -> Result<Vec<Vec<bool>>, Abort> {
    let (mut carries, mut sums) = (vec![false; offsets.len()], Vec::<Vec<bool>>::new());
    for k in 0..depth {
        sums.push(
            offsets
                .iter()
                .zip(&carries)
                .map(|(offset, carry)| (offset >> k & 1 == 1) ^ carry)
                .collect(),
        );
        if k + 1 < depth {
            // The next carry is c xor (a xor c)(b xor c), and this party has a or b in the clear.
            let (x, y) = if is_left { (&sums[k], &carries) } else { (&carries, &sums[k]) };
            let cross = peer
                .cross_blocks(&ctx.child(k), x, &Vec::from_iter(y.iter().map(|&bit| bit.into())), 1)
                .await?;
            carries = (0..offsets.len())
                .map(|i| carries[i] ^ (x[i] & y[i]) ^ (cross[i] & 1 == 1))
                .collect();
        }
    }
    Ok(sums)
}

/// One level of all trees. The seed's correction is the difference on the side that the path leaves.
async fn grow(
    ctx: &Ctx,
    peer: &Peer,
    is_left: bool,
    saplings: &mut [Sapling],
    bits: &[bool],
) -> Result<(), Abort> {
    let sums =
        ctx.span("trees", || ctx.parallel(saplings.len(), |point| saplings[point].next_level()));
    let differences = Vec::from_iter(sums.iter().map(|[left, right]| left ^ right));
    let cross = peer.cross_blocks(&ctx.child("select"), bits, &differences, BLOCK_BYTES).await?;
    let share = |point: usize| {
        let ([left, right], bit) = (sums[point], u128::from(bits[point]));
        let seed = (right ^ differences[point] & bit_mask(bit, 0) ^ cross[point]) & !1;
        let [low, high] = [seed | (left ^ bit ^ u128::from(is_left)) & 1, (right ^ bit) & 1];
        low.to_le_bytes().into_iter().chain([high as u8])
    };
    let own = Vec::from_iter((0..saplings.len()).flat_map(share));
    let opened = Vec::from_iter(peer.swap(ctx, &own).await?.iter().zip(&own).map(|(a, b)| a ^ b));
    for (sapling, [low @ .., high]) in
        saplings.iter_mut().zip(opened.as_chunks::<{ BLOCK_BYTES + 1 }>().0)
    {
        let left = u128::from_le_bytes(*low);
        sapling.grow([left, left & !1 | u128::from(high & 1)]);
    }
    Ok(())
}

/// What is missing from the payload, times a sign that neither party may learn.
async fn correct_outputs(
    ctx: &Ctx,
    peer: &Peer,
    saplings: &[Sapling],
    payloads: &[Scalar],
) -> Result<Vec<Scalar>, Abort> {
    let leaves =
        ctx.span("trees", || ctx.parallel(saplings.len(), |point| saplings[point].leaves()));
    let signed = |(&(sum, sign), payload): (&(Scalar, bool), &Scalar)| {
        (
            Scalar::conditional_select(&(payload - sum), &(sum - payload), u8::from(sign).into()),
            sign,
        )
    };
    let (missing, signs): (Vec<Scalar>, Vec<bool>) =
        leaves.iter().zip(payloads).map(signed).unzip();
    // The peer's share of the sign takes twice this party's term off it.
    let offer = async |ctx: &Ctx| {
        peer.offer_scalars(ctx, missing.len(), 1, |point, _| -missing[point].double()).await
    };
    let (offered, selected) =
        ctx.both(offer, async |ctx| peer.select_scalars(ctx, &signs, 1).await).await?;
    let own = Vec::from_iter(
        (0..missing.len()).map(|point| missing[point] + offered[point] + selected[point]),
    );
    Ok(peer.swap_scalars(ctx, &own).await?.iter().zip(own).map(|(a, b)| a + b).collect())
}
