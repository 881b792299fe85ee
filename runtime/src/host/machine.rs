//! One party's or functionality's machine.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::fmt::Display;
use std::rc::{Rc, Weak};
use std::task::Waker;

use rustc_hash::FxHashMap;
use uclab_netsim::Nanos;

use crate::abort::Check;
use crate::decision::{Access, Decision};
use crate::host::compute::Machine;
use crate::host::mailbox::Mailbox;
use crate::host::processor::{Processor, Sharing};
use crate::host::run_state::RunState;
use crate::host::steps::CurrentStep;
use crate::host::store::Store;
use crate::packet::Packet;
use crate::party::PartyId;
use crate::session::Session;
use crate::stage::Pending;

/// Wakes a sleeping task. The task holds it, so it is void once the task has stopped waiting.
pub(crate) struct Alarm {
    pub(crate) has_rung: Cell<bool>,
    pub(crate) waker: RefCell<Waker>,
}

/// Something that a party asks of the kernel. It takes effect at the party's own clock.
pub(crate) enum Effect {
    Send(Packet),
    /// Rings the alarm after this long.
    Sleep(Nanos, Weak<Alarm>),
    /// Runs this as a further task of the party, in the same job.
    Spawn(Pending<'static, ()>),
}

/// What a host has done since the kernel last polled it.
#[derive(Default)]
pub(crate) struct Work {
    pub(crate) effects: Vec<(Nanos, Effect)>,
    pub(crate) cpu: Nanos,
    pub(crate) spans: Vec<(&'static str, Nanos)>,
    pub(crate) stored: u64,
    pub(crate) depth: u32,
    /// The skipped checks that have failed, each with its culprit.
    pub(crate) ignored: Vec<(&'static str, Option<PartyId>)>,
    /// Its values that the adversary has had.
    pub(crate) accesses: Vec<Access>,
    /// Whether it has left a step to an ideal functionality without calling it.
    pub(crate) skipped_as_ideal: bool,
    /// Whether it has spent time on purpose, or has spread work over threads.
    pub(crate) is_substantial: bool,
    /// Whether it has left a message to the kernel, which no later one may overtake.
    has_deferred: bool,
}

impl Work {
    pub(crate) fn reach(&mut self, depth: u32) {
        self.depth = self.depth.max(depth);
    }
}

/// A processor with its clock, mailboxes and a store.
pub(crate) struct Host {
    pub(crate) id: PartyId,
    pub(crate) name: String,
    pub(crate) corrupt: Cell<bool>,
    /// Whether this is the second copy of an equivocating party.
    pub(crate) twin: bool,
    pub(crate) run: Rc<RunState>,
    pub(crate) machine: Machine,
    pub(crate) rng_key: Cell<[u8; 32]>,
    pub(crate) store: Store,
    /// The referee's record of what the party has used. No fault touches it.
    pub(crate) used: Store,
    /// One for each open job, so that a job's mail costs the others nothing.
    pub(crate) mailboxes: RefCell<FxHashMap<u64, Mailbox>>,
    pub(crate) work: RefCell<Work>,
    /// The time that the running task has reached.
    pub(crate) clock: Cell<Nanos>,
    pub(crate) processor: RefCell<Processor>,
    /// The cores that the running task may spread its work over.
    pub(super) usable_cores: Cell<u32>,
    /// The tasks that wait for the processor, first come, first served.
    pub(crate) ready: RefCell<VecDeque<usize>>,
    /// Whether a rule has stopped it for good.
    pub(crate) crashed: Cell<bool>,
    pub(crate) step: CurrentStep,
    /// Whether the running code is charged for.
    pub(super) on_meter: Cell<bool>,
    /// Whether the running work will be charged later, and only then meets any slowdown.
    pub(super) on_credit: Cell<bool>,
}

impl Host {
    pub(crate) fn new(run: Rc<RunState>, id: PartyId, name: String) -> Self {
        Self {
            id,
            corrupt: Cell::new(run.is_corrupt(id)),
            twin: false,
            machine: run.machines.get(&id).copied().unwrap_or_default(),
            rng_key: run.derive(&format!("host {name}")).into(),
            name,
            store: Store::new(run.live.clone()),
            used: Store::default(),
            run,
            mailboxes: RefCell::default(),
            work: RefCell::default(),
            clock: Cell::new(0),
            processor: RefCell::new(Processor::new(Sharing::OneAtATime)),
            usable_cores: Cell::new(1),
            ready: RefCell::default(),
            crashed: Cell::new(false),
            step: CurrentStep::default(),
            on_meter: Cell::new(false),
            on_credit: Cell::new(false),
        }
    }

    /// A copy with the same memory and other randomness.
    pub(crate) fn twin(&self) -> Self {
        Self {
            twin: true,
            rng_key: self.run.derive(&format!("twin {}", self.name)).into(),
            store: self.store.clone(),
            ..Self::new(self.run.clone(), self.id, self.name.clone())
        }
    }

    pub(crate) fn cores(&self) -> u32 {
        self.machine.cores.unwrap_or(self.run.compute.cores).max(1)
    }

    #[inline]
    pub(crate) fn act(&self, mut effect: Effect) {
        if let (Effect::Send(packet), Some(link)) = (&mut effect, &self.run.live) {
            // Live, a message must not wait for the computation that follows it.
            packet.has_left = link.now().is_some_and(|now| self.may_send_at_once(packet.to, now));
            match packet.has_left {
                true => link.send(packet),
                false => self.work.borrow_mut().has_deferred = true,
            }
        }
        self.work.borrow_mut().effects.push((self.clock.get(), effect));
    }

    /// Whether neither the adversary nor a fault has a say in a message to `receiver`, and the host
    /// owes no time that has yet to pass on the wall's clock.
    fn may_send_at_once(&self, receiver: PartyId, wall_time: Nanos) -> bool {
        !self.corrupt.get()
            && !self.work.borrow().has_deferred
            && self.clock.get() <= wall_time
            && !self.run.faults.touches([self.id, receiver], self.run.now.get(), wall_time)
    }

    /// Whether a failure of `check` is to be ignored.
    pub(crate) fn skips(&self, check: &Check, culprit: Option<PartyId>) -> bool {
        let skips = self.run.skips(check);
        if skips && !self.corrupt.get() {
            self.run.ignored_failures.borrow_mut().insert(check.name);
            self.work.borrow_mut().ignored.push((check.name, culprit));
        }
        skips
    }

    /// Lets those who may see `value` change it: the adversary for a corrupt party or a
    /// functionality, and a simulator for all that it hosts. Returns false if they ask for an abort.
    pub(crate) fn consult(&self, session: &Session, value: &mut dyn Any) -> bool {
        let mut decision = Decision::new(self.id, session, value);
        let hooks = self.run.hooks.borrow().clone().filter(|_| !self.corrupt.get());
        hooks.iter().for_each(|hooks| hooks.borrow_mut().decide(&mut decision));
        if self.corrupt.get() || self.id.is_trusted() {
            if let Some(attack) = self.run.attack.as_ref().and_then(Weak::upgrade) {
                self.unmetered(|| {
                    decision.access = None;
                    attack.consult(self.run.now.get(), &mut decision);
                    self.work.borrow_mut().accesses.extend(decision.access);
                });
            }
            hooks.iter().for_each(|hooks| hooks.borrow_mut().decided(&mut decision));
        }
        !decision.abort
    }

    pub(crate) fn bug(&self, what: impl Display) {
        self.run.bug(format_args!("party {} {what}", self.name));
    }
}
