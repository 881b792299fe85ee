//! Ordered, reliable, mutually authenticated links over QUIC.
//!
//! One state machine, which does no I/O and is told the time, serves both [`QuicNetwork`], in
//! virtual time over simulated packets, and [`Socket`], over UDP on a thread of its own.
//!
//! This crate is a part of the `uclab` command, and has no stable interface of its own.

mod config;
mod connection;
mod identity;
mod node;
mod shaper;
mod simulated;
mod socket;
mod stack;
#[cfg(test)]
mod tests;

pub use config::{DEFAULT_WINDOW, Peer, Tuning};
pub use identity::{PublicKey, SecretKey};
pub use node::Event;
pub use simulated::QuicNetwork;
pub use socket::Socket;
pub use stack::Stack;
