//! The model `quic`: quinn's real state machines, with their TLS, congestion control and pacing, over
//! simulated packets in virtual time.
//!
//! It shares no link code with live runs, so that a fault in either shows when the two are compared.
//! This crate is a part of the `uclab` command, and has no stable interface of its own.

mod config;
mod connection;
mod link;
mod network;
mod stack;
#[cfg(test)]
mod tests;

pub use network::QuicNetwork;
pub use stack::{BULK_BYTES, Stack};
