//! What happens during a workload beside its requests: faults and refills.

use serde_json::Value;
use uclab_runtime::registry::parse_duration;
use uclab_runtime::sim::{PhaseReport, RunReport};

use super::naming::{capitalised, lowered};
use crate::output::format;
use crate::output::terminal::one_line;
use crate::results::PointResult;

#[derive(Clone, PartialEq)]
pub(super) struct Event {
    /// As a label, such as "Server 1 down".
    pub(super) what: String,
    /// In seconds from the workload's start. The end is infinite if it lasts.
    pub(super) time: [f64; 2],
    pub(super) is_fault: bool,
}

impl Event {
    pub(super) fn sentence(&self) -> String {
        let [from, until] = self.time.map(|time| format::number((time * 1e3).round() / 1e3));
        let what = lowered(&self.what);
        match self.time {
            [_, end] if end.is_infinite() => format!("From {from} s on: {what}."),
            _ if from == until => format!("At {from} s: {what}."),
            _ => format!("From {from} s to {until} s: {what}."),
        }
    }
}

fn seconds_after(load: &PhaseReport, time_ns: u64) -> f64 {
    (time_ns as f64 - load.start_ns as f64) / 1e9
}

/// Those of the first run of `point`. Faults have the same times in all runs.
pub(super) fn of_workload(point: &PointResult) -> Vec<Event> {
    let Some(run) = point.runs.first() else { return Vec::new() };
    let Some(load) = run.phases.iter().find(|phase| phase.load.is_some()) else {
        return Vec::new();
    };
    let faults = point.settings.numbers_below("fault").into_iter();
    let faults = faults.filter_map(|number| fault(point, &format!("fault.{number}"), run, load));
    let pauses = run.phases.iter().filter(|phase| ["refill", "refresh"].contains(&&*phase.name));
    let pauses = pauses.map(|phase| Event {
        what: capitalised(&phase.name),
        time: [phase.start_ns, phase.start_ns.saturating_add(phase.latency_ns)]
            .map(|time| seconds_after(load, time)),
        is_fault: false,
    });
    faults.chain(pauses).filter(|event| event.time[1] >= 0.0).collect()
}

fn fault(point: &PointResult, table: &str, run: &RunReport, load: &PhaseReport) -> Option<Event> {
    let get = |name: &str| point.settings.get(&format!("{table}.{name}"));
    let origin = match get("phase").and_then(Value::as_str) {
        None => 0.0,
        Some(label) => {
            let (name, ordinal) = label.split_once('/').unwrap_or((label, "1"));
            let mut named = run.phases.iter().filter(|phase| phase.name == name);
            seconds_after(load, named.nth(ordinal.parse::<usize>().ok()?.checked_sub(1)?)?.start_ns)
        }
    };
    let time = |name| Some(origin + parse_duration(get(name)?)?.as_secs_f64());
    let parties = Vec::from_iter(get("parties")?.as_array()?.iter().map(format::value));
    let who = match parties.iter().all(|party| party.parse::<u16>().is_ok()) {
        true if parties.len() > 1 => format!("Servers {}", format::list(&parties)),
        true => format!("Server {}", format::list(&parties)),
        false => capitalised(&format::list(&parties)),
    };
    let (state, is_instant) = match get("kind")?.as_str()? {
        "restart" => ("restarted", true),
        "snapshot" => ("backed up", true),
        "restore" => ("rolled back", true),
        "partition" => ("partitioned off", false),
        "outage" => ("with links down", false),
        state => (state, false),
    };
    let start = time("at")?;
    let end = time("until").unwrap_or(if is_instant { start } else { f64::INFINITY });
    Some(Event { what: one_line(&format!("{who} {state}")), time: [start, end], is_fault: true })
}
