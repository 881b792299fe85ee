//! Pairs each sample with one of a floor or a peer.

use std::hint::black_box;
use std::time::{Duration, Instant};

use criterion::{Criterion, SamplingMode};

/// A floor or a peer.
pub struct Reference {
    pub name: String,
    /// Times one unit of it, in nanoseconds.
    pub sample: Box<dyn FnMut() -> f64>,
}

impl Reference {
    pub fn new(name: &str, mut sample: impl FnMut() -> Duration + 'static) -> Self {
        Self { name: name.into(), sample: Box::new(move || sample().as_nanos() as f64) }
    }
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
                "{name}: {:.2} us = {ratio:.3} x {reference} ({other:.2} ns)",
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
