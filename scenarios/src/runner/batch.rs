//! The runs of one command: which there are, running them, and putting their results together.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use uclab_quic::Stack;
use uclab_runtime::sim::{RunReport, Simulation};

use super::{Progress, Shard};
use crate::error::Error;
use crate::machine::Provenance;
use crate::output::format;
use crate::results::{FORMAT, PointResult, Results, paths};
use crate::scenario::{Point, run_seed};

/// Later runs of a point keep only the split of their critical paths.
const KEPT_TRACES: u64 = 16;
/// So many of the incidents of a point's runs are among its caveats.
const MOST_INCIDENTS: usize = 4;

/// A run, by the position of its point and its own position there.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Slot {
    pub(crate) point: usize,
    pub(crate) run: u64,
}

/// A finished run.
#[derive(Serialize, Deserialize)]
pub(crate) struct Record {
    format: u32,
    pub(crate) slot: Slot,
    pub(crate) provenance: Provenance,
    /// What the `quic` model charged each host.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) stack: Option<Stack>,
    pub(crate) report: RunReport,
}

pub(crate) type Records = BTreeMap<Slot, Record>;

pub(crate) struct Batch<'a> {
    pub(crate) points: Vec<&'a Point<'a>>,
    pub(crate) shard: Option<Shard>,
    pub(crate) trace: bool,
}

impl Record {
    pub(crate) fn new(
        slot: Slot,
        provenance: Provenance,
        stack: Option<Stack>,
        report: RunReport,
    ) -> Self {
        Self { format: FORMAT, slot, provenance, stack, report }
    }
}

/// Leaves only the split of its critical paths.
fn drop_trace(report: &mut RunReport) {
    report.trace = None;
    for phase in &mut report.phases {
        let slowest = phase.load.iter_mut().filter_map(|load| load.slowest.as_mut());
        for path in phase.critical_path.iter_mut().chain(slowest) {
            path.slices = Vec::new();
            path.transfers = Vec::new();
        }
    }
}

impl<'a> Batch<'a> {
    /// All runs of `points`, without traces.
    pub(crate) fn of(points: &[&'a Point<'a>]) -> Self {
        Self { points: points.to_vec(), shard: None, trace: false }
    }

    /// Whether the runs of `point` are traced, be that for the user or for a bound.
    pub(crate) fn is_traced(&self, point: &Point) -> bool {
        self.trace || point.expect.needs_trace()
    }

    /// Takes the trace out of a `report`, unless it was asked for and its run is one of a point's first.
    pub(crate) fn thin_out(&self, slot: Slot, mut report: RunReport) -> RunReport {
        if slot.run >= KEPT_TRACES || !self.trace {
            drop_trace(&mut report);
        }
        report
    }

    /// Roughly the memory of its largest run.
    pub(crate) fn run_memory(&self) -> u64 {
        self.points.iter().map(|point| point.run_memory(self.is_traced(point))).max().unwrap_or(0)
    }

    /// Roughly the most memory that it needs at one run at a time. For a shard, that is of the
    /// largest of all shards.
    pub(crate) fn memory(&self) -> u64 {
        let shards = self.shard.map_or(1, |shard| shard.count);
        // Runs are dealt out in turn, so each point gives all shards the same number, and one
        // more to a stretch of them.
        let (mut results, mut next_shard) = (vec![0u64; shards], 0);
        for point in &self.points {
            let traces = if self.trace { point.runs.min(KEPT_TRACES) } else { 0 };
            for turn in 0..point.runs.min(shards as u64) {
                let own = |all: u64| all.saturating_sub(turn).div_ceil(shards as u64);
                let total = &mut results[(next_shard + turn as usize) % shards];
                *total = total.saturating_add(point.results_memory(own(point.runs), own(traces)));
            }
            next_shard = (next_shard + point.runs as usize) % shards;
        }
        let keys: u64 = self.points.iter().map(|point| point.keys_memory()).sum();
        let results = results.into_iter().max().unwrap_or(0);
        self.run_memory().saturating_add(keys).saturating_add(results)
    }

    /// The first run of every point, then the second, and so on. A machine's speed drifts, and
    /// this way the drift widens every point's interval instead of shifting one against another.
    pub(crate) fn slots(&self) -> Vec<Slot> {
        let of_point =
            |point: usize| (0..self.points[point].runs).map(move |run| Slot { point, run });
        let all = (0..self.points.len()).flat_map(of_point).enumerate();
        let own = all.filter(|(position, _)| self.shard.is_none_or(|shard| shard.holds(*position)));
        let mut slots = Vec::from_iter(own.map(|(_, slot)| slot));
        slots.sort_by_key(|slot| slot.run);
        slots
    }

    /// One simulated run, with what `adjust` adds.
    pub(crate) fn simulate(
        &self,
        slot: Slot,
        stack: Option<Stack>,
        progress: &Progress,
        adjust: impl FnOnce(Simulation) -> Simulation,
    ) -> Result<RunReport, Error> {
        let point = self.points[slot.point];
        let simulation = point
            .simulation_with(run_seed(point.seed, slot.run), stack)
            .trace(self.is_traced(point));
        let simulation = adjust(simulation.observer(progress.follow(&point.label)));
        Ok(self.thin_out(slot, simulation.run(|env| point.experiment.run(env))?))
    }

    pub(crate) fn assemble(&self, records: Records, strict: bool) -> Results {
        let provenance = records.values().next().map(|record| record.provenance.clone());
        let provenance = provenance.unwrap_or_else(Provenance::here);
        let mut by_point = Vec::from_iter(self.points.iter().map(|_| Vec::new()));
        records.into_values().for_each(|record| by_point[record.slot.point].push(record));
        let points = self.points.iter().zip(by_point).filter(|(_, records)| !records.is_empty());
        let points = points.map(|(point, records)| self.judge(point, records, &provenance, strict));
        let mut points = Vec::from_iter(points);
        self.fail_idle_costs(&mut points);
        paths::shorten(&mut points);
        Results { format: FORMAT, points, provenance, shard: self.shard, figures: Vec::new() }
    }

    /// Like any key, a cost is fine if it has an effect at some point of its file.
    fn fail_idle_costs(&self, results: &mut [PointResult]) {
        for results in results.chunk_by_mut(|a, b| a.file == b.file) {
            let points = self.points.iter().filter(|point| point.file == results[0].file);
            let runs = || results.iter().flat_map(|result| &result.runs);
            // A shard cannot tell what the runs of another have charged.
            if points.map(|point| point.runs).sum::<u64>() > runs().count() as u64 {
                continue;
            }
            let mut settled = BTreeSet::from_iter(runs().flat_map(|run| run.costs_charged.clone()));
            for result in results {
                let costs = self.points[result.number - 1].unverified_costs();
                let idle = costs.filter(|(step, _)| settled.insert((*step).clone()));
                result.failures.extend(idle.map(|(_, failure)| failure));
            }
        }
    }

    fn judge(
        &self,
        point: &Point,
        records: Vec<Record>,
        usual: &Provenance,
        strict: bool,
    ) -> PointResult {
        let mut caveats = point.caveats.clone();
        if point.measured && records.iter().any(|record| record.provenance != *usual) {
            let machines =
                BTreeSet::from_iter(records.iter().map(|record| record.provenance.to_string()));
            caveats.push(format!(
                "machines differ, and this was measured on {}",
                format::list(machines)
            ));
        }
        if point.has_stack() && records.iter().any(|record| record.stack.is_none()) {
            caveats.push("the time of the hosts' network stacks is not charged".into());
        }
        let incidents =
            BTreeSet::from_iter(records.iter().flat_map(|record| &record.report.incidents));
        caveats.extend(incidents.iter().take(MOST_INCIDENTS).map(|&incident| incident.clone()));
        if incidents.len() > MOST_INCIDENTS {
            caveats.push("more has gone wrong with the links, as the output of --json says".into());
        }
        let numbers = Vec::from_iter(records.iter().map(|record| record.slot.run + 1));
        let number = records[0].slot.point + 1;
        let mut runs = Vec::from_iter(records.into_iter().map(|record| record.report));
        runs.iter_mut().for_each(|run| run.compute_times_ns = Vec::new());
        if self.trace && numbers[0] <= KEPT_TRACES && runs[0].trace.is_none() {
            caveats.push("there are too many messages to trace".into());
        }
        let free_spans = point.spans_without_cost(&runs);
        if !free_spans.is_empty() {
            caveats.push(format!("no cost is declared for {}", format::list(free_spans)));
        }
        let mut failures = point.failures(numbers.iter().copied().zip(&runs).collect());
        if strict {
            failures.extend(point.strict_failures(&runs));
        }
        let mut result = PointResult {
            number,
            file: point.file.clone(),
            case: point.case.clone(),
            label: point.label.clone(),
            swept: point.swept.clone(),
            settings: point.settings.clone(),
            ideal: runs.iter().flat_map(|run| run.ideal.iter().cloned()).collect(),
            assumes: runs.iter().flat_map(|run| run.assumes.iter().cloned()).collect(),
            caveats,
            failures,
            meanings: point.meanings(&runs),
            runs,
        };
        result.failures.extend(point.broken_bounds(&result, &numbers));
        result
    }
}
