//! The networks that a kernel can run on.

pub(crate) mod account;
pub(crate) mod coordinator;
pub(crate) mod live;
pub(crate) mod party;
pub(crate) mod shared;
pub(crate) mod simulated;
