//! How a protocol makes itself known to the runner. Scenario validation, `uclab list` and the
//! reference tables all come from these declarations.

use crate::env::environment::Env;
use crate::load::RequestCost;
use crate::party::PartyId;
use crate::uc::Comparison;

pub use crate::spec::attack::{Attack, Finding, Target};
#[doc(hidden)]
pub use crate::spec::declarations::{CheckSpec, Field, Functionality, MessageSpec};
pub use crate::spec::declarations::{Layer, Spec};
pub use crate::spec::parameter::{Kind, Parameter};
pub use crate::spec::settings::{Invalid, Settings};
#[doc(hidden)]
pub use crate::spec::settings::{Usage, parse_duration};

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

    /// Roughly the most memory that one run needs, in bytes.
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

    /// Warnings that go with its results, such as toy parameters.
    fn caveats(&self) -> Vec<String> {
        Vec::new()
    }

    /// Whether the protocol claims to be secure with these parties corrupt. By default it does
    /// unless all are.
    fn tolerates(&self, corrupt: &[PartyId]) -> bool {
        self.parties().iter().any(|party| !corrupt.contains(party))
    }

    /// An error if it cannot run live, for another reason than an `ideal` under `[realize]`.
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

/// The protocols that a runner knows.
#[derive(Default)]
pub struct Registry(Vec<(Spec, Box<dyn Protocol>)>);

impl Registry {
    /// Adds `protocol`.
    ///
    /// # Panics
    /// If its name is taken.
    #[must_use]
    pub fn with(mut self, protocol: impl Protocol + 'static) -> Self {
        let spec = protocol.spec();
        assert!(self.get(spec.name()).is_none(), "two protocols are called {}", spec.name());
        self.0.push((spec, Box::new(protocol)));
        self
    }

    /// Adds an attack of one's own to the protocol called `protocol`.
    ///
    /// # Panics
    /// If there is no such protocol.
    #[must_use]
    pub fn with_attack(mut self, protocol: &str, attack: Attack) -> Self {
        let entry = self.0.iter_mut().find(|(spec, _)| spec.name() == protocol);
        let (spec, _) = entry.unwrap_or_else(|| panic!("there is no protocol {protocol}"));
        *spec = spec.clone().attack(attack);
        self
    }

    /// The protocol called `name`.
    pub fn get(&self, name: &str) -> Option<(&Spec, &dyn Protocol)> {
        let (spec, protocol) = self.0.iter().find(|(spec, _)| spec.name() == name)?;
        Some((spec, protocol.as_ref()))
    }

    /// Every protocol's declarations.
    #[doc(hidden)]
    pub fn specs(&self) -> impl Iterator<Item = &Spec> {
        self.0.iter().map(|(spec, _)| spec)
    }
}
