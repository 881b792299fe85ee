//! The phase that is meant where none is named.

use uclab_runtime::sim::Outcome;

use super::PointResult;
use super::metric::Metric;

/// The names of the phases of `points`, in the order of their last use by the point that has the most.
pub(crate) fn phase_names<'a>(points: &[&'a PointResult]) -> Vec<&'a str> {
    let mut by_length = points.to_vec();
    by_length.sort_by_key(|point| point.runs.iter().map(|run| run.phases.len()).max());
    let mut names: Vec<&str> = Vec::new();
    for phase in by_length.iter().flat_map(|point| point.phases()) {
        names.retain(|name| *name != phase.name);
        names.push(&phase.name);
    }
    names
}

/// Whether a phase called `phase` has a value for `metric` at any of `points`.
pub(crate) fn has_metric(points: &[&PointResult], phase: &str, metric: &Metric) -> bool {
    let mut phases = points.iter().flat_map(|point| point.phases()).filter(|own| own.name == phase);
    phases.any(|phase| metric.of(phase).is_some()) && points.iter().any(|own| metric.applies(own))
}

/// Of the phases that have `metric` and are shown: the workload, or else that with which most
/// successful runs end.
pub(crate) fn default_phase<'a>(points: &[&'a PointResult], metric: &Metric) -> Option<&'a str> {
    let is_shown = |name: &str| {
        points.iter().flat_map(|point| point.shown_phases()).any(|phase| phase.name == name)
    };
    let runs_ending_with = |name: &str| {
        let runs = points.iter().flat_map(|point| &point.runs);
        let finished = runs.filter(|run| run.outcome == Outcome::Success);
        finished.filter(|run| run.phases.last().is_some_and(|last| last.name == name)).count()
    };
    phase_names(points).into_iter().max_by_key(|&phase| {
        (
            has_metric(points, phase, metric),
            is_shown(phase),
            phase == "load",
            runs_ending_with(phase),
        )
    })
}
