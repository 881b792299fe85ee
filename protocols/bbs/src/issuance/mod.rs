//! What all BBS+ protocols have in common: their scenario keys, their requests, and their referee.

pub(crate) mod artifacts;
pub(crate) mod attributes;
pub(crate) mod deployment;
mod plan;
mod referee;
mod run;
mod script;
mod show;
mod signing;

pub(crate) use plan::{Issuance, declare, declare_threshold, scheme};
pub use referee::Forgery;
pub(crate) use script::Script;
pub(crate) use signing::{Part, SetUp, SignOutcome, SigningCode};
