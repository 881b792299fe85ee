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

use crate::error::{BadInput, suggest};
use crate::scenario::{Purpose, Scenario};

/// How a command ended that ran to its end.
pub(crate) enum Verdict {
    Held,
    Failed,
}

impl Verdict {
    /// Prints the failures, if there are any.
    fn of<'a>(failures: impl IntoIterator<Item = &'a String>) -> Self {
        let failures = failures.into_iter().inspect(|failure| eprintln!("failed: {failure}"));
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
    fn load<'r>(
        &self,
        purpose: Purpose,
        registry: &'r Registry,
    ) -> Result<Vec<Scenario<'r>>, BadInput> {
        Scenario::load_all(&self.files, &self.assignments, purpose, registry)
    }
}

fn find_protocol<'r>(name: &str, registry: &'r Registry) -> Result<&'r Spec, BadInput> {
    registry.specs().find(|spec| spec.name().eq_ignore_ascii_case(name)).ok_or_else(|| {
        let help = suggest(name, registry.specs().map(Spec::name));
        BadInput::new(format!("there is no protocol `{name}`"), help)
    })
}
