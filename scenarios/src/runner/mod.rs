//! Runs points, and judges their runs.

mod progress;

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

pub(crate) use progress::Progress;
use uclab_runtime::sim::{Outcome, RunReport};

use crate::error::Error;
use crate::output::format;
use crate::scenario::Point;
use crate::{machine, scenario};

/// A point with all of its runs.
pub(crate) struct PointResult<'a> {
    pub(crate) point: &'a Point<'a>,
    pub(crate) runs: Vec<RunReport>,
    /// The expectations that did not hold.
    pub(crate) failures: Vec<String>,
}

impl PointResult<'_> {
    /// The functionalities that were ideal.
    pub(crate) fn ideal(&self) -> Vec<&str> {
        let all: BTreeSet<_> =
            self.runs.iter().flat_map(|run| &run.ideal).map(String::as_str).collect();
        all.into_iter().collect()
    }
}

pub(crate) fn run_all<'a>(
    points: &[&'a Point<'a>],
    jobs: Option<NonZeroUsize>,
    strict: bool,
) -> Result<Vec<PointResult<'a>>, Error> {
    let jobs = plan_jobs(points, jobs)?;
    let runs: Vec<(&Point, u64)> =
        points.iter().flat_map(|&point| (0..point.runs).map(move |run| (point, run))).collect();
    let progress = Progress::new(runs.len());
    let reports = in_parallel(runs.len(), jobs, |index| {
        let (point, run) = runs[index];
        let simulation = point.simulation(scenario::run_seed(point.seed, run));
        simulation.observer(progress.follow(&point.label)).run(|env| point.experiment.run(env))
    })?;
    let mut reports = reports.into_iter();
    let results = points.iter().map(|&point| {
        let runs: Vec<RunReport> = reports.by_ref().take(point.runs as usize).collect();
        let mut failures = point.failures(&runs);
        let unsuccessful = runs.iter().filter(|run| run.outcome != Outcome::Success).count();
        if strict && unsuccessful > 0 {
            let runs = format::count(unsuccessful, "run");
            failures
                .push(point.blame(&point.place, format!("--strict, and {runs} did not succeed")));
        }
        PointResult { point, runs, failures }
    });
    Ok(results.collect())
}

/// Refuses what cannot fit in memory, and runs no more at once than can.
pub(crate) fn plan_jobs(points: &[&Point], asked: Option<NonZeroUsize>) -> Result<usize, Error> {
    let available = machine::memory();
    let Some(largest) = points.iter().max_by_key(|point| point.memory()) else { return Ok(1) };
    if largest.memory() > available {
        let [needed, available] = [largest.memory(), available].map(format::memory);
        let cause = format!("this needs about {needed} of memory, and the machine has {available}");
        let help = "use fewer parties or runs or smaller sizes, or make a functionality ideal";
        return Err(largest.place.error(cause, help).at_point(&largest.label).into());
    }
    // Runs side by side disturb each other's measurements.
    let default = if points.iter().any(|point| point.measured) { 1 } else { machine::cores() };
    let fitting = usize::try_from(available / largest.memory()).unwrap_or(usize::MAX);
    Ok(asked.map_or(default, usize::from).min(fitting))
}

/// Returns `job(0), ..., job(count - 1)`, or the first error. Each job has a plain thread to
/// itself: a pool's work stealing would put one run's work on another's meter.
pub(crate) fn in_parallel<T: Send, E: Send>(
    count: usize,
    threads: usize,
    job: impl Fn(usize) -> Result<T, E> + Sync,
) -> Result<Vec<T>, E> {
    let next = AtomicUsize::new(0);
    let work = || {
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
        let run = |index| (index, job(index).inspect_err(|_| next.store(count, Relaxed)));
        indices.take_while(|&index| index < count).map(run).collect::<Vec<_>>()
    };
    let mut results: Vec<_> = std::thread::scope(|scope| {
        let workers: Vec<_> = (0..threads.min(count)).map(|_| scope.spawn(work)).collect();
        let finished = workers.into_iter().map(|worker| worker.join());
        finished.flat_map(|done| done.unwrap_or_else(|p| std::panic::resume_unwind(p))).collect()
    });
    results.sort_by_key(|&(index, _)| index);
    results.into_iter().map(|(_, result)| result).collect()
}
