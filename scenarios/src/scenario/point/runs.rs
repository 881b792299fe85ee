//! Making a point's runs, and judging them.

use serde_json::Value;
use uclab_quic::{QuicNetwork, Stack};
use uclab_runtime::registry::Attack;
use uclab_runtime::sim::{RunReport, Simulation};

use super::Point;
use crate::machine;
use crate::scenario::{Model, Packets, run_seed};

impl<'r> Point<'r> {
    /// Whether a stored `report` can be that of this point's run number `run`.
    pub(crate) fn fits(&self, run: u64, report: &RunReport) -> bool {
        report.seed == run_seed(self.seed, run)
            && report.rule_firings.len() >= self.threat.rules.len()
            && report.is_consistent()
    }

    /// Whether its runs are charged for their hosts' network stacks.
    pub(crate) fn has_stack(&self) -> bool {
        self.measured && matches!(self.model, Model::Quic(_))
    }

    /// This machine's stack, if runs are charged for it.
    pub(crate) fn stack(&self) -> Option<Stack> {
        self.has_stack().then(machine::stack)?
    }

    /// One run, ready to start.
    pub(crate) fn simulation(&self, seed: u64) -> Simulation<'r> {
        self.simulation_with(seed, self.stack())
    }

    /// The same with the stack of an earlier run.
    pub(crate) fn simulation_with(&self, seed: u64, stack: Option<Stack>) -> Simulation<'r> {
        // The scenario's own rules come first, so that their numbers are those of the file.
        let attack_rules = self.threat.attack.iter().flat_map(Attack::rules);
        let rules = Vec::from_iter(self.threat.rules.iter().cloned().chain(attack_rules));
        let simulation = Simulation::new(self.spec, &self.parties)
            .seed(seed)
            .compute(self.compute)
            .workload(self.workload.clone())
            .artifacts(self.artifacts)
            .corrupt(&self.threat.corrupt)
            .rushing(self.threat.rushing)
            .eavesdropping(self.threat.eavesdropping)
            .rules(&rules)
            .skip(&self.threat.skipped);
        let simulation = match self.model {
            Model::Flow(links) => simulation.network(self.topology.clone(), links),
            Model::Quic(Packets { access, window, warm }) => {
                let scale = self.settings.get("compute.scale").and_then(Value::as_f64);
                let stack = stack.unwrap_or_default().scaled(scale.unwrap_or(1.0));
                let network = QuicNetwork::new(self.topology.clone(), access, window, warm, seed);
                simulation.transport(network.with_stack(stack))
            }
            Model::Live(_) => simulation,
        };
        match self.threat.attack.map(|attack| attack.build(&self.settings, &self.threat.corrupt)) {
            Some(attack) => simulation.attack(attack.expect("it was built once to validate it")),
            None => simulation,
        }
    }

    /// Why `runs`, each with its number, fail the scenario, if they do.
    pub(crate) fn failures(&self, runs: Vec<(u64, &RunReport)>) -> Vec<String> {
        let mut violations =
            runs.iter().filter_map(|(number, run)| Some((number, self.expect.violation(run)?)));
        let first = violations.next().map(|(number, violation)| match violations.count() {
            _ if self.runs == 1 => violation,
            0 => format!("{violation} in run {number}"),
            more => format!("{violation} in run {number}, and {more} more runs fail"),
        });
        let violation = first.map(|text| (&self.expect.place, text));
        // A shard cannot tell whether a rule fired in another's runs.
        let is_whole = runs.len() as u64 == self.runs;
        let idle = is_whole.then(|| self.threat.idle_parts(runs.iter().map(|(_, run)| *run)));
        let all = violation.into_iter().chain(idle.into_iter().flatten());
        all.map(|(place, text)| self.blame(place, text)).collect()
    }
}
