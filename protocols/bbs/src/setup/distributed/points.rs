//! One instance's seed. For every pair of a left and a right term, the parties add the offsets,
//! multiply the coefficients, and share the function that is that product at that sum.

use blstrs::Scalar;
use ff::PrimeField;
use subtle::ConditionallySelectable;
use uclab_primitives::dpf::{Instance, Sapling};
use uclab_primitives::ot::bit_mask;
use uclab_primitives::pcg::{Correlation, Factor, Params};
use uclab_runtime::{Abort, Ctx};
use zeroize::Zeroizing;

use super::transfers::Peer;

const BLOCK_BYTES: usize = 16;

/// This party's side of one instance.
pub(super) struct Half<'a> {
    pub(super) correlation: Correlation,
    pub(super) instance: Instance,
    pub(super) is_left: bool,
    /// Its own: the left one, or the right one.
    pub(super) factor: &'a Factor,
}

/// What a party puts into the point functions of one instance.
pub(super) struct PointInputs {
    pub(super) correlation: Correlation,
    pub(super) is_left: bool,
    /// Per point function, the positions of its left and its right term.
    pub(super) terms: Vec<[usize; 2]>,
    /// Per point function, the offset of the party's own term.
    pub(super) offsets: Vec<u64>,
    /// Per point function, the party's share of the product of the coefficients.
    pub(super) payloads: Vec<Scalar>,
}

/// This party's encoded keys, in the order of [`Correlation::points_with_masks`]. If the
/// positions wrap, the keys of the quotient follow, which only the check needs.
pub(super) async fn generate(
    ctx: &Ctx,
    peer: &Peer,
    params: &Params,
    half: Half<'_>,
) -> Result<Vec<u8>, Abort> {
    let Half { correlation, instance, is_left, factor } = half;
    let terms = correlation.points_with_masks(params);
    let offsets = terms.iter().map(|point| factor.terms[point[usize::from(!is_left)]].0).collect();
    let payloads = multiply(&ctx.child("payloads"), peer, params, &half, &terms).await?;
    let PointInputs { offsets, mut payloads, .. } =
        ctx.choose(PointInputs { correlation, is_left, terms, offsets, payloads }).await;
    let depth = correlation.depth(params) as usize;
    let width = depth + usize::from(correlation.wraps(params));
    let mut positions = add(&ctx.child("positions"), peer, is_left, &offsets, width).await?;
    let has_wrapped = positions.split_off(depth).pop();

    let rng = &mut ctx.rng();
    let generators = instance.generators().take(offsets.len());
    let mut saplings =
        Vec::from_iter(generators.map(|generator| Sapling::new(generator, !is_left, rng)));
    for (level, bits) in positions.iter().rev().enumerate() {
        grow(&ctx.child(format_args!("level-{level}")), peer, is_left, &mut saplings, bits).await?;
    }
    if let Some(has_wrapped) = has_wrapped {
        // A term c X^(N + k) has the remainder -c X^k and the quotient c X^k.
        let remainders = negate_if(&ctx.child("wraps"), peer, &payloads, &has_wrapped).await?;
        let quotients =
            payloads.iter().zip(&remainders).map(|(c, rest)| (c - rest) * Scalar::TWO_INV);
        payloads = remainders.iter().copied().chain(quotients).collect();
        saplings.extend(Vec::from_iter(saplings.iter().map(Sapling::second_output)));
    }
    let corrections = correct_outputs(&ctx.child("outputs"), peer, &saplings, &payloads).await?;
    let mut keys = Vec::new();
    saplings
        .into_iter()
        .zip(corrections)
        .for_each(|(sapling, correction)| sapling.finish(correction).encode(&mut keys));
    Ok(keys)
}

/// Shares of the products of the coefficients of each of `points`. Each coefficient of one party
/// selects all of the other's at once.
///
/// The sender of an OT can test guesses at the receiver's choices. So in a VOLE it is the noise that
/// chooses, and never the scalar, from which the key share will follow.
async fn multiply(
    ctx: &Ctx,
    peer: &Peer,
    params: &Params,
    half: &Half<'_>,
    points: &[[usize; 2]],
) -> Result<Vec<Scalar>, Abort> {
    let (chooser, offerer) = if half.correlation == Correlation::Vole { (0, 1) } else { (1, 0) };
    let counts = half.correlation.terms(params).map(|without_mask| without_mask + 1);
    let own = Zeroizing::new(Vec::from_iter(half.factor.terms.iter().map(|term| term.1)));
    let by_choice = ctx.join(0..counts[chooser], async |ctx, term| {
        if half.is_left == (chooser == 0) {
            peer.select_products(&ctx.child(term), &own[term], counts[offerer]).await
        } else {
            peer.offer_products(&ctx.child(term), &own).await
        }
    });
    let by_choice = by_choice.await?;
    Ok(points.iter().map(|point| by_choice[point[chooser]][point[offerer]]).collect())
}

/// A ripple-carry adder. Returns xor shares of the sums' bits, from the lowest.
async fn add(
    ctx: &Ctx,
    peer: &Peer,
    is_left: bool,
    offsets: &[u64],
    width: usize,
) -> Result<Vec<Vec<bool>>, Abort> {
    let (mut carries, mut sums) = (vec![false; offsets.len()], Vec::<Vec<bool>>::new());
    for k in 0..width {
        sums.push(
            offsets
                .iter()
                .zip(&carries)
                .map(|(offset, carry)| (offset >> k & 1 == 1) ^ carry)
                .collect(),
        );
        if k + 1 < width {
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
    let opened = peer.open_bytes(ctx, own).await?;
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
    let missing =
        Vec::from_iter(leaves.iter().zip(payloads).map(|((sum, _), payload)| payload - sum));
    let signs = Vec::from_iter(leaves.iter().map(|&(_, sign)| sign));
    let own = negate_if(ctx, peer, &missing, &signs).await?;
    peer.open_scalars(ctx, &own).await
}

/// Takes additive shares of `values` and xor shares of `signs`. Returns shares of the values, negated
/// where the sign is set.
async fn negate_if(
    ctx: &Ctx,
    peer: &Peer,
    values: &[Scalar],
    signs: &[bool],
) -> Result<Vec<Scalar>, Abort> {
    let signed = |(value, &sign): (&Scalar, &bool)| {
        Scalar::conditional_select(value, &-value, u8::from(sign).into())
    };
    let own = Vec::from_iter(values.iter().zip(signs).map(signed));
    // The peer's share of the sign takes twice this party's term off it.
    let twice = Vec::from_iter(own.iter().map(|own| -(own + own)));
    let offer = async |ctx: &Ctx| peer.offer_scalars(ctx, &twice).await;
    let (offered, selected) =
        ctx.both(offer, async |ctx| peer.select_scalars(ctx, signs).await).await?;
    Ok((0..own.len()).map(|point| own[point] + offered[point] + selected[point]).collect())
}
