//! What the driver of a workload keeps track of.

use std::cell::RefCell;
use std::collections::{BTreeSet, VecDeque};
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
use crate::workload::arrivals::{Arrival, Schedule};
use crate::workload::signers::Chooser;
use crate::workload::stock::Stock;
use crate::workload::suspicions::Suspicions;
use crate::workload::tally::Tally;
use crate::workload::words::Instruction;

/// What a timer is for. With a job's id, it makes the timer's token.
#[derive(Clone, Copy)]
pub(super) enum Purpose {
    /// The next request arrives.
    Arrival,
    /// The signers of an attempt say whom they still wait for.
    Inquiry,
    /// A client gives up on it.
    Timeout,
    /// The servers give up on it.
    Expiry,
    /// The oldest request that waits for a batch may have waited too long.
    Patience,
    /// The pause after an aborted refill is over.
    RefillAllowed,
}

impl Purpose {
    const ALL: [Self; 6] = [
        Self::Arrival,
        Self::Inquiry,
        Self::Timeout,
        Self::Expiry,
        Self::Patience,
        Self::RefillAllowed,
    ];

    fn token(self, job: u64) -> u64 {
        job * Self::ALL.len() as u64 + self as u64
    }

    pub(super) fn of(token: u64) -> (Self, u64) {
        let count = Self::ALL.len() as u64;
        (Self::ALL[(token % count) as usize], token / count)
    }
}

/// A request for which a client waits.
pub(super) struct OpenRequest {
    pub(super) arrival: Arrival,
    /// The jobs of the attempts that may yet bring its result.
    pub(super) attempts: Vec<u64>,
    /// The hedges since its first attempt or its last retry, and the suspects of those that failed.
    pub(super) hedges: usize,
    pub(super) suspects: BTreeSet<PartyId>,
}

/// An attempt as its client has it. One that another has beaten stays until its timeout, so that
/// the client still learns which signers are silent.
pub(super) struct Attempt {
    /// The number of its request, and the position of its client.
    pub(super) request: u64,
    pub(super) client: usize,
    /// Among the attempts at its request, from 1 on.
    pub(super) ordinal: u32,
    pub(super) start: Nanos,
    pub(super) inquiry: Option<Timer>,
    pub(super) _timeout: Timer,
}

/// An attempt or a follow-up that some member still works on.
pub(super) struct OpenJob<D: Deployment> {
    pub(super) request: Rc<Request<D::Input>>,
    pub(super) results: Rc<Results<D::Output>>,
    /// The members that have not ended.
    pub(super) running: Vec<PartyId>,
    /// The index that it holds, if it is an attempt.
    pub(super) index: Option<u64>,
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
    pub(super) schedule: Schedule<'d>,
    pub(super) arrival_timer: Option<Timer>,
    /// Whether new requests wait, while those before a refresh come to their end.
    pub(super) is_refresh_due: bool,
    /// For the choice of signers.
    pub(super) rng: Rng,
    pub(super) choosers: Vec<Chooser>,
    /// Those of each client, or the only ones if they are shared.
    pub(super) suspicions: Vec<Suspicions>,
    /// Per client, how long its last successful attempt took.
    pub(super) last_durations: Vec<Nanos>,
    pub(super) stock: Stock,
    /// How many jobs it has started. They are numbered so in their sessions' paths.
    pub(super) started: u64,
    /// By their number.
    pub(super) requests: FxHashMap<u64, OpenRequest>,
    /// By their job.
    pub(super) attempts: FxHashMap<u64, Attempt>,
    pub(super) open: FxHashMap<u64, OpenJob<D>>,
    /// The requests that wait for a batch, oldest first.
    pub(super) waiting: VecDeque<(Arrival, Timer)>,
    pub(super) refill: Option<RefillJob>,
    /// It is set while no refill may start, after one has aborted.
    pub(super) refill_pause: Option<Timer>,
    pub(super) activity: Rc<RefCell<ActivityLog>>,
    pub(super) tally: Tally<'d>,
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

    /// Sets the timer for the next request, unless that has to wait for a refresh.
    pub(super) fn set_arrival_timer(&mut self) {
        let next = self.schedule.next_time().filter(|_| !self.is_refresh_due);
        self.arrival_timer = next.map(|at| self.set_timer(at, Purpose::Arrival, 0));
    }

    /// The position of the suspicions that the client with this position goes by.
    pub(super) fn suspicions_of(&self, client: usize) -> usize {
        client % self.suspicions.len()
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
