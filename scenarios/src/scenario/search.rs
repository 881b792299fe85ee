//! `[distinguish]` and `[explore]`

use std::time::Duration;

use uclab_runtime::PartyId;
use uclab_runtime::registry::{self, Experiment, Registry, Spec};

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
    let layer =
        match (keys.read(LAYER, named(spec.layers(), |layer| layer.name))?, spec.top_layer()) {
            (Some(layer), _) | (None, Some(&layer)) => layer,
            (None, None) => return Err(no_ideal_world(&keys, spec, registry)),
        };
    let layer = layer_of_the_chosen_realization(&mut keys, spec, layer)?;
    let (mut forced, place) = (Layer::default(), keys.place(LAYER));
    for &(key, value) in
        layer.settings.iter().chain(&[(LAYER, layer.name), ("compute.mode", "free")])
    {
        forced.insert(key, Entry::new(value.into(), &place, place.clone()))?;
    }
    Ok(forced.implied())
}

fn no_ideal_world(keys: &Keys, spec: &Spec, registry: &Registry) -> BadInput {
    let others = registry.specs().filter(|spec| spec.top_layer().is_some()).map(Spec::name);
    let mut help = format!("these have one: {}", format::list(others));
    if !spec.layers().is_empty() {
        let lower = format::list(spec.layers().iter().map(|layer| layer.name));
        help = format!("set {LAYER} to one of the layers below it: {lower}");
    }
    keys.error("protocol", format!("{} has no ideal world", spec.name()), help)
}

/// A layer compares one realization. If the scenario has chosen another real one, a verdict on
/// `layer` would be taken for a verdict on that, so its own layer takes the place.
fn layer_of_the_chosen_realization(
    keys: &mut Keys,
    spec: &Spec,
    layer: registry::Layer,
) -> Result<registry::Layer, BadInput> {
    let Some(&(key, compared)) = layer.settings.first().filter(|(_, value)| *value != "ideal")
    else {
        return Ok(layer);
    };
    let chosen = keys.read(key, |value| Ok(format::value(value).to_lowercase()))?;
    let is_another = |chosen: &String| ![compared, "ideal", "dealt"].contains(&chosen.as_str());
    let Some(chosen) = chosen.filter(is_another) else { return Ok(layer) };
    let is_its_own = |own: &&registry::Layer| own.settings.first() == Some(&(key, &chosen));
    spec.layers().iter().find(is_its_own).copied().ok_or_else(|| {
        let cause = format!(
            "`{chosen}` has no simulator, and the layer {} compares `{compared}`",
            layer.name
        );
        keys.error(key, cause, "remove the key, or let the realization supply a simulator")
    })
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
