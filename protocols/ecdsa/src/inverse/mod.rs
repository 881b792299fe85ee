//! F_Inv (Functionality 5): additive shares of a random k and of its inverse, and `R = k * G`.
//!
//! Its interface is that of section 5's optimisations 2 and 3. The inverse comes times a pad, which
//! stays hidden until the caller has checked the shares along with its own. And the batches that
//! made them have two products left for the caller.

pub(crate) mod ideal;
mod interface;
pub(crate) mod tree;

pub use ideal::CorruptInverse;
pub use interface::{FInv, Inverse, SPARE_PRODUCTS, Sampled};
use uclab_runtime::registry::Spec;

pub use crate::links::{Multipliers, pair};

/// Declares `realize.inv`, and the commitments under it.
pub fn declare(spec: Spec) -> Spec {
    spec.realization("tree", tree::OverCommitments).realization("ideal", ideal::Ideal)
}
