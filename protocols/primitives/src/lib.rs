//! The cryptography under uclab's protocols: plain functions, with no parties and no network.

pub mod batched;
pub mod bbs;
pub mod dpf;
mod field;
pub mod fischlin;
pub mod gilboa;
pub mod ietf;
pub mod ntt;
pub mod ot;
pub mod pcf;
pub mod pcg;
pub mod sharing;
mod transcript;

pub use field::WideField;
pub use transcript::Transcript;
