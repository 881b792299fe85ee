//! BBS+ signing on BLS12-381: non-interactive, interactive, and by a single signer.
//!
//! [`Tbbs`], [`Dkl23`], [`Vrf`] and [`PlainBbs`] are protocols for a registry. Under `tbbs` stand two
//! functionalities that any crate can realize: [`prep`] makes presignatures, and [`setup`] makes the
//! seeds that the bundled `pcg` expands into them. [`conformance`] tests a realization of either.
//!
//! Here three servers sign once, with no scenario file:
//!
//! ```
//! use uclab_runtime::registry::Protocol;
//! use uclab_runtime::sim::{Outcome, Simulation};
//!
//! let spec = uclab_bbs::Tbbs.spec();
//! let mut settings = spec.defaults();
//! settings.set("realize.prep", "dealt");
//! let experiment = uclab_bbs::Tbbs.plan(&mut settings)?;
//! let report = Simulation::new(&spec, &experiment.parties()).run(|env| experiment.run(env))?;
//! assert_eq!(report.outcome, Outcome::Success);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod attacks;
pub mod conformance;
mod cores;
mod dkl23;
mod issuance;
mod plain;
pub mod prep;
mod request;
pub mod setup;
mod summand;
mod tbbs;
mod worlds;

pub use dkl23::{Dkl23, Vrf};
pub use issuance::Forgery;
pub use plain::PlainBbs;
pub use tbbs::Tbbs;
use uclab_blocks::committee;

/// A server's share of a BBS+ key.
pub type KeyShare = uclab_blocks::keygen::KeyShare<blstrs::G2Projective>;
type Committee = committee::Committee<blstrs::G2Projective>;
type WireScalar = uclab_blocks::wire::Scalar<blstrs::Scalar>;
type WirePoint = uclab_blocks::wire::Point<blstrs::G1Projective>;
