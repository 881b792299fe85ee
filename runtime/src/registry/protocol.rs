//! What the runner asks of a protocol.

use crate::env::environment::Env;
use crate::load::RequestCost;
use crate::party::PartyId;
use crate::spec::declarations::Spec;
use crate::spec::settings::{Invalid, Settings};
use crate::uc::Comparison;

/// A protocol that scenario files can name.
pub trait Protocol: Send + Sync {
    /// Its parameters, functionalities, phases, messages and checks.
    fn spec(&self) -> Spec;

    /// Checks what the declarations cannot, and fills in the defaults that depend on other keys.
    /// Every declared key that is present has its declared kind. A key that the user has set and
    /// this does not read is refused; see [`Settings`].
    fn plan(&self, settings: &mut Settings) -> Result<Box<dyn Experiment>, Invalid>;
}

/// A protocol with all of its parameters.
pub trait Experiment: Send + Sync {
    /// The parties, servers first.
    fn parties(&self) -> Vec<PartyId>;

    /// Roughly the most memory that one run needs, in bytes, beside that of its realizations.
    fn memory(&self) -> u64 {
        0
    }

    /// Roughly what a run's report takes, beyond that of a few phases. It stays until all runs end.
    fn report_memory(&self) -> u64 {
        0
    }

    /// Roughly how many messages a run sends, those to and from functionalities included. It is for
    /// the memory of a trace.
    fn messages(&self) -> u64 {
        10 * (self.parties().len() as u64).pow(2)
    }

    /// Roughly what one request of a workload takes. It is for the memory of a backlog.
    fn request_cost(&self) -> RequestCost {
        RequestCost::among(1)
    }

    /// Warnings that go with its results, such as toy parameters. Realizations add their own.
    fn caveats(&self) -> Vec<String> {
        Vec::new()
    }

    /// Whether the protocol claims to be secure with these parties corrupt. By default it does
    /// unless all are.
    fn tolerates(&self, corrupt: &[PartyId]) -> bool {
        self.parties().iter().any(|party| !corrupt.contains(party))
    }

    /// An error if it cannot run live, for another reason than its realizations.
    fn admit_live(&self) -> Result<(), Invalid> {
        Ok(())
    }

    /// The environment and the two worlds for one of the declared layers.
    fn comparison(&self, layer: &str) -> Result<Box<dyn Comparison + '_>, Invalid> {
        let cause = format!("the layer {layer} has no ideal world");
        Err(Invalid::new("distinguish.layer", cause, "implement Experiment::comparison"))
    }

    /// Runs the phases.
    fn run(&self, env: &mut Env);
}
