//! Parties, sessions, messages, ideal functionalities and the adversary. The runtime knows no
//! protocol and no curve.
//!
//! A protocol is an async function of a [`Ctx`]. An [`Env`] runs it for every party, one phase at
//! a time:
//!
//! ```
//! use serde::{Deserialize, Serialize};
//! use uclab_runtime::registry::Spec;
//! use uclab_runtime::sim::Simulation;
//! use uclab_runtime::{Abort, Ctx, Message, PartyId};
//!
//! #[derive(Serialize, Deserialize)]
//! struct Vote(u32);
//! impl Message for Vote {
//!     const NAME: &'static str = "vote";
//! }
//!
//! async fn tally(ctx: &Ctx) -> Result<u32, Abort> {
//!     ctx.send_all(&ctx.others(), &Vote(1))?;
//!     let votes = ctx.gather::<Vote>(&ctx.others()).await?;
//!     Ok(votes.iter().fold(1, |sum, (_, vote)| vote.0.saturating_add(sum)))
//! }
//!
//! let spec = Spec::new("tally", "Everyone counts the votes").message::<Vote>();
//! let parties = PartyId::servers(3);
//! let report = Simulation::new(&spec, &parties).run(|env| {
//!     let totals = env.phase("vote", &parties, tally);
//!     assert_eq!(totals.get(parties[0]), Some(&3));
//! })?;
//! assert_eq!((report.phases[0].rounds, report.phases[0].messages), (1, 6));
//! # Ok::<(), uclab_runtime::Bug>(())
//! ```
//!
//! The crate root and [`registry`] are for protocol authors, [`adversary`] is for attackers,
//! [`uc`] is for simulators, [`load`] is for protocols that serve requests, and [`sim`] and [`trace`] are for runners.

mod abort;
pub mod adversary;
pub mod codec;
mod ctx;
mod env;
mod kernel;
#[doc(hidden)]
pub mod live;
pub mod load;
mod oracle;
mod outputs;
mod party;
pub mod registry;
mod report;
mod session;
pub mod sim;
mod stage;
pub mod trace;
pub mod uc;

pub use abort::{Abort, Bug, Check, Requirement};
pub use codec::{Bytes, Message};
pub use ctx::{Ctx, Store, Trusted};
pub use env::{Env, Phase};
pub use outputs::Outputs;
pub use party::PartyId;
pub use rand_core;
pub use stage::{Pending, Step};

/// The generator behind [`Ctx::rng`].
pub type Rng = rand_chacha::ChaCha20Rng;
