//! One environment and one adversary against both worlds, and the tests that compare them.

use std::collections::BTreeMap;

use statrs::distribution::{DiscreteCDF, Hypergeometric};
use uclab_runtime::Bug;
use uclab_runtime::sim::RunReport;
use uclab_runtime::uc::{Observation, Side};

use crate::runner::{Progress, in_parallel};
use crate::scenario::{Point, run_seed};

/// The most that all distribution tests of a point together err on equal worlds.
pub(crate) const FALSE_ALARM_RATE: f64 = 0.001;

const SIDES: [Side; 2] = [Side::Real, Side::Ideal];
const MESSAGE_SHAPES: &str = "message-shapes";

/// A test that told the worlds apart.
pub(crate) struct Difference {
    pub(crate) test: &'static str,
    pub(crate) evidence: String,
}

pub(crate) struct Comparison {
    /// Invariants first, then named distinguishers, then endings and message shapes.
    pub(crate) differences: Vec<Difference>,
    /// The distributions that were compared.
    pub(crate) tests: Vec<&'static str>,
    pub(crate) real_runs: Vec<RunReport>,
}

/// How often each value occurred in the real and in the ideal world.
type Counts = BTreeMap<String, [u64; 2]>;

pub(crate) fn compare(point: &Point, jobs: usize, progress: &Progress) -> Result<Comparison, Bug> {
    let layer = point.settings.choice("distinguish.layer");
    let worlds = point.experiment.comparison(layer).expect("it was built once to validate it");
    // Every run has a seed of its own, since the tests take the samples to be independent.
    let trials = in_parallel(2 * point.search.trials_per_world, jobs, |index| {
        let mut seen = Observation::default();
        let simulation = point.simulation(run_seed(point.seed, index as u64)).record_shapes();
        let report = simulation.run(|env| seen = worlds.observe(SIDES[index % 2], env))?;
        progress.count();
        Ok((seen, report))
    })?;

    let (mut broken, mut samples) = (Vec::new(), Vec::new());
    for (index, (seen, _)) in trials.iter().enumerate() {
        let once = seen.broken.iter().collect::<std::collections::BTreeSet<_>>();
        once.into_iter().for_each(|name| count(&mut broken, name, "", index));
        seen.distinguishers
            .iter()
            .for_each(|(name, value)| count(&mut samples, name, value, index));
    }
    for (index, (seen, report)) in trials.iter().enumerate() {
        count(&mut samples, "endings", seen.endings.trim_end_matches([' ', '|']), index);
        count(&mut samples, MESSAGE_SHAPES, &format!("{:x?}", report.message_shapes), index);
    }
    let per_world = point.search.trials_per_world as u64;
    let broken = broken.iter().map(|(test, counts)| Difference {
        test,
        evidence: format!("broken in {}", tally(counts[""], per_world)),
    });
    Ok(Comparison {
        differences: broken.chain(unequal(&samples, per_world)).collect(),
        tests: samples.iter().map(|(test, _)| *test).collect(),
        real_runs: trials.into_iter().step_by(2).map(|(_, report)| report).collect(),
    })
}

fn count(tests: &mut Vec<(&'static str, Counts)>, test: &'static str, value: &str, trial: usize) {
    let position = tests.iter().position(|(known, _)| *known == test).unwrap_or_else(|| {
        tests.push((test, Counts::new()));
        tests.len() - 1
    });
    tests[position].1.entry(value.to_owned()).or_default()[trial % 2] += 1;
}

fn tally([real, ideal]: [u64; 2], trials: u64) -> String {
    format!("{real} of {trials} real runs and {ideal} ideal ones")
}

/// Fisher's exact test on every value of every test, with Bonferroni's correction.
fn unequal(samples: &[(&'static str, Counts)], trials: u64) -> Vec<Difference> {
    let values: usize = samples.iter().map(|(_, counts)| counts.len()).sum();
    let difference = |(test, counts): &(&'static str, Counts)| {
        let tested = counts.iter().map(|(value, &counts)| (p_value(counts, trials), value, counts));
        let (p, value, counts) = tested.min_by(|a, b| a.0.total_cmp(&b.0))?;
        let value =
            if *test == MESSAGE_SHAPES { "one pattern" } else { &format!("`{}`", value.trim()) };
        let evidence = format!("{value} in {} (p = {p:.0e})", tally(counts, trials));
        (p * values as f64 <= FALSE_ALARM_RATE).then_some(Difference { test, evidence })
    };
    samples.iter().filter_map(difference).collect()
}

/// Two-sided. With as many trials in both worlds, the distribution is symmetric.
fn p_value(counts: [u64; 2], trials: u64) -> f64 {
    let [real, ideal] = counts.map(|count| count.min(trials));
    let split =
        Hypergeometric::new(2 * trials, real + ideal, trials).expect("counts fit the trials");
    (2.0 * split.cdf(real.min(ideal))).min(1.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn p_values_are_fishers() {
        // The lady tasting tea, then 2 / C(20, 10), then two equal samples.
        for (counts, trials, p) in
            [([3, 1], 4, 34.0 / 70.0), ([0, 10], 10, 2.0 / 184_756.0), ([500, 500], 1000, 1.0)]
        {
            assert!((p_value(counts, trials) / p - 1.0).abs() < 1e-9, "{counts:?}");
        }
    }

    #[test]
    fn equal_coins_raise_an_alarm_no_more_often_than_stated() {
        use statrs::distribution::{Binomial, Discrete};
        const TRIALS: u64 = 60;
        let (coin, mut alarm_rate) = (Binomial::new(0.5, TRIALS).unwrap(), 0.0);
        for (real, ideal) in (0..=TRIALS).flat_map(|a| (0..=TRIALS).map(move |b| (a, b))) {
            let sides = [("heads", [real, ideal]), ("tails", [TRIALS - real, TRIALS - ideal])];
            let counts =
                sides.into_iter().map(|(side, counts)| (side.to_owned(), counts)).collect();
            if !unequal(&[("coin", counts)], TRIALS).is_empty() {
                alarm_rate += coin.pmf(real) * coin.pmf(ideal);
            }
        }
        assert!(alarm_rate > 0.0 && alarm_rate <= FALSE_ALARM_RATE, "{alarm_rate}");
    }
}
