//! A seeded search for an adversary that breaks an invariant.

mod draw;
mod panics;
mod plan;

use std::collections::BTreeMap;
use std::time::Instant;

use draw::Dice;
use plan::Plan;
use serde::Serialize;
use uclab_runtime::registry::Registry;
use uclab_runtime::sim::{Outcome, RunReport};

use crate::error::BadInput;
use crate::runner::{Progress, in_parallel};
use crate::scenario::{Point, Search, run_seed};

/// Trials between two looks at the clock. It is fixed, so that `--jobs` changes no result.
const BATCH: usize = 16;

#[derive(Clone, Serialize)]
pub(crate) struct Violation {
    pub(crate) invariant: &'static str,
    pub(crate) detail: String,
    /// A minimal scenario file that shows it.
    pub(crate) scenario: String,
}

#[derive(Default)]
pub(crate) struct Exploration {
    pub(crate) trials: usize,
    /// In how many trials an honest party aborted on each check.
    pub(crate) tripped: BTreeMap<String, usize>,
    pub(crate) violation: Option<Violation>,
}

/// A run's report, or what kept it from ending.
type Trial = Result<RunReport, String>;

fn run(point: &Point, trace: bool) -> Trial {
    let simulation = point.simulation(run_seed(point.seed, 0)).trace(trace);
    panics::catch(|| simulation.run(|env| point.experiment.run(env)))?
        .map_err(|bug| bug.to_string())
}

/// The first invariant that does not hold, and how it fails.
fn judge(plan: &Plan, trial: &Trial) -> Option<(&'static str, String)> {
    let report = match trial {
        Ok(report) => report,
        Err(panic) => return Some(("no-panic", panic.clone())),
    };
    if plan.corrupt.is_empty() && !plan.has_attack() && report.outcome != Outcome::Success {
        let how = report.aborts.first().map_or("it stalls".to_owned(), |abort| {
            format!("{} aborts on {}", abort.party, abort.check)
        });
        return Some(("honest-run-succeeds", format!("with nobody cheating, {how}")));
    }
    let blamed = report.aborts.iter().find_map(|abort| {
        let culprit = abort.culprit.filter(|culprit| !plan.corrupt.contains(culprit))?;
        Some(format!("{} blames {culprit} on {}", abort.party, abort.check))
    });
    let win =
        |win: &String| (if win == "disagreement" { "agreement" } else { "no-win" }, win.clone());
    let damage = report.damage.first().map(|damage| ("valid-outputs", damage.clone()));
    damage
        .or(report.adversary_won.first().map(win))
        .or(blamed.map(|how| ("no-honest-party-blamed", how)))
}

pub(crate) fn explore(
    point: &Point,
    registry: &Registry,
    jobs: usize,
    progress: &Progress,
) -> Result<Exploration, BadInput> {
    let (started, own) = (Instant::now(), Plan::of(point));
    let mut found = Exploration::default();
    let peaceful = own.peaceful();
    let honest = run(&peaceful.resolve(registry).expect("the point's keys are valid"), true);
    let (Ok(report), None) = (&honest, judge(&peaceful, &honest)) else {
        let violation = Some(shrink(peaceful, honest, point, registry));
        return Ok(Exploration { trials: 1, violation, ..found });
    };
    if report.trace.is_none() {
        let cause = "a run has too many messages for `explore` to choose from";
        return Err(point
            .place
            .error(cause, "use fewer parties or signatures")
            .at_point(&point.label));
    }
    let dice = Dice::new(point, peaceful, report);
    let has_own_adversary = point.threat.attack.is_some() || !own.rules.is_empty();
    let Search { adversaries, time, .. } = point.search;
    while found.trials < adversaries
        && (found.trials == 0 || time.is_none_or(|time| started.elapsed() < time))
    {
        let first = found.trials;
        let Ok(trials) = in_parallel(BATCH.min(adversaries - first), jobs, |index| {
            let plan = match first + index {
                0 if has_own_adversary => own.clone(),
                number => dice.throw(number, run_seed(point.seed, number as u64)),
            };
            let trial = run(&plan.resolve(registry).expect("the dice make valid scenarios"), false);
            progress.count();
            Ok::<_, std::convert::Infallible>((plan, trial))
        });
        for (plan, trial) in trials {
            found.note(&trial);
            if judge(&plan, &trial).is_some() {
                let violation = Some(shrink(plan, trial, point, registry));
                return Ok(Exploration { violation, ..found });
            }
        }
    }
    Ok(found)
}

impl Exploration {
    fn note(&mut self, trial: &Trial) {
        self.trials += 1;
        let checks = trial.iter().flat_map(|report| &report.aborts).map(|abort| &abort.check);
        for check in std::collections::BTreeSet::from_iter(checks) {
            *self.tripped.entry(check.clone()).or_default() += 1;
        }
    }
}

/// Takes single steps to simpler plans that break the same invariant, until there is none.
fn shrink(mut plan: Plan, mut trial: Trial, origin: &Point, registry: &Registry) -> Violation {
    let judged = |plan: &Plan, trial: &Trial| judge(plan, trial).expect("it is a violation");
    let (invariant, _) = judged(&plan, &trial);
    let tolerated = origin.experiment.tolerates(&plan.corrupt);
    let still_breaks = |simpler: Plan| {
        let point = simpler
            .resolve(registry)
            .filter(|p| !tolerated || p.experiment.tolerates(&simpler.corrupt))?;
        let trial = run(&point, false);
        (judge(&simpler, &trial)?.0 == invariant).then_some((simpler, trial))
    };
    while let Some(simpler) = plan.simpler(origin.spec).into_iter().find_map(still_breaks) {
        (plan, trial) = simpler;
    }
    let (_, detail) = judged(&plan, &trial);
    // `uclab run` would refuse the scenario for them.
    for key in plan.resolve(registry).into_iter().flat_map(|point| point.idle_keys) {
        plan.keys.remove(&key);
    }
    plan = plan.with("title", format!("A violation of {invariant}: {detail}"));
    if let Ok(report) = trial {
        plan = plan.with("expect.outcome", report.outcome.name());
        plan = plan
            .with("expect.adversary_won", report.adversary_won)
            .with("expect.damage", report.damage);
    }
    Violation { invariant, detail, scenario: plan.to_toml() }
}
