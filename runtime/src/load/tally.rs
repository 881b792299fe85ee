//! The figures of a workload, in a fixed amount of memory.

use std::collections::BTreeMap;

use hdrhistogram::Histogram;
use serde::{Deserialize, Serialize};
use uclab_netsim::Nanos;

use crate::PartyId;

const INTERVALS: u64 = 40;

/// What became of a workload. Latency counts from a request's scheduled arrival, over all of its
/// attempts, and only for the requests that were completed. Quantiles are within 0.1%.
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
    /// Completions per second, within the workload's duration.
    pub throughput: f64,
    /// The mean latency.
    pub mean_ns: Option<Nanos>,
    /// The median.
    pub p50_ns: Option<Nanos>,
    /// The 95th percentile.
    pub p95_ns: Option<Nanos>,
    /// The 99th.
    pub p99_ns: Option<Nanos>,
    /// The 99.9th.
    pub p999_ns: Option<Nanos>,
    /// The share of its cores' time that each party was busy.
    pub utilisation: BTreeMap<PartyId, f64>,
    /// The batches that were made meanwhile.
    pub refills: u64,
    /// What a completed request cost, if there was one.
    pub cost: Option<Cost>,
    /// Equal parts of the duration.
    pub intervals: Vec<Interval>,
}

/// All parties' work per completed request. The phase called `keygen` is left out, and all
/// others but `load` count as offline.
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

struct Bucket {
    latencies: Histogram<u32>,
    completed: u64,
    failed: u64,
    busy: BTreeMap<PartyId, Nanos>,
}

/// Its times count from the workload's start.
pub(super) struct Tally {
    pub(super) report: LoadReport,
    latencies: Histogram<u64>,
    total_latency: u128,
    width: Nanos,
    buckets: Vec<Bucket>,
}

impl Tally {
    pub(super) fn new(duration: Nanos) -> Self {
        let bucket = |_| Bucket {
            latencies: Histogram::new(2).expect("a valid precision"),
            completed: 0,
            failed: 0,
            busy: BTreeMap::new(),
        };
        Self {
            report: LoadReport::default(),
            latencies: Histogram::new(3).expect("a valid precision"),
            total_latency: 0,
            width: duration.div_ceil(INTERVALS).max(1),
            buckets: (0..INTERVALS).map(bucket).collect(),
        }
    }

    fn bucket(&mut self, time: Nanos) -> Option<&mut Bucket> {
        self.buckets.get_mut(usize::try_from(time / self.width).ok()?)
    }

    pub(super) fn complete(&mut self, arrival: Nanos, now: Nanos) {
        self.report.completed += 1;
        self.total_latency += u128::from(now - arrival);
        self.latencies.record(now - arrival).expect("the histogram grows");
        self.bucket(arrival).into_iter().for_each(|bucket| {
            bucket.latencies.record(now - arrival).expect("the histogram grows")
        });
        self.bucket(now).into_iter().for_each(|bucket| bucket.completed += 1);
    }

    pub(super) fn fail(&mut self, arrival: Nanos, cause: &str) {
        *self.report.failures.entry(cause.to_owned()).or_default() += 1;
        self.bucket(arrival).into_iter().for_each(|bucket| bucket.failed += 1);
    }

    pub(super) fn work(&mut self, party: PartyId, [mut start, end]: [Nanos; 2]) {
        let width = self.width;
        while start < end
            && let Some(bucket) = self.bucket(start)
        {
            let stop = end.min((start / width + 1) * width);
            *bucket.busy.entry(party).or_default() += stop - start;
            start = stop;
        }
    }

    pub(super) fn finish(self, parties: impl Iterator<Item = PartyId>, cores: u32) -> LoadReport {
        let (seconds, capacity) = (self.width as f64 / 1e9, self.width as f64 * f64::from(cores));
        let interval = |(index, bucket): (u64, &Bucket)| {
            let [p50_ns, p99_ns] = [0.5, 0.99].map(|q| {
                (!bucket.latencies.is_empty()).then(|| bucket.latencies.value_at_quantile(q))
            });
            let busiest = bucket
                .busy
                .iter()
                .filter(|(party, _)| party.number().is_some())
                .map(|(_, busy)| *busy)
                .max();
            let (throughput, utilisation) =
                (bucket.completed as f64 / seconds, busiest.unwrap_or(0) as f64 / capacity);
            Interval {
                start_ns: index * self.width,
                throughput,
                failed: bucket.failed,
                p50_ns,
                p99_ns,
                utilisation,
            }
        };
        let intervals = Vec::from_iter((0..).zip(&self.buckets).map(interval));
        let busy = |party| {
            self.buckets
                .iter()
                .filter_map(|bucket| bucket.busy.get(&party))
                .map(|&busy| busy as f64)
                .sum::<f64>()
        };
        let [p50_ns, p95_ns, p99_ns, p999_ns] = [0.5, 0.95, 0.99, 0.999]
            .map(|q| (!self.latencies.is_empty()).then(|| self.latencies.value_at_quantile(q)));
        LoadReport {
            throughput: intervals.iter().map(|interval| interval.throughput).sum::<f64>()
                / INTERVALS as f64,
            mean_ns: self
                .total_latency
                .checked_div(self.report.completed.into())
                .map(|mean| mean as Nanos),
            // An empty sum is -0.0.
            utilisation: parties
                .map(|party| (party, busy(party).abs() / capacity / INTERVALS as f64))
                .collect(),
            p50_ns,
            p95_ns,
            p99_ns,
            p999_ns,
            intervals,
            ..self.report
        }
    }
}
