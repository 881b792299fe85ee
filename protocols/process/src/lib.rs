//! The protocol `process`: each party is a program of its own, in any language.
//!
//! uclab and a program take turns, with one JSON object a line. So the program runs only while its
//! party does, and knows nothing of virtual time. The manual's page on programs has the format.

#![cfg(unix)]

mod conversation;
mod cpu_account;
mod group_clock;
mod lines;
mod process_group;
mod program;
mod protocol;
mod standard_error;

pub use protocol::Process;
