//! One process's view of a live run: the clock is the wall's, and mail comes off the wire.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::{Duration, Instant};

use uclab_netsim::Nanos;

use crate::abort::{Abort, RESTARTED, TIMEOUT};
use crate::ending::Endings;
use crate::host::run_state::LiveLink;
use crate::kernel::network::{Cargo, Network, Progress};
use crate::kernel::state::Kernel;
use crate::live::coordinator::Coordinator;
use crate::live::frame;
use crate::live::journal::Past;
use crate::live::party_process::{Closing, Participation, PartyProcess};
use crate::live::role::Role;
use crate::networks::account::Account;
use crate::packet::Packet;
use crate::party::PartyId;
use crate::time::nanos;

/// A party says that it is idle only after this long, so that saying so stays out of the way.
const IDLE_AFTER: Duration = Duration::from_millis(20);

/// This process's part in a live run.
#[derive(Clone)]
pub enum Live {
    /// A party or the dealer.
    Party(Rc<PartyProcess>),
    /// The coordinator.
    Coordinator(Rc<Coordinator>),
}

impl Live {
    /// The way from a party's own code to the other processes.
    pub(crate) fn link(&self) -> Option<Rc<dyn LiveLink>> {
        if let Self::Party(process) = self { Some(process.clone()) } else { None }
    }

    /// Waits until all processes are there and connected.
    pub(crate) fn connect(self) -> Box<dyn Network> {
        match self {
            Self::Party(process) => {
                process.warm_up();
                Box::new(PartyNetwork { process, phase: None })
            }
            Self::Coordinator(coordinator) => {
                coordinator.barrier();
                coordinator.barrier();
                Box::new(CoordinatorNetwork { coordinator, started: None })
            }
        }
    }
}

/// A moment on the wall's clock and on the run's.
#[derive(Clone, Copy)]
struct Start(Instant, Nanos);

impl Start {
    fn now(self) -> Nanos {
        self.1 + nanos(self.0.elapsed())
    }
}

/// In a halted run, every honest party that is still there and has not aborted ends with a timeout.
fn time_out(kernel: &mut Kernel, is_lost: impl Fn(PartyId) -> bool) {
    let present = kernel.hosts.iter().filter(|host| !is_lost(host.id));
    kernel.ledger.time_out(present.map(|host| &**host));
}

fn of_parties(all: BTreeMap<Role, Option<Vec<u8>>>) -> BTreeMap<PartyId, Vec<u8>> {
    let of_party = |(role, bytes)| match role {
        Role::Party(party) => Option::map(bytes, |bytes| (party, bytes)),
        _ => None,
    };
    all.into_iter().filter_map(of_party).collect()
}

/// It runs no party, and adds up what the others have measured.
struct CoordinatorNetwork {
    coordinator: Rc<Coordinator>,
    /// `None` if the run was halted before the current phases could start.
    started: Option<Start>,
}

impl CoordinatorNetwork {
    fn time_out_if_halted(&self, kernel: &mut Kernel) {
        if self.halted().is_some() {
            time_out(kernel, |party| {
                !party.is_trusted() && self.coordinator.is_lost(Role::Party(party))
            });
        }
    }
}

impl Network for CoordinatorNetwork {
    fn begin(&mut self, kernel: &mut Kernel) {
        self.started = self.coordinator.barrier().then(|| Start(Instant::now(), kernel.now()));
    }

    fn end(
        &mut self,
        kernel: &mut Kernel,
        phases: &[usize],
        mut endings: Vec<Endings<()>>,
    ) -> Vec<Endings<()>> {
        if self.started.take().is_some() {
            for (role, account) in self.coordinator.gather::<Account>() {
                kernel.enter(role, account, phases, &mut endings);
            }
            self.coordinator.conclude(&endings);
            self.coordinator.end_phase();
        }
        self.time_out_if_halted(kernel);
        endings
    }

    fn carries(&self, _: &Packet) -> bool {
        false
    }

    fn send(&mut self, _: Nanos, _: [usize; 2], _: u64, _: Cargo) {}

    fn advance(&mut self, kernel: &Kernel, _: Option<Nanos>, _: Option<Nanos>) -> Progress {
        if let Some(start) = self.started {
            self.coordinator.await_quiet();
            kernel.run.now.set(start.now());
        }
        Progress::Quiet
    }

    fn runs(&self, _: PartyId) -> bool {
        false
    }

    fn runs_all(&self) -> bool {
        false
    }

    fn nonce(&self) -> Option<[u8; 32]> {
        Some(self.coordinator.run)
    }

    fn halted(&self) -> Option<String> {
        self.coordinator.halted.borrow().clone()
    }

    fn share(
        &mut self,
        kernel: &mut Kernel,
        _: Option<Vec<u8>>,
        publicly: bool,
    ) -> BTreeMap<PartyId, Vec<u8>> {
        if self.halted().is_some() {
            return BTreeMap::new();
        }
        let all = self.coordinator.gather();
        self.coordinator.conclude(if publicly { &all } else { const { &BTreeMap::new() } });
        self.time_out_if_halted(kernel);
        of_parties(all)
    }
}

/// The current phases, in the process of a party.
struct LivePhase {
    start: Start,
    /// The first phase that has begun with them, as a position in the run.
    first: usize,
    /// What an earlier process did in them, if this one only goes through them again.
    past: Option<Past>,
    /// The frames that have come, for the journal.
    frames: Vec<(Role, Vec<u8>)>,
    idle_since: Instant,
    has_reported_idle: bool,
    closing: Closing,
}

struct PartyNetwork {
    process: Rc<PartyProcess>,
    /// `None` if the run was halted before the current phases could start.
    phase: Option<LivePhase>,
}

impl LivePhase {
    /// The packet in `frame`, if it is a valid one of the current phases.
    fn open(&self, kernel: &Kernel, from: Role, to: Role, frame: &[u8]) -> Option<Cargo> {
        let job_of = |phase: usize| kernel.ledger.job(phase).filter(|_| phase >= self.first);
        let packet = frame::open(frame, [from, to], kernel.spec, job_of)?;
        let is_known = |party: &PartyId| kernel.host(*party).is_some();
        let all_known = packet.members().iter().chain([&packet.from, &packet.to]).all(is_known);
        all_known.then_some(Cargo::Whole(packet))
    }

    fn close(&mut self, kernel: &Kernel, closing: Closing) -> Progress {
        kernel.run.now.update(|now| now.max(self.start.now()));
        self.closing = closing;
        match self.closing.timed_out {
            true => Progress::GivenUp { abort: Abort::new(&TIMEOUT, None), has_run: true },
            false => Progress::Quiet,
        }
    }

    fn advance(
        &mut self,
        process: &PartyProcess,
        kernel: &Kernel,
        due: Option<Nanos>,
        fault: Option<Nanos>,
    ) -> Progress {
        loop {
            if let Some(closing) = process.closing() {
                return self.close(kernel, closing);
            }
            let now = self.start.now();
            let wait = due
                .into_iter()
                .chain(fault)
                .min()
                .map(|at| Duration::from_nanos(at.saturating_sub(now)));
            if wait == Some(Duration::ZERO) {
                self.idle_since = Instant::now();
                return Progress::Reached(now);
            }
            if let Some((from, frame)) =
                process.next_frame(wait.unwrap_or(IDLE_AFTER).min(IDLE_AFTER))
            {
                if let Some(cargo) = self.open(kernel, from, process.role, &frame) {
                    *process.status.borrow_mut().received.entry(from).or_default() += 1;
                    self.frames.push((from, frame));
                    (self.has_reported_idle, self.idle_since) = (false, Instant::now());
                    return Progress::Step(self.start.now(), Some(cargo));
                }
            } else if due.is_none()
                && !self.has_reported_idle
                && self.idle_since.elapsed() >= IDLE_AFTER
            {
                process.report_idle();
                self.has_reported_idle = true;
            }
        }
    }

    /// After a restart: the frames of the journal at once, and then the rest in virtual time.
    fn advance_again(
        &mut self,
        process: &PartyProcess,
        kernel: &Kernel,
        due: Option<Nanos>,
    ) -> Progress {
        let has_ended = self.past.as_ref().is_some_and(|past| past.account.is_some());
        if has_ended {
            if let Some((from, frame)) = self.frames.pop() {
                return Progress::Step(kernel.now(), self.open(kernel, from, process.role, &frame));
            }
            if let Some(due) = due {
                return Progress::Reached(due);
            }
        }
        process.status.borrow_mut().absent = true;
        process.report_idle();
        let closed = self.close(kernel, process.await_closing());
        // Running an unfinished phase again on other mail would reuse its randomness.
        if has_ended {
            closed
        } else {
            Progress::GivenUp { abort: Abort::new(&RESTARTED, None), has_run: false }
        }
    }
}

impl Network for PartyNetwork {
    fn begin(&mut self, kernel: &mut Kernel) {
        self.phase = self.process.begin_phase().map(|participation| {
            let (key, mut past) = match participation {
                Participation::Fresh(key) => (key, None),
                Participation::Again(past) => (past.key, Some(past)),
            };
            for host in &kernel.hosts {
                host.rng_key.set(blake3::keyed_hash(&key, host.name.as_bytes()).into());
            }
            let stored = past.iter_mut().flat_map(|past| std::mem::take(&mut past.frames));
            LivePhase {
                start: Start(Instant::now(), kernel.now()),
                first: kernel.ledger.len(),
                frames: stored.rev().collect(),
                past,
                idle_since: Instant::now(),
                has_reported_idle: false,
                closing: Closing { timed_out: true },
            }
        });
    }

    fn end(
        &mut self,
        kernel: &mut Kernel,
        phases: &[usize],
        own: Vec<Endings<()>>,
    ) -> Vec<Endings<()>> {
        if let Some(bug) = &*kernel.run.bug.borrow() {
            self.process.fail(format!("has a bug: {bug}"));
        }
        let Some(LivePhase { past, frames, closing, .. }) = self.phase.take() else {
            time_out(kernel, |_| false);
            return own;
        };
        kernel.ledger.settle(phases, Some(self.process.wire_bytes(&closing)));
        let mut account = kernel.account(phases, &own);
        self.process
            .save_phase(frames, serde_json::to_string(&account).expect("an account is JSON"));
        if let Some(past) = past {
            if let Some(saved) =
                past.account.and_then(|text| serde_json::from_str::<Account>(&text).ok())
            {
                // Code that depends on when its mail comes may have taken another course.
                if saved.trace_sum != account.trace_sum {
                    self.process.fail("cannot rebuild its state after the restart".into());
                }
                account = saved;
            }
            for host in kernel.hosts.iter().filter(|host| Role::of(host.id) == self.process.role) {
                for (set, item) in &past.marks {
                    host.store.restore(set, *item);
                }
            }
        }
        let endings =
            self.process.exchange::<Vec<_>>(&account).filter(|all| all.len() == own.len());
        self.process.end_phase();
        endings.unwrap_or(own)
    }

    fn carries(&self, packet: &Packet) -> bool {
        packet.from != packet.to
    }

    fn send(&mut self, _: Nanos, _: [usize; 2], _: u64, cargo: Cargo) {
        if let Cargo::Whole(packet) = cargo
            && !packet.has_left
        {
            self.process.send(&packet);
        }
    }

    fn advance(&mut self, kernel: &Kernel, due: Option<Nanos>, fault: Option<Nanos>) -> Progress {
        match &mut self.phase {
            Some(phase) if phase.past.is_some() => phase.advance_again(&self.process, kernel, due),
            Some(phase) => phase.advance(&self.process, kernel, due, fault),
            None => Progress::Quiet,
        }
    }

    fn runs(&self, party: PartyId) -> bool {
        self.phase.is_some() && self.process.role == Role::of(party)
    }

    fn runs_all(&self) -> bool {
        false
    }

    fn real_time(&self) -> Option<Nanos> {
        self.phase.as_ref().filter(|phase| phase.past.is_none()).map(|phase| phase.start.now())
    }

    fn nonce(&self) -> Option<[u8; 32]> {
        Some(self.process.run)
    }

    fn halted(&self) -> Option<String> {
        self.process.halted.borrow().clone()
    }

    fn share(
        &mut self,
        _: &mut Kernel,
        own: Option<Vec<u8>>,
        _: bool,
    ) -> BTreeMap<PartyId, Vec<u8>> {
        match self.halted() {
            Some(_) => BTreeMap::new(),
            None => of_parties(self.process.exchange(&own).unwrap_or_default()),
        }
    }
}
