//! The environment of a run, which starts phases and sees their outputs.

pub(crate) mod environment;
pub(crate) mod phases;
pub(crate) mod referee;
pub(crate) mod report;
