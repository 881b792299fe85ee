//! F_Prep of Faust et al., section 4.1: presignatures for any set of t signers, without interaction.
//!
//! To put a preprocessing of your own under `tbbs`:
//!
//! 1. Implement its three stages: [`Prep`], [`Seeds`] and [`Tuples`]. If it makes pairwise products,
//!    [`adapt()`] turns those into a presignature for a signer set, and its plan should call
//!    [`Presigning::allow_blame`].
//! 2. Implement `Realization<FPrep>`. Its plan is given a [`Presigning`].
//! 3. Test it with [`conformance::prep`](crate::conformance::prep).
//! 4. Register it with `with_realization::<FPrep>`, and choose it with `realize.prep`.
//! 5. For `uclab distinguish`, write a simulator as [`worlds`] describes.

mod adapt;
mod dealer;
mod dealt;
pub(crate) mod expansion;
mod functions;
mod ideal;
mod interface;
mod pcf;
mod pcg;
pub(crate) mod referee;
mod seeds;
mod simulator;
pub(crate) mod stock;
#[cfg(test)]
mod tests;
pub mod worlds;

pub use adapt::{Cross, Wanted, adapt};
pub use dealer::Initialized;
pub use ideal::CorruptTuple;
pub use interface::{Ask, FPrep, Prep, Presignature, Presigning, Seeds, Tuples};
pub(crate) use interface::{BATCH, Inputs};
pub use pcf::FPcf;
pub(crate) use stock::Stock;
use uclab_runtime::registry::Spec;

/// Declares `realize.prep`, and all that is under it.
pub fn declare(spec: Spec) -> Spec {
    spec.realization("pcg", pcg::Pcg)
        .realization("ideal", ideal::Ideal)
        .realization::<FPrep>("dealt", dealt::Dealt)
        .realization("pcf", pcf::OnDemand)
        .with(stock::declare)
        .finding(referee::SPOILT_BATCH)
}
