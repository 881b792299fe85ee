use std::hint::black_box;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use criterion::{Criterion, SamplingMode};
use serde_json::{Value, json};
use uclab::runtime::registry::Registry;
use uclab::runtime::sim::{Compute, Outcome, RunReport, Simulation};
use uclab_netsim::{Links, Topology};

/// Criterion's benchmarks, with their medians kept for the summary.
pub struct Figures {
    criterion: Criterion,
    /// Name, nanoseconds, and the name of the figure to compare with.
    medians: Vec<(String, f64, Option<String>)>,
}

impl Figures {
    pub fn new(criterion: Criterion) -> Self {
        Self { criterion, medians: Vec::new() }
    }

    /// A floor or a peer. One `sample` covers `units` of it.
    pub fn measure_reference(
        &mut self,
        name: &str,
        units: u32,
        mut sample: impl FnMut() -> Duration,
    ) {
        let median = self.median(name, &mut sample).unwrap_or_else(|| {
            // A filter on the command line must not cost the other figures their ratios.
            let mut samples = [(); 5].map(|()| sample());
            *samples.select_nth_unstable(2).1
        });
        self.medians.push((name.into(), median.as_nanos() as f64 / f64::from(units), None));
    }

    pub fn measure(&mut self, name: &str, reference: &str, mut sample: impl FnMut() -> Duration) {
        if let Some(median) = self.median(name, &mut sample) {
            self.medians.push((name.into(), median.as_nanos() as f64, Some(reference.into())));
        }
    }

    fn median(&mut self, name: &str, sample: &mut dyn FnMut() -> Duration) -> Option<Duration> {
        let (group, function) = name.split_once('/').unwrap();
        let mut samples = Vec::new();
        let mut group = self.criterion.benchmark_group(group);
        group.sampling_mode(SamplingMode::Flat).bench_function(function, |bencher| {
            bencher.iter_custom(|count| {
                let start = samples.len();
                samples.extend((0..count).map(|_| sample()));
                samples[start..].iter().sum()
            });
        });
        samples.sort();
        samples.get(samples.len() / 2).copied()
    }

    pub fn summarize(self) {
        println!("\nMedians:");
        for (name, nanoseconds, reference) in &self.medians {
            let reference = self.medians.iter().find(|other| Some(&other.0) == reference.as_ref());
            let ratio =
                reference.map(|(other, time, _)| format!(" = {:.2} x {other}", nanoseconds / time));
            println!("{name}: {:.4} us{}", nanoseconds / 1e3, ratio.unwrap_or_default());
        }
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
