//! All of a live run that touches a socket or a process, on tokio and quinn.
//!
//! A party's kernel stays on a plain thread, and talks to [`Links`]. Those run on a tokio runtime
//! with a thread of its own, so that computation never delays an acknowledgement.
//!
//! This crate is a part of the `uclab` command, and has no stable interface of its own.

mod config;
mod incoming;
mod links;
mod measure;
mod node;
mod outgoing;
mod processes;
mod shaper;
mod sleeper;
mod socket;
mod stripes;
#[cfg(test)]
mod tests;
mod timer;

pub use config::{Peer, Tuning};
pub use links::Links;
pub use measure::time_messages;
pub use node::Event;
pub use processes::Processes;
pub use shaper::{Path, Shape};
