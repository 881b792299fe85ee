//! Tests that drive the `uclab` binary, as a user would.

mod attacks;
mod bundled;
mod command;
mod ecdsa;
mod errors;
mod faults;
mod files;
mod folders;
mod harness;
mod ietf;
mod interactive;
mod keys;
mod live;
mod load;
mod matrices;
mod memory;
mod network;
mod oracle;
mod properties;
mod released;
mod reports;
mod scaffolds;
mod setup;
mod signing;
mod verdicts;
