//! Broadcast with abort: every member sends one value, and no two honest members accept
//! different ones.

mod echo;
mod ideal;
mod interface;

pub use ideal::equivocate_hosted;
pub(crate) use interface::Value;
pub use interface::{Broadcast, FBroadcast, Tentative};
use uclab_runtime::registry::Spec;

/// Declares `realize.broadcast`.
pub fn declare(spec: Spec) -> Spec {
    spec.realization("echo", echo::EchoBroadcast).realization("ideal", ideal::Ideal)
}
