//! What the driver of a workload keeps track of.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use uclab_netsim::Nanos;

use crate::codec;
use crate::deployment::{Deployed, Deployment, Layout, Request};
use crate::env::environment::Env;
use crate::env::phases::Results;
use crate::kernel::scheduler::{Agenda, Scheduler, Timer};
use crate::load::Workload;
use crate::party::PartyId;
use crate::readers::activity::ActivityLog;
use crate::rng::Rng;
use crate::workload::signers::Chooser;
use crate::workload::stock::Stock;
use crate::workload::tally::Tally;
use crate::workload::words::Instruction;

/// What a timer is for. With a job's id, it makes the timer's token.
#[derive(Clone, Copy)]
pub(super) enum Purpose {
    /// The next request arrives.
    Arrival,
    /// A client gives up on an attempt.
    Timeout,
    /// The servers give up on it.
    Expiry,
    /// The oldest request that waits for a batch may have waited too long.
    Patience,
    /// The pause after an aborted refill is over.
    RefillAllowed,
}

impl Purpose {
    const ALL: [Self; 5] =
        [Self::Arrival, Self::Timeout, Self::Expiry, Self::Patience, Self::RefillAllowed];

    fn token(self, job: u64) -> u64 {
        job * Self::ALL.len() as u64 + self as u64
    }

    pub(super) fn of(token: u64) -> (Self, u64) {
        let count = Self::ALL.len() as u64;
        (Self::ALL[(token % count) as usize], token / count)
    }
}

/// A request of the workload, over all attempts at it.
#[derive(Clone, Copy)]
pub(super) struct Arrival {
    pub(super) number: u64,
    /// The position of its client.
    pub(super) client: usize,
    /// When it was due, counted from the workload's start.
    pub(super) time: Nanos,
    pub(super) retries: u32,
}

/// An attempt or a follow-up that some member still works on.
pub(super) struct OpenJob<D: Deployment> {
    pub(super) request: Rc<Request<D::Input>>,
    pub(super) results: Rc<Results<D::Output>>,
    /// The members that have not ended.
    pub(super) running: Vec<PartyId>,
    /// The index that it holds, if it is an attempt.
    pub(super) index: Option<u64>,
    /// The request that still waits for it, with its timeout.
    pub(super) awaited: Option<(Arrival, Timer)>,
    pub(super) _expiry: Timer,
}

/// A request that has got its result. The order is that of latencies.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Completion {
    pub(super) latency: Nanos,
    pub(super) arrival: Nanos,
    /// Its last attempt, and the party whose end has completed that.
    pub(super) job: u64,
    pub(super) party: PartyId,
}

/// The making of the next batch.
pub(super) struct RefillJob {
    pub(super) job: u64,
    pub(super) phase: usize,
    /// The members that have not finished.
    pub(super) running: Vec<PartyId>,
}

pub(super) struct Driver<'d, 'e, 'a, D: Deployment> {
    pub(super) env: &'e mut Env<'a>,
    pub(super) agenda: Agenda<'d>,
    pub(super) deployed: Deployed<'d, D>,
    pub(super) layout: Layout,
    pub(super) workload: &'d Workload,
    pub(super) servers: Vec<PartyId>,
    /// The position of the phase `load`, and its start.
    pub(super) phase: usize,
    pub(super) start: Nanos,
    /// Arrivals have their own generator, so that every protocol meets the same ones.
    pub(super) arrivals_rng: Rng,
    pub(super) rng: Rng,
    /// When the next request is due, if one is.
    pub(super) next_arrival: Option<Nanos>,
    /// It is not set while the requests before a refresh come to their end.
    pub(super) arrival_timer: Option<Timer>,
    pub(super) choosers: Vec<Chooser>,
    pub(super) stock: Stock,
    /// How many jobs it has started. They are numbered so in their sessions' paths.
    pub(super) started: u64,
    pub(super) open: FxHashMap<u64, OpenJob<D>>,
    /// The requests that wait for a batch, oldest first.
    pub(super) waiting: VecDeque<(Arrival, Timer)>,
    pub(super) refill: Option<RefillJob>,
    /// It is set while no refill may start, after one has aborted.
    pub(super) refill_pause: Option<Timer>,
    pub(super) activity: Rc<RefCell<ActivityLog>>,
    pub(super) tally: Tally,
    pub(super) slowest: Option<Completion>,
}

impl<'d, 'a, D: Deployment> Driver<'d, '_, 'a, D> {
    pub(super) fn scheduler(&mut self) -> Scheduler<'_, 'a, 'd> {
        self.env.scheduler(&mut self.agenda)
    }

    /// Since the workload's start.
    pub(super) fn now(&self) -> Nanos {
        self.env.kernel.now() - self.start
    }

    /// `at` counts from the workload's start.
    #[must_use]
    pub(super) fn set_timer(&mut self, at: Nanos, purpose: Purpose, job: u64) -> Timer {
        let at = self.start.saturating_add(at.max(self.now()));
        self.scheduler().set_timer(at, purpose.token(job))
    }

    /// The number of the next job.
    pub(super) fn next_number(&mut self) -> u64 {
        self.started += 1;
        self.started
    }

    /// Sends `instruction` to those of `parties` that are in other processes.
    pub(super) fn instruct(&mut self, parties: &[PartyId], instruction: &Instruction<()>) {
        self.env.network.instruct(parties, &|_| codec::encode(instruction));
    }

    /// Drops all that is left of `job`, in all processes.
    pub(super) fn close_job(&mut self, job: u64, members: &[PartyId]) {
        self.scheduler().close(job);
        self.instruct(members, &Instruction::Close(job));
    }
}
