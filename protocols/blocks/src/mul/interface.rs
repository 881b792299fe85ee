//! What the code above sees of the functionality, whatever realizes it.

use std::marker::PhantomData;

use uclab_runtime::registry::{Interface, Spec};
use uclab_runtime::{Abort, Ctx, Pending};

use super::batch::{self, Prepared};
use crate::ot::FOt;
use crate::wire::{Scalar, WireField};

/// The functionality over the field `F`, for `Settings::resolve` and `Registry::with_realization`.
pub struct FMul<F>(PhantomData<F>);

impl<F: WireField> Interface for FMul<F> {
    const KEY: &'static str = "mul";
    const SUMMARY: &'static str = "Two-party multiplication";
    type Handle = dyn Multiplier<F>;
    type Args = Demand;

    fn declare(spec: Spec) -> Spec {
        // Batches make the check that no earlier one with their peer has failed.
        spec.atom::<Scalar<F>>().with(batch::declare::<F>).with(FOt::declare)
    }
}

/// Roughly what a protocol asks of the multiplier, for the estimates of memory. All counts are
/// of the whole run, and not of one party.
#[derive(Clone, Copy)]
pub struct Demand {
    /// The ordered pairs that set up.
    pub setups: u64,
    /// The products that are under way at once, outside a workload.
    pub open_products: u64,
    /// The products of one request, which its signers share evenly. It is 0 if requests have none.
    pub products_per_request: u64,
}

/// The party's side of the functionality: the setup, once per ordered pair.
pub trait Multiplier<F> {
    /// Sets up Alice.
    fn alice(&self, ctx: Ctx) -> Pending<'_, Box<dyn Alice<F>>>;

    /// Sets up Bob.
    fn bob(&self, ctx: Ctx) -> Pending<'_, Box<dyn Bob<F>>>;
}

/// An Alice who is set up.
pub trait Alice<F: WireField> {
    /// Answers Bob with `a`, and returns her shares of `a[k] * b[k]` once his inputs are fixed. Both
    /// give equally many, and at most [`MAX_BATCH`](super::MAX_BATCH).
    fn multiply(&self, ctx: Ctx, a: Vec<F>) -> Pending<'_, Vec<F>>;

    /// Like `multiply` for the inputs `first`, which must be uniform and used nowhere else yet. It
    /// also does the costly part of `later` more products.
    fn prepare(&self, ctx: Ctx, first: Vec<F>, later: usize) -> Pending<'_, Prepared<F>> {
        Box::pin(batch::from_products(ctx, first, later, |ctx, inputs| self.multiply(ctx, inputs)))
    }
}

/// This resolves once Bob has nothing more to send, and its result to his shares.
pub type BobPending<'a, F> = Pending<'a, Pending<'a, Vec<F>>>;

/// A Bob who is set up.
pub trait Bob<F: WireField> {
    /// Sends his first message, without waiting for Alice.
    fn input(&self, ctx: Ctx, b: Vec<F>) -> Pending<'_, BobPending<'_, F>>;

    /// The other side of [`Alice::prepare`].
    fn prepare(&self, ctx: Ctx, first: Vec<F>, later: usize) -> Pending<'_, Prepared<F>> {
        Box::pin(batch::from_products(ctx, first, later, |ctx, inputs| self.multiply(ctx, inputs)))
    }

    /// All stages of [`Self::input`], for a Bob who has nothing else to do meanwhile.
    fn multiply(&self, ctx: Ctx, b: Vec<F>) -> Pending<'_, Vec<F>> {
        Box::pin(async move {
            let first_sent = self.input(ctx, b).await?;
            let all_sent = first_sent.await?;
            all_sent.await
        })
    }
}

/// For a Bob whose first message is his last.
pub fn said_all<'a, F: 'a>(
    shares: impl Future<Output = Result<Vec<F>, Abort>> + 'a,
) -> BobPending<'a, F> {
    Box::pin(async { Ok(Box::pin(shares) as Pending<_>) })
}
