use std::hint::black_box;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use criterion::{Criterion, SamplingMode};
use serde_json::{Value, json};
use uclab::runtime::registry::Registry;
use uclab::runtime::sim::{Compute, Outcome, RunReport, Simulation};
use uclab_netsim::{Links, Topology};

/// A floor or a peer.
pub struct Reference {
    pub name: String,
    /// Times one unit of it, in nanoseconds.
    pub sample: Box<dyn FnMut() -> f64>,
}

/// Criterion's benchmarks, with a line each for the summary.
pub struct Figures {
    criterion: Criterion,
    summary: Vec<String>,
}

fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied()
}

impl Figures {
    pub fn new(criterion: Criterion) -> Self {
        Self { criterion, summary: Vec::new() }
    }

    /// Each sample is paired with one of `reference`, so that both see the same drift.
    pub fn measure(
        &mut self,
        name: &str,
        reference: &mut Reference,
        mut sample: impl FnMut() -> Duration,
    ) {
        let (group, function) = name.split_once('/').unwrap();
        let mut pairs = Vec::new();
        let mut group = self.criterion.benchmark_group(group);
        group.sampling_mode(SamplingMode::Flat).bench_function(function, |bencher| {
            let mut timed = |_| {
                let time = sample();
                pairs.push((time.as_nanos() as f64, (reference.sample)()));
                time
            };
            bencher.iter_custom(|count| (0..count).map(&mut timed).sum());
        });
        let figures = [|(own, _)| own, |(own, other)| own / other, |(_, other)| other];
        if let [Some(own), Some(ratio), Some(other)] =
            figures.map(|f: fn((f64, f64)) -> f64| median(pairs.iter().copied().map(f)))
        {
            let reference = &reference.name;
            self.summary.push(format!(
                "{name}: {:.2} us = {ratio:.2} x {reference} ({other:.2} ns)",
                own / 1e3
            ));
        }
    }

    pub fn summarize(self) {
        println!("\nMedians:\n{}", self.summary.join("\n"));
    }
}

pub fn time_each<T>(count: u32, mut work: impl FnMut() -> T) -> Duration {
    let start = Instant::now();
    (0..count).for_each(|_| drop(black_box(work())));
    start.elapsed() / count
}

fn simulate_with(protocol: &str, overrides: &Value, compute: Compute) -> RunReport {
    static REGISTRY: LazyLock<Registry> = LazyLock::new(uclab::registry);
    let (spec, protocol) = REGISTRY.get(protocol).unwrap();
    let mut settings = spec.defaults();
    overrides.as_object().unwrap().iter().for_each(|(key, value)| settings.set(key, value.clone()));
    let experiment = protocol.plan(&mut settings).unwrap();
    let parties = experiment.parties();
    let simulation = Simulation::new(spec, &parties).compute(compute);
    let simulation =
        simulation.network(Topology::uniform(parties.len(), 100_000_000), Links::default());
    let report = simulation.run(|env| experiment.run(env)).unwrap();
    assert_eq!(report.outcome, Outcome::Success);
    report
}

/// One measured run of `protocol`, with its defaults but for `overrides`.
pub fn simulate(protocol: &str, overrides: &Value) -> RunReport {
    simulate_with(protocol, overrides, Compute::measured(1, 1.0))
}

/// The CPU time of `parties` together, averaged over the phases called `name`.
pub fn cpu(report: &RunReport, name: &str, parties: &[&str]) -> Duration {
    let phases = Vec::from_iter(report.phases.iter().filter(|phase| phase.name == name));
    let times =
        phases.iter().flat_map(|phase| parties.iter().map(|p| phase.cpu_ns[&p.parse().unwrap()]));
    Duration::from_nanos(times.sum()) / phases.len() as u32
}

/// The wall time per message of 10 rounds of 100 bytes, with free computation.
pub fn kernel() -> Duration {
    let settings = json!({ "params.n": 64, "params.rounds": 10 });
    time_each(1, || simulate_with("all-to-all", &settings, Compute::FREE)) / (64 * 63 * 10)
}
