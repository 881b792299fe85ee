//! `[workload]`

use serde_json::Value;
use uclab_netsim::Nanos;
use uclab_runtime::PartyId;
use uclab_runtime::load::{Choice, Refill, RequestCost, Workload};

use super::keys::{Keys, choice, flag, integer, list};
use super::{arrivals, units};
use crate::error::BadInput;

pub(super) const SUSPICIONS: &[&str] = &["own", "shared"];
pub(super) const INDICES: &[&str] = &["pooled", "owned"];
pub(super) const CHOICES: &[&str] = &["fixed", "nearest", "random"];
pub(super) const REFILLS: &[&str] = &["none", "blocking", "background"];

pub(crate) const DEFAULT_DURATION: &str = "10s";

fn positive_time(value: &Value) -> Result<u64, String> {
    Some(units::duration(value)?).filter(|&time| time > 0).ok_or("give a time above zero".into())
}

fn timeout(keys: &mut Keys) -> Result<Nanos, BadInput> {
    keys.read_or("workload.timeout", "1s", positive_time)
}

/// A plan may ask whether there is a workload, and how long its clients wait. The other keys are
/// validated afterwards.
pub(super) fn read_for_the_plan(keys: &mut Keys) -> Result<(), BadInput> {
    if keys.read(arrivals::deciding_key(keys), |_| Ok(()))?.is_some() {
        timeout(keys)?;
    }
    Ok(())
}

/// If there is a workload, its clients take the place of the protocol's in `parties`.
pub(super) fn resolve(
    keys: &mut Keys,
    parties: &mut Vec<PartyId>,
    cost: RequestCost,
) -> Result<Option<Workload>, BadInput> {
    if keys.below("workload").is_empty() {
        return Ok(None);
    }
    let mut workload = Workload::default();
    workload.duration = keys.read_or("workload.duration", DEFAULT_DURATION, positive_time)?;
    workload.arrivals = arrivals::read(keys, workload.duration)?;
    workload.timeout = timeout(keys)?;
    workload.hedges = keys.read_or("workload.hedge", false, flag)?;
    workload.shares_suspicions =
        keys.read_or("workload.suspicion", SUSPICIONS[0], choice(SUSPICIONS))? == "shared";
    workload.has_owned_indices =
        keys.read_or("workload.indices", INDICES[0], choice(INDICES))? == "owned";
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
    if workload.clients.len() == 1 {
        keys.ignore("workload.suspicion", "there is only one client");
        keys.ignore("workload.indices", "there is only one client");
    }
    parties.retain(|party| party.number().is_some());
    if workload.hedges && cost.signers >= parties.len() as u64 {
        keys.ignore("workload.hedge", "every request needs all servers");
    }
    parties.extend(&workload.clients);
    Ok(Some(workload))
}
