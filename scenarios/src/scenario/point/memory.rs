//! How much memory a point needs, roughly.

use super::{Model, Point};

/// The program, its threads and its tables.
const BASE_MEMORY: u64 = 16 << 20;
const MEMORY_PER_REPORT: u64 = 4 << 10;
const MEMORY_PER_CONNECTION: u64 = 40 << 10;
const MEMORY_PER_ARTIFACT: u64 = 2000;
const MEMORY_PER_PARTY: u64 = 200;

impl Point<'_> {
    /// Roughly the most memory that running it needs.
    pub(crate) fn memory(&self) -> u64 {
        self.run_memory().saturating_add(self.results_memory())
    }

    pub(crate) fn run_memory(&self) -> u64 {
        let hosts = self.parties.len() as u64;
        // A message is also in packets, in a receiver's buffer, and live in a journal.
        let (copies, base) = match self.model {
            Model::Flow(_) => (1, BASE_MEMORY),
            Model::Quic(_) => (3, BASE_MEMORY + hosts * hosts * MEMORY_PER_CONNECTION),
            Model::Live(_) => (5, BASE_MEMORY * (hosts + 2)),
        };
        self.experiment.memory().saturating_mul(copies).saturating_add(base)
    }

    pub(crate) fn results_memory(&self) -> u64 {
        let per_run = MEMORY_PER_REPORT + MEMORY_PER_PARTY * self.parties.len() as u64;
        let kept = self.workload.iter().filter(|_| self.artifacts);
        let per_run = per_run
            + kept
                .map(|load| (load.rate * load.duration as f64 / 1e9) as u64 * MEMORY_PER_ARTIFACT)
                .sum::<u64>();
        self.runs.saturating_mul(per_run.saturating_add(self.experiment.report_memory()))
    }
}
