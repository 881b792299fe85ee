//! `[[fault]]`

use uclab_runtime::PartyId;
use uclab_runtime::load::Workload;
use uclab_runtime::registry::Spec;
use uclab_runtime::sim::{Fault, FaultKind, RunReport};

use super::keys::{Keys, choice, number, party_set, phase};
use super::units;
use crate::error::{BadInput, Place};
use crate::output::format;

pub(super) const KINDS: &[&str] =
    &["down", "slow", "partition", "outage", "restart", "snapshot", "restore"];

/// What befalls the honest parties.
pub(crate) struct Faults {
    pub(crate) list: Vec<Fault>,
    places: Vec<Place>,
}

impl Faults {
    pub(super) fn resolve(
        keys: &mut Keys,
        spec: &Spec,
        parties: &[PartyId],
        workload: Option<&Workload>,
    ) -> Result<Self, BadInput> {
        let tables = keys.tables("fault");
        let list = tables
            .iter()
            .map(|table| read(keys, table, spec, parties))
            .collect::<Result<_, _>>()?;
        let places = tables.iter().map(|table| keys.place(&format!("{table}.kind"))).collect();
        let faults = Self { list, places };
        for (position, table) in tables.iter().enumerate() {
            faults.admit(keys, table, position, workload)?;
        }
        Ok(faults)
    }

    fn admit(
        &self,
        keys: &Keys,
        table: &str,
        position: usize,
        workload: Option<&Workload>,
    ) -> Result<(), BadInput> {
        let (fault, key) = (&self.list[position], format!("{table}.at"));
        if fault.phase.is_none() && workload.is_some_and(|workload| fault.at >= workload.duration) {
            let help = "move it, or raise workload.duration";
            return Err(keys.error(&key, "the fault begins after the last request", help));
        }
        // Only the run can tell which of two phases comes first.
        let may_be_earlier = |(k, other): &(usize, &Fault)| {
            other.phase != fault.phase || (other.at, *k) < (fault.at, position)
        };
        let is_copied = |party: &&PartyId| {
            let mut earlier = self.list.iter().enumerate().filter(may_be_earlier);
            earlier.any(|(_, other)| {
                other.kind == FaultKind::Snapshot && other.parties.contains(party)
            })
        };
        match fault
            .parties
            .iter()
            .find(|party| fault.kind == FaultKind::Restore && !is_copied(party))
        {
            Some(party) => {
                let cause = format!("{party} has no snapshot to go back to");
                Err(keys.error(&key, cause, "add one at an earlier time"))
            }
            None => Ok(()),
        }
    }

    /// The faults that made no difference in any of `runs`. Those of version 0.1 do not say.
    pub(super) fn idle<'a>(
        &self,
        runs: impl Iterator<Item = &'a RunReport> + Clone,
    ) -> Vec<(&Place, String)> {
        let is_idle =
            |fault: &usize| runs.clone().all(|run| run.fault_hits.get(*fault) == Some(&0));
        let describe = |fault: usize| {
            let why = "it affected no message, session, computation or store";
            (&self.places[fault], format!("fault {} had no effect: {why}", fault + 1))
        };
        (0..self.list.len()).filter(is_idle).map(describe).collect()
    }
}

fn read(keys: &mut Keys, table: &str, spec: &Spec, parties: &[PartyId]) -> Result<Fault, BadInput> {
    let key = |name: &str| format!("{table}.{name}");
    let help = format!("add a kind, one of: {}", format::list(KINDS));
    let name = keys.need(&key("kind"), choice(KINDS), help)?;
    let affected = keys.need(&key("parties"), party_set(parties), "add parties = [1]")?;
    if affected.is_empty() {
        return Err(keys.error(
            &key("parties"),
            "the fault affects no party",
            "list one, as in [1]",
        ));
    }
    let phase = keys.read(&key("phase"), phase(spec.phases()))?;
    let at = match phase {
        Some(_) => keys.read_or(&key("at"), "0s", units::duration)?,
        None => keys.need(&key("at"), units::duration, r#"add at = "5s", or a phase"#)?,
    };
    let until = keys.read(&key("until"), units::duration)?;
    let is_instant = matches!(name, "snapshot" | "restore");
    let options = [("until", !is_instant), ("factor", name == "slow"), ("to", name == "outage")];
    for (option, applies) in options {
        if !applies && keys.rank(&key(option)).is_some() {
            let cause = format!("`{option}` means nothing to the fault `{name}`");
            return Err(keys.error(&key(option), cause, "remove it"));
        }
    }
    if until.is_some_and(|until| until < at) {
        let help = "`until` is a moment, like `at`";
        return Err(keys.error(&key("until"), "the fault ends before it begins", help));
    }
    let kind = match name {
        "down" | "restart" => FaultKind::Down,
        "slow" => FaultKind::Slow(keys.need(&key("factor"), number(1e6), "add factor = 10")?),
        "partition" => FaultKind::Partition,
        "outage" => FaultKind::Outage { to: keys.read(&key("to"), party_set(parties))? },
        "snapshot" => FaultKind::Snapshot,
        _ => FaultKind::Restore,
    };
    let mut fault = Fault::new(kind, affected, at, until.or((name == "restart").then_some(at)));
    fault.phase = phase;
    Ok(fault)
}
