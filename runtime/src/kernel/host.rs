use std::any::Any;
use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::fmt::Display;
use std::rc::Rc;
use std::task::Waker;

use uclab_netsim::Nanos;

use super::mailbox::Mailbox;
use super::world::World;
use crate::adversary::{Decision, Packet};
use crate::session::Session;
use crate::{Check, PartyId, Store};

/// Something that a party asks of the kernel. It takes effect at the party's own clock.
pub(crate) enum Action {
    Send(Packet),
    /// After this long, set the flag and wake.
    Alarm(Nanos, Rc<Cell<bool>>, Waker),
}

/// What a host has done since the kernel last polled it.
#[derive(Default)]
pub(crate) struct Work {
    pub(crate) actions: Vec<(Nanos, Action)>,
    pub(crate) cpu: Nanos,
    pub(crate) spans: Vec<(&'static str, Nanos)>,
    pub(crate) stored: u64,
    pub(crate) depth: u32,
    /// Whether it has left a step to an ideal functionality without calling it.
    pub(crate) skipped_as_ideal: bool,
    /// Whether it has spent time on purpose, or has spread work over threads.
    pub(crate) is_substantial: bool,
}

/// The cost of work that is done, and not charged yet.
pub(crate) struct Owed {
    /// Summed over all cores.
    pub(crate) cpu: Nanos,
    pub(crate) elapsed: Nanos,
}

impl Work {
    pub(crate) fn reach(&mut self, depth: u32) {
        self.depth = self.depth.max(depth);
    }
}

/// One party's or functionality's machine: a processor with its clock, a mailbox and a store.
pub(crate) struct Host {
    pub(crate) id: PartyId,
    pub(crate) name: String,
    pub(crate) corrupt: bool,
    /// Whether this is the second copy of an equivocating party.
    pub(crate) twin: bool,
    pub(crate) world: Rc<World>,
    pub(crate) rng_key: Cell<[u8; 32]>,
    pub(crate) store: Store,
    pub(crate) mailbox: RefCell<Mailbox>,
    pub(crate) work: RefCell<Work>,
    pub(crate) clock: Cell<Nanos>,
    /// Under load, when each core is free. Otherwise all sessions share the one clock.
    pub(crate) cores: RefCell<Vec<Nanos>>,
    /// Under load a client stands for many users, so its sessions never wait for each other.
    pub(crate) has_core_per_session: Cell<bool>,
    /// The cores that the running session may spread its work over.
    pub(crate) usable_cores: Cell<u32>,
    /// The tasks that wait for the processor, first come, first served.
    pub(super) ready: RefCell<VecDeque<usize>>,
    pub(crate) slowdown: Cell<f64>,
    pub(crate) crashed: Cell<bool>,
    on_meter: Cell<bool>,
}

impl Host {
    pub(crate) fn new(world: Rc<World>, id: PartyId, name: String) -> Self {
        Self {
            id,
            corrupt: world.corrupt.contains(&id),
            twin: false,
            rng_key: world.derive(&format!("host {name}")).into(),
            name,
            store: Store::new(world.member().cloned()),
            has_core_per_session: Cell::new(false),
            usable_cores: Cell::new(world.compute.cores),
            world,
            mailbox: RefCell::default(),
            work: RefCell::default(),
            clock: Cell::new(0),
            cores: RefCell::default(),
            ready: RefCell::default(),
            slowdown: Cell::new(1.0),
            crashed: Cell::new(false),
            on_meter: Cell::new(false),
        }
    }

    /// A copy with the same memory and other randomness.
    pub(crate) fn twin(&self) -> Self {
        Self {
            twin: true,
            rng_key: self.world.derive(&format!("twin {}", self.name)).into(),
            store: self.store.clone(),
            ..Self::new(self.world.clone(), self.id, self.name.clone())
        }
    }

    /// Runs `code` on this host's processor, from `now` on.
    pub(crate) fn run<T>(&self, now: Nanos, code: impl FnOnce() -> T) -> T {
        self.clock.set(now);
        self.set_meter(!self.id.is_trusted());
        let result = code();
        self.set_meter(false);
        if let Some(core) = self.cores.borrow_mut().iter_mut().min() {
            *core = self.clock.get().max(*core);
        }
        result
    }

    /// When it can next run anything.
    pub(crate) fn free_at(&self) -> Nanos {
        if self.has_core_per_session.get() {
            return 0;
        }
        self.cores.borrow().iter().copied().min().unwrap_or(self.clock.get())
    }

    /// Runs `code`, and returns its cost at normal speed in place of charging it.
    pub(crate) fn on_credit<T>(&self, code: impl FnOnce() -> T) -> (T, Owed) {
        let (clock, cpu) = (self.tick(), self.work.borrow().cpu);
        let slowdown = self.slowdown.replace(1.0);
        let result = code();
        let elapsed = self.tick() - clock;
        self.clock.set(clock);
        self.slowdown.set(slowdown);
        let cpu = std::mem::replace(&mut self.work.borrow_mut().cpu, cpu) - cpu;
        (result, Owed { cpu, elapsed })
    }

    pub(crate) fn unmetered<T>(&self, code: impl FnOnce() -> T) -> T {
        let was_on = self.on_meter.get();
        self.set_meter(false);
        let result = code();
        self.set_meter(was_on);
        result
    }

    pub(crate) fn free_if<T>(&self, free: bool, code: impl FnOnce() -> T) -> T {
        if free { self.unmetered(code) } else { code() }
    }

    fn set_meter(&self, on: bool) {
        let Some(meter) = &self.world.meter else { return };
        self.tick();
        self.on_meter.set(on);
        if on {
            meter.borrow_mut().restart();
        }
    }

    /// Brings the clock up to date, and returns it.
    pub(crate) fn tick(&self) -> Nanos {
        if let Some(meter) = self.world.meter.as_ref().filter(|_| self.on_meter.get()) {
            let lap = meter.borrow_mut().lap();
            let lap = self.world.tape.borrow_mut().pass(lap);
            self.charge(lap, lap);
            for _ in 0..self.store.unsynced.take() {
                let wait = self.world.tape.borrow_mut().pass(self.world.compute.sync);
                self.clock.update(|clock| clock.saturating_add(wait));
            }
        }
        self.clock.get()
    }

    /// Runs `code`, and charges the times of the jobs that it has spread over threads.
    pub(crate) fn spread<T>(&self, code: impl FnOnce() -> (T, Vec<Nanos>)) -> T {
        let is_charged = self.on_meter.get();
        self.work.borrow_mut().is_substantial = true;
        self.unmetered(|| {
            let (result, jobs) = code();
            if is_charged {
                self.charge_jobs(&jobs);
            }
            result
        })
    }

    fn charge_jobs(&self, jobs: &[Nanos]) {
        let readings = [jobs.iter().sum(), jobs.iter().copied().max().unwrap_or(0)];
        let [total, longest] = readings.map(|time| self.world.tape.borrow_mut().pass(time));
        self.charge(total, longest.max(total / u64::from(self.usable_cores.get())));
    }

    fn charge(&self, cpu: Nanos, elapsed: Nanos) {
        let scaled = |time: Nanos| (time as f64 * self.world.compute.scale) as Nanos;
        self.occupy(scaled(cpu), scaled(elapsed));
    }

    pub(crate) fn occupy(&self, cpu: Nanos, elapsed: Nanos) {
        let scaled = |time: Nanos| (time as f64 * self.slowdown.get()) as Nanos;
        let work = &mut *self.work.borrow_mut();
        work.cpu = work.cpu.saturating_add(scaled(cpu));
        self.clock.update(|clock| clock.saturating_add(scaled(elapsed)));
    }

    pub(crate) fn act(&self, action: Action) {
        // Live, an honest party's message must not wait for the computation that follows it.
        if let (Action::Send(packet), Some(member), false) =
            (&action, self.world.member(), self.corrupt)
        {
            member.send(packet);
        }
        self.work.borrow_mut().actions.push((self.clock.get(), action));
    }

    /// Whether a failure of `check` is to be ignored.
    pub(crate) fn skips(&self, check: &Check) -> bool {
        let skips = self.world.skips(check);
        if skips && !self.corrupt {
            self.world.ignored_failures.borrow_mut().insert(check.name);
        }
        skips
    }

    /// Lets those who may see `value` change it: the adversary for a corrupt party or a
    /// functionality, and a simulator for all that it hosts. Returns false if they ask for an abort.
    pub(crate) fn consult(&self, session: &Session, value: &mut dyn Any) -> bool {
        let mut decision = Decision { party: self.id, session, value, abort: false };
        let hooks = self.world.hooks.borrow().clone().filter(|_| !self.corrupt);
        hooks.iter().for_each(|hooks| hooks.borrow_mut().decide(&mut decision));
        if self.corrupt || self.id.is_trusted() {
            self.unmetered(|| {
                self.world.with_attack(|attack, port| attack.decide(port, &mut decision))
            });
            hooks.iter().for_each(|hooks| hooks.borrow_mut().decided(&mut decision));
        }
        !decision.abort
    }

    pub(crate) fn bug(&self, what: impl Display) {
        self.world.bug(format_args!("party {} {what}", self.name));
    }
}
