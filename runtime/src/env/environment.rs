//! What an environment has and knows.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use rand_core::SeedableRng;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::abort::Abort;
use crate::codec;
use crate::ctx::trusted::Trusted;
use crate::ending::Ending;
use crate::kernel::network::Network;
use crate::kernel::scheduler::{Agenda, Scheduler};
use crate::kernel::state::Kernel;
use crate::load::Workload;
use crate::outputs::Outputs;
use crate::party::PartyId;
use crate::readers::trace::TraceRecorder;
use crate::report::run::Preparation;
use crate::rng::Rng;

/// The environment of one run: it starts phases, hands out inputs, sees outputs, and referees.
pub struct Env<'a> {
    pub(crate) kernel: Kernel<'a>,
    pub(crate) network: Box<dyn Network>,
    pub(crate) workload: Option<Workload>,
    /// The requests to make before those that count.
    pub(crate) warmup: u64,
    /// Whether the running code has all outputs, and runs in no other process.
    is_alone: bool,
    pub(crate) recorder: Option<Rc<RefCell<TraceRecorder>>>,
    pub(crate) preparation: Option<Preparation>,
    pub(crate) ideal: BTreeSet<&'static str>,
    pub(super) wins: BTreeSet<&'static str>,
    pub(super) damage: BTreeSet<&'static str>,
    /// `None` if they are not wanted.
    pub(crate) artifacts: Option<Map<String, Value>>,
}

fn decoded<T: DeserializeOwned>(all: &BTreeMap<PartyId, Vec<u8>>, party: PartyId) -> Ending<T> {
    all.get(&party).and_then(|bytes| codec::decode(bytes)).map_or(Ending::Silent, Ending::Output)
}

impl<'a> Env<'a> {
    pub(crate) fn new(
        kernel: Kernel<'a>,
        network: Box<dyn Network>,
        workload: Option<Workload>,
        keeps_artifacts: bool,
    ) -> Self {
        Self {
            kernel,
            network,
            workload,
            warmup: 0,
            is_alone: false,
            recorder: None,
            preparation: None,
            ideal: BTreeSet::new(),
            wins: BTreeSet::new(),
            damage: BTreeSet::new(),
            artifacts: keeps_artifacts.then(Map::new),
        }
    }

    /// Makes the run's report have a trace.
    pub(crate) fn record_trace(&mut self) {
        let recorder = Rc::new(RefCell::new(TraceRecorder::default()));
        self.kernel.readers.push(recorder.clone());
        self.network.share_trace(recorder.clone());
        self.recorder = Some(recorder);
    }

    pub(crate) fn scheduler<'s, 't>(
        &'s mut self,
        agenda: &'s mut Agenda<'t>,
    ) -> Scheduler<'s, 'a, 't> {
        Scheduler { kernel: &mut self.kernel, network: &mut *self.network, agenda }
    }

    /// A public `view` of each output, such as a public key. In a live run every process gets it.
    pub fn announce<T, U: Serialize + DeserializeOwned>(
        &mut self,
        outputs: &Outputs<T>,
        view: impl Fn(&T) -> U,
    ) -> Outputs<U> {
        self.share(outputs, view, true)
    }

    /// A `view` of each output, for a referee or for the artifacts. In a live run only the coordinator gets it.
    pub fn collect<T, U: Serialize + DeserializeOwned>(
        &mut self,
        outputs: &Outputs<T>,
        view: impl Fn(&T) -> U,
    ) -> Outputs<U> {
        self.share(outputs, view, false)
    }

    fn share<T, U: Serialize + DeserializeOwned>(
        &mut self,
        outputs: &Outputs<T>,
        view: impl Fn(&T) -> U,
        publicly: bool,
    ) -> Outputs<U> {
        let mut endings = outputs.endings(&view);
        if !self.network.runs_all() && !self.is_alone {
            let own = endings.values().find_map(Ending::output).map(codec::encode);
            let all = self.network.share(&mut self.kernel, own, publicly);
            for (party, ending) in &mut endings {
                *ending = decoded(&all, *party);
            }
        }
        let Outputs { honest, finished, interrupted, .. } = outputs;
        Outputs {
            endings,
            honest: honest.clone(),
            finished: finished.clone(),
            interrupted: interrupted.clone(),
        }
    }

    /// All `outputs` in the process that leads, and none in any other.
    pub(crate) fn gather<T: Serialize + DeserializeOwned>(
        &mut self,
        mut outputs: Outputs<T>,
    ) -> Outputs<T> {
        if !self.network.runs_all() {
            let own = outputs.endings.values().find_map(Ending::output).map(codec::encode);
            let all = self.network.share(&mut self.kernel, own, false);
            outputs.endings.iter_mut().for_each(|(party, ending)| *ending = decoded(&all, *party));
        }
        outputs
    }

    /// Runs `code`, which is for the process that leads alone.
    pub(crate) fn as_leader<T>(&mut self, code: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.is_alone = true;
        let result = self.network.leads().then(|| code(self));
        self.is_alone = false;
        result
    }

    /// For the process that leads: tells all others `decision`. Returns whether the run goes on.
    pub(crate) fn dictate(&mut self, decision: &impl Serialize) -> bool {
        self.network.dictate(&mut self.kernel, &|_| codec::encode(decision));
        self.network.halted().is_none()
    }

    /// For a process that follows: the next decision that is dictated, unless the run is given up.
    pub(crate) fn await_decision<T: DeserializeOwned>(&mut self) -> Option<T> {
        codec::decode(&self.network.dictate(&mut self.kernel, &|_| Vec::new())?)
    }

    /// Adds an ideal functionality, lists it as ideal in the results, and returns its address.
    /// `serve` runs once for each session in which a party calls it. A functionality with several
    /// interfaces adds each under the same name. It can be part of a live run only if the protocol
    /// [allows a dealer](crate::registry::Spec::dealer_for) for it.
    pub fn trusted(
        &mut self,
        name: &'static str,
        serve: impl AsyncFn(&Trusted) -> Result<(), Abort> + 'static,
    ) -> PartyId {
        let (id, serve) = (PartyId::trusted(self.kernel.functionalities.len()), Rc::new(serve));
        if !self.network.runs_all() && !self.kernel.spec.has_dealer_for(name) {
            self.kernel.run.bug(format_args!("the ideal functionality {name} has no live form"));
        }
        self.ideal.insert(name);
        self.kernel.add_host(id, name.to_owned());
        self.kernel.functionalities.insert(
            id,
            Box::new(move |ctx| {
                let serve = serve.clone();
                Box::pin(async move { serve(&Trusted(ctx)).await })
            }),
        );
        id
    }

    /// The environment's own randomness, for inputs. It depends on the seed and `purpose` alone.
    pub fn rng(&self, purpose: &str) -> Rng {
        Rng::from_seed(self.kernel.run.derive(&format!("environment {purpose}")))
    }

    /// Adds a public output to the run's artifacts.
    pub fn publish(&mut self, key: &str, value: Value) {
        if let Some(artifacts) = &mut self.artifacts {
            artifacts.insert(key.to_owned(), value);
        }
    }

    /// Whether anything that is published is kept.
    pub fn keeps_artifacts(&self) -> bool {
        self.artifacts.is_some()
    }

    /// The party of this process, if it is one of a live run.
    #[doc(hidden)]
    pub fn live_party(&self) -> Option<PartyId> {
        self.network.own_party()
    }

    /// The run's servers, in rising order.
    pub fn servers(&self) -> Vec<PartyId> {
        let parties = self.kernel.hosts.iter().map(|host| host.id);
        parties.filter(|party| party.number().is_some()).collect()
    }

    /// If each of a workload's clients owns its indices, their number. An index modulo that is then
    /// the position of the only client that may use it.
    pub fn index_owners(&self) -> Option<u64> {
        self.workload.as_ref()?.index_owners()
    }

    /// The run's clients: those of the workload if there is one, and otherwise the protocol's own.
    pub fn clients(&self) -> Vec<PartyId> {
        let parties = self.kernel.hosts.iter().map(|host| host.id);
        parties.filter(|party| party.client_position().is_some()).collect()
    }
}
