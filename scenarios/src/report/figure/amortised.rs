//! The total cost against the number of requests, and where one line falls below another.
//!
//! A run has the cost of its preparation and that of a request. From those follows the cost of any
//! number of requests, with a new batch whenever one is used up.

use std::collections::{BTreeMap, BTreeSet};

use uclab_runtime::sim::{Outcome, PhaseReport, RunReport};

use super::{Bound, Datum, Figure};
use crate::error::BadInput;
use crate::intern;
use crate::report::naming::Name;
use crate::report::phases::Phases;
use crate::results::metric::Metric;
use crate::results::sample::Summary;
use crate::results::{PointResult, sum};

/// No line is followed further, and no break-even point is sought beyond it.
const MOST_REQUESTS: u64 = 1_000_000_000;
/// Of the stretches between two batches, this many are searched for a break-even point.
const MOST_STRETCHES: usize = 10_000;
/// Each line's first batches are drawn as steps. Later ones are too small to see.
const DRAWN_BATCHES: u64 = 8;

/// From so many requests on, the first of two series has for the first time cost no more.
pub(in crate::report) struct BreakEven {
    pub(in crate::report) panel: usize,
    pub(in crate::report) series: [usize; 2],
    pub(in crate::report) requests: u64,
    /// Which way that number errs, if a phase of one of them was ideal.
    pub(in crate::report) bound: Option<Bound>,
}

#[derive(Clone, Copy)]
struct Costs {
    once: f64,
    per_batch: f64,
    batch: u64,
    per_request: f64,
    /// Whether a phase was ideal.
    is_incomplete: bool,
}

impl Costs {
    fn of(run: &RunReport, phases: &Phases, metric: &Metric) -> Option<Self> {
        let preparation = run.preparation.as_ref()?;
        let (mut once, mut per_batch, mut requests) = (Vec::new(), Vec::new(), Vec::new());
        let mut counts = BTreeMap::<&str, u64>::new();
        for (position, phase) in run.phases.iter().enumerate() {
            let group = match &*phase.name {
                _ if preparation.once.contains(&position) => &mut once,
                _ if preparation.per_batch.contains(&position) => &mut per_batch,
                "warmup" => continue,
                name => {
                    *counts.entry(name).or_default() += 1;
                    &mut requests
                }
            };
            group.extend(phases.has(&phase.name).then_some(phase));
        }
        let cost = |group: &[&PhaseReport]| {
            let sum = sum::of_phases(group).filter(|sum| !metric.is_ideal_in(sum));
            sum.and_then(|sum| metric.of(&sum)).unwrap_or(0) as f64
        };
        let mut all = once.iter().chain(&per_batch).chain(&requests);
        Some(Self {
            once: cost(&once),
            per_batch: cost(&per_batch),
            batch: preparation.batch.unwrap_or(u64::MAX).max(1),
            // A request may have several phases, such as `presign` and `sign`, but each once.
            per_request: cost(&requests) / counts.into_values().max()? as f64,
            is_incomplete: all.any(|phase| metric.is_ideal_in(phase)),
        })
    }

    fn at(&self, requests: u64) -> f64 {
        let batches = requests.div_ceil(self.batch) as f64;
        self.once + batches * self.per_batch + requests as f64 * self.per_request
    }

    /// The last request that is served by the same batch as this one.
    fn end_of_batch(&self, request: u64) -> u64 {
        request.div_ceil(self.batch).saturating_mul(self.batch)
    }
}

/// The runs of one point.
struct Line(Vec<Costs>);

impl Line {
    fn summary(&self, requests: u64) -> Option<Summary> {
        Summary::of(self.0.iter().map(|costs| costs.at(requests).round() as u64))
    }

    fn median(&self, requests: u64) -> u64 {
        self.summary(requests).map_or(0, |summary| summary.median)
    }

    fn is_incomplete(&self) -> bool {
        self.0.iter().any(|costs| costs.is_incomplete)
    }

    /// The first number of requests at which it costs no more than `other`, if it starts above that.
    fn catches_up_with(&self, other: &Self) -> Option<u64> {
        let has_caught_up = |requests| self.median(requests) <= other.median(requests);
        let mut start = Some(1).filter(|&first| !has_caught_up(first))?;
        for _ in 0..MOST_STRETCHES {
            let ends = [self, other].map(|line| line.0[0].end_of_batch(start));
            let end = ends[0].min(ends[1]).min(MOST_REQUESTS);
            if has_caught_up(start) {
                return Some(start);
            }
            // Within a stretch both are straight, so they cross once at most.
            if has_caught_up(end) {
                let (mut behind, mut level) = (start, end);
                while level - behind > 1 {
                    let middle = behind.midpoint(level);
                    *(if has_caught_up(middle) { &mut level } else { &mut behind }) = middle;
                }
                return Some(level);
            }
            start = Some(end + 1).filter(|&next| next <= MOST_REQUESTS)?;
        }
        None
    }
}

impl<'a> Figure<'a> {
    /// Drops the points whose runs do not say what a request costs.
    pub(super) fn add_amortised_costs(
        &mut self,
        points: &mut Vec<&'a PointResult>,
    ) -> Result<(), BadInput> {
        let line = |point: &PointResult| {
            let succeeded = point.runs.iter().filter(|run| run.outcome == Outcome::Success);
            let costs = succeeded.filter_map(|run| Costs::of(run, &self.phases, &self.metric));
            Line(costs.filter(|_| self.metric.applies(point)).collect())
        };
        let without = points.extract_if(.., |point| line(point).0.is_empty());
        self.left_out.extend(without.map(|point| (point, "no cost per request".to_owned())));
        if points.is_empty() {
            let help = "run a script of at least one request, with no workload and no refresh";
            return Err(BadInput::new("no point says what one request costs", help));
        }
        let [series, panels] = self.separate(points)?;
        let mut lines = Vec::new();
        for &point in points.iter() {
            let panel = intern(&mut self.panels, Name::of(&panels, point));
            lines.push((
                [panel, intern(&mut self.series, Name::of(&series, point))],
                point,
                line(point),
            ));
        }
        for (place, _, own) in &lines {
            for (other_place, _, other) in lines.iter().filter(|other| other.0[0] == place[0]) {
                let bound = match (own.is_incomplete(), other.is_incomplete()) {
                    (true, true) => continue,
                    (true, false) => Some(Bound::AtLeast),
                    (false, true) => Some(Bound::AtMost),
                    (false, false) => None,
                };
                let (panel, series) = (place[0], [place[1], other_place[1]]);
                let found = own.catches_up_with(other);
                self.break_evens.extend(found.map(|requests| BreakEven {
                    panel,
                    series,
                    requests,
                    bound,
                }));
            }
        }
        let counts = self.request_counts(lines.iter().map(|(.., line)| line.0[0].batch));
        for ([panel, series], point, line) in lines {
            for (stop, &count) in counts.iter().enumerate() {
                let datum = Datum {
                    summary: line.summary(count),
                    bound: line.is_incomplete().then_some(Bound::AtLeast),
                    // A run that failed is counted once, and not at every number of requests.
                    failed: if stop == 0 { point.runs.len() - line.0.len() } else { 0 },
                    ..Datum::without_value(point)
                };
                self.data.insert([panel, series, stop], datum);
            }
        }
        let stop = |&count: &u64| (Name::single("requests", &count.to_string()), count as f64);
        (self.stops, self.x_unit) = (counts.iter().map(stop).collect(), Some(""));
        Ok(())
    }

    /// Round numbers up to well beyond all batches and break-even points, and where lines bend or cross.
    fn request_counts(&self, batches: impl Iterator<Item = u64>) -> BTreeSet<u64> {
        let batches = Vec::from_iter(batches.filter(|&batch| batch <= MOST_REQUESTS));
        let crossings = Vec::from_iter(self.break_evens.iter().map(|found| found.requests));
        let farthest = batches.iter().chain(&crossings).max().map_or(1000, |&most| 2 * most);
        let last = 10u64.pow(farthest.ilog10() + 1).min(MOST_REQUESTS);
        let round =
            (0..=last.ilog10()).flat_map(|power| [1, 2, 3, 5, 7].map(|k| k * 10u64.pow(power)));
        let steps = batches.iter().flat_map(|batch| (1..=DRAWN_BATCHES).map(move |k| k * batch));
        let steps = steps.flat_map(|full| [full, full + 1]);
        round.chain(steps).chain(crossings).filter(|&count| count <= last).collect()
    }
}
