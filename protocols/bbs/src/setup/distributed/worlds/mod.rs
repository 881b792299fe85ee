//! The distributed setup over ideal OT and commitments, against a box that deals the correlations
//! themselves. F_Setup as printed deals seeds, which no protocol without generic MPC can realize.

pub(super) mod correlations;
mod environment;
mod extraction;
mod functionality;
mod simulator;

pub(super) use environment::LAYER;
#[cfg(test)]
pub(super) use environment::deal_keys;
