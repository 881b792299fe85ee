//! `[distinguish]` and `[explore]`

use std::time::Duration;

use uclab_runtime::PartyId;
use uclab_runtime::registry::{Experiment, Registry, Spec};

use super::conflicts::{Feature, describe};
use super::document::{Entry, Layer};
use super::keys::{Keys, integer, named};
use super::units;
use crate::error::{BadInput, Place};
use crate::output::format;

const LAYER: &str = "distinguish.layer";
const MOST_TRIALS: u64 = 10_000_000;

/// How long `distinguish` and `explore` go on.
pub(crate) struct Search {
    pub(crate) trials_per_world: usize,
    pub(crate) trials: usize,
    /// The share of trials in which `explore` draws faults.
    pub(crate) fault_share: f64,
    pub(crate) time: Option<Duration>,
}

impl Search {
    pub(super) fn resolve(keys: &mut Keys, spec: &Spec) -> Result<Self, BadInput> {
        keys.read(LAYER, named(spec.layers(), |layer| layer.name))?;
        let per_world = keys.read("distinguish.trials", integer(1..=MOST_TRIALS / 100))?;
        let trials = keys.read("explore.trials", integer(1..=MOST_TRIALS))?;
        let time = keys.read("explore.time", units::duration)?.map(Duration::from_nanos);
        Ok(Self {
            trials_per_world: per_world.unwrap_or(100) as usize,
            fault_share: keys.read("explore.faults", units::share(1.0))?.unwrap_or(0.5),
            trials: trials.unwrap_or(1000) as usize,
            time: time.or(trials.is_none().then_some(Duration::from_secs(30))),
        })
    }
}

/// The keys that the layer under comparison sets, over the scenario's own.
pub(super) fn layer_keys(
    own: &Layer,
    source: &Place,
    registry: &Registry,
) -> Result<Layer, BadInput> {
    let mut keys = Keys::new(own, source);
    let spec = keys.protocol(registry)?;
    let top = spec.layers().first().ok_or_else(|| {
        let others = registry.specs().filter(|spec| !spec.layers().is_empty()).map(Spec::name);
        let help = format!("these have one: {}", format::list(others));
        keys.error("protocol", format!("{} has no ideal world", spec.name()), help)
    })?;
    let layer = keys.read_or(LAYER, top.name, named(spec.layers(), |layer| layer.name))?;
    let (mut forced, place) = (Layer::default(), keys.place(LAYER));
    for &(key, value) in
        layer.settings.iter().chain(&[(LAYER, layer.name), ("compute.mode", "free")])
    {
        forced.insert(key, Entry::new(value.into(), &place, place.clone()))?;
    }
    Ok(forced.implied())
}

pub(super) fn admit_comparison(
    keys: &Keys,
    experiment: &dyn Experiment,
    corrupt: &[PartyId],
) -> Result<(), BadInput> {
    if !experiment.tolerates(corrupt) {
        let cause =
            "the protocol claims nothing with these parties corrupt, so there is no simulator";
        return Err(keys.error("adversary.corrupt", cause, "corrupt fewer parties"));
    }
    experiment.comparison(keys.settings.choice(LAYER)).map(drop).map_err(|mut error| {
        let conflict = describe(Feature::UnmodelledVariant, Feature::Distinguish);
        error.cause = format!("{conflict}, as {}", error.cause);
        keys.locate(error)
    })
}
