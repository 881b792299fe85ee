//! How much memory a point needs. The constants are fitted to the peak resident size of runs, so
//! that an estimate is above the peak and within twice it.

use uclab_runtime::load::{Arrivals, Choice, RequestCost, Workload};
use uclab_runtime::sim::Machine;
use uclab_runtime::trace::{MAX_ENTRIES, Slice, Transfer};

use super::{Mode, Model, Point};

/// The program, its threads and its tables.
const BASE: u64 = 20 << 20;
const PER_CONNECTION: u64 = 80 << 10;
const PER_PACED_LINK: u64 = 500;
/// Of a point as every shard loads it, and once more as the results have it.
const PER_KEY: u64 = 500;
const PER_REPORT: u64 = 4500;
const PER_PARTY_IN_A_REPORT: u64 = 200;
const PER_WORKLOAD_REPORT: u64 = 3000;
/// Its transfer, the slice that it wakes, and the names of its session and its type.
const PER_TRACED_MESSAGE: u64 = (size_of::<Transfer>() + size_of::<Slice>() + 2 * 32) as u64;
/// What is left of a finished attempt until its servers would give it up.
const PER_FINISHED_ATTEMPT: f64 = 1000.0;
/// The histogram of its latencies.
const PER_SITE: f64 = 100_000.0;

impl Point<'_> {
    /// Roughly the most memory that all of its runs need, without traces.
    pub(crate) fn memory(&self) -> u64 {
        let results = self.results_memory(self.runs, 0);
        self.run_memory(false).saturating_add(self.keys_memory()).saturating_add(results)
    }

    /// That of the point itself, whether or not it runs.
    pub(crate) fn keys_memory(&self) -> u64 {
        PER_KEY * self.settings.iter().count() as u64
    }

    /// That of one run while it lasts.
    pub(crate) fn run_memory(&self, is_traced: bool) -> u64 {
        let hosts = self.parties.len() as u64;
        let servers = self.parties.iter().filter(|party| party.number().is_some()).count() as u64;
        // Clients talk to servers alone.
        let links = servers * (2 * hosts - servers);
        // Live, a message is also in packets, in a receiver's buffer, and in a journal.
        let (copies, base) = match self.model {
            Model::Flow(_) => (1, BASE),
            Model::Paced(..) => (1, BASE + links * PER_PACED_LINK),
            Model::Quic(_) => (1, BASE + links * PER_CONNECTION),
            Model::Live(_) => (5, BASE * (hosts + 2)),
        };
        let backlog = self.workload.as_ref().map_or(0, |workload| self.backlog_memory(workload));
        let trace = if is_traced { self.trace_memory() } else { 0 };
        let protocol = self.experiment.memory().saturating_mul(copies);
        [base, backlog, trace].into_iter().fold(protocol, u64::saturating_add)
    }

    /// That of the results of so many `runs`, of which some keep their `traces`.
    pub(crate) fn results_memory(&self, runs: u64, traces: u64) -> u64 {
        let mut per_run =
            (1 + self.warmup) * (PER_REPORT + PER_PARTY_IN_A_REPORT * self.parties.len() as u64);
        if let Some(workload) = &self.workload {
            let requests = workload.expected_requests();
            let artifact = if self.artifacts { self.experiment.request_cost().artifact } else { 0 };
            per_run += PER_WORKLOAD_REPORT + requests as u64 * artifact;
        }
        let reports = runs.saturating_mul(per_run.saturating_add(self.experiment.report_memory()));
        let keys = if runs > 0 { self.keys_memory() } else { 0 };
        reports.saturating_add(traces * self.trace_memory()).saturating_add(keys)
    }

    fn trace_memory(&self) -> u64 {
        let under_load = self.workload.as_ref().map_or(0, |workload| {
            let requests = workload.expected_requests() as u64;
            requests * self.experiment.request_cost().messages
        });
        let messages = self.experiment.messages().saturating_add(under_load);
        PER_TRACED_MESSAGE * messages.min(MAX_ENTRIES as u64)
    }

    /// That of the attempts that are under way at once. If the servers keep up, those are the ones
    /// of one round trip. If not, they are up to all that the servers have not given up yet.
    fn backlog_memory(&self, workload: &Workload) -> u64 {
        let cost = self.experiment.request_cost();
        let (duration, timeout) = (seconds(workload.duration), seconds(workload.timeout));
        let hedges = self.hedges(workload, &cost);
        let kept = (1.0 + hedges) * workload.peak_rate() * duration.min(2.0 * timeout);
        let fixed = kept * PER_FINISHED_ATTEMPT + workload.sites.len() as f64 * PER_SITE;
        if let Arrivals::Concurrent { open, .. } = workload.arrivals {
            // Servers hold an attempt that has timed out beside its retry.
            return (2.0 * (1.0 + hedges) * f64::from(open) * cost.memory as f64 + fixed) as u64;
        }
        let farthest = self.topology.longest_round_trip();
        let in_flight = (1.5 * (1.0 + hedges) * workload.peak_rate() * seconds(farthest)).min(kept);
        // Attempts that wait also hold up those behind them, so a backlog outgrows the excess.
        let demand = self.demand(workload, &cost);
        let waiting_share = (2.0 - 2.0 / demand).clamp(0.0, 1.0);
        // Once the backlog outlasts the timeout, the servers hold an attempt beside its retry.
        let held_at_once = if demand * duration > timeout { 2.0 } else { 1.0 };
        let attempts_per_timeout =
            (duration / timeout).max(held_at_once).min(f64::from(workload.retries + 1));
        let waiting = waiting_share * kept * attempts_per_timeout;
        (in_flight.max(waiting) * cost.memory as f64 + fixed) as u64
    }

    /// The further attempts that a request has when all signers answer.
    fn hedges(&self, workload: &Workload, cost: &RequestCost) -> f64 {
        let servers = (self.parties.len() - workload.clients.len()) as u64;
        if workload.hedges { (servers / cost.signers.max(1)) as f64 } else { 0.0 }
    }

    /// What the workload asks of a signer's processor or link, as a share of what that can do.
    fn demand(&self, workload: &Workload, cost: &RequestCost) -> f64 {
        let servers = (self.parties.len() - workload.clients.len()) as f64;
        let share =
            if workload.choice == Choice::Random { cost.signers as f64 / servers } else { 1.0 };
        let is_free = self.costs.mode == Mode::Free;
        let busy = |machine: &Machine| {
            let scale = if is_free { 0.0 } else { machine.scale.unwrap_or(self.costs.scale) };
            (seconds(cost.computation) * scale + seconds(cost.spent))
                / f64::from(machine.cores.unwrap_or(self.costs.cores))
        };
        let busy = self.machines[..servers as usize].iter().map(busy).fold(0.0, f64::max);
        let bandwidth = self.topology.lowest_rate(self.model.limits().common_rate()).unwrap_or(0);
        let sending =
            if bandwidth > 0 { 8.0 * cost.traffic as f64 / bandwidth as f64 } else { 0.0 };
        workload.peak_rate() * share * busy.max(sending)
    }
}

fn seconds(nanoseconds: u64) -> f64 {
    nanoseconds as f64 / 1e9
}
