//! When requests are due, and whose they are.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rand_core::Rng as _;
use uclab_netsim::Nanos;

use crate::load::{Arrivals, Workload};
use crate::rng::{Rng, below};

/// A request of the workload, over all attempts at it.
#[derive(Clone, Copy)]
pub(super) struct Arrival {
    pub(super) number: u64,
    /// The position of its client.
    pub(super) client: usize,
    /// When it was due, counted from the workload's start.
    pub(super) time: Nanos,
    /// The attempts so far, and how many of them were retries.
    pub(super) attempts: u32,
    pub(super) retries: u32,
}

pub(super) struct Schedule<'w> {
    workload: &'w Workload,
    /// Arrivals have their own generator, so that every protocol meets the same ones.
    rng: Rng,
    /// The times of the requests that are planned, each with its client if that is settled.
    due: BinaryHeap<Reverse<(Nanos, Option<usize>)>>,
    taken: u64,
}

impl<'w> Schedule<'w> {
    pub(super) fn new(workload: &'w Workload, rng: Rng) -> Self {
        let mut schedule = Self { workload, rng, due: BinaryHeap::new(), taken: 0 };
        if let Arrivals::Concurrent { open, .. } = workload.arrivals {
            for client in (0..workload.clients.len()).cycle().take(open as usize) {
                schedule.plan(0, Some(client));
            }
        }
        schedule.plan_by_rate(0);
        schedule
    }

    /// When the next request is due, if one is planned.
    pub(super) fn next_time(&self) -> Option<Nanos> {
        self.due.peek().map(|Reverse((time, _))| *time)
    }

    /// How many requests have been taken.
    pub(super) fn taken(&self) -> u64 {
        self.taken
    }

    pub(super) fn take(&mut self) -> Option<Arrival> {
        let Reverse((time, client)) = self.due.pop()?;
        let client = client.unwrap_or_else(|| below(&mut self.rng, self.workload.clients.len()));
        let number = self.taken;
        self.taken += 1;
        self.plan_by_rate(time);
        Some(Arrival { number, client, time, attempts: 0, retries: 0 })
    }

    /// A request of `client` has ended. Returns whether another takes its place, at the time `at`.
    pub(super) fn replace(&mut self, client: usize, at: Nanos) -> bool {
        matches!(self.workload.arrivals, Arrivals::Concurrent { .. }) && self.plan(at, Some(client))
    }

    fn plan(&mut self, at: Nanos, client: Option<usize>) -> bool {
        let is_in_time = at < self.workload.duration;
        self.due.extend(is_in_time.then_some(Reverse((at, client))));
        is_in_time
    }

    /// `previous` is when the last request was due.
    fn plan_by_rate(&mut self, previous: Nanos) {
        let uniform = ((self.rng.next_u64() >> 11) + 1) as f64 / (1u64 << 53) as f64;
        let at = match &self.workload.arrivals {
            Arrivals::Constant(rate) => rate.time_for(0, self.taken as f64).map(|at| at as Nanos),
            // A Poisson process has exponential gaps, when time is counted in expected requests.
            Arrivals::Poisson(rate) => rate
                .time_for(previous, -uniform.ln())
                .map(|gap| previous.saturating_add(gap.round() as Nanos)),
            Arrivals::Concurrent { .. } => None,
        };
        if let Some(at) = at {
            self.plan(at, None);
        }
    }
}
