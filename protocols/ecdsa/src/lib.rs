//! Doerner, Kondi, Lee and shelat, "Threshold ECDSA from ECDSA Assumptions: The Multiparty Case",
//! on secp256k1.
//!
//! [`Dkls19`] is the protocol, for a registry. Its nonces come from the functionality [`inverse`],
//! which any crate can realize, and which [`conformance`] tests.
//!
//! Here three servers sign once, with no scenario file:
//!
//! ```
//! use uclab_runtime::registry::Protocol;
//! use uclab_runtime::sim::{Outcome, Simulation};
//!
//! let spec = uclab_ecdsa::Dkls19.spec();
//! let experiment = uclab_ecdsa::Dkls19.plan(&mut spec.defaults())?;
//! let report = Simulation::new(&spec, &experiment.parties()).run(|env| experiment.run(env))?;
//! assert_eq!(report.outcome, Outcome::Success);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod attacks;
mod client;
pub mod conformance;
mod deployment;
pub mod inverse;
mod links;
mod presign;
mod referee;
mod run;
mod sign;
mod worlds;

pub use run::Dkls19;

type KeyShare = uclab_blocks::keygen::KeyShare<k256::ProjectivePoint>;
type WireScalar = uclab_blocks::wire::Scalar<k256::Scalar>;
type WirePoint = uclab_blocks::wire::Point<k256::ProjectivePoint>;
