//! `[workload]`

use serde_json::Value;
use uclab_netsim::Nanos;
use uclab_runtime::PartyId;
use uclab_runtime::load::{Choice, Refill, Workload};

use super::keys::{Keys, choice, integer, list, number};
use super::units;
use crate::error::BadInput;

pub(super) const ARRIVALS: &[&str] = &["poisson", "constant"];
pub(super) const CHOICES: &[&str] = &["fixed", "nearest", "random"];
pub(super) const REFILLS: &[&str] = &["none", "blocking", "background"];

pub(crate) const DEFAULT_DURATION: &str = "10s";

const MOST_REQUESTS: f64 = 1e8;
const MOST_OPEN_REQUESTS: f64 = 1e5;

fn positive_time(value: &Value) -> Result<u64, String> {
    Some(units::duration(value)?).filter(|&time| time > 0).ok_or("give a time above zero".into())
}

fn rate(value: &Value) -> Result<f64, String> {
    let with_unit =
        value.as_str().and_then(|text| text.trim().strip_suffix("/s")?.trim().parse::<f64>().ok());
    number(1e7)(&with_unit.map_or(value.clone(), Value::from))
        .map_err(|help| help + ", of requests per second")
}

fn timeout(keys: &mut Keys) -> Result<Nanos, BadInput> {
    keys.read_or("workload.timeout", "1s", positive_time)
}

/// A plan may ask whether there is a workload, and how long its clients wait. The other keys are
/// validated afterwards.
pub(super) fn read_for_the_plan(keys: &mut Keys) -> Result<(), BadInput> {
    if keys.read("workload.rate", |_| Ok(()))?.is_some() {
        timeout(keys)?;
    }
    Ok(())
}

/// If there is a workload, its clients take the place of the protocol's in `parties`.
pub(super) fn resolve(
    keys: &mut Keys,
    parties: &mut Vec<PartyId>,
) -> Result<Option<Workload>, BadInput> {
    if keys.below("workload").is_empty() {
        return Ok(None);
    }
    let mut workload = Workload::default();
    workload.rate = keys.need("workload.rate", rate, "add rate = 100, in requests per second")?;
    workload.is_constant =
        keys.read_or("workload.arrivals", ARRIVALS[0], choice(ARRIVALS))? == "constant";
    workload.duration = keys.read_or("workload.duration", DEFAULT_DURATION, positive_time)?;
    workload.timeout = timeout(keys)?;
    workload.retries = keys.read_or("workload.retries", 1, integer(0..=100))? as u32;
    workload.avoid = keys.read_or("workload.avoid", "5s", units::duration)?;
    workload.low_water = keys.read_or("workload.low_water", "50%", units::share(1.0))?;
    workload.choice = match keys.read_or("workload.signers", CHOICES[0], choice(CHOICES))? {
        "fixed" => Choice::Fixed,
        "nearest" => Choice::Nearest,
        _ => Choice::Random,
    };
    workload.refill = match keys.read_or("workload.refill", REFILLS[0], choice(REFILLS))? {
        "none" => Refill::None,
        "blocking" => Refill::Blocking,
        _ => Refill::Background,
    };
    if workload.refill != Refill::Background {
        keys.ignore("workload.low_water", r#"it is for refill = "background""#);
    }
    if workload.choice != Choice::Fixed {
        keys.ignore("params.signers", "the workload's clients choose their own signers");
    }
    let sites =
        keys.read("workload.sites", list(|_| Ok(())))?.map_or(1, |sites| sites.len().max(1));
    workload.clients =
        PartyId::clients(keys.read_or("workload.clients", sites, integer(1..=1024))? as u16);
    for (time, most, what) in [
        (workload.duration, MOST_REQUESTS, "duration"),
        (workload.timeout, MOST_OPEN_REQUESTS, "timeout"),
    ] {
        if workload.rate * time as f64 / 1e9 > most {
            return Err(keys.error(
                "workload.rate",
                format!("more than {most} requests arrive within the {what}"),
                "lower one of the two",
            ));
        }
    }
    parties.retain(|party| party.number().is_some());
    parties.extend(&workload.clients);
    Ok(Some(workload))
}
