//! The driver of a workload: overlapping requests from many clients.

pub(crate) mod arrivals;
pub(crate) mod attempts;
pub(crate) mod bottleneck;
pub(crate) mod driver;
pub(crate) mod follower;
pub(crate) mod jobs;
pub(crate) mod latencies;
pub(crate) mod news;
pub(crate) mod refills;
pub(crate) mod requests;
pub(crate) mod signers;
pub(crate) mod state;
pub(crate) mod stock;
pub(crate) mod suspicions;
pub(crate) mod tally;
pub(crate) mod words;
