//! One party's machine, and what all machines of a run have in common.

pub(crate) mod charging;
pub(crate) mod compute;
pub(crate) mod machine;
pub(crate) mod mailbox;
pub(crate) mod meter;
pub(crate) mod processor;
pub(crate) mod run_state;
pub(crate) mod steps;
pub(crate) mod store;
pub(crate) mod tape;
pub(crate) mod timeline;
