//! The loop of trials, and the shrinking of what it finds.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use serde::Serialize;
use uclab_runtime::registry::Registry;
use uclab_runtime::sim::RunReport;

use super::census::Census;
use super::draw::AdversarySampler;
use super::invariants::{self, Breach, PROGRESS};
use super::panics;
use super::plan::Plan;
use crate::error::BadInput;
use crate::report::diagram;
use crate::runner::{Progress, in_parallel};
use crate::scenario::{Point, Scenario, Search, run_seed};

/// Trials between two looks at the clock. It is fixed, so that `--jobs` changes no result.
const BATCH: usize = 16;

#[derive(Clone, Serialize)]
pub(crate) struct Violation {
    pub(crate) invariant: &'static str,
    pub(crate) detail: String,
    /// A minimal scenario file that shows it.
    pub(crate) scenario: String,
    /// Its messages as SVG, unless its run does not end or has too many to trace.
    pub(crate) diagram: Option<String>,
}

#[derive(Default)]
pub(crate) struct Exploration {
    pub(crate) trials: usize,
    /// Those in which a fault affected anything.
    pub(crate) trials_with_faults: usize,
    /// In how many trials an honest party aborted on each check.
    pub(crate) tripped: BTreeMap<String, usize>,
    pub(crate) violation: Option<Violation>,
}

/// A plan that has run.
struct Trial {
    plan: Plan,
    /// `None` if the run did not end.
    report: Option<RunReport>,
    breach: Option<Breach>,
}

/// The search around one point of a scenario.
pub(crate) struct Explorer<'a, 'r> {
    pub(crate) scenario: &'a Scenario<'r>,
    pub(crate) point: &'a Point<'r>,
    pub(crate) registry: &'r Registry,
}

impl<'r> Explorer<'_, 'r> {
    pub(crate) fn explore(
        &self,
        jobs: usize,
        progress: &Progress,
    ) -> Result<Exploration, BadInput> {
        let (started, point, own) = (Instant::now(), self.point, Plan::of(self.point));
        let mut found = Exploration::default();
        let peaceful = self.run(own.peaceful(), true)?;
        let (Some(report), None) = (&peaceful.report, &peaceful.breach) else {
            return Ok(Exploration { trials: 1, violation: self.shrink(peaceful), ..found });
        };
        let census = Census::of(report).ok_or_else(|| {
            let cause = "a run has too many messages for `explore` to choose from";
            point.place.error(cause, "use fewer parties or requests").at_point(&point.label)
        })?;
        let sampler = AdversarySampler::new(point, &own, &census);
        let Search { trials: most, time, .. } = point.search;
        while found.trials < most
            && (found.trials == 0 || time.is_none_or(|time| started.elapsed() < time))
        {
            let first = found.trials;
            let trials = in_parallel(BATCH.min(most - first), jobs, |index| {
                let plan = match first + index {
                    0 if own.is_eventful() => own.clone(),
                    number => sampler.sample(number, run_seed(point.seed, number as u64)),
                };
                progress.count();
                self.run(plan, false)
            })?;
            for trial in trials {
                found.note(&trial);
                if trial.breach.is_some() {
                    return Ok(Exploration { violation: self.shrink(trial), ..found });
                }
            }
        }
        Ok(found)
    }

    /// By way of its file, so that what is reported is exactly what ran.
    fn resolve(&self, plan: &Plan) -> Result<Point<'r>, BadInput> {
        Ok(self.scenario.with_text(plan.to_toml(), self.registry)?.points.swap_remove(0))
    }

    fn run(&self, plan: Plan, trace: bool) -> Result<Trial, BadInput> {
        let point = self.resolve(&plan)?;
        let simulation = point.simulation(run_seed(point.seed, 0)).trace(trace).artifacts(false);
        let result = panics::catch(|| simulation.run(|env| point.experiment.run(env)));
        let result = result.and_then(|result| result.map_err(|bug| bug.to_string()));
        // Jitter of the search's own choosing may rightly make a workload's requests time out.
        let expects_progress = point.workload.is_none() || !plan.has_drawn_jitter;
        let breach = invariants::judge(&point, &result, expects_progress);
        Ok(Trial { plan, report: result.ok(), breach })
    }

    /// A run of `plan`, if it breaks `invariant` as fairly as the trial that it comes from.
    fn breaks(&self, plan: Plan, invariant: &str, was_tolerated: bool) -> Option<Trial> {
        let point = self.resolve(&plan).ok()?;
        if was_tolerated && !point.experiment.tolerates(&point.threat.ever_corrupt) {
            return None;
        }
        // Requests that would fail without any fault show nothing about recovery.
        if invariant == PROGRESS && self.run(plan.peaceful(), false).ok()?.breach.is_some() {
            return None;
        }
        let trial = self.run(plan, false).ok()?;
        (trial.breach.as_ref()?.invariant == invariant).then_some(trial)
    }

    /// Takes single steps to simpler plans that break the same invariant, until there is none.
    fn shrink(&self, mut trial: Trial) -> Option<Violation> {
        let invariant = trial.breach.as_ref()?.invariant;
        let first = self.resolve(&trial.plan).ok()?;
        let was_tolerated = first.experiment.tolerates(&first.threat.ever_corrupt);
        let step = |plan: &Plan| {
            let mut simpler = plan.simpler(self.point.spec).into_iter();
            simpler.find_map(|plan| self.breaks(plan, invariant, was_tolerated))
        };
        while let Some(simpler) = step(&trial.plan) {
            trial = simpler;
        }
        let Trial { mut plan, report, breach } = trial;
        let detail = breach?.detail;
        // `uclab run` would refuse the scenario for them.
        for key in self.resolve(&plan).ok()?.idle_keys {
            plan.keys.remove(&key);
        }
        plan = plan.with("title", format!("A violation of {invariant}: {detail}"));
        if let Some(report) = report {
            plan = plan
                .with("expect.outcome", report.outcome.name())
                .with("expect.adversary_won", report.adversary_won)
                .with("expect.damage", report.damage);
        }
        Some(Violation {
            invariant,
            detail,
            diagram: self.diagram(&plan),
            scenario: plan.to_toml(),
        })
    }

    fn diagram(&self, plan: &Plan) -> Option<String> {
        let (point, run) = (self.resolve(plan).ok()?, self.run(plan.clone(), true).ok()?.report?);
        let meanings = point.meanings(std::slice::from_ref(&run));
        Some(diagram::svg(&diagram::Story::of(&run, &point.settings, &meanings)?))
    }
}

impl Exploration {
    fn note(&mut self, trial: &Trial) {
        self.trials += 1;
        let Some(report) = &trial.report else { return };
        self.trials_with_faults += usize::from(report.fault_hits.iter().any(|&hits| hits > 0));
        for check in BTreeSet::from_iter(report.aborts.iter().map(|abort| &abort.check)) {
            *self.tripped.entry(check.clone()).or_default() += 1;
        }
    }
}
