//! F_Inv (Functionality 5): additive shares of a random k and of its inverse, and `R = k * G`.
//!
//! Its interface is that of section 5's optimisations 2 and 3. The inverse comes times a pad, which
//! stays hidden until the caller has checked the shares along with its own. And the batches that
//! made them have two products left for the caller.

pub(crate) mod ideal;
pub(crate) mod tree;

use std::rc::Rc;

use k256::{ProjectivePoint, Scalar};
use uclab_blocks::commit::Commit;
use uclab_blocks::mul::Batch;
use uclab_runtime::registry::{Settings, Spec};
use uclab_runtime::{Ctx, Env, PartyId, Pending, Step};
use zeroize::Zeroizing;

use crate::links::Multipliers;

/// The products per peer that are left for the caller.
pub(crate) const SPARE_PRODUCTS: usize = 2;

pub(crate) struct Sampled<'a> {
    /// This party's share of the pad over k.
    pub(crate) inverse: Zeroizing<Scalar>,
    pub(crate) batches: Vec<(PartyId, Box<dyn Batch<Scalar>>)>,
    /// R
    pub(crate) nonce: Pending<'a, ProjectivePoint>,
    /// Opens the pad.
    pub(crate) pad: Step<'a, (), Pending<'a, Scalar>>,
}

/// The party's side of the functionality.
pub(crate) trait Inverse {
    fn sample<'a>(&'a self, ctx: Ctx, links: &'a Multipliers) -> Pending<'a, Sampled<'a>>;
}

pub(crate) fn declare(spec: Spec) -> Spec {
    let summary =
        "Inverse sampling; `tree` is Protocol 2, with a level per doubling of the signers";
    spec.functionality("inv", &["tree", "ideal"], summary).with(ideal::declare)
}

pub(crate) fn realize(
    env: &mut Env,
    settings: &Settings,
    commit: Rc<dyn Commit>,
) -> Box<dyn Inverse> {
    match settings.choice("realize.inv") {
        "ideal" => Box::new(ideal::IdealInverse(env.trusted("inv", ideal::serve))),
        _ => Box::new(tree::Tree(commit)),
    }
}
