//! The runner's side: setting up one simulated run, and its report.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use rand_core::SeedableRng;
use uclab_netsim::{FlowNetwork, LinkLimits, Nanos, Topology, Transport};

use crate::abort::Bug;
use crate::adversary::attack::{Adversary, AttackSlot, Move, Port};
use crate::adversary::rules::{Rule, Rules};
use crate::env::environment::Env;
use crate::host::meter::Meter;
use crate::host::run_state::RunState;
use crate::host::steps::CostTable;
use crate::host::tape::Tape;
use crate::host::timeline::Timeline;
use crate::kernel::network::Cargo;
use crate::kernel::state::{Kernel, Threat};
use crate::load::Workload;
use crate::networks::simulated::SimulatedNetwork;
use crate::oracle::Oracle;
use crate::party::PartyId;
use crate::rng::{Rng, derive_key};
use crate::spec::declarations::Spec;

pub use crate::fault::{Fault, FaultKind};
pub use crate::host::compute::{Compute, Machine};
#[doc(hidden)]
pub use crate::host::run_state::Observer;
#[doc(hidden)]
pub use crate::networks::live::Live;
#[doc(hidden)]
pub use crate::report::run::StepTime;
pub use crate::report::run::{
    AbortReport, Interrupted, Outcome, PhaseReport, RunReport, Unread, Waiting,
};

/// One run. By default all parties are honest, and both network and computation are free.
#[must_use]
pub struct Simulation<'a> {
    spec: &'a Spec,
    parties: Vec<PartyId>,
    seed: u64,
    topology: Topology,
    links: LinkLimits,
    transport: Option<Box<dyn Transport<Cargo>>>,
    live: Option<Live>,
    workload: Option<Workload>,
    warmup: u64,
    artifacts: bool,
    compute: Compute,
    costs: BTreeMap<String, Nanos>,
    is_profiled: bool,
    machines: Vec<Machine>,
    corrupt: Vec<PartyId>,
    rules: Vec<Rule>,
    moves: Vec<Move>,
    faults: Vec<Fault>,
    has_volatile_stores: bool,
    rushing: bool,
    eavesdropping: bool,
    record_shapes: bool,
    trace: bool,
    tape: Tape,
    attack: Option<Box<dyn Adversary>>,
    skipped: Vec<String>,
    observer: Option<Box<dyn Observer>>,
}

impl<'a> Simulation<'a> {
    /// A run of `parties`, who may use the messages and checks that `spec` declares.
    pub fn new(spec: &'a Spec, parties: &[PartyId]) -> Self {
        Self {
            spec,
            parties: parties.to_vec(),
            seed: 0,
            topology: Topology::uniform(parties.len(), 0),
            links: LinkLimits::default(),
            transport: None,
            live: None,
            workload: None,
            warmup: 0,
            artifacts: true,
            compute: Compute::FREE,
            costs: BTreeMap::new(),
            is_profiled: false,
            machines: Vec::new(),
            corrupt: Vec::new(),
            rules: Vec::new(),
            moves: Vec::new(),
            faults: Vec::new(),
            has_volatile_stores: false,
            rushing: false,
            eavesdropping: false,
            record_shapes: false,
            trace: false,
            tape: Tape::Off,
            attack: None,
            skipped: Vec::new(),
            observer: None,
        }
    }

    /// Fixes all randomness.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets the network. Its hosts are the parties, in their order.
    ///
    /// # Panics
    /// If their numbers differ.
    pub fn network(self, topology: Topology, links: LinkLimits) -> Self {
        assert_eq!(topology.hosts(), self.parties.len(), "one host per party");
        Self { topology, links, ..self }
    }

    /// Carries the messages over `transport` in place of the `flow` model.
    ///
    /// # Panics
    /// If its hosts are not as many as the parties.
    #[doc(hidden)]
    pub fn transport(self, transport: impl Transport<Cargo> + 'static) -> Self {
        assert_eq!(transport.topology().hosts(), self.parties.len(), "one host per party");
        Self { transport: Some(Box::new(transport)), ..self }
    }

    #[doc(hidden)]
    pub fn live(self, live: Live) -> Self {
        Self { live: Some(live), ..self }
    }

    /// Asks the protocol to serve `workload`, whose clients must be among the parties.
    pub fn workload(self, workload: Option<Workload>) -> Self {
        Self { workload, ..self }
    }

    /// Makes so many `requests` of a deployment before those that count, as the phase `warmup`.
    pub fn warmup(self, requests: u64) -> Self {
        Self { warmup: requests, ..self }
    }

    /// Whether to write [`RunReport::artifacts`].
    #[doc(hidden)]
    pub fn artifacts(self, artifacts: bool) -> Self {
        Self { artifacts, ..self }
    }

    /// Sets what computation costs.
    pub fn compute(self, compute: Compute) -> Self {
        Self { compute, ..self }
    }

    /// Sets what each step costs under [`Compute::declared`], as `compute.costs` of a scenario does.
    pub fn costs(self, costs: &BTreeMap<String, Nanos>) -> Self {
        Self { costs: costs.clone(), ..self }
    }

    /// Asks for [`RunReport::step_times`].
    #[doc(hidden)]
    pub fn profile(self) -> Self {
        Self { is_profiled: true, ..self }
    }

    /// Gives the parties, in their order, machines of their own.
    pub fn machines(self, machines: &[Machine]) -> Self {
        Self { machines: machines.to_vec(), ..self }
    }

    /// Hands `parties` to the adversary.
    pub fn corrupt(self, parties: &[PartyId]) -> Self {
        Self { corrupt: parties.to_vec(), ..self }
    }

    /// Applies `rules`, in order, to whatever corrupt parties send.
    pub fn rules(self, rules: &[Rule]) -> Self {
        Self { rules: rules.to_vec(), ..self }
    }

    /// Lets the adversary move between parties.
    pub fn moves(self, moves: &[Move]) -> Self {
        Self { moves: moves.to_vec(), ..self }
    }

    /// Lets `faults` befall the parties.
    pub fn faults(self, faults: &[Fault]) -> Self {
        Self { faults: faults.to_vec(), ..self }
    }

    /// Whether a party that goes down forgets its store.
    pub fn volatile_stores(self, has_volatile_stores: bool) -> Self {
        Self { has_volatile_stores, ..self }
    }

    /// Whether corrupt parties get their mail at its departure.
    pub fn rushing(self, rushing: bool) -> Self {
        Self { rushing, ..self }
    }

    /// Whether the adversary reads what honest parties send each other.
    pub fn eavesdropping(self, eavesdropping: bool) -> Self {
        Self { eavesdropping, ..self }
    }

    /// Asks for [`RunReport::message_shapes`].
    #[doc(hidden)]
    pub fn record_shapes(self) -> Self {
        Self { record_shapes: true, ..self }
    }

    /// Whether to write [`RunReport::trace`].
    pub fn trace(self, trace: bool) -> Self {
        Self { trace, ..self }
    }

    /// Asks for [`RunReport::compute_times_ns`].
    #[doc(hidden)]
    pub fn record_compute(self) -> Self {
        Self { tape: Tape::Recording(Vec::new()), ..self }
    }

    /// Charges the [`RunReport::compute_times_ns`] of an earlier run in place of the meter's.
    #[doc(hidden)]
    pub fn replay_compute(self, times: Vec<Nanos>) -> Self {
        Self { tape: Tape::Playing(times.into_iter()), ..self }
    }

    /// Puts `attack` behind the adversary's port. Rules apply to what it sends.
    pub fn attack(self, attack: Box<dyn Adversary>) -> Self {
        Self { attack: Some(attack), ..self }
    }

    /// Switches off the checks with these names.
    pub fn skip(self, checks: &[String]) -> Self {
        Self { skipped: checks.to_vec(), ..self }
    }

    /// Reports progress to `observer`.
    #[doc(hidden)]
    pub fn observer(self, observer: Box<dyn Observer>) -> Self {
        Self { observer: Some(observer), ..self }
    }

    /// Lets `environment` drive the run.
    pub fn run(self, environment: impl FnOnce(&mut Env)) -> Result<RunReport, Bug> {
        let (seed, oracle) = (self.seed, Oracle::default());
        let attack = self.attack.map(|attack| {
            let rng = Rng::from_seed(derive_key(seed, "attack"));
            Rc::new(AttackSlot::new(attack, Port::new(&self.corrupt, rng, oracle.clone())))
        });
        let corrupt = BTreeSet::from_iter(self.corrupt);
        let run = RunState {
            seed,
            now: Cell::new(0),
            compute: self.compute,
            machines: self.parties.iter().copied().zip(self.machines).collect(),
            meter: self.compute.measured.then(|| RefCell::new(Meter::new())),
            costs: (!self.compute.measured && !self.costs.is_empty())
                .then(|| CostTable::new(self.costs)),
            profile: self.is_profiled.then(RefCell::default),
            tape: RefCell::new(self.tape),
            faults: Timeline::new(self.faults),
            corrupt: RefCell::new(corrupt.clone()),
            skipped: self.skipped,
            ignored_failures: RefCell::default(),
            reused: RefCell::default(),
            attack: attack.as_ref().map(|attack| Rc::downgrade(attack) as _),
            oracle,
            hooks: RefCell::default(),
            observer: self.observer,
            live: self.live.as_ref().and_then(Live::link),
            bug: RefCell::default(),
        };
        let threat = Threat {
            attack,
            rules: Rules::new(self.rules, derive_key(seed, "rules")),
            moves: self.moves.into_iter().map(|own| (own, false)).collect(),
            rushing: self.rushing,
            eavesdropping: self.eavesdropping,
            ever_corrupt: corrupt,
            kept_states: BTreeMap::new(),
        };
        let mut kernel = Kernel::new(self.spec, Rc::new(run), threat);
        kernel.ledger.shape_sum = self.record_shapes.then_some(0);
        kernel.faults.has_volatile_stores = self.has_volatile_stores;
        self.parties.iter().for_each(|&party| kernel.add_host(party, party.to_string()));
        let network = match (self.live, self.transport) {
            (Some(live), _) => live.connect((self.topology, self.links)),
            (None, Some(transport)) => Box::new(SimulatedNetwork(transport)),
            (None, None) => {
                let jitter_seed = u64::from_le_bytes(derive_key(seed, "jitter").as_chunks().0[0]);
                let flow = FlowNetwork::new(self.topology, self.links, jitter_seed);
                Box::new(SimulatedNetwork(Box::new(flow)))
            }
        };
        let mut env = Env::new(kernel, network, self.workload, self.artifacts);
        env.warmup = self.warmup;
        if self.trace {
            env.record_trace();
        }
        environment(&mut env);
        env.into_report()
    }
}
