//! Readers of the kernel's events.

pub(crate) mod activity;
pub(crate) mod contact;
pub(crate) mod trace;
pub(crate) mod trace_parts;
