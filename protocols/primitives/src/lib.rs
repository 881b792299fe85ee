//! The cryptography under uclab's protocols: plain functions, with no parties and no network.

#[doc(hidden)]
pub mod batched;
pub mod bbs;
pub mod dpf;
mod field;
pub mod fischlin;
mod fixed_base;
#[doc(hidden)]
pub mod gilboa;
pub mod ietf;
pub mod ntt;
pub mod ot;
#[doc(hidden)]
pub mod pcf;
pub mod pcg;
pub mod sharing;
mod transcript;

pub use field::WideField;
pub use transcript::Transcript;
