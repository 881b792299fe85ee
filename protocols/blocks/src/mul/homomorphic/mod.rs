//! The multipliers `jl` and `paillier`: Bob encrypts, and Alice answers under his key.

pub mod key_proofs;
pub(super) mod product;
mod setup;

pub(super) use setup::Encryption;
