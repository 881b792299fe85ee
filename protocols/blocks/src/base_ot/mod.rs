//! Endemic OT: 128 transfers of random keys, in which a corrupt party may choose its own output.
//! The session's members are the sender and then the receiver.

mod endemic;
mod ideal;
mod interface;

pub use ideal::EndemicKeys;
pub(crate) use ideal::{hosted_choices, hosted_keys};
pub use interface::{BaseOt, FBaseOt, Setups};
use uclab_runtime::registry::Spec;

/// Declares `realize.base_ot`.
pub fn declare(spec: Spec) -> Spec {
    spec.realization("endemic", endemic::Endemic).realization("ideal", ideal::Ideal)
}
