//! One module per command.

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

use delivery::Delivery;
use uclab_runtime::registry::{Registry, Spec};

use crate::error::{BadInput, Error, suggest};
use crate::output::terminal;
use crate::runner::{Batch, Progress, in_parallel, plan_jobs};
use crate::scenario::{Additions, Purpose, Scenario, points};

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
    /// Scenario files, or names of bundled scenarios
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

    fn load<'r>(
        &self,
        purpose: Purpose,
        registry: &'r Registry,
    ) -> Result<Vec<Scenario<'r>>, BadInput> {
        Scenario::load_all(&self.files, &self.additions(), purpose, registry)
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
        let progress = Progress::new(slots.len());
        let reports = in_parallel(slots.len(), jobs, |index| {
            let slot = slots[index];
            batch.simulate(slot, batch.points[slot.point].stack(), &progress, |run| run)
        })?;
        let failures = batch.points.iter().enumerate().flat_map(|(position, point)| {
            let own = slots.iter().zip(&reports).filter(|(slot, _)| slot.point == position);
            point.unmet_expectation(&Vec::from_iter(own.map(|(slot, run)| (slot.run + 1, run))))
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
