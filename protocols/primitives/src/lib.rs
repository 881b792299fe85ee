//! The cryptography under uclab's protocols: plain functions, with no parties and no network.
//!
//! Use it for the arithmetic of a protocol: secret sharing, hashing to challenges, BBS+ signatures,
//! and the generators behind presignatures. Here any two of three shares give a secret:
//!
//! ```
//! use blstrs::Scalar;
//! use uclab_primitives::Transcript;
//! use uclab_primitives::sharing::{Polynomial, Quorum};
//!
//! let polynomial = Polynomial::<Scalar>::random(2, &mut Transcript::new("example").rng());
//! let quorum = Quorum::new(&[1, 3], 2, 3).expect("they are two of three");
//! assert_eq!(quorum.interpolate(|party| polynomial.at(party)), polynomial.at(0));
//! ```

#[doc(hidden)]
pub mod batched;
pub mod bbs;
#[doc(hidden)]
pub mod digits;
pub mod dpf;
mod field;
pub mod fischlin;
mod fixed_base;
mod fixed_pairing;
#[doc(hidden)]
pub mod gilboa;
pub mod ietf;
mod instructions;
pub mod ntt;
pub mod ot;
pub mod pcf;
pub mod pcg;
pub mod sharing;
mod transcript;

pub use field::WideField;
pub use instructions::Instructions;
pub use transcript::Transcript;
