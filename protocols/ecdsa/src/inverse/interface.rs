//! What the code above sees of the functionality, whatever realizes it.

use k256::{ProjectivePoint, Scalar};
use uclab_blocks::mul::Batch;
use uclab_blocks::wire;
use uclab_runtime::registry::{Interface, Spec};
use uclab_runtime::{Ctx, PartyId, Pending, Step};
use zeroize::Zeroizing;

use crate::links::Multipliers;

/// F_Inv, for `Settings::resolve` and `Registry::with_realization`.
pub struct FInv;

impl Interface for FInv {
    const KEY: &'static str = "inv";
    const SUMMARY: &'static str = "Inverse sampling";
    type Handle = dyn Inverse;
    type Args = ();

    fn declare(spec: Spec) -> Spec {
        spec.with(wire::declare::<ProjectivePoint>)
    }
}

/// The products per peer that are left for the caller.
pub const SPARE_PRODUCTS: usize = 2;

/// What a signer has of a nonce k.
pub struct Sampled<'a> {
    /// This party's share of the pad over k.
    pub inverse: Zeroizing<Scalar>,
    /// For each peer, a batch that has [`SPARE_PRODUCTS`] products left.
    pub batches: Vec<(PartyId, Box<dyn Batch<Scalar>>)>,
    /// R, which is k times the generator.
    pub nonce: Pending<'a, ProjectivePoint>,
    /// Opens the pad.
    pub pad: Step<'a, (), Pending<'a, Scalar>>,
}

/// The party's side of the functionality.
pub trait Inverse {
    /// Samples a nonce among the members, who are the signers, over their multipliers.
    fn sample<'a>(&'a self, ctx: Ctx, links: &'a Multipliers) -> Pending<'a, Sampled<'a>>;
}
