//! The figures of a workload.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use uclab_netsim::Nanos;

use crate::party::PartyId;
use crate::report::trace::CriticalPath;

/// What became of a workload. Latency counts from a request's scheduled arrival, over all of its
/// attempts. A failed request never ends, so a quantile that falls among those is `None`.
/// Quantiles are within 0.1%.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LoadReport {
    /// The requests that arrived.
    pub requests: u64,
    /// Those that ended with a verified result.
    pub completed: u64,
    /// The others, by the cause at their last attempt: `timeout`, `exhausted`, or a check.
    pub failures: BTreeMap<String, u64>,
    /// The attempts that failed and were followed by another, by cause.
    pub retries: BTreeMap<String, u64>,
    /// All attempts that were started, hedges included.
    #[serde(default)]
    pub attempts: u64,
    /// The most attempts that a completed request needed, up to the one that brought its result.
    #[serde(default)]
    pub most_attempts: u32,
    /// Completions per second in the steady state. They are counted for as long as requests arrive,
    /// but later by the shortest latency that their client has seen.
    pub throughput: f64,
    /// The mean latency, unless a request failed.
    pub mean_ns: Option<Nanos>,
    /// The median.
    pub p50_ns: Option<Nanos>,
    /// The 95th percentile.
    pub p95_ns: Option<Nanos>,
    /// The 99th.
    pub p99_ns: Option<Nanos>,
    /// The 99.9th.
    pub p999_ns: Option<Nanos>,
    /// The same figures for the clients of each site, if the network names sites.
    #[serde(default)]
    pub sites: BTreeMap<String, SiteReport>,
    /// The share of its cores' time that each server was busy in the steady state.
    pub utilisation: BTreeMap<PartyId, f64>,
    /// The processor or link that the workload asked the most of, such as `uplink of server 2`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bottleneck: Option<String>,
    /// The share of its time that the bottleneck was busy.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bottleneck_utilisation: Option<f64>,
    /// In a traced run, what the latency of the slowest completed request consists of. Its earlier
    /// attempts count as waiting.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub slowest: Option<CriticalPath>,
    /// The batches that were made meanwhile.
    pub refills: u64,
    /// What a completed request cost, if there was one.
    pub cost: Option<Cost>,
    /// Equal parts of the duration.
    pub intervals: Vec<Interval>,
}

/// What became of the requests from one site. The fields are those of [`LoadReport`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SiteReport {
    /// The requests that arrived.
    pub requests: u64,
    /// Those that ended with a verified result.
    pub completed: u64,
    /// The others, by the cause at their last attempt.
    pub failures: BTreeMap<String, u64>,
    /// The mean latency, unless a request failed.
    pub mean_ns: Option<Nanos>,
    /// The median.
    pub p50_ns: Option<Nanos>,
    /// The 95th percentile.
    pub p95_ns: Option<Nanos>,
    /// The 99th.
    pub p99_ns: Option<Nanos>,
    /// The 99.9th.
    pub p999_ns: Option<Nanos>,
}

impl LoadReport {
    /// The figures of all sites together.
    pub fn overall(&self) -> SiteReport {
        let Self { requests, completed, mean_ns, p50_ns, p95_ns, p99_ns, p999_ns, .. } = *self;
        let failures = self.failures.clone();
        SiteReport { requests, completed, failures, mean_ns, p50_ns, p95_ns, p99_ns, p999_ns }
    }
}

/// All parties' work per completed request. One-time phases are left out, and all others but
/// `load` count as offline.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Cost {
    /// Of attempts, failed ones included.
    pub online_cpu_ns: Nanos,
    /// What attempts have sent.
    pub online_bytes: u64,
    /// Of the setup and of all batches, used or not.
    pub offline_cpu_ns: Nanos,
    /// What the setup and all batches have sent.
    pub offline_bytes: u64,
    /// Whether some of the work was ideal, and so is missing.
    pub incomplete: bool,
}

/// One stretch of time. Latencies, within 1%, and failures are of the requests that arrived in it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Interval {
    /// Its start.
    pub start_ns: Nanos,
    /// Completions per second within it.
    pub throughput: f64,
    /// Requests that failed.
    pub failed: u64,
    /// The median latency.
    pub p50_ns: Option<Nanos>,
    /// The 99th percentile.
    pub p99_ns: Option<Nanos>,
    /// That of the busiest server.
    pub utilisation: f64,
}
