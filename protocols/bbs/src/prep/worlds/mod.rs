//! The real and the ideal world of F_Prep, for `uclab distinguish`.
//!
//! To compare a realization with F_Prep:
//!
//! 1. Implement `Simulator` for [`TrustedPrep`]. It usually hosts the [`RealWorld`], shows the
//!    functionality's key with `keygen::hosted::ProgrammedKey`, and ends with [`TrustedPrep::ok`].
//! 2. Declare a layer with `Spec::lower_layer`, whose first key chooses the realization, and which
//!    makes `realize.keygen` ideal.
//! 3. In the plan, give `Settings::compare` that layer and [`comparison`].
//!
//! Departure: F_Prep refuses a second use of an index, as the protocol does. With the check
//! `presignature-unspent` off, both worlds are as the paper prints them.

mod environment;
mod functionality;
pub(crate) mod relations;
#[cfg(test)]
mod tests;

pub use environment::{RealWorld, comparison};
pub use functionality::{Input, Output, TrustedPrep, TupleFunction};
