//! Making a point's runs, and judging them.

use std::collections::{BTreeMap, BTreeSet};

use uclab_netsim::PacedNetwork;
use uclab_quic::{QuicNetwork, Stack};
use uclab_runtime::registry::Attack;
use uclab_runtime::sim::{Outcome, RunReport, Simulation};

use super::Point;
use crate::error::Place;
use crate::machine;
use crate::output::format;
use crate::results::PointResult;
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
            .compute(self.costs.for_the_runtime())
            .costs(&self.costs.declared)
            .machines(&self.machines)
            .warmup(self.warmup)
            .workload(self.workload.clone())
            .artifacts(self.artifacts)
            .faults(&self.faults.list)
            .volatile_stores(self.threat.has_volatile_stores)
            .corrupt(&self.threat.corrupt)
            .moves(&self.threat.moves)
            .rushing(self.threat.rushing)
            .eavesdropping(self.threat.eavesdropping)
            .rules(&rules)
            .skip(&self.threat.skipped);
        let simulation = match self.model {
            Model::Flow(_) | Model::Live(_) => {
                simulation.network(self.topology.clone(), self.model.limits())
            }
            Model::Paced(Packets { access, window, warm }, protocol) => simulation.transport(
                PacedNetwork::new(self.topology.clone(), access, protocol, window, warm, seed),
            ),
            Model::Quic(Packets { access, window, warm }) => {
                let stack_of = |host: usize| {
                    stack
                        .unwrap_or_default()
                        .scaled(self.machines[host].scale.unwrap_or(self.costs.scale))
                };
                simulation.transport(
                    QuicNetwork::new(self.topology.clone(), access, window, warm, seed)
                        .with_stacks(stack_of),
                )
            }
        };
        match self
            .threat
            .attack
            .map(|attack| attack.build(&self.settings, &self.threat.ever_corrupt))
        {
            Some(attack) => simulation.attack(attack.expect("it was built once to validate it")),
            None => simulation,
        }
    }

    /// How `runs`, each with its number, differ from `[expect]`, if they do.
    pub(crate) fn unmet_expectation(&self, runs: &[(u64, &RunReport)]) -> Option<String> {
        let mut violations =
            runs.iter().filter_map(|(number, run)| Some((number, self.expect.violation(run)?)));
        let (number, violation) = violations.next()?;
        let text = match violations.count() {
            _ if self.runs == 1 => violation,
            0 => format!("{violation} in run {number}"),
            more => format!("{violation} in run {number}, and {more} more runs fail"),
        };
        Some(self.blame(&self.expect.place, text))
    }

    /// The bounds that the runs of `result`, which have these `numbers`, do not keep.
    pub(crate) fn broken_bounds(&self, result: &PointResult, numbers: &[u64]) -> Vec<String> {
        let broken = self.expect.broken_bounds(result, numbers).into_iter();
        broken.map(|(place, text)| self.blame(place, text)).collect()
    }

    /// The declared steps that the protocol may not have, each with the failure if no run takes it.
    pub(crate) fn unverified_costs(&self) -> impl Iterator<Item = (&String, String)> {
        self.costs.unverified.iter().map(|(step, place)| {
            let what = format!("the cost of `{step}` had no effect, as no party took that step");
            (step, self.blame(place, what))
        })
    }

    /// The spans in `runs` that are free, although costs are declared.
    pub(crate) fn spans_without_cost<'a>(&self, runs: &'a [RunReport]) -> BTreeSet<&'a String> {
        let (costs, phases) = (&self.costs.declared, runs.iter().flat_map(|run| &run.phases));
        let has_cost = |span: &str| {
            costs.keys().any(|step| {
                step.rsplit('/').next().is_some_and(|own| own.eq_ignore_ascii_case(span))
            })
        };
        let spans = phases.flat_map(|phase| &phase.spans).map(|(span, _)| span);
        spans.filter(|span| !costs.is_empty() && !has_cost(span)).collect()
    }

    /// What the scenario asked for that made no difference in any of `runs`.
    pub(crate) fn idle_parts<'a>(
        &self,
        runs: impl Iterator<Item = &'a RunReport> + Clone,
    ) -> Vec<(&Place, String)> {
        [self.threat.idle_parts(runs.clone()), self.faults.idle(runs)].concat()
    }

    /// Why `runs`, each with its number, fail the scenario, if they do.
    pub(crate) fn failures(&self, runs: Vec<(u64, &RunReport)>) -> Vec<String> {
        let mut failures = Vec::new();
        // A shard cannot tell whether a rule fired in another's runs.
        if runs.len() as u64 == self.runs {
            failures = self.idle_parts(runs.iter().map(|(_, run)| *run));
        }
        let idle = failures.into_iter().map(|(place, text)| self.blame(place, text));
        self.unmet_expectation(&runs).into_iter().chain(idle).collect()
    }

    /// What the names in `runs` mean, for a report that has no registry.
    pub(crate) fn meanings(&self, runs: &[RunReport]) -> BTreeMap<String, String> {
        let is_named = |name: &str, run: &RunReport| {
            let aborts = run.aborts.iter().map(|abort| &abort.check);
            let findings = run.adversary_won.iter().chain(&run.damage);
            aborts.chain(&run.ignored_failures).chain(findings).any(|own| own == name)
        };
        let checks = self.spec.checks().iter().map(|own| ("check", own.name, own.summary));
        let findings = self.spec.findings().iter().map(|own| ("finding", own.name, own.summary));
        let named =
            checks.chain(findings).filter(|own| runs.iter().any(|run| is_named(own.1, run)));
        let attack = self.threat.attack.map(|own| ("attack", own.name, own.summary));
        named
            .chain(attack)
            .map(|(kind, name, text)| (format!("{kind}.{name}"), text.into()))
            .collect()
    }

    /// What `--strict` holds against `runs`, beyond the scenario's own expectations.
    pub(crate) fn strict_failures(&self, runs: &[RunReport]) -> Vec<String> {
        let unsuccessful = runs.iter().filter(|run| run.outcome != Outcome::Success).count();
        let unsuccessful = (unsuccessful > 0)
            .then(|| format!("{} did not succeed", format::count(unsuccessful, "run")));
        let findings = BTreeSet::from_iter(runs.iter().flat_map(|run| self.expect.unnamed(run)));
        let findings = (!findings.is_empty()).then(|| {
            format!("the referee found {}, which [expect] does not name", format::list(findings))
        });
        let all = unsuccessful.into_iter().chain(findings);
        all.map(|what| self.blame(&self.place, format!("--strict, and {what}"))).collect()
    }
}
