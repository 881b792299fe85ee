//! The environment for signing, the real world that it talks to, and what the ideal worlds of the
//! BBS+ protocols share.

pub(crate) mod blind;
pub(crate) mod dummies;
mod environment;

pub(crate) use environment::{Input, Output, RealWorld, admit, environment};
