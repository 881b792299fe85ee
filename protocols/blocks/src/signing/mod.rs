//! A threshold signature scheme as a whole protocol.
//!
//! Most schemes differ only in what the client and a signer do for one message. Implement
//! [`Scheme`] for that, and register [`Threshold`] around it. That adds the keys `n`, `t`,
//! `signers`, `signatures` and `refresh`, any realization of key generation, scripts, workloads,
//! live runs, and a referee for keys, signatures and forgeries.

mod deployment;
mod protocol;
mod referee;
mod scheme;

pub use protocol::Threshold;
pub use referee::Forgery;
pub use scheme::{PublicKeys, Scheme};
