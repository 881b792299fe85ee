//! What must hold in every trial.

use uclab_netsim::Nanos;
use uclab_runtime::load::{Refill, Workload};
use uclab_runtime::sim::{FaultKind, Outcome, PhaseReport, RunReport};

use super::census::labels;
use crate::output::format;
use crate::scenario::Point;

pub(super) const PROGRESS: &str = "progress";

/// An invariant that does not hold, and how it fails.
pub(super) struct Breach {
    pub(super) invariant: &'static str,
    pub(super) detail: String,
}

fn breach(invariant: &'static str, detail: impl Into<String>) -> Breach {
    Breach { invariant, detail: detail.into() }
}

/// The first invariant that the run of `point` breaks. `result` is its report, or what kept it from
/// ending.
pub(super) fn judge(
    point: &Point,
    result: &Result<RunReport, String>,
    expects_progress: bool,
) -> Option<Breach> {
    let report = match result {
        Ok(report) => report,
        Err(panic) => return Some(breach("no-panic", panic)),
    };
    // A cheater may always stop a run.
    let is_honest = point.threat.ever_corrupt.is_empty() && point.threat.attack.is_none();
    let liveness = (is_honest && expects_progress).then(|| liveness(point, report)).flatten();
    liveness.or_else(|| safety(point, report))
}

fn safety(point: &Point, report: &RunReport) -> Option<Breach> {
    if let Some(damage) = report.damage.first() {
        return Some(breach("valid-outputs", damage));
    }
    if let Some(win) = report.adversary_won.first() {
        return Some(breach(if win == "disagreement" { "agreement" } else { "no-win" }, win));
    }
    // A party that the adversary has left still has the state that the adversary gave it. So it may
    // rightly be blamed, and its own word counts for nothing.
    for abort in
        report.aborts.iter().filter(|abort| !point.threat.ever_corrupt.contains(&abort.party))
    {
        if let Some(culprit) =
            abort.culprits.iter().find(|own| !point.threat.ever_corrupt.contains(own))
        {
            let detail = format!("{} blames {culprit} on {}", abort.party, abort.check);
            return Some(breach("no-honest-party-blamed", detail));
        }
        let is_honest = |party| !point.threat.ever_corrupt.contains(party);
        if let Some([one, other]) = abort.conflicts.iter().find(|pair| pair.iter().all(is_honest)) {
            let detail =
                format!("{} blames one of {one} and {other} on {}", abort.party, abort.check);
            return Some(breach("no-honest-party-blamed", detail));
        }
    }
    let set = report.reused.first()?;
    Some(breach("no-index-reused", format!("an honest party uses one of its {set} twice")))
}

fn liveness(point: &Point, report: &RunReport) -> Option<Breach> {
    if point.faults.list.is_empty() {
        let how = match report.aborts.first() {
            Some(abort) => format!("{} aborts on {}", abort.party, abort.check),
            None => "it stalls".to_owned(),
        };
        let detail = format!("with nobody cheating, {how}");
        return (report.outcome != Outcome::Success).then(|| breach("honest-run-succeeds", detail));
    }
    let end = end_of_faults(point, report)?;
    let failure = match &point.workload {
        Some(workload) => report.phases.iter().find_map(|phase| late_failure(workload, phase, end)),
        None => late_phase(report, end),
    };
    failure.map(|what| breach(PROGRESS, format!("after the faults have ended, {what}")))
}

/// When the last fault has ended, unless one never does.
fn end_of_faults(point: &Point, report: &RunReport) -> Option<Nanos> {
    let labels = labels(report);
    let mut end = 0;
    for fault in &point.faults.list {
        let position = match (&fault.phase, &point.workload) {
            (Some(phase), _) => {
                labels.iter().position(|label| label == phase || *label == format!("{phase}/1"))
            }
            (None, Some(_)) => report.phases.iter().position(|phase| phase.load.is_some()),
            (None, None) => Some(0),
        };
        let Some(phase) = position.and_then(|position| report.phases.get(position)) else {
            continue;
        };
        let is_instant = matches!(fault.kind, FaultKind::Snapshot | FaultKind::Restore);
        end = end.max(phase.start_ns + fault.until.or(is_instant.then_some(fault.at))?);
    }
    Some(end)
}

/// A phase of a script that began after `end` and failed. One that follows a failed phase of
/// another name may lack its input, and so is excused.
fn late_phase(report: &RunReport, end: Nanos) -> Option<String> {
    report.phases.windows(2).find_map(|pair| {
        let (before, phase) = (&pair[0], &pair[1]);
        let is_excused = before.outcome != Outcome::Success && before.name != phase.name;
        let has_failed = phase.start_ns > end && phase.outcome != Outcome::Success;
        (has_failed && !is_excused).then(|| format!("a phase {} fails", phase.name))
    })
}

/// A failed request in `phase` that arrived when the servers had given up all attempts from before
/// `end`.
fn late_failure(workload: &Workload, phase: &PhaseReport, end: Nanos) -> Option<String> {
    let load = phase.load.as_ref()?;
    // Retries use indices up, and without refills those are gone for good.
    if workload.refill == Refill::None && load.failures.contains_key("exhausted") {
        return None;
    }
    let recovered = (end + 2 * workload.timeout).saturating_sub(phase.start_ns);
    let late = load.intervals.iter().find(|own| own.start_ns > recovered && own.failed > 0)?;
    Some(format!("a request fails that arrives {} into the workload", format::time(late.start_ns)))
}
