//! The kernel: one thread that polls the parties in the order of time.
//!
//! A driver starts jobs on a `Scheduler`, and calls `next` to let time pass until there is
//! something for it to know. The messages travel over a `Network`, faults come from the run's
//! timeline, and every `Reader` sees what happens. None of the four knows which the others are.

pub(crate) mod event_loop;
pub(crate) mod events;
pub(crate) mod injection;
mod inquiry;
pub(crate) mod jobs;
pub(crate) mod ledger;
pub(crate) mod network;
pub(crate) mod routing;
pub(crate) mod scheduler;
pub(crate) mod slices;
pub(crate) mod stall;
pub(crate) mod state;
pub(crate) mod tasks;
