//! The networks that a kernel can run on.

pub(crate) mod account;
pub(crate) mod live;
pub(crate) mod simulated;
