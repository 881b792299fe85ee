//! Our side of each benchmark: whole runs of the registry's protocols.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use uclab_netsim::{Access, LinkLimits, PacedNetwork, Protocol, Topology};
use uclab_runtime::PartyId;
use uclab_runtime::registry::Registry;
use uclab_runtime::sim::{Compute, Observer, Outcome, RunReport, Simulation};

use crate::harness::time_each;

const ROUND_TRIP: u64 = 100_000_000;

fn simulate_with(
    protocol: &str,
    overrides: &Value,
    links: LinkLimits,
    adjust: impl FnOnce(Simulation) -> Simulation,
) -> RunReport {
    static REGISTRY: LazyLock<Registry> = LazyLock::new(uclab::registry);
    let (spec, protocol) = REGISTRY.get(protocol).unwrap();
    let mut settings = spec.defaults();
    overrides.as_object().unwrap().iter().for_each(|(key, value)| settings.set(key, value.clone()));
    let experiment = protocol.plan(&mut settings).unwrap();
    let parties = experiment.parties();
    let topology = Topology::uniform(parties.len(), ROUND_TRIP);
    let simulation = adjust(Simulation::new(spec, &parties).network(topology, links));
    let report = simulation.run(|env| experiment.run(env)).unwrap();
    assert_eq!(report.outcome, Outcome::Success);
    report
}

/// The CPU time of `parties` together, averaged over the phases called `phase`, in one run of
/// `protocol` with its defaults but for `overrides`.
pub fn cpu(protocol: &str, overrides: &Value, phase: &str, parties: &[&str]) -> Duration {
    let compute = Compute::measured(1, 1.0);
    let report =
        simulate_with(protocol, overrides, LinkLimits::default(), |run| run.compute(compute));
    let phases = Vec::from_iter(report.phases.iter().filter(|own| own.name == phase));
    let times =
        phases.iter().flat_map(|phase| parties.iter().map(|p| phase.cpu_ns[&p.parse().unwrap()]));
    Duration::from_nanos(times.sum()) / phases.len() as u32
}

#[derive(Clone, Default)]
struct PhaseStarts(Rc<RefCell<Vec<(&'static str, Instant)>>>);

impl Observer for PhaseStarts {
    fn phase(&self, name: &'static str, _: usize) {
        self.0.borrow_mut().push((name, Instant::now()));
    }

    fn progress(&self, _: PartyId, _: f64) {}
}

/// The wall time of all servers' expansion, on a pool of `threads`.
pub fn expansion_wall(overrides: &Value, threads: usize) -> Duration {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
        let starts = PhaseStarts::default();
        let observer = Box::new(starts.clone());
        simulate_with("tbbs", overrides, LinkLimits::default(), |run| run.observer(observer));
        let starts = starts.0.take();
        let expand = starts.iter().position(|(name, _)| *name == "expand").unwrap();
        starts[expand + 1].1 - starts[expand].1
    })
}

/// The wall time per message of `all-to-all`, with 100 bytes and free computation.
pub fn kernel(parties: u32, rounds: u32, links: LinkLimits) -> Duration {
    per_message(parties, rounds, links, |run| run)
}

/// The same under the paced model.
pub fn paced_kernel(parties: u32, rounds: u32, bits_per_second: u64) -> Duration {
    let mut access = Access::default();
    (access.bandwidth, access.queue) = (bits_per_second, 100_000_000);
    let (topology, quic) = (Topology::uniform(parties as usize, ROUND_TRIP), Protocol::Quic);
    per_message(parties, rounds, LinkLimits::default(), |run| {
        run.transport(PacedNetwork::new(
            topology.clone(),
            access,
            quic,
            quic.default_window(),
            true,
            0,
        ))
    })
}

fn per_message(
    parties: u32,
    rounds: u32,
    links: LinkLimits,
    adjust: impl Fn(Simulation) -> Simulation,
) -> Duration {
    let settings = json!({ "params.n": parties, "params.rounds": rounds });
    let run = || simulate_with("all-to-all", &settings, links, &adjust);
    time_each(1, run) / (parties * (parties - 1) * rounds)
}
