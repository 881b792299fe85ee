//! The figures of a workload, in a fixed amount of memory.

use std::collections::BTreeMap;
use std::ops::Range;

use uclab_netsim::Nanos;

use crate::party::PartyId;
use crate::report::load::{Interval, LoadReport};
use crate::workload::latencies::Latencies;

const INTERVALS: u64 = 40;

struct Bucket {
    /// Of the requests that arrived in it.
    latencies: Latencies,
    /// The requests that ended in it.
    completed: u64,
    /// Each server's busy time in nanoseconds, summed over its cores.
    busy: BTreeMap<PartyId, f64>,
}

/// Its times count from the workload's start.
pub(super) struct Tally {
    pub(super) report: LoadReport,
    duration: Nanos,
    /// Of the servers, and of those clients that are one machine.
    pub(super) cores: BTreeMap<PartyId, u32>,
    latencies: Latencies,
    /// Per client. No request can end sooner, so that long is no part of the steady state.
    shortest_latency: BTreeMap<PartyId, Nanos>,
    /// When the last request could have ended at every client, as far as is known.
    steady_until: Option<Nanos>,
    steady_completions: u64,
    steady_busy: BTreeMap<PartyId, f64>,
    width: Nanos,
    buckets: Vec<Bucket>,
}

impl Tally {
    pub(super) fn new(duration: Nanos, cores: BTreeMap<PartyId, u32>) -> Self {
        let bucket =
            |_| Bucket { latencies: Latencies::new(2), completed: 0, busy: BTreeMap::new() };
        Self {
            report: LoadReport::default(),
            duration,
            cores,
            latencies: Latencies::new(3),
            shortest_latency: BTreeMap::new(),
            steady_until: None,
            steady_completions: 0,
            steady_busy: BTreeMap::new(),
            width: duration.div_ceil(INTERVALS).max(1),
            buckets: (0..INTERVALS).map(bucket).collect(),
        }
    }

    fn bucket(&mut self, time: Nanos) -> Option<&mut Bucket> {
        self.buckets.get_mut(usize::try_from(time / self.width).ok()?)
    }

    pub(super) fn complete(&mut self, client: PartyId, arrival: Nanos, now: Nanos) {
        let latency = now - arrival;
        self.report.completed += 1;
        self.latencies.complete(latency);
        if self.shortest_latency.get(&client).is_none_or(|&shortest| latency < shortest) {
            self.shortest_latency.insert(client, latency);
            self.steady_until =
                self.shortest_latency.values().max().map(|slowest| self.duration + slowest);
        }
        if now < self.duration + self.shortest_latency[&client] {
            self.steady_completions += 1;
        }
        if let Some(bucket) = self.bucket(arrival) {
            bucket.latencies.complete(latency);
        }
        if let Some(bucket) = self.bucket(now) {
            bucket.completed += 1;
        }
    }

    pub(super) fn fail(&mut self, arrival: Nanos, cause: &str) {
        *self.report.failures.entry(cause.to_owned()).or_default() += 1;
        self.latencies.fail();
        if let Some(bucket) = self.bucket(arrival) {
            bucket.latencies.fail();
        }
    }

    /// `party` has kept so many `cores` busy for a stretch of `time`.
    pub(super) fn work(&mut self, party: PartyId, time: Range<Nanos>, cores: f64) {
        if !self.cores.contains_key(&party) {
            return;
        }
        let Range { mut start, end } = time;
        let steady = end.min(self.steady_until.unwrap_or(end)).saturating_sub(start);
        *self.steady_busy.entry(party).or_default() += steady as f64 * cores;
        let width = self.width;
        while start < end
            && let Some(bucket) = self.bucket(start)
        {
            let stop = end.min((start / width + 1) * width);
            *bucket.busy.entry(party).or_default() += (stop - start) as f64 * cores;
            start = stop;
        }
    }

    /// The work of `server` in the steady state, as a share of what its cores can do.
    pub(super) fn demand(&self, server: PartyId) -> f64 {
        let busy = self.steady_busy.get(&server).copied().unwrap_or(0.0);
        busy / (self.duration as f64 * f64::from(self.cores[&server]))
    }

    fn interval(&self, index: u64, bucket: &Bucket) -> Interval {
        let servers = bucket.busy.iter().filter(|(party, _)| party.number().is_some());
        let busiest =
            servers.map(|(server, busy)| busy / f64::from(self.cores[server])).fold(0.0, f64::max);
        Interval {
            start_ns: index * self.width,
            throughput: bucket.completed as f64 / (self.width as f64 / 1e9),
            failed: bucket.latencies.failed(),
            p50_ns: bucket.latencies.quantile(500),
            p99_ns: bucket.latencies.quantile(990),
            utilisation: (busiest / self.width as f64).min(1.0),
        }
    }

    pub(super) fn finish(self, servers: &[PartyId]) -> LoadReport {
        LoadReport {
            throughput: self.steady_completions as f64 / (self.duration as f64 / 1e9),
            mean_ns: self.latencies.mean(),
            p50_ns: self.latencies.quantile(500),
            p95_ns: self.latencies.quantile(950),
            p99_ns: self.latencies.quantile(990),
            p999_ns: self.latencies.quantile(999),
            utilisation: servers.iter().map(|&id| (id, self.demand(id).min(1.0))).collect(),
            intervals: (0..)
                .zip(&self.buckets)
                .map(|(k, bucket)| self.interval(k, bucket))
                .collect(),
            ..self.report
        }
    }
}
