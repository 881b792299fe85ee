//! The phases that a figure is about: those of one name, or a sum over several.

use std::borrow::Cow;
use std::fmt;

use uclab_runtime::sim::{Outcome, PhaseReport, RunReport};

use crate::error::{BadInput, suggest};
use crate::results::metric::Metric;
use crate::results::turn::Turn;
use crate::results::{PointResult, choice, sum};

#[derive(Clone, PartialEq)]
pub(super) enum Phases {
    /// Each phase of this name is a sample.
    Each(String),
    /// Each run is a sample, with the sum of its phases of these names.
    Sum(Vec<String>),
    /// The same with all phases but the warm-up, which is not meant to be measured.
    Total,
}

/// What one point has of them.
#[derive(Default)]
pub(super) struct Samples<'a> {
    pub(super) phases: Vec<Cow<'a, PhaseReport>>,
    /// The samples that aborted or stalled, and the runs that did so before they came to one.
    pub(super) failed: usize,
    /// Whether a sum lacks the cost of a phase that was ideal.
    pub(super) is_incomplete: bool,
}

/// A workload has its figures even if some of its requests fail.
fn has_figures(phase: &PhaseReport) -> bool {
    phase.outcome == Outcome::Success || phase.load.is_some()
}

impl Phases {
    /// Those that `names` lists. By default it is the last phase that has `metric`.
    pub(super) fn choose(
        points: &[&PointResult],
        names: Option<&str>,
        metric: &Metric,
    ) -> Result<Self, BadInput> {
        let known = choice::phase_names(points);
        let find = |name: &str| {
            let found = known.iter().find(|known| known.eq_ignore_ascii_case(name.trim()));
            found.map(|&name| name.to_owned()).ok_or_else(|| {
                let help = suggest(name, known.iter().chain(&["total"]));
                BadInput::new(format!("the results have no phase `{name}`"), help)
            })
        };
        match names.or(choice::default_phase(points, metric)).unwrap_or_default() {
            names if names.contains(',') => {
                names.split(',').map(find).collect::<Result<_, _>>().map(Self::Sum)
            }
            name if name.trim().eq_ignore_ascii_case("total") => Ok(Self::Total),
            name => find(name).map(Self::Each),
        }
    }

    pub(super) fn has(&self, name: &str) -> bool {
        match self {
            Self::Each(own) => own == name,
            Self::Sum(names) => names.iter().any(|own| own == name),
            Self::Total => name != "warmup",
        }
    }

    pub(super) fn is_workload(&self) -> bool {
        matches!(self, Self::Each(name) if name == "load")
    }

    /// With a `turn`, the phases that have another are left out.
    pub(super) fn samples<'a>(
        &self,
        point: &'a PointResult,
        turn: Option<Option<Turn>>,
    ) -> Samples<'a> {
        let mut samples = Samples::default();
        if !matches!(self, Self::Each(_)) {
            point.runs.iter().for_each(|run| self.add_sum(run, &mut samples));
            return samples;
        }
        for (phase, own) in point.phases_in_turn().filter(|(phase, _)| self.has(&phase.name)) {
            match has_figures(phase) {
                _ if turn.is_some_and(|turn| turn != own) => {}
                true => samples.phases.push(Cow::Borrowed(phase)),
                false => samples.failed += 1,
            }
        }
        let went_wrong = point.runs.iter().filter(|run| run.outcome != Outcome::Success);
        samples.failed +=
            went_wrong.filter(|run| run.phases.iter().all(|own| !self.has(&own.name))).count();
        samples
    }

    fn add_sum(&self, run: &RunReport, samples: &mut Samples) {
        // A run that has gone wrong anywhere may lack phases that belong in the sum.
        if !run.phases.iter().all(has_figures) {
            samples.failed += 1;
            return;
        }
        let own = Vec::from_iter(run.phases.iter().filter(|phase| self.has(&phase.name)));
        samples.is_incomplete |= own.iter().any(|phase| phase.ideal);
        samples.phases.extend(sum::of_phases(&own).map(Cow::Owned));
    }
}

/// As `--phase` takes them.
impl fmt::Display for Phases {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Each(name) => f.write_str(name),
            Self::Sum(names) => f.write_str(&names.join(",")),
            Self::Total => f.write_str("total"),
        }
    }
}
