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
//! The crate root, [`registry`] and [`deployment`] are for protocol authors, [`adversary`] is for
//! attackers, [`uc`] is for simulators, and [`sim`], [`load`] and [`trace`] are for runners.

mod abort;
pub mod adversary;
pub mod codec;
mod ctx;
mod decision;
pub mod deployment;
mod drive;
mod ending;
mod env;
mod fault;
mod host;
mod kernel;
#[doc(hidden)]
pub mod live;
pub mod load;
#[doc(hidden)]
pub mod names;
mod networks;
mod oracle;
mod outputs;
mod packet;
mod party;
mod rate;
mod readers;
pub mod registry;
mod report;
mod rng;
mod script;
mod session;
pub mod sim;
mod spec;
mod stage;
mod status;
mod time;
pub mod uc;
mod workload;

pub use abort::{Abort, Bug, Check, ProgramFailure, Requirement};
pub use codec::{Bytes, Message};
pub use ctx::concurrency::Spawned;
pub use ctx::context::Ctx;
pub use ctx::raw::RawMessage;
pub use ctx::trusted::Trusted;
pub use env::environment::Env;
pub use env::phases::Phase;
pub use host::store::Store;
pub use outputs::Outputs;
pub use party::PartyId;
pub use rand_core;
pub use report::trace;
pub use rng::Rng;
pub use stage::{Pending, Step};
