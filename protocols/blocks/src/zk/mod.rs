//! Proofs of knowledge of discrete logarithms: F_Com-ZK (DKL+23, Functionality A.3), in which
//! every member commits to a point and its proof before any is opened, and F_ZK (A.2).

mod direct;
pub(crate) mod fischlin;
pub(crate) mod ideal;
mod interface;

pub use direct::hosted_witness;
pub use interface::{CommittedProof, DirectProof, FComZk, FZk, PROOF_VERIFIES};
use uclab_runtime::registry::Spec;

use crate::wire::Curve;

/// Declares `realize.zk` for F_Com-ZK, and the commitments under it.
pub fn declare<G: Curve>(spec: Spec) -> Spec {
    spec.realization::<FComZk<G>>("fischlin", fischlin::OverCommitments)
        .realization::<FComZk<G>>("ideal", ideal::Ideal)
}

/// Declares `realize.zk` for F_ZK, whose proofs are not committed to.
pub fn declare_direct<G: Curve>(spec: Spec) -> Spec {
    spec.realization::<FZk<G>>("fischlin", direct::Fischlin)
        .realization::<FZk<G>>("ideal", direct::Ideal)
}
