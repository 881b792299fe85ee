//! Runs a protocol that was written for the crate [`round_based`] under uclab, unmodified.
//!
//! 1. List the variants of its message type, in their order, as [`Round`]s.
//! 2. Implement [`RoundBased`], whose `run` calls the protocol.
//! 3. Register it: `uclab::main(uclab::registry().with(Adapter(MyProtocol)))`.
//!
//! It then has every network, the meter, rules, faults, workloads, `explore` and live runs. To use
//! such a protocol as a step of another one, or as a realization, call [`declare`] and [`connect`].
//!
//! ```
//! use round_based::rounds_router::{RoundsRouter, simple_store::RoundInput};
//! use round_based::{Delivery, Mpc, Outgoing, ProtocolMessage, SinkExt};
//! use serde::{Deserialize, Serialize};
//! use uclab_round_based::rand_core::RngCore;
//! use uclab_round_based::{Adapter, Error, Party, Round, RoundBased, Seat};
//! # use uclab_runtime::registry::{Invalid, Protocol, Settings};
//! # use uclab_runtime::sim::Simulation;
//!
//! #[derive(Clone, ProtocolMessage, Serialize, Deserialize)]
//! enum Msg {
//!     Vote(u8),
//! }
//!
//! /// The protocol knows nothing of uclab.
//! async fn tally(party: impl Mpc<ProtocolMessage = Msg>, i: u16, n: u16, vote: u8) -> Result<u32, Error> {
//!     let (incoming, mut outgoing) = party.into_party().delivery.split();
//!     let mut rounds = RoundsRouter::<Msg>::builder();
//!     let votes = rounds.add_round(RoundInput::<u8>::broadcast(i, n));
//!     let mut rounds = rounds.listen(incoming);
//!     outgoing.send(Outgoing::broadcast(Msg::Vote(vote))).await?;
//!     Ok(rounds.complete(votes).await?.iter_including_me(&vote).map(|&own| u32::from(own)).sum())
//! }
//!
//! #[derive(Clone)]
//! struct Tally;
//!
//! impl RoundBased for Tally {
//!     const NAME: &'static str = "tally";
//!     const SUMMARY: &'static str = "A sum of open votes";
//!     const ROUNDS: &'static [Round] = &[Round::broadcast("vote")];
//!     const HAS_COMMON_OUTPUT: bool = true;
//!     type Msg = Msg;
//!     type Parameters = ();
//!     type Output = u32;
//!
//!     fn plan(&self, _: &mut Settings, _n: u16) -> Result<(), Invalid> {
//!         Ok(())
//!     }
//!
//!     async fn run(&self, (): &(), party: Party<'_, Msg>, mut seat: Seat) -> Result<u32, Error> {
//!         let vote = seat.rng.next_u32() as u8 % 2;
//!         tally(party, seat.index, seat.n, vote).await
//!     }
//! }
//!
//! let spec = Adapter(Tally).spec();
//! let experiment = Adapter(Tally).plan(&mut spec.defaults())?;
//! let report = Simulation::new(&spec, &experiment.parties()).run(|env| experiment.run(env))?;
//! assert_eq!((report.phases[0].rounds, report.phases[0].messages), (1, 6));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod delivery;
mod protocol;
mod seat;

pub use delivery::{Error, Party, Round, connect, declare};
pub use protocol::{Adapter, RoundBased};
pub use rand_core;
pub use seat::{OlderRng, Seat};
