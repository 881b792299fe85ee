//! The multipliers over OT, with their OT extension, against F_Mul2P. Only the base OT is ideal.
//!
//! The multipliers from encryption have no simulator. Their proofs are made non-interactive by
//! Fiat-Shamir, and so give a corrupt Alice's input only to one who may rewind her.

mod environment;
mod extraction;
mod functionality;
mod simulator;

pub(super) use environment::{LAYER, Worlds};
