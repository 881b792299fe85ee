//! The simulation kernel: one thread that polls the parties in the order of virtual time.

mod account;
pub(crate) mod faults;
pub(crate) mod floor;
mod host;
mod ledger;
mod live;
mod mailbox;
mod meter;
mod recorder;
mod routing;
mod slices;
mod stall;
mod tape;
mod tasks;
mod world;

use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;
use std::task::Waker;
use std::time::Duration;

use rustc_hash::{FxHashMap, FxHashSet};
use uclab_netsim::{EventQueue, Nanos, Transport};

pub(crate) use host::{Action, Host};
pub(crate) use ledger::Ledger;
pub(crate) use mailbox::{Senders, Wait};
pub(crate) use meter::Meter;
pub(crate) use recorder::{Record, Recorder};
pub(crate) use tape::Tape;
use tasks::Tasks;
pub(crate) use world::{World, derive};

use crate::adversary::{Packet, Rules};
use crate::registry::Spec;
use crate::session::Session;
use crate::uc::Endings;
use crate::{Bug, Ctx, PartyId, Pending};

pub(crate) fn nanos(duration: Duration) -> Nanos {
    duration.as_nanos().try_into().unwrap_or(Nanos::MAX)
}

/// Starts an ideal functionality's instance for a session.
pub(crate) type Serve = Box<dyn Fn(Ctx) -> Pending<'static, ()>>;

/// What lasts for a whole run.
pub(crate) struct Kernel<'a> {
    pub(crate) spec: &'a Spec,
    pub(crate) world: Rc<World>,
    /// The parties in the network's order, then the functionalities.
    pub(crate) hosts: Vec<Rc<Host>>,
    pub(crate) host_index: FxHashMap<PartyId, usize>,
    pub(crate) functionalities: FxHashMap<PartyId, Serve>,
    /// An item is `None` if a rushing adversary has it already, and it only takes up bandwidth.
    pub(crate) network: Box<dyn Transport<Option<Packet>>>,
    pub(crate) rules: Rules,
    pub(crate) rushing: bool,
    pub(crate) eavesdropping: bool,
    pub(crate) ledger: Ledger,
    pub(crate) recorder: Option<Recorder>,
    pub(crate) stint: Option<live::Stint>,
}

enum Event {
    /// A host's packet leaves its code.
    Send(Packet),
    /// A packet that the attack has delayed meets the scenario's rules.
    Forward(Packet),
    /// A packet enters the network.
    Transmit(Packet),
    /// A packet that the adversary has held up reaches its receiver.
    Release(Packet),
    Alarm(Rc<Cell<bool>>, Waker),
    Poll(usize),
    /// A host is free for the next task in its line.
    Resume(Rc<Host>),
}

/// The phases that run at one time, until nothing can run any more.
pub(crate) struct Activity<'k, 'a, 't> {
    pub(crate) kernel: &'k mut Kernel<'a>,
    /// Their positions in the run.
    phases: Range<usize>,
    events: EventQueue<Event>,
    tasks: Tasks<'t>,
    twins: FxHashMap<PartyId, Rc<Host>>,
    /// The functionalities' instances so far, by job and session.
    instances: FxHashSet<(PartyId, u64, u64)>,
    /// Set under load.
    floor: Option<floor::Floor>,
    /// Per honest link, until when the adversary holds it up.
    held_until: FxHashMap<(PartyId, PartyId), Nanos>,
}

impl Kernel<'_> {
    pub(crate) fn add_host(&mut self, id: PartyId, name: String) {
        self.host_index.insert(id, self.hosts.len());
        self.hosts.push(Rc::new(Host::new(self.world.clone(), id, name)));
    }

    pub(crate) fn host(&self, id: PartyId) -> Option<&Rc<Host>> {
        self.host_index.get(&id).map(|&index| &self.hosts[index])
    }

    /// Readies the next `count` phases, and returns their positions in the run.
    pub(crate) fn begin(&mut self, count: usize) -> Range<usize> {
        match self.world.live.clone() {
            Some(live) => self.begin_live(&live),
            None => self.world.now.update(|now| self.network.prepare(now)),
        }
        self.ledger.len()..self.ledger.len() + count
    }

    /// Closes the books on `phases`. Given how the parties of this process ended them, it returns
    /// how all did.
    pub(crate) fn settle(
        &mut self,
        phases: Range<usize>,
        own: Vec<Endings<()>>,
    ) -> Vec<Endings<()>> {
        if let Some(live) = self.world.live.clone() {
            return self.settle_live(&live, phases, own);
        }
        if let Some(bytes) = self.network.wire_bytes() {
            self.ledger.share_wire_bytes(phases, bytes);
        }
        own
    }

    fn name(&self, id: PartyId) -> String {
        self.host(id).map_or_else(|| id.to_string(), |host| host.name.clone())
    }
}

impl<'k, 'a, 't> Activity<'k, 'a, 't> {
    pub(crate) fn new(kernel: &'k mut Kernel<'a>, phases: Range<usize>) -> Self {
        Self {
            kernel,
            phases,
            events: EventQueue::default(),
            tasks: Tasks::default(),
            twins: FxHashMap::default(),
            instances: FxHashSet::default(),
            held_until: FxHashMap::default(),
            floor: None,
        }
    }

    /// Starts `party` in a phase's root session at time `at`. `code` makes its honest task, and
    /// is told whether the output counts: that of an equivocator's second copy does not.
    pub(crate) fn start(
        &mut self,
        at: Nanos,
        party: PartyId,
        session: &Rc<Session>,
        code: impl Fn(Ctx, bool) -> Pending<'t, ()>,
    ) {
        let Some(host) = self.kernel.host(party).filter(|_| !party.is_trusted()).cloned() else {
            return self.kernel.world.bug(format_args!("the run has no party {party}"));
        };
        let is_void = self.kernel.stint.as_ref().is_some_and(live::Stint::is_void);
        if is_void || host.world.live.as_ref().is_some_and(|live| !live.runs(party)) {
            return;
        }
        let mut copies = vec![host.clone()];
        if host.corrupt && self.kernel.rules.equivocates(party, self.kernel.ledger.name(session)) {
            copies.push(self.twins.entry(party).or_insert_with(|| Rc::new(host.twin())).clone());
        }
        for copy in copies {
            let ctx = Ctx::root(copy.clone(), session.clone());
            let program = host.corrupt.then(|| host.world.with_attack(|a, _| a.program(&ctx)));
            let future = program.flatten().flatten().unwrap_or_else(|| code(ctx, !copy.twin));
            self.spawn(at, copy, session.clone(), future);
        }
    }

    fn spawn(&mut self, at: Nanos, host: Rc<Host>, session: Rc<Session>, future: Pending<'t, ()>) {
        let (id, job) = (host.id, session.job);
        let task = self.tasks.add(host, session, future);
        self.floor.iter_mut().for_each(|floor| floor.enlist(job, id, task));
        self.wake(at, id, task);
    }

    fn wake(&mut self, at: Nanos, party: PartyId, task: usize) {
        self.record(|recorder| recorder.wake(task, at));
        self.schedule(at, party, Event::Poll(task));
    }

    fn record(&mut self, entry: impl FnOnce(&mut Recorder)) {
        if let Some(recorder) = &mut self.kernel.recorder {
            entry(recorder);
        }
    }

    /// The running slice sends `packet` at the time `at` of its host's clock.
    fn post(&mut self, at: Nanos, mut packet: Packet) {
        let Kernel { recorder, host_index, .. } = &mut *self.kernel;
        if let Some(recorder) = recorder.as_mut().filter(|_| !packet.from_twin)
            && let Some(&to) = host_index.get(&packet.to)
        {
            let link = [host_index[&packet.from], to];
            recorder.send(&mut packet, link, at);
        }
        self.schedule(at, packet.from, Event::Send(packet));
    }

    /// At one instant the network's arrivals come first and polls last, so that a party wakes to
    /// all the mail that is due. Within a class, parties go in order.
    fn schedule(&mut self, at: Nanos, party: PartyId, event: Event) {
        let class = u64::from(matches!(event, Event::Poll(_) | Event::Resume(_)));
        self.events.push(at, class << 32 | party.code(), event);
    }

    pub(crate) fn now(&self) -> Nanos {
        self.kernel.world.now.get()
    }

    /// Runs until nothing can, and reports who still waits.
    pub(crate) fn finish(mut self) {
        let world = self.kernel.world.clone();
        match &world.live {
            Some(live) => self.run_live(live),
            None => self.run_simulated(),
        }
        self.report_stalls();
        drop(self.tasks);
        for host in &self.kernel.hosts {
            host.mailbox.take();
            world.now.update(|now| now.max(host.clock.get()));
        }
    }

    fn run_simulated(&mut self) {
        while self.step_before(Nanos::MAX) {}
    }

    /// Handles the next event, and returns whether there was one up to `limit`.
    pub(crate) fn step_before(&mut self, limit: Nanos) -> bool {
        let (arrival, event) = (self.kernel.network.next_time(), self.events.next_time());
        let world = &self.kernel.world;
        let due = arrival.into_iter().chain(event).min().filter(|&now| now <= limit);
        let Some(now) = due.filter(|_| world.bug.borrow().is_none()) else { return false };
        if now == Nanos::MAX {
            world.bug.replace(Some(Bug::TimeOverflow));
        }
        world.now.set(now);
        self.kernel.recorder.take_if(|recorder| recorder.is_full());
        self.record(Recorder::next_event);
        if arrival == Some(now) {
            let mut packet = self.kernel.network.step().flatten();
            if let Some(floor) = &mut self.floor {
                packet = packet.and_then(|packet| floor.with_payload(packet));
            }
            if let Some(packet) = packet {
                self.arrive(packet);
            }
        } else if let Some((_, event)) = self.events.pop() {
            self.handle(event);
        }
        self.forward_attack_mail();
        self.schedule_woken();
        true
    }

    fn handle(&mut self, event: Event) {
        match event {
            Event::Send(packet) => self.send(packet),
            Event::Forward(packet) => self.apply_rules(packet),
            Event::Transmit(packet) => self.transmit(packet),
            Event::Release(packet) => self.deliver(packet),
            Event::Poll(task) => self.poll(task),
            Event::Resume(host) => self.resume(host),
            Event::Alarm(rung, waker) => {
                rung.set(true);
                waker.wake();
            }
        }
    }

    fn schedule_woken(&mut self) {
        while let Some((task, party)) = self.tasks.pop_woken() {
            self.wake(self.now(), party, task);
        }
    }
}

/// Puts the virtual time and the party into every log line while it lives.
fn log_scope(now: Nanos, party: &str) -> tracing::span::EnteredSpan {
    tracing::error_span!("at", time = ?Duration::from_nanos(now), party = %party).entered()
}
