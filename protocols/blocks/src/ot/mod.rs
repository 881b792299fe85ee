//! Correlated OT extension: after one setup, any number of transfers for one message each batch.
//! The receiver's row equals the sender's, xor the sender's fixed Delta where it chose 1.
//!
//! The members of every session are the sender and then the receiver. Whether a check passes
//! tells a cheater something about a secret, so a failed one ends all OT with that peer for good.

pub(crate) mod extraction;
mod ideal;
mod interface;
pub(crate) mod softspoken;

pub use ideal::{CorruptRows, hosted_choices};
pub use interface::{FOt, OtExtension, OtReceiver, OtSender, check_intact, check_or_ruin};
pub use uclab_primitives::ot::extension::Rows;
use uclab_runtime::registry::Spec;

pub use crate::base_ot::Setups;

/// Declares `realize.ot`, and the base OT under it.
pub fn declare(spec: Spec) -> Spec {
    spec.realization("softspoken", softspoken::OverBaseOt).realization("ideal", ideal::Ideal)
}
