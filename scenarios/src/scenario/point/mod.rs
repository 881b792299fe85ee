//! One configuration of a scenario, with every key resolved.

mod memory;
mod runs;

use std::collections::BTreeSet;
use std::fmt::Display;

use serde_json::{Map, Value};
use uclab_netsim::Topology;
use uclab_runtime::PartyId;
use uclab_runtime::load::Workload;
use uclab_runtime::registry::{Experiment, Kind, Registry, Settings, Spec};
use uclab_runtime::sim::Compute;

use super::adversary::Threat;
use super::document::FORMAT;
use super::expect::Expect;
use super::keys::{Keys, choice, flag, integer, is_word, list, text};
use super::known::generalise;
use super::search::{self, Search};
use super::source::Source;
use super::sweep::Draft;
use super::{LiveKeys, Model, Purpose, network, units, workload};
use crate::error::{BadInput, Place};
use crate::machine;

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
    compute: Compute,
    workload: Option<Workload>,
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
    ) -> Result<Self, BadInput> {
        if purpose == Purpose::Distinguish {
            draft.layer.stack(&search::layer_keys(&draft.layer, &source.start, registry)?);
        }
        let mut keys = Keys::new(&draft.layer, &source.start);
        keys.read_or("format", FORMAT, integer(FORMAT..=FORMAT))?;
        keys.read("title", text)?;
        let spec = keys.protocol(registry)?;
        read_declared(&mut keys, spec)?;
        let (_, protocol) = registry.get(spec.name()).expect("the spec is the registry's");
        let experiment = protocol.plan(&mut keys.settings).map_err(|error| keys.locate(error))?;

        let (mut parties, mut caveats) = (experiment.parties(), experiment.caveats());
        let workload = workload::resolve(&mut keys, &mut parties)?;
        if workload.is_some() {
            experiment.admit_workload().map_err(|error| keys.locate(error))?;
        }
        let (mut measured, mut compute) = read_compute(&mut keys)?;
        let threat = Threat::resolve(&mut keys, spec, &parties)?;
        if !threat.skipped.is_empty() {
            caveats.push(format!("insecure, without {}", threat.skipped.join(" and ")));
        }
        if threat.eavesdropping {
            caveats.push("insecure, without private channels".to_owned());
        }
        let search = Search::resolve(&mut keys, spec)?;
        if purpose == Purpose::Distinguish {
            search::admit_comparison(&keys, &*experiment, &threat.corrupt)?;
        }
        let (topology, model) = network::resolve(&mut keys, source, &parties, &mut caveats)?;
        let mut live = LiveKeys::read(&mut keys, matches!(model, Model::Live(_)))?;
        if let Some(live) = &mut live {
            if workload.is_some() {
                return Err(keys.error(
                    "workload.rate",
                    "a workload has no live form",
                    "simulate it",
                ));
            }
            experiment.admit_live().map_err(|error| keys.locate(error))?;
            live.admit(&mut keys, spec, &threat, &mut caveats)?;
            (measured, compute) = (true, Compute::measured(machine::cores() as u32, 1.0));
        }
        // Like a key, a phase may belong to the protocol of another point.
        let phases = BTreeSet::from_iter(registry.specs().flat_map(Spec::phases).copied());
        let phases = Vec::from_iter(phases);
        keys.read("output.phases", list(choice(&phases)))?;
        Ok(Self {
            file: source.name.clone(),
            place: keys.place("protocol"),
            seed: keys.read_or("seed", 1, integer(0..=u64::MAX))?,
            runs: keys.read_or("runs", 1, integer(1..=1_000_000))?,
            artifacts: keys.read("output.artifacts", flag)?.unwrap_or(true),
            workload,
            expect: Expect::resolve(&mut keys, spec, &parties)?,
            settings: keys.settings,
            case: draft.case,
            label: draft.label,
            swept: draft.swept,
            spec,
            experiment,
            parties,
            measured,
            threat,
            search,
            caveats,
            compute,
            topology,
            model,
            live,
        })
    }

    pub(crate) fn topology(&self) -> &Topology {
        &self.topology
    }

    /// For what only a simulation of single requests can do.
    pub(crate) fn refuse_live_or_load(&self, what: &str) -> Result<(), BadInput> {
        if self.workload.is_some() {
            let error = self
                .place
                .error(format!("{what} does not go with a workload"), "remove [workload]");
            return Err(error.at_point(&self.label));
        }
        self.refuse_live(what)
    }

    /// For what only a simulation can do.
    pub(crate) fn refuse_live(&self, what: &str) -> Result<(), BadInput> {
        let refusal = || {
            self.place
                .error(format!("{what} has no live form"), r#"use the model "quic" or "flow""#)
        };
        if self.live.is_some() { Err(refusal().at_point(&self.label)) } else { Ok(()) }
    }

    /// A failure's message.
    pub(crate) fn blame(&self, place: &Place, what: impl Display) -> String {
        place.error(what, "").at_point(&self.label).to_string()
    }
}

/// Reads `[params]`, `[[request]]` and `[realize]` as the protocol declares them.
fn read_declared(keys: &mut Keys, spec: &Spec) -> Result<(), BadInput> {
    for (key, default) in spec.defaults().iter() {
        keys.set(key, default.clone());
    }
    let scripted = keys.below("request");
    let mut read = |key: &str, kind: &Kind| {
        let admit =
            |value: &Value| kind.admits(value).then_some(()).ok_or_else(|| format!("give {kind}"));
        match kind {
            Kind::Choice(names) => keys.read_name(key, names),
            _ => keys.read(key, admit).map(drop),
        }
    };
    for parameter in spec.parameters() {
        read(&format!("params.{}", parameter.name), &parameter.kind)?;
    }
    for key in scripted {
        let general = generalise(&key);
        let name = general.strip_prefix("request.N.");
        if let Some(declared) = spec.request_keys().iter().find(|known| Some(known.name) == name) {
            read(&key, &declared.kind)?;
        }
    }
    for functionality in spec.functionalities() {
        let (key, names) = (format!("realize.{}", functionality.name), functionality.realizations);
        keys.read_name(&key, names)?;
    }
    Ok(())
}

fn read_compute(keys: &mut Keys) -> Result<(bool, Compute), BadInput> {
    let measured =
        keys.read_or("compute.mode", "measured", choice(&["measured", "free"]))? != "free";
    let cores = keys.read_or("compute.cores", 1, integer(1..=4096))?;
    let scale = keys.read_or("compute.scale", 1.0, |value: &Value| {
        let scale = value.as_f64().filter(|&scale| scale > 0.0 && scale <= 1e6);
        scale
            .ok_or_else(|| r#"give a factor above 0, up to a million; or mode = "free""#.to_owned())
    })?;
    let sync = keys.read("compute.sync", |value| match is_word(value, "measured") {
        true => machine::sync_time()
            .ok_or("give a time, since the temporary folder cannot be written".into()),
        false => units::duration(value).map_err(|help| help + r#", or "measured""#),
    })?;
    Ok((
        measured,
        if measured {
            Compute::measured(cores as u32, scale).with_sync(sync.unwrap_or(0))
        } else {
            Compute::FREE.with_cores(cores as u32)
        },
    ))
}
