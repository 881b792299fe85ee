//! What a run has measured and found.

pub(crate) mod load;
pub(crate) mod run;
pub mod trace;
