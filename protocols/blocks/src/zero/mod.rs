//! F_Zero (DKL+23, Functionality A.4): fresh additive sharings of zero among any set of servers.

mod ideal;
mod interface;
mod prf;

pub use ideal::CorruptZeroShares;
pub use interface::{FZero, ZeroShares, ZeroSharing};
use uclab_runtime::registry::Spec;

use crate::wire::WireField;

/// Declares `realize.zero`, and the commitments under it.
pub fn declare<F: WireField>(spec: Spec) -> Spec {
    spec.realization::<FZero<F>>("prf", prf::Prf).realization::<FZero<F>>("ideal", ideal::Ideal)
}
