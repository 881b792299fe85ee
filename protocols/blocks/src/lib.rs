//! The functionalities that protocols are built from, each with an ideal and a real realization.
//!
//! A protocol names the functionality that it needs, and the scenario says what realizes it. Each
//! module has three things for that:
//!
//! - An interface, such as [`keygen::FKeyGen`], which a plan resolves and any crate can realize.
//! - A trait for the party's side, such as [`keygen::KeyGen`]. A call takes a session of its own,
//!   whose members are the parties that take part.
//! - `declare`, which adds the bundled realizations to a protocol's declarations.
//!
//! Here three servers generate a key, over whatever the settings choose:
//!
//! ```
//! use uclab_blocks::curves::k256::ProjectivePoint;
//! use uclab_blocks::keygen::{self, FKeyGen, Sharing};
//! use uclab_runtime::PartyId;
//! use uclab_runtime::registry::Spec;
//! use uclab_runtime::sim::Simulation;
//!
//! let spec = Spec::new("example", "").with(keygen::declare::<ProjectivePoint>);
//! let factory = spec.defaults().resolve::<FKeyGen<ProjectivePoint>>(&Sharing::new(2, 3))?;
//! let servers = PartyId::servers(3);
//! let report = Simulation::new(&spec, &servers).run(|env| {
//!     let keygen = factory.build(env);
//!     let keys = env.phase("keygen", &servers, async |ctx| keygen.generate(ctx.clone()).await);
//!     assert!(keys.complete());
//! })?;
//! assert_eq!(report.phases[0].rounds, 3);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`committee`] has the keys that all threshold protocols share, [`signing`] makes a whole protocol
//! of a signature scheme, and [`conformance`] tests a realization against its functionality.

pub mod all_to_all;
pub mod base_ot;
pub mod broadcast;
pub mod commit;
pub mod committee;
pub mod conformance;
pub mod constant;
pub mod keygen;
pub mod mul;
pub mod ot;
mod relay;
pub mod signing;
pub mod wire;
pub mod zero;
pub mod zk;

/// The crates whose types the interfaces are written in, in the versions that uclab uses.
pub mod curves {
    pub use {blstrs, curve25519_dalek, ff, group, k256, zeroize};
}
