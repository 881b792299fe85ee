//! What lasts for a whole run.

use std::any::Any;
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::time::Duration;

use rustc_hash::FxHashMap;
use uclab_netsim::{EventQueue, Nanos};

use crate::adversary::attack::{Adversary, AttackSlot, Move, Port};
use crate::adversary::rules::Rules;
use crate::ctx::context::Ctx;
use crate::decision::Decision;
use crate::host::machine::Host;
use crate::host::run_state::RunState;
use crate::host::store::Store;
use crate::kernel::events::{Event, Reader};
use crate::kernel::ledger::Ledger;
use crate::party::PartyId;
use crate::session::{PhaseLabel, Session};
use crate::spec::declarations::Spec;
use crate::stage::Pending;

/// Starts an ideal functionality's instance for a session.
pub(crate) type Serve = Box<dyn Fn(Ctx) -> Pending<'static, ()>>;

/// Gives a copy of a part of a party's state, if it has that.
pub(crate) type KeptState = Box<dyn Fn(PartyId) -> Option<Box<dyn Any>>>;

/// What the scenario lets the adversary do.
pub(crate) struct Threat {
    pub(crate) attack: Option<Rc<AttackSlot>>,
    pub(crate) rules: Rules,
    /// Each with whether it has been made.
    pub(crate) moves: Vec<(Move, bool)>,
    pub(crate) rushing: bool,
    pub(crate) eavesdropping: bool,
    /// Those who are corrupt, or have been.
    pub(crate) ever_corrupt: BTreeSet<PartyId>,
    /// What a party hands over when it becomes corrupt, by the name of its type.
    pub(crate) kept_states: BTreeMap<&'static str, KeptState>,
}

/// What the kernel has to do about faults, beyond their timeline.
#[derive(Default)]
pub(crate) struct FaultState {
    /// When faults begin and end: each one's number, and whether it begins.
    pub(crate) changes: EventQueue<(usize, bool)>,
    /// The outages that the network deals with by itself.
    pub(crate) left_to_network: BTreeSet<usize>,
    /// Each party's last snapshot, with the number of the fault that took it.
    pub(crate) snapshots: BTreeMap<PartyId, (usize, Store)>,
    /// Whether a party that goes down forgets its store.
    pub(crate) has_volatile_stores: bool,
}

pub(crate) struct Kernel<'a> {
    pub(crate) spec: &'a Spec,
    pub(crate) run: Rc<RunState>,
    /// The parties in the network's order, then the functionalities.
    pub(crate) hosts: Vec<Rc<Host>>,
    pub(crate) host_index: FxHashMap<PartyId, usize>,
    pub(crate) functionalities: FxHashMap<PartyId, Serve>,
    pub(crate) threat: Threat,
    pub(crate) faults: FaultState,
    /// The start of the workload, or else of the run, once that has come.
    pub(crate) origin: Option<Nanos>,
    pub(crate) ledger: Ledger,
    pub(crate) readers: Vec<Rc<RefCell<dyn Reader>>>,
    /// That of the job that was started last.
    pub(crate) last_job_number: u64,
    /// How many turns there have been.
    pub(crate) turns: usize,
    /// The last serial that a packet got.
    serial: u32,
}

impl<'a> Kernel<'a> {
    pub(crate) fn new(spec: &'a Spec, run: Rc<RunState>, threat: Threat) -> Self {
        Self {
            spec,
            run,
            hosts: Vec::new(),
            host_index: FxHashMap::default(),
            functionalities: FxHashMap::default(),
            threat,
            faults: FaultState::default(),
            origin: None,
            ledger: Ledger::default(),
            readers: Vec::new(),
            last_job_number: 0,
            turns: 0,
            serial: 0,
        }
    }

    pub(crate) fn now(&self) -> Nanos {
        self.run.now.get()
    }

    pub(crate) fn add_host(&mut self, id: PartyId, name: String) {
        self.host_index.insert(id, self.hosts.len());
        self.hosts.push(Rc::new(Host::new(self.run.clone(), id, name)));
    }

    pub(crate) fn host(&self, id: PartyId) -> Option<&Rc<Host>> {
        self.host_index.get(&id).map(|&index| &self.hosts[index])
    }

    pub(crate) fn name(&self, id: PartyId) -> String {
        self.host(id).map_or_else(|| id.to_string(), |host| host.name.clone())
    }

    /// Serials come round again, but only after more packets than can be under way at once.
    pub(crate) fn next_serial(&mut self) -> u32 {
        self.serial = self.serial.checked_add(1).unwrap_or(1);
        self.serial
    }

    pub(crate) fn emit(&self, event: &Event) {
        for reader in &self.readers {
            reader.borrow_mut().read(event);
        }
    }

    /// Calls the attack, if there is one.
    pub(crate) fn with_attack<T>(
        &self,
        call: impl FnOnce(&mut dyn Adversary, &mut Port) -> T,
    ) -> Option<T> {
        Some(self.threat.attack.as_ref()?.call(self.now(), call))
    }

    /// Makes the adversary's moves that are due at the start of the phase `label`.
    pub(crate) fn move_adversary(&mut self, label: PhaseLabel) {
        for position in 0..self.threat.moves.len() {
            let (next, is_made) = &mut self.threat.moves[position];
            if !*is_made && label.is_among(&next.before) {
                *is_made = true;
                let corrupt = BTreeSet::from_iter(next.corrupt.iter().copied());
                self.set_corrupt(corrupt, label);
            }
        }
    }

    fn set_corrupt(&mut self, corrupt: BTreeSet<PartyId>, label: PhaseLabel) {
        let before = self.run.corrupt.replace(corrupt.clone());
        self.threat.ever_corrupt.extend(&corrupt);
        self.hosts.iter().for_each(|host| host.corrupt.set(corrupt.contains(&host.id)));
        self.with_attack(|attack, port| {
            port.corrupt = corrupt.iter().copied().collect();
            for &party in corrupt.difference(&before) {
                let session = Session::root(&[0; 32], label.path(), &[party], 0, 0);
                for mut state in self.threat.kept_states.values().filter_map(|kept| kept(party)) {
                    let value = &mut *state;
                    attack.decide(port, &mut Decision::new(party, &session, value));
                }
            }
        });
    }
}

/// Puts the virtual time and the party into every log line while it lives.
pub(crate) fn log_scope(now: Nanos, party: &str) -> tracing::span::EnteredSpan {
    tracing::error_span!("at", time = ?Duration::from_nanos(now), party = %party).entered()
}
