//! F_Com (DKL+23, Functionality A.1): every member commits to one value before any is opened.

mod copycat;
mod hash;
pub mod hosted;
pub(crate) mod ideal;
mod interface;
mod opening;
mod worlds;

pub use copycat::Copycat;
pub use interface::{Commit, Committed, FCom};
pub use opening::{opened_value, with_opened_value};
use uclab_runtime::registry::Spec;
pub(crate) use worlds::LAYER;

/// Declares `realize.commit`, and the broadcast under it.
pub fn declare(spec: Spec) -> Spec {
    spec.realization("hash", hash::Hash).realization("ideal", ideal::Ideal)
}
