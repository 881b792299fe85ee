//! One configuration of a scenario, with every key resolved.

mod memory;
mod runs;

use std::collections::BTreeSet;
use std::fmt::Display;
use std::path::PathBuf;

use serde_json::{Map, Value};
use uclab_netsim::Topology;
use uclab_runtime::PartyId;
use uclab_runtime::load::Workload;
use uclab_runtime::registry::{Experiment, Kind, Planned, Registry, Settings, Spec};
use uclab_runtime::sim::{FaultKind, Machine};

use super::adversary::Threat;
use super::bounds::Subject;
use super::compute::{Costs, Mode};
use super::conflicts::{Feature, Features};
use super::document::{FORMAT, Layer};
use super::expect::Expect;
use super::faults::Faults;
use super::hosts::Hosts;
use super::keys::{Keys, choice, flag, integer, list, text};
use super::known::generalise;
use super::live::adapt_costs;
use super::search::{self, Search};
use super::source::Source;
use super::sweep::Draft;
use super::unused::{Effect, Unused};
use super::{LiveKeys, Model, Purpose, arrivals, network, workload};
use crate::error::{BadInput, Place};

/// Any JSON reader keeps a number up to this.
const MAX_SEED: u64 = (1 << 53) - 1;
const MOST_WARMUP: u64 = 1000;

/// One fully resolved configuration.
pub(crate) struct Point<'r> {
    pub(crate) file: String,
    pub(crate) case: Option<String>,
    /// What sets it apart from the file's other points.
    pub(crate) label: String,
    pub(crate) swept: Map<String, Value>,
    /// Where to point if the whole of it is at fault.
    pub(crate) place: Place,
    pub(crate) settings: Settings,
    pub(crate) spec: &'r Spec,
    pub(crate) experiment: Box<dyn Experiment>,
    pub(crate) parties: Vec<PartyId>,
    pub(crate) seed: u64,
    pub(crate) runs: u64,
    pub(crate) measured: bool,
    pub(crate) threat: Threat,
    pub(crate) expect: Expect,
    pub(crate) search: Search,
    pub(crate) caveats: Vec<String>,
    /// The keys that the user wrote, and that have no effect at this point.
    pub(crate) idle_keys: Vec<String>,
    /// Those that the user wrote, and that have one.
    pub(crate) written_keys: Vec<String>,
    /// The paths that the words of its programs' command may stand for.
    pub(crate) program_files: Vec<PathBuf>,
    costs: Costs,
    machines: Vec<Machine>,
    warmup: u64,
    pub(crate) workload: Option<Workload>,
    pub(crate) faults: Faults,
    features: Features,
    artifacts: bool,
    topology: Topology,
    pub(crate) model: Model,
    pub(crate) live: Option<LiveKeys>,
}

impl<'r> Point<'r> {
    pub(super) fn resolve(
        mut draft: Draft,
        source: &Source,
        purpose: Purpose,
        registry: &'r Registry,
        unused: &mut Unused,
    ) -> Result<Self, BadInput> {
        migrate_resolved_file(&mut draft.layer);
        if purpose == Purpose::Distinguish {
            draft.layer.stack(&search::layer_keys(&draft.layer, &source.start, registry)?);
        }
        let mut keys = Keys::new(&draft.layer, &source.start);
        keys.read_or("format", FORMAT, integer(FORMAT..=FORMAT))?;
        keys.read("title", text)?;
        let spec = keys.protocol(registry)?;
        let is_live = Model::read_name(&mut keys)? == "live";
        let mut live = LiveKeys::read(&mut keys, is_live)?;
        for (key, default) in spec.defaults().iter() {
            keys.set(key, default.clone());
        }
        live.iter().for_each(|live| live.choose_real_defaults(&mut keys, spec));
        read_declared(&mut keys, spec)?;
        let warmup = keys.read("warmup", integer(0..=MOST_WARMUP))?.unwrap_or(0);
        let (_, protocol) = registry.get(spec.name()).expect("the spec is the registry's");
        workload::read_for_the_plan(&mut keys)?;
        if registry.allows_programs {
            keys.settings.allow_programs_in(source.folder());
        }
        let planned = Planned::new(spec, protocol, &mut keys.settings);
        let (experiment, mut usage) = planned.map_err(|error| keys.locate(error))?;
        let program_files = std::mem::take(&mut usage.program_files);
        keys.adopt(usage);

        let (mut parties, mut caveats) = (experiment.parties(), experiment.caveats());
        let mut workload = workload::resolve(&mut keys, &mut parties, experiment.request_cost())?;
        let workload_key = arrivals::deciding_key(&keys);
        for (key, is_wanted) in [(workload_key, workload.is_some()), ("warmup", warmup > 0)] {
            if is_wanted && !spec.has_deployment() {
                let cause =
                    "this protocol serves no workload and no warm-up, as it declares no deployment";
                return Err(keys.error(
                    key,
                    cause,
                    "remove the key, or let the protocol implement `Deployment`",
                ));
            }
        }
        let mut features = Features::default();
        features.note(&keys, Feature::Workload, workload_key, workload.is_some());
        if let Some(key) = keys.below("request").first() {
            features.note(&keys, Feature::ScriptedRequests, key, true);
        }
        let faults = Faults::resolve(&mut keys, spec, &parties, workload.as_ref())?;
        let mut costs = Costs::read(&mut keys, spec)?;
        let Hosts { links, machines } = Hosts::resolve(&mut keys, &parties, &mut features)?;
        let threat = Threat::resolve(&mut keys, spec, &parties)?;
        threat.note_features(&keys, &mut features);
        caveats.extend(threat.caveats());
        if threat.ever_corrupt.is_empty() && purpose != Purpose::Explore {
            keys.ignore("adversary.rushing", "no party is corrupt");
        }
        if faults.list.iter().all(|fault| fault.kind != FaultKind::Down)
            && purpose != Purpose::Explore
        {
            keys.ignore("weaken.volatile_store", "no party goes down or restarts");
        }
        if threat.attack.is_none() && purpose != Purpose::Explore {
            keys.ignore("weaken.eavesdrop", "only a named attack can use what it overhears");
        }
        let search = Search::resolve(&mut keys, spec)?;
        if purpose == Purpose::Distinguish {
            search::admit_comparison(&keys, &experiment, &threat.corrupt)?;
        }
        let (topology, model) =
            network::resolve(&mut keys, source, &parties, links, &mut features)?;
        features.admit(None)?;
        if let Some(workload) = &mut workload {
            workload.sites = network::client_sites(&keys, workload.clients.len());
            let fastest =
                costs.fastest(&machines[..parties.len() - workload.clients.len()], is_live);
            arrivals::settle(&keys, workload, &topology, experiment.request_cost(), fastest)?;
        }
        if costs.mode == Mode::Declared && matches!(model, Model::Quic(_)) {
            caveats.push("the time of the hosts' network stacks is not charged".into());
        }
        if let Some(live) = &mut live {
            experiment.admit_live().map_err(|error| keys.locate(error))?;
            let ideal = experiment.ideal();
            live.admit(&mut keys, spec, ideal, workload.as_ref(), &mut features, &mut caveats)?;
            let hosts = parties.iter().copied().zip(machines.iter().copied());
            costs = adapt_costs(&mut keys, costs, hosts, workload.is_some(), &mut caveats)?;
        }
        costs.note_idle_keys(&mut keys, workload.is_some());
        // Like a key, a phase may belong to the protocol of another point.
        let phases = BTreeSet::from_iter(registry.specs().flat_map(Spec::phases).copied());
        let phases = Vec::from_iter(phases);
        let shown = keys.read("output.phases", list(choice(&phases)))?.unwrap_or_default();
        if !shown.is_empty() && !shown.iter().any(|phase| spec.phases().contains(phase)) {
            keys.ignore("output.phases", format!("{} has none of these phases", spec.name()));
        }
        let seed = keys.read_or("seed", 1, integer(0..=MAX_SEED))?;
        let runs = keys.read_or("runs", 1, integer(1..=1_000_000))?;
        let artifacts = keys.read("output.artifacts", flag)?.unwrap_or(true);
        let subject = Subject {
            spec,
            parties: &parties,
            sites: workload.as_ref().map(|workload| &workload.sites[..]),
            // The other commands make computation free, and check the bounds in runs of their own.
            is_computation_free: costs.mode == Mode::Free && purpose == Purpose::Run,
        };
        let expect = Expect::resolve(&mut keys, &subject)?;
        let uses = keys.uses();
        unused.add_point(&uses, &draft.sweeps);
        let with_effect = |has: fn(&Effect) -> bool| {
            uses.iter().filter(|key| has(&key.effect)).map(|key| key.key.clone()).collect()
        };
        Ok(Self {
            file: source.name.clone(),
            place: keys.place("protocol"),
            seed,
            runs,
            artifacts,
            idle_keys: with_effect(|effect| matches!(effect, Effect::None(_))),
            written_keys: with_effect(|effect| matches!(effect, Effect::Read)),
            faults,
            features,
            workload,
            expect,
            settings: keys.settings,
            case: draft.case,
            label: draft.label,
            swept: draft.swept,
            spec,
            experiment: Box::new(experiment),
            parties,
            measured: costs.mode == Mode::Measured,
            threat,
            search,
            caveats,
            program_files,
            costs,
            machines,
            warmup,
            topology,
            model,
            live,
        })
    }

    pub(crate) fn topology(&self) -> &Topology {
        &self.topology
    }

    /// Refuses a `command` that does not go with this point's features.
    pub(crate) fn admit(&self, command: Feature) -> Result<(), BadInput> {
        self.features.admit(Some(command)).map_err(|error| error.at_point(&self.label))
    }

    /// A failure's message.
    pub(crate) fn blame(&self, place: &Place, what: impl Display) -> String {
        place.error(what, "").at_point(&self.label).to_string()
    }
}

/// The folder `resolved` has files with every default written out. Up to version 0.1.1 that of
/// `realize.pcf` was `vdlpn`, so there it stands for no choice of the user's.
fn migrate_resolved_file(layer: &mut Layer) {
    let has_every_default = ["params.pcf_depth", "params.pcf_width", "weaken.eavesdrop"]
        .iter()
        .all(|key| layer.entries.contains_key(*key));
    if let Some(entry) = layer.entries.get_mut("realize.pcf").filter(|_| has_every_default) {
        entry.is_implied = true;
    }
}

/// Validates `[params]`, `[[request]]` and `[realize]` as the protocol declares them. Whether they
/// have an effect is for the protocol's plan to say, by reading them.
fn read_declared(keys: &mut Keys, spec: &Spec) -> Result<(), BadInput> {
    let scripted = keys.below("request");
    let mut read = |key: &str, kind: &Kind, summary: &str| {
        let admit =
            |value: &Value| kind.admits(value).then_some(()).ok_or_else(|| format!("give {kind}"));
        keys.ignore(key, format!("{} does not use it with these keys ({summary})", spec.name()));
        match kind {
            Kind::Choice(names) => keys.read_name(key, names),
            _ => keys.read(key, admit).map(drop),
        }
    };
    for parameter in spec.parameters() {
        read(&format!("params.{}", parameter.name), &parameter.kind, parameter.summary)?;
    }
    for key in scripted {
        let general = generalise(&key);
        let name = general.strip_prefix("request.N.");
        if let Some(declared) = spec.request_keys().iter().find(|known| Some(known.name) == name) {
            read(&key, &declared.kind, declared.summary)?;
        }
    }
    for functionality in spec.functionalities() {
        let key = format!("realize.{}", functionality.name);
        keys.ignore(&key, "nothing that these keys choose is built on it");
        keys.read_name(&key, &functionality.realizations)?;
    }
    Ok(())
}
