//! One module per command.

pub(crate) mod calibrate;
pub(crate) mod check;
mod delivery;
pub(crate) mod distinguish;
pub(crate) mod explore;
pub(crate) mod list;
pub(crate) mod merge;
pub(crate) mod new;
pub(crate) mod party;
pub(crate) mod replay;
pub(crate) mod report;
pub(crate) mod roster;
pub(crate) mod run;
pub(crate) mod slurm;
mod suite;

use delivery::Delivery;
use uclab_runtime::registry::{Registry, Spec};

use crate::error::{BadInput, Error, suggest};
use crate::machine::Provenance;
use crate::output::terminal;
use crate::runner::{Batch, Progress, Record, in_parallel, plan_jobs};
use crate::scenario::{self, Additions, Purpose, Scenario, points};

/// How a command ended that ran to its end.
pub(crate) enum Completion {
    Held,
    Failed,
}

impl Completion {
    /// Prints the failures, if there are any.
    fn of<'a>(failures: impl IntoIterator<Item = &'a String>) -> Self {
        let failures = failures
            .into_iter()
            .inspect(|failure| eprintln!("failed: {}", terminal::one_line(failure)));
        if failures.count() == 0 { Self::Held } else { Self::Failed }
    }
}

/// The scenarios that a command works on.
#[derive(clap::Args)]
struct Files {
    /// Scenario files, folders with such files, or names of bundled scenarios
    #[arg(required = true, value_name = "FILE")]
    files: Vec<String>,
    /// Override a dotted key everywhere, as in --set params.t=5 or --set network.rtt=20ms
    #[arg(long = "set", value_name = "KEY=VALUE")]
    assignments: Vec<String>,
}

impl Files {
    fn additions(&self) -> Additions {
        Additions { overrides: self.assignments.clone(), defaults: Vec::new() }
    }

    /// With the scenarios of each folder in its place.
    fn names(&self) -> Result<Vec<String>, BadInput> {
        scenario::suite::expand(&self.files)
    }

    fn load<'r>(
        &self,
        purpose: Purpose,
        registry: &'r Registry,
    ) -> Result<Vec<Scenario<'r>>, BadInput> {
        Scenario::load_all(&self.names()?, &self.additions(), purpose, registry)
    }

    /// For a command that does more than run: runs the points that expect something of their runs,
    /// and returns the failures.
    fn check_runs(&self, loaded: &[Scenario], registry: &Registry) -> Result<Vec<String>, Error> {
        let has_expectation =
            |scenario: &&Scenario| scenario.points.iter().any(|point| point.expect.is_about_runs());
        let as_for_run =
            |scenario: &Scenario| Scenario::reload(&scenario.input, &self.additions(), registry);
        let scenarios: Vec<_> =
            loaded.iter().filter(has_expectation).map(as_for_run).collect::<Result<_, _>>()?;
        let mut points = points(&scenarios);
        points.retain(|point| point.expect.is_about_runs());
        let batch = Batch::of(&points);
        let (slots, jobs) = (batch.slots(), plan_jobs(&batch, None)?);
        let (progress, provenance) = (Progress::new(slots.len()), Provenance::here());
        let records = in_parallel(slots.len(), jobs, |index| {
            let (slot, stack) = (slots[index], batch.points[slots[index].point].stack());
            let report = batch.simulate(slot, stack, &progress, |run| run)?;
            Ok::<_, Error>((slot, Record::new(slot, provenance.clone(), stack, report)))
        })?;
        // An idle rule is for the command itself to judge, which may have more use for it.
        let results = batch.assemble(records.into_iter().collect(), false);
        let failures = batch.points.iter().zip(&results.points).flat_map(|(point, result)| {
            let numbers = Vec::from_iter(1..=point.runs);
            let runs = Vec::from_iter(numbers.iter().copied().zip(&result.runs));
            point.unmet_expectation(&runs).into_iter().chain(point.broken_bounds(result, &numbers))
        });
        Ok(failures.collect())
    }
}

fn find_protocol<'r>(name: &str, registry: &'r Registry) -> Result<&'r Spec, BadInput> {
    registry.specs().find(|spec| spec.name().eq_ignore_ascii_case(name)).ok_or_else(|| {
        let help = suggest(name, registry.specs().map(Spec::name));
        BadInput::new(format!("there is no protocol `{name}`"), help)
    })
}
