//! One suite per functionality, run against every combination of realisations.

mod commitments;
mod keygen;
mod multiplication;
mod transfers;
mod wire;

use uclab_runtime::adversary::{Action, Rule};
use uclab_runtime::codec::Mutation;
use uclab_runtime::registry::{Settings, Spec};
use uclab_runtime::sim::{RunReport, Simulation};
use uclab_runtime::{Env, PartyId};

const CHEATER: PartyId = PartyId::server(2);

/// A block's declarations, with one choice of realisations.
#[derive(Clone)]
struct Stack {
    spec: Spec,
    settings: Settings,
}

/// Every way to realise the functionalities that `declare` declares.
fn stacks(declare: fn(Spec) -> Spec) -> Vec<Stack> {
    let spec = Spec::new("test", "").with(declare);
    let mut stacks = vec![Stack { settings: spec.defaults(), spec: spec.clone() }];
    for functionality in spec.functionalities() {
        let (name, choices) = (functionality.name, functionality.realizations);
        let with_each =
            |stack: Stack| choices.iter().map(move |choice| stack.clone().with(name, choice));
        stacks = stacks.into_iter().flat_map(with_each).collect();
    }
    stacks
}

impl Stack {
    fn with(mut self, functionality: &str, choice: &str) -> Self {
        self.settings.set(&format!("realize.{functionality}"), choice);
        self
    }

    fn is_ideal(&self, functionality: &str) -> bool {
        self.settings.choice(&format!("realize.{functionality}")) == "ideal"
    }

    /// Servers `1..=n`, of which [`CHEATER`] is corrupt.
    fn simulation(&self, n: u16) -> Simulation<'_> {
        Simulation::new(&self.spec, &PartyId::servers(n)).corrupt(&[CHEATER])
    }

    fn run(&self, n: u16, rules: &[Rule], environment: impl FnOnce(&mut Env)) -> RunReport {
        self.simulation(n).rules(rules).run(environment).unwrap()
    }
}

fn plus_one(message: &str, field: &str) -> Rule {
    Rule::new(Action::Tamper { field: field.into(), with: Mutation::PlusOne }).on(message)
}

/// The first abort's check and culprit.
fn cause(report: &RunReport) -> Option<(&str, Option<PartyId>)> {
    report.aborts.first().map(|abort| (&*abort.check, abort.culprit))
}
