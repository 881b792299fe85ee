//! The context: all that protocol code may touch.

pub(crate) mod concurrency;
pub(crate) mod context;
pub(crate) mod mail;
pub(crate) mod outside;
pub(crate) mod raw;
pub(crate) mod trusted;
pub(crate) mod work;
