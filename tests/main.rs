//! Tests that drive the `uclab` binary, as a user would.

mod bundled;
mod command;
mod errors;
mod faults;
mod harness;
mod interactive;
mod network;
mod oracle;
mod signing;
