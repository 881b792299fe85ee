//! Readers of the kernel's events.

pub(crate) mod activity;
pub(crate) mod trace;
