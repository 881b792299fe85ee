//! The coordinator's view of a live run. It runs no party, and adds up what the others have measured.

use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;
use std::time::Instant;

use uclab_netsim::{LinkLimits, Nanos, Topology};

use crate::abort::Bug;
use crate::ending::Endings;
use crate::kernel::network::{Cargo, Network, Progress, TraceStore};
use crate::kernel::state::Kernel;
use crate::live::control::{Status, Update};
use crate::live::coordinator::Coordinator;
use crate::live::role::Role;
use crate::live::wire::{Clock, RENEW_EVERY, WATCH_EVERY};
use crate::networks::account::Account;
use crate::networks::shared::{of_parties, time_out};
use crate::packet::Packet;
use crate::party::PartyId;
use crate::time::nanos;

/// The phases that are under way.
struct Stretch {
    clock: Clock,
    /// When the kernel last had anything due. The deadline counts from there.
    waiting_since: Instant,
    last_renewal: Instant,
    /// Of the members that have said that they are idle, and nothing since.
    statuses: BTreeMap<Role, Status>,
    /// How many words each member has been sent.
    instructed: BTreeMap<Role, u64>,
    /// The members' words that the driver has yet to hear.
    words: VecDeque<(Role, Vec<u8>)>,
}

impl Stretch {
    /// Whether so many `members` are idle, and every link's two ends agree on its count of messages.
    /// Then none is on its way, and nothing can run any more.
    fn is_quiet(&self, members: usize) -> bool {
        let present = || self.statuses.iter().filter(|(_, status)| !status.absent);
        let agrees = |(from, own): (&Role, &Status)| {
            own.words == self.instructed.get(from).copied().unwrap_or(0)
                && present().all(|(to, other)| own.sent.get(to) == other.received.get(from))
        };
        self.statuses.len() == members && present().all(agrees)
    }
}

pub(super) struct CoordinatorNetwork {
    coordinator: Rc<Coordinator>,
    model: Option<(Topology, LinkLimits)>,
    trace: Option<Rc<RefCell<dyn TraceStore>>>,
    /// `None` if the run was halted before the current phases could start.
    stretch: Option<Stretch>,
}

impl CoordinatorNetwork {
    pub(super) fn new(coordinator: Rc<Coordinator>, model: Option<(Topology, LinkLimits)>) -> Self {
        Self { coordinator, model, trace: None, stretch: None }
    }

    fn time_out_if_halted(&self, kernel: &mut Kernel) {
        if self.coordinator.is_halted() {
            time_out(kernel, |party| {
                !party.is_trusted() && self.coordinator.is_lost(Role::Party(party))
            });
        }
    }

    fn join_traces(&self, kernel: &mut Kernel, accounts: &mut BTreeMap<Role, Account>) {
        let Some(trace) = &self.trace else { return };
        let parts =
            accounts.iter_mut().map(|(&role, account)| account.take_trace(role, kernel)).collect();
        for [host, phase, number] in trace.borrow_mut().add_parts(parts) {
            kernel.ledger.record_remote_turn(&kernel.hosts[host], phase, number);
        }
    }
}

impl Network for CoordinatorNetwork {
    fn begin(&mut self, kernel: &mut Kernel) {
        let time = kernel.now();
        self.stretch =
            self.coordinator.barrier(|_| time).then(Instant::now).map(|instant| Stretch {
                clock: Clock { instant, time },
                waiting_since: instant,
                last_renewal: instant,
                statuses: BTreeMap::new(),
                instructed: BTreeMap::new(),
                words: VecDeque::new(),
            });
    }

    fn end(
        &mut self,
        kernel: &mut Kernel,
        phases: &[usize],
        mut endings: Vec<Endings<()>>,
    ) -> Vec<Endings<()>> {
        if self.stretch.take().is_some() {
            let mut accounts = self.coordinator.gather::<Account>();
            self.join_traces(kernel, &mut accounts);
            for (role, account) in accounts {
                kernel.enter(role, account, phases, &mut endings);
            }
            self.coordinator.conclude(|_| &endings);
            self.coordinator.wire.end_phase();
        }
        self.time_out_if_halted(kernel);
        endings
    }

    fn carries(&self, _: &Packet) -> bool {
        false
    }

    fn send(&mut self, _: Nanos, _: [usize; 2], _: u64, _: Cargo) {}

    fn advance(&mut self, kernel: &Kernel, due: Option<Nanos>, fault: Option<Nanos>) -> Progress {
        let (coordinator, next) = (&self.coordinator, due.into_iter().chain(fault).min());
        let Some(stretch) = &mut self.stretch else { return Progress::Quiet };
        while !coordinator.is_halted() {
            let now = stretch.clock.now();
            if due.is_some() {
                stretch.waiting_since = Instant::now();
            }
            if let Some(at) = next.filter(|&at| at <= now) {
                return Progress::Reached(at);
            }
            if let Some((from, word)) = stretch.words.pop_front() {
                return Progress::Word { at: now, from: from.party(), word };
            }
            if due.is_none() && stretch.is_quiet(coordinator.members.len()) {
                break;
            }
            match coordinator.hear(next.map_or(WATCH_EVERY, |at| stretch.clock.until(at))) {
                Some((from, Update::Idle(status))) => drop(stretch.statuses.insert(from, status)),
                Some((from, Update::Words(words))) => {
                    stretch.statuses.remove(&from);
                    stretch.words.extend(words.into_iter().map(|word| (from, word)));
                }
                _ => {}
            }
            if stretch.last_renewal.elapsed() >= RENEW_EVERY {
                stretch.last_renewal = Instant::now();
                coordinator.wire.renew_allowances();
            }
            coordinator.mind_deadline(stretch.waiting_since);
        }
        coordinator.close(
            coordinator.is_halted() || stretch.statuses.values().any(|status| status.absent),
        );
        kernel.run.now.set(stretch.clock.now());
        Progress::Quiet
    }

    fn model(&self) -> Option<(&Topology, LinkLimits)> {
        self.model.as_ref().map(|(topology, limits)| (topology, *limits))
    }

    fn runs(&self, _: PartyId) -> bool {
        false
    }

    fn runs_all(&self) -> bool {
        false
    }

    fn instruct(&mut self, parties: &[PartyId], word: &dyn Fn(Option<PartyId>) -> Vec<u8>) {
        let Some(stretch) = &mut self.stretch else { return };
        let is_meant = |member: &&Role| member.party().is_none_or(|party| parties.contains(&party));
        for &member in self.coordinator.members.iter().filter(is_meant) {
            self.coordinator.instruct(member, word(member.party()));
            *stretch.instructed.entry(member).or_default() += 1;
        }
    }

    fn lag(&self) -> Nanos {
        nanos(self.coordinator.lag())
    }

    fn dictate(
        &mut self,
        kernel: &mut Kernel,
        word: &dyn Fn(Option<PartyId>) -> Vec<u8>,
    ) -> Option<Vec<u8>> {
        if !self.coordinator.is_halted() {
            self.coordinator.barrier(|member| word(member.party()));
            self.time_out_if_halted(kernel);
        }
        None
    }

    fn share_trace(&mut self, recorder: Rc<RefCell<dyn TraceStore>>) {
        self.trace = Some(recorder);
    }

    fn nonce(&self) -> Option<[u8; 32]> {
        Some(self.coordinator.run)
    }

    fn remote_bug(&self) -> Option<Bug> {
        self.coordinator.program_failure.take().map(Bug::Program)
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
        if self.coordinator.is_halted() {
            return BTreeMap::new();
        }
        let all = self.coordinator.gather();
        self.coordinator.conclude(|_| if publicly { &all } else { const { &BTreeMap::new() } });
        self.time_out_if_halted(kernel);
        of_parties(all)
    }
}
