//! `[workload]` and `[[fault]]`

use serde_json::Value;
use uclab_runtime::PartyId;
use uclab_runtime::load::{Choice, Fault, FaultKind, Refill, Workload};
use uclab_runtime::sim::RunReport;

use super::keys::{Keys, choice, integer, list, party};
use super::units;
use crate::error::BadInput;
use crate::output::format;

pub(super) const ARRIVALS: &[&str] = &["poisson", "constant"];
pub(super) const CHOICES: &[&str] = &["fixed", "nearest", "random"];
pub(super) const REFILLS: &[&str] = &["none", "blocking", "background"];
pub(super) const FAULTS: &[&str] = &["down", "slow", "partition", "restart", "snapshot", "restore"];

const MOST_REQUESTS: f64 = 1e8;
const MOST_OPEN_REQUESTS: f64 = 1e5;

fn positive_time(value: &Value) -> Result<u64, String> {
    Some(units::duration(value)?).filter(|&time| time > 0).ok_or("give a time above zero".into())
}

fn number(limit: f64) -> impl Fn(&Value) -> Result<f64, String> {
    move |value| {
        value
            .as_f64()
            .filter(|&x| x > 0.0 && x <= limit)
            .ok_or(format!("give a number above 0, up to {limit}"))
    }
}

fn rate(value: &Value) -> Result<f64, String> {
    let with_unit =
        value.as_str().and_then(|text| text.trim().strip_suffix("/s")?.trim().parse::<f64>().ok());
    number(1e7)(&with_unit.map_or(value.clone(), Value::from))
        .map_err(|help| help + ", of requests per second")
}

/// The faults that made no difference in any of `runs`, by their position.
pub(super) fn idle_faults<'a>(
    workload: &Workload,
    runs: impl Iterator<Item = &'a RunReport> + Clone,
) -> impl Iterator<Item = usize> {
    let loads = runs.flat_map(|run| &run.phases).filter_map(|phase| phase.load.as_ref());
    let is_idle =
        move |fault: &usize| loads.clone().all(|load| load.fault_hits.get(*fault) == Some(&0));
    (0..workload.faults.len()).filter(is_idle)
}

/// If there is a workload, its clients take the place of the protocol's in `parties`.
pub(super) fn resolve(
    keys: &mut Keys,
    parties: &mut Vec<PartyId>,
) -> Result<Option<Workload>, BadInput> {
    if keys.below("workload").is_empty() {
        let help = "add a [workload] with a rate; a fault's times count from its start";
        return keys
            .below("fault")
            .first()
            .map_or(Ok(None), |key| Err(keys.error(key, "a fault needs a workload", help)));
    }
    let mut workload = Workload::default();
    workload.rate = keys.need("workload.rate", rate, "add rate = 100, in requests per second")?;
    workload.is_constant =
        keys.read_or("workload.arrivals", ARRIVALS[0], choice(ARRIVALS))? == "constant";
    workload.duration = keys.read_or("workload.duration", "10s", positive_time)?;
    workload.timeout = keys.read_or("workload.timeout", "1s", positive_time)?;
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
    let tables = keys.tables("fault");
    for table in &tables {
        workload.faults.push(read_fault(keys, table, parties)?);
    }
    for (position, table) in tables.iter().enumerate() {
        admit(keys, table, position, &workload)?;
    }
    Ok(Some(workload))
}

fn read_fault(keys: &mut Keys, table: &str, parties: &[PartyId]) -> Result<Fault, BadInput> {
    let key = |name: &str| format!("{table}.{name}");
    let name = keys.need(
        &key("kind"),
        choice(FAULTS),
        format!("add a kind, one of: {}", format::list(FAULTS)),
    )?;
    let mut own = keys.need(&key("parties"), list(party(parties)), "add parties = [1]")?;
    if own.is_empty() {
        return Err(keys.error(
            &key("parties"),
            "the fault affects no party",
            "list one, as in [1]",
        ));
    }
    own.sort_unstable();
    own.dedup();
    let at = keys.need(&key("at"), units::duration, r#"add at = "5s""#)?;
    let until = keys.read(&key("until"), units::duration)?;
    let is_instant = matches!(name, "snapshot" | "restore");
    for (option, applies) in [("until", !is_instant), ("factor", name == "slow")] {
        if !applies && keys.rank(&key(option)).is_some() {
            return Err(keys.error(
                &key(option),
                format!("`{option}` means nothing to the fault `{name}`"),
                "remove it",
            ));
        }
    }
    if until.is_some_and(|until| until < at) {
        return Err(keys.error(
            &key("until"),
            "the fault ends before it begins",
            "`until` is a moment, like `at`",
        ));
    }
    let kind = match name {
        "down" | "restart" => FaultKind::Down,
        "slow" => FaultKind::Slow(keys.need(&key("factor"), number(1e6), "add factor = 10")?),
        "partition" => FaultKind::Partition,
        "snapshot" => FaultKind::Snapshot,
        _ => FaultKind::Restore,
    };
    Ok(Fault::new(kind, own, at, until.or((name == "restart").then_some(at))))
}

fn admit(keys: &Keys, table: &str, position: usize, workload: &Workload) -> Result<(), BadInput> {
    let (fault, key) = (&workload.faults[position], format!("{table}.at"));
    let is_copied = |party: &&PartyId| {
        let mut earlier = workload
            .faults
            .iter()
            .enumerate()
            .filter(|(k, other)| (other.at, *k) < (fault.at, position));
        earlier.any(|(_, other)| other.kind == FaultKind::Snapshot && other.parties.contains(party))
    };
    if fault.at >= workload.duration {
        return Err(keys.error(
            &key,
            "the fault begins after the last request",
            "move it, or raise workload.duration",
        ));
    }
    match fault.parties.iter().find(|party| fault.kind == FaultKind::Restore && !is_copied(party)) {
        Some(party) => Err(keys.error(
            &key,
            format!("{party} has no snapshot to go back to"),
            "add one at an earlier time",
        )),
        None => Ok(()),
    }
}
