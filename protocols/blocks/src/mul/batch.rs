//! Steps 7 and 8 of DKLs19's Protocol 1: products of random pads become products of real inputs,
//! for one short message each way. They work on the pads of any multiplier.

use serde::{Deserialize, Serialize};
use uclab_runtime::registry::Spec;
use uclab_runtime::{Abort, Ctx, Pending, Requirement};
use zeroize::Zeroizing;

use crate::ot::check_intact;
use crate::wire::{Scalar, WireField};

/// The check that a message has the entries that its receiver expects.
pub const MUL_WELL_FORMED: Requirement = Requirement::new(
    "mul-well-formed",
    "A multiplier's message has the agreed number of valid entries",
);

/// One party's side of products whose costly part is done.
pub trait Batch<F> {
    /// Its shares of the next products, in one round. Both parties call it, in a new session.
    ///
    /// # Panics
    /// If fewer are left.
    fn multiply(&mut self, ctx: Ctx, inputs: Vec<F>) -> Pending<'_, Vec<F>>;
}

/// The shares of the first products, and the rest of the batch.
pub type Prepared<F> = (Vec<F>, Box<dyn Batch<F>>);

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub(super) struct Adjustment<F: WireField> {
    pub(super) gamma: Vec<Scalar<F>>,
}

uclab_runtime::messages!(Adjustment<F: WireField> = "mul-adjustment");

pub(super) fn declare<F: WireField>(spec: Spec) -> Spec {
    spec.message::<Adjustment<F>>().requirement(&MUL_WELL_FORMED)
}

/// The unused pads, each with this party's share of its product with the peer's.
pub(super) struct Pads<F: WireField>(Zeroizing<Vec<[F; 2]>>);

/// Step 7
pub(super) fn send_adjustment<F: WireField>(
    ctx: &Ctx,
    inputs: &[F],
    pads: impl IntoIterator<Item = F>,
) -> Result<(), Abort> {
    let gamma = Vec::from_iter(inputs.iter().zip(pads).map(|(input, pad)| Scalar(*input - pad)));
    if gamma.is_empty() { Ok(()) } else { ctx.send(ctx.others()[0], &Adjustment { gamma }) }
}

impl<F: WireField> Pads<F> {
    pub(super) fn new(pads: &[F], shares: &[F]) -> Self {
        Self(Zeroizing::new(pads.iter().zip(shares).map(|(pad, share)| [*pad, *share]).collect()))
    }

    pub(super) fn adjust(&self, ctx: &Ctx, inputs: &[F]) -> Result<(), Abort> {
        check_intact(ctx, ctx.others()[0])?;
        send_adjustment(ctx, inputs, self.0[..inputs.len()].iter().map(|[pad, _]| *pad))
    }

    /// Step 8, which uses up the pads. The asymmetry is the paper's: Alice's input, and Bob's pad.
    pub(super) async fn shares(&mut self, ctx: &Ctx, inputs: &[F]) -> Result<Vec<F>, Abort> {
        let (peer, used) =
            (ctx.others()[0], Zeroizing::new(Vec::from_iter(self.0.drain(..inputs.len()))));
        if inputs.is_empty() {
            return Ok(Vec::new());
        }
        let Adjustment::<F> { gamma } = ctx.recv(peer).await?;
        check_intact(ctx, peer)?;
        ctx.require(&MUL_WELL_FORMED, (gamma.len() == inputs.len()).then_some(()), peer)?;
        let is_alice = ctx.members()[0] == ctx.me();
        let share = |((input, [pad, share]), gamma): ((&F, &[F; 2]), Scalar<F>)| {
            gamma.0 * if is_alice { input } else { pad } + share
        };
        Ok(inputs.iter().zip(used.iter()).zip(gamma).map(share).collect())
    }
}

impl<F: WireField> Batch<F> for Pads<F> {
    fn multiply(&mut self, ctx: Ctx, inputs: Vec<F>) -> Pending<'_, Vec<F>> {
        Box::pin(async move {
            self.adjust(&ctx, &inputs)?;
            self.shares(&ctx, &inputs).await
        })
    }
}

/// A batch from a multiplier that takes its inputs at once.
pub(super) async fn from_products<
    F: WireField,
    Products: Future<Output = Result<Vec<F>, Abort>>,
>(
    ctx: Ctx,
    first: Vec<F>,
    later: usize,
    multiply: impl FnOnce(Ctx, Vec<F>) -> Products,
) -> Result<Prepared<F>, Abort> {
    let mut rng = ctx.rng();
    let pads = Zeroizing::new(Vec::from_iter((0..later).map(|_| F::random(&mut rng))));
    let mut shares = multiply(ctx, [&first[..], &pads].concat()).await?;
    let rest = Pads::new(&pads, &shares.split_off(first.len()));
    Ok((shares, Box::new(rest)))
}
