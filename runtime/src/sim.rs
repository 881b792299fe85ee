//! The runner's side: setting up one simulated run, and its report.

use std::cell::RefCell;
use std::rc::Rc;

use rand_core::SeedableRng;
use uclab_netsim::{FlowNetwork, Links, Nanos, Topology, Transport};

use crate::adversary::{Adversary, Packet, Port, Rule, Rules};
use crate::kernel::{Kernel, Ledger, Meter, Recorder, Tape, World, derive};
use crate::live::Live;
use crate::load::Workload;
use crate::registry::Spec;
pub use crate::report::{AbortReport, Outcome, PhaseReport, RunReport, Unread, Waiting};
use crate::uc::Oracle;
use crate::{Bug, Env, PartyId, Rng};

/// What computation costs.
#[derive(Clone, Copy, Debug)]
pub struct Compute {
    measured: bool,
    pub(crate) cores: u32,
    pub(crate) scale: f64,
    pub(crate) sync: Nanos,
}

impl Compute {
    /// Nothing: only the network takes time, and runs repeat exactly.
    pub const FREE: Self = Self { measured: false, cores: 1, scale: 1.0, sync: 0 };

    /// Its CPU time on this machine times `scale`, on a machine of `cores` for each party.
    pub fn measured(cores: u32, scale: f64) -> Self {
        Self { measured: true, cores: cores.max(1), scale, sync: 0 }
    }

    /// Gives each party this many cores, which under load matter even if computation is free.
    #[must_use]
    pub fn with_cores(self, cores: u32) -> Self {
        Self { cores: cores.max(1), ..self }
    }

    /// Makes a party wait this long for each new mark in its store, as it would for its disk. Free
    /// computation ignores it.
    #[must_use]
    pub fn with_sync(self, sync: Nanos) -> Self {
        Self { sync, ..self }
    }
}

/// Follows a run, for a progress bar.
#[doc(hidden)]
pub trait Observer {
    /// A phase with this many members begins.
    fn phase(&self, name: &'static str, members: usize);
    /// A party has done `fraction` of its work in the phase.
    fn progress(&self, party: PartyId, fraction: f64);
}

/// One run. By default all parties are honest, and both network and computation are free.
#[must_use]
pub struct Simulation<'a> {
    spec: &'a Spec,
    parties: Vec<PartyId>,
    seed: u64,
    topology: Topology,
    links: Links,
    transport: Option<Box<dyn Transport<Option<Packet>>>>,
    live: Option<Live>,
    workload: Option<Workload>,
    artifacts: bool,
    compute: Compute,
    corrupt: Vec<PartyId>,
    rules: Vec<Rule>,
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
            links: Links::default(),
            transport: None,
            live: None,
            workload: None,
            artifacts: true,
            compute: Compute::FREE,
            corrupt: Vec::new(),
            rules: Vec::new(),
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
    pub fn network(self, topology: Topology, links: Links) -> Self {
        assert_eq!(topology.hosts(), self.parties.len(), "one host per party");
        Self { topology, links, ..self }
    }

    /// Carries the messages over `transport` in place of the `flow` model.
    ///
    /// # Panics
    /// If its hosts are not as many as the parties.
    #[doc(hidden)]
    pub fn transport(self, transport: impl Transport<Option<Packet>> + 'static) -> Self {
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

    /// Whether to write [`RunReport::artifacts`].
    #[doc(hidden)]
    pub fn artifacts(self, artifacts: bool) -> Self {
        Self { artifacts, ..self }
    }

    /// Sets what computation costs.
    pub fn compute(self, compute: Compute) -> Self {
        Self { compute, ..self }
    }

    /// Hands `parties` to the adversary.
    pub fn corrupt(self, parties: &[PartyId]) -> Self {
        Self { corrupt: parties.to_vec(), ..self }
    }

    /// Applies `rules`, in order, to whatever corrupt parties send.
    pub fn rules(self, rules: &[Rule]) -> Self {
        Self { rules: rules.to_vec(), ..self }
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
        let rng = |purpose| Rng::from_seed(derive(self.seed, purpose));
        let oracle = Oracle::default();
        let world = Rc::new(World {
            seed: self.seed,
            now: 0.into(),
            compute: self.compute,
            meter: self.compute.measured.then(|| RefCell::new(Meter::new())),
            tape: RefCell::new(self.tape),
            corrupt: self.corrupt.iter().copied().collect(),
            skipped: self.skipped,
            ignored_failures: RefCell::default(),
            attack: RefCell::new(self.attack),
            port: RefCell::new(Port::new(&self.corrupt, rng("attack"), oracle.clone())),
            oracle,
            hooks: RefCell::default(),
            observer: self.observer,
            live: self.live,
            bug: RefCell::default(),
        });
        let jitter_seed = u64::from_le_bytes(world.derive("jitter").as_chunks().0[0]);
        let mut kernel = Kernel {
            spec: self.spec,
            hosts: Vec::new(),
            host_index: Default::default(),
            functionalities: Default::default(),
            network: self.transport.unwrap_or_else(|| {
                Box::new(FlowNetwork::new(self.topology, self.links, jitter_seed))
            }),
            stint: None,
            rules: Rules::new(self.rules, world.derive("rules")),
            rushing: self.rushing,
            eavesdropping: self.eavesdropping,
            ledger: Ledger::default(),
            recorder: self.trace.then(Recorder::default),
            world,
        };
        kernel.ledger.shape_sum = self.record_shapes.then_some(0);
        self.parties.iter().for_each(|&party| kernel.add_host(party, party.to_string()));
        kernel.warm_up();
        let mut env = Env::new(kernel, self.workload, self.artifacts);
        environment(&mut env);
        env.into_report()
    }
}
