//! The figures of a workload, in a fixed amount of memory.

use std::collections::BTreeMap;
use std::ops::Range;

use uclab_netsim::Nanos;

use crate::load::Workload;
use crate::party::PartyId;
use crate::report::load::{Interval, LoadReport, SiteReport};
use crate::workload::arrivals::Arrival;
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

/// How the requests of some clients have ended.
struct Ends {
    latencies: Latencies,
    failures: BTreeMap<String, u64>,
}

impl Default for Ends {
    fn default() -> Self {
        Self { latencies: Latencies::new(3), failures: BTreeMap::new() }
    }
}

impl Ends {
    fn report(&self) -> SiteReport {
        let latencies = &self.latencies;
        SiteReport {
            requests: latencies.completed() + latencies.failed(),
            completed: latencies.completed(),
            failures: self.failures.clone(),
            mean_ns: latencies.mean(),
            p50_ns: latencies.quantile(500),
            p95_ns: latencies.quantile(950),
            p99_ns: latencies.quantile(990),
            p999_ns: latencies.quantile(999),
        }
    }
}

/// Its times count from the workload's start.
pub(super) struct Tally<'w> {
    pub(super) report: LoadReport,
    /// The site of each client, if they have any.
    sites: &'w [String],
    duration: Nanos,
    /// Of the servers, and of those clients that are one machine.
    pub(super) cores: BTreeMap<PartyId, u32>,
    overall: Ends,
    by_site: BTreeMap<&'w str, Ends>,
    /// Per client. No request can end sooner, so that long is no part of the steady state.
    shortest_latency: BTreeMap<usize, Nanos>,
    /// When the last request could have ended at every client, as far as is known.
    steady_until: Option<Nanos>,
    steady_completions: u64,
    steady_busy: BTreeMap<PartyId, f64>,
    width: Nanos,
    buckets: Vec<Bucket>,
}

impl<'w> Tally<'w> {
    pub(super) fn new(workload: &'w Workload, cores: BTreeMap<PartyId, u32>) -> Self {
        let (duration, sites) = (workload.duration, &workload.sites);
        let bucket =
            |_| Bucket { latencies: Latencies::new(2), completed: 0, busy: BTreeMap::new() };
        Self {
            report: LoadReport::default(),
            duration,
            cores,
            sites,
            overall: Ends::default(),
            by_site: sites.iter().map(|site| (site.as_str(), Ends::default())).collect(),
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

    /// All that count the requests of the client with this position.
    fn ends_of(&mut self, client: usize) -> impl Iterator<Item = &mut Ends> {
        let site = self.sites.get(client).and_then(|site| self.by_site.get_mut(site.as_str()));
        site.into_iter().chain([&mut self.overall])
    }

    /// The attempt with this `ordinal` has brought the result of `request`.
    pub(super) fn complete(&mut self, request: &Arrival, now: Nanos, ordinal: u32) {
        let Arrival { client, time: arrival, .. } = *request;
        let latency = now - arrival;
        self.report.completed += 1;
        self.report.most_attempts = self.report.most_attempts.max(ordinal);
        self.ends_of(client).for_each(|ends| ends.latencies.complete(latency));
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

    pub(super) fn fail(&mut self, request: &Arrival, cause: &str) {
        for ends in self.ends_of(request.client) {
            *ends.failures.entry(cause.to_owned()).or_default() += 1;
            ends.latencies.fail();
        }
        if let Some(bucket) = self.bucket(request.time) {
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
        let SiteReport { failures, mean_ns, p50_ns, p95_ns, p99_ns, p999_ns, .. } =
            self.overall.report();
        LoadReport {
            failures,
            throughput: self.steady_completions as f64 / (self.duration as f64 / 1e9),
            mean_ns,
            p50_ns,
            p95_ns,
            p99_ns,
            p999_ns,
            sites: self.by_site.iter().map(|(&site, ends)| (site.into(), ends.report())).collect(),
            utilisation: servers.iter().map(|&id| (id, self.demand(id).min(1.0))).collect(),
            intervals: (0..)
                .zip(&self.buckets)
                .map(|(k, bucket)| self.interval(k, bucket))
                .collect(),
            ..self.report
        }
    }
}
