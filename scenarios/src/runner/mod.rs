//! Runs points, and judges their runs.

mod batch;
mod progress;
mod shard;

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

pub(crate) use batch::{Batch, Record, Records, Slot};
pub(crate) use progress::Progress;
pub(crate) use shard::{MAX_SHARDS, Shard};

use crate::error::BadInput;
use crate::machine;
use crate::output::format;

/// Refuses what cannot fit in memory, and runs no more at once than can.
pub(crate) fn plan_jobs(batch: &Batch, asked: Option<NonZeroUsize>) -> Result<usize, BadInput> {
    let (needed, available, points) = (batch.memory(), machine::memory(), &batch.points);
    let Some(largest) = points.iter().max_by_key(|point| point.memory()) else { return Ok(1) };
    if needed > available {
        let [needed, available] = [needed, available].map(format::memory);
        let cause = format!("this needs about {needed} of memory, and the machine has {available}");
        let help = "use fewer parties or runs or smaller sizes, or make a functionality ideal";
        return Err(largest.place.error(cause, help).at_point(&largest.label));
    }
    // Runs side by side disturb each other's measurements.
    let default = if points.iter().any(|point| point.measured) { 1 } else { machine::cores() };
    let fitting = usize::try_from(1 + (available - needed) / batch.run_memory().max(1));
    Ok(asked.map_or(default, usize::from).min(fitting.unwrap_or(usize::MAX)))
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
