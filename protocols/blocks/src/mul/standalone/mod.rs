//! One multiplier alone, over the scalars of BLS12-381.

mod claims;
mod jl_attacks;
mod ot_attacks;
mod protocol;
mod role;
mod worlds;

pub use claims::{HonestBits, HonestInput};
pub use protocol::OneMultiplier;
