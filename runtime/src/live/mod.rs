//! Runs with one process per party. This module serves the `uclab` command, and is not stable.
//!
//! Every process runs the same environment, and the code of its own party alone. A coordinator,
//! which runs no party, keeps them in step: it starts each phase, sees when nothing can run any
//! more, and adds up the measurements. It also drives any workload, and it is the referee.

pub(crate) mod control;
pub(crate) mod coordinator;
pub(crate) mod frame;
pub(crate) mod journal;
pub(crate) mod party_process;
pub(crate) mod role;
pub(crate) mod wire;

pub use control::{Assignment, await_assignment, dismiss};
pub use coordinator::Coordinator;
pub use party_process::PartyProcess;
pub use role::Role;
pub use wire::{Patience, Received, Wire};
