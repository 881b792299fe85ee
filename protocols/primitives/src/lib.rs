//! The cryptography under uclab's protocols: plain functions, with no parties and no network.

pub mod bbs;
pub mod dpf;
pub mod fischlin;
pub mod ntt;
pub mod pcg;
pub mod sharing;
mod transcript;

pub use transcript::Transcript;
