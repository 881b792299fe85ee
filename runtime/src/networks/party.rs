//! A live run as the process of one party, or of the dealer, sees it.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::{Duration, Instant};

use uclab_netsim::{LinkLimits, Nanos, Topology};

use crate::abort::{Abort, Bug, RESTARTED, TIMEOUT};
use crate::ending::Endings;
use crate::host::run_state::LiveLink;
use crate::kernel::network::{Cargo, Network, Progress, TraceStore};
use crate::kernel::state::Kernel;
use crate::live::frame;
use crate::live::journal::Past;
use crate::live::party_process::{Closing, Participation, PartyProcess};
use crate::live::role::Role;
use crate::live::wire::{Clock, RENEW_EVERY, Received};
use crate::networks::account::Account;
use crate::networks::shared::{of_parties, time_out};
use crate::packet::Packet;
use crate::party::PartyId;
use crate::session::job_number;

/// A party says that it is idle only after this long, so that saying so stays out of the way.
const IDLE_AFTER: Duration = Duration::from_millis(20);

/// The phases that are under way.
struct LivePhase {
    /// The first that has begun with them, as a position in the run.
    first: usize,
    /// What an earlier process did in them, if this one only goes through them again.
    past: Option<Past>,
    /// The frames that have come, for the journal.
    frames: Vec<(Role, Vec<u8>)>,
    /// The frames that have overtaken the driver's word that their job starts.
    early: Vec<Received>,
    idle_since: Instant,
    has_reported_idle: bool,
    last_renewal: Instant,
    closing: Closing,
}

pub(super) struct PartyNetwork {
    process: Rc<PartyProcess>,
    model: Option<(Topology, LinkLimits)>,
    trace: Option<Rc<RefCell<dyn TraceStore>>>,
    /// `None` if the run was halted before the current phases could start.
    phase: Option<LivePhase>,
}

/// The packet in `frame`, if it is a valid one between parties of the run.
fn open(kernel: &Kernel, link: [Role; 2], frame: &[u8]) -> Option<Packet> {
    let packet = frame::open(frame, link, kernel.spec)?;
    let is_known = |party: &PartyId| kernel.host(*party).is_some();
    let all_known = packet.members().iter().chain([&packet.from, &packet.to]).all(is_known);
    all_known.then_some(packet)
}

impl LivePhase {
    fn close(&mut self, closing: Closing) -> Progress {
        self.closing = closing;
        match self.closing.timed_out {
            true => Progress::GivenUp { abort: Abort::new(&TIMEOUT, None), has_run: true },
            false => Progress::Quiet,
        }
    }

    /// Mail and what is due take turns by their times, however late this thread gets to them.
    fn advance(
        &mut self,
        process: &PartyProcess,
        clock: Clock,
        kernel: &Kernel,
        [due, fault]: [Option<Nanos>; 2],
    ) -> Progress {
        let next = due.into_iter().chain(fault).min();
        loop {
            if let Some(closing) = process.closing() {
                return self.close(closing);
            }
            let wait = next.map_or(IDLE_AFTER, |at| clock.until(at)).min(IDLE_AFTER);
            if !wait.is_zero() {
                process.flush_words();
            }
            let mut mail = process.next_mail(wait);
            process.put_back(
                mail.take_if(|mail| next.is_some_and(|at| at < clock.at(mail.at))).into_iter(),
            );
            if let Some(mail) = mail {
                (self.has_reported_idle, self.idle_since) = (false, Instant::now());
                if let Some(progress) = self.take_in(process, kernel, clock.at(mail.at), mail) {
                    return progress;
                }
            } else if let Some(at) = next.filter(|&at| at <= clock.now()) {
                self.idle_since = Instant::now();
                return Progress::Reached(at);
            } else if due.is_none()
                && !self.has_reported_idle
                && self.idle_since.elapsed() >= IDLE_AFTER
            {
                process.report_idle();
                self.has_reported_idle = true;
            }
        }
    }

    fn take_in(
        &mut self,
        process: &PartyProcess,
        kernel: &Kernel,
        at: Nanos,
        mail: Received,
    ) -> Option<Progress> {
        let mut status = process.status.borrow_mut();
        if mail.from == Role::Coordinator {
            status.words += 1;
            // Frames that have waited through a whole allowance are for no job.
            if self.last_renewal.elapsed() >= RENEW_EVERY {
                self.early.retain(|frame| frame.at > self.last_renewal);
                self.last_renewal = Instant::now();
                process.wire.renew_allowances();
            }
            self.early
                .iter()
                .for_each(|frame| *status.received.entry(frame.from).or_default() -= 1);
            process.put_back(self.early.drain(..));
            return Some(Progress::Word { at, from: None, word: mail.bytes });
        }
        let packet = open(kernel, [mail.from, process.role], &mail.bytes)?;
        let is_known = packet.session.phase < kernel.ledger.len();
        if process.follows.get() {
            *status.received.entry(mail.from).or_default() += 1;
            if !is_known || job_number(packet.session.job) > kernel.last_job_number {
                self.early.push(mail);
                return None;
            }
        } else if is_known && packet.session.phase >= self.first {
            *status.received.entry(mail.from).or_default() += 1;
            self.frames.push((mail.from, mail.bytes));
        } else {
            return None;
        }
        Some(Progress::Step(at, Some(Cargo::Whole(packet))))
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
                let packet = open(kernel, [from, process.role], &frame)
                    .filter(|packet| packet.session.phase < kernel.ledger.len());
                return Progress::Step(kernel.now(), packet.map(Cargo::Whole));
            }
            if let Some(due) = due {
                return Progress::Reached(due);
            }
        }
        process.status.borrow_mut().absent = true;
        process.report_idle();
        let closed = self.close(process.await_closing());
        // Running an unfinished phase again on other mail would reuse its randomness.
        if has_ended {
            closed
        } else {
            Progress::GivenUp { abort: Abort::new(&RESTARTED, None), has_run: false }
        }
    }
}

impl PartyNetwork {
    pub(super) fn new(process: Rc<PartyProcess>, model: Option<(Topology, LinkLimits)>) -> Self {
        Self { process, model, trace: None, phase: None }
    }

    /// Takes over what an earlier process has left of the phases that this one has gone through again.
    fn restore(&self, kernel: &Kernel, past: Past, account: &mut Account) {
        if let Some(saved) =
            past.account.and_then(|text| serde_json::from_str::<Account>(&text).ok())
        {
            // Code that depends on when its mail comes may have taken another course. The requests of a
            // workload do not run again at all.
            if saved.trace_sum != account.trace_sum && !self.process.follows.get() {
                self.process.fail("cannot rebuild its state after the restart".into());
            }
            *account = saved;
        }
        for host in kernel.hosts.iter().filter(|host| Role::of(host.id) == self.process.role) {
            for (set, item) in &past.marks {
                host.store.restore(set, *item);
            }
        }
    }
}

impl Network for PartyNetwork {
    fn begin(&mut self, kernel: &mut Kernel) {
        self.process.follows.set(false);
        self.phase = self.process.begin_phase().map(|(participation, time)| {
            let (key, mut past) = match participation {
                Participation::Fresh(key) => (key, None),
                Participation::Again(past) => (past.key, Some(past)),
            };
            kernel.run.now.set(time);
            kernel.last_job_number = 0;
            for host in &kernel.hosts {
                host.rng_key.set(blake3::keyed_hash(&key, host.name.as_bytes()).into());
            }
            let stored = past.iter_mut().flat_map(|past| std::mem::take(&mut past.frames));
            LivePhase {
                first: kernel.ledger.len(),
                frames: stored.rev().collect(),
                past,
                early: Vec::new(),
                idle_since: Instant::now(),
                has_reported_idle: false,
                last_renewal: Instant::now(),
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
        match &*kernel.run.bug.borrow() {
            Some(Bug::Program(failure)) => self.process.fail_with_program(failure),
            Some(bug) => self.process.fail(format!("has a bug: {bug}")),
            None => {}
        }
        self.process.clock.set(None);
        let Some(LivePhase { past, frames, closing, .. }) = self.phase.take() else {
            time_out(kernel, |_| false);
            return own;
        };
        kernel.ledger.settle(phases, Some(self.process.wire_bytes(&closing)));
        let mut account = kernel.account(phases, &own);
        self.process
            .save_phase(frames, serde_json::to_string(&account).expect("an account is JSON"));
        if let Some(past) = past {
            self.restore(kernel, past, &mut account);
        }
        account.incidents = self.process.wire.take_incidents();
        account.trace = self.trace.as_ref().and_then(|trace| trace.borrow_mut().take_part());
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
        match (&mut self.phase, self.process.clock.get()) {
            (Some(phase), Some(clock)) => phase.advance(&self.process, clock, kernel, [due, fault]),
            (Some(phase), None) => phase.advance_again(&self.process, kernel, due),
            (None, _) => Progress::Quiet,
        }
    }

    fn model(&self) -> Option<(&Topology, LinkLimits)> {
        self.model.as_ref().map(|(topology, limits)| (topology, *limits))
    }

    fn runs(&self, party: PartyId) -> bool {
        self.phase.is_some() && self.process.role == Role::of(party)
    }

    fn own_party(&self) -> Option<PartyId> {
        if let Role::Party(party) = self.process.role { Some(party) } else { None }
    }

    fn runs_all(&self) -> bool {
        false
    }

    fn leads(&self) -> bool {
        false
    }

    fn follow(&mut self) {
        self.process.follows.set(true);
    }

    fn dictate(
        &mut self,
        _: &mut Kernel,
        _: &dyn Fn(Option<PartyId>) -> Vec<u8>,
    ) -> Option<Vec<u8>> {
        (!self.process.is_halted()).then(|| self.process.exchange(&()))?
    }

    fn share_trace(&mut self, recorder: Rc<RefCell<dyn TraceStore>>) {
        self.trace = Some(recorder);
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
        match self.process.is_halted() {
            true => BTreeMap::new(),
            false => of_parties(self.process.exchange(&own).unwrap_or_default()),
        }
    }
}
