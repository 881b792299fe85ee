//! The median of a sample, with a confidence interval that assumes no distribution.

use statrs::distribution::{Binomial, DiscreteCDF};

const CONFIDENCE: f64 = 0.95;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Summary {
    pub(crate) count: usize,
    /// The lower median, so that it is a value that occurred.
    pub(crate) median: u64,
    pub(crate) low: u64,
    pub(crate) high: u64,
    /// How likely the true median is within `low..=high`. Below six values even their whole range
    /// falls short of 95%.
    pub(crate) confidence: f64,
}

impl Summary {
    pub(crate) fn of(values: impl IntoIterator<Item = u64>) -> Option<Self> {
        let mut values = Vec::from_iter(values);
        values.sort_unstable();
        let (count, middle) = (values.len(), values.len().checked_sub(1)? / 2);
        // The number of values below the true median is binomial.
        let below = Binomial::new(0.5, count as u64).expect("one half is a probability");
        let confidence = |trimmed: usize| 1.0 - 2.0 * below.cdf(trimmed as u64);
        let enough = Vec::from_iter(0..=middle).partition_point(|&k| confidence(k) >= CONFIDENCE);
        let trimmed = enough.saturating_sub(1);
        Some(Self {
            count,
            median: values[middle],
            low: values[trimmed],
            high: values[count - 1 - trimmed],
            confidence: confidence(trimmed).max(0.0),
        })
    }

    pub(crate) fn has_full_confidence(&self) -> bool {
        self.confidence >= CONFIDENCE
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn intervals_are_those_of_the_sign_tests_tables() {
        for (count, ranks, confidence) in [
            (1, [1, 1, 1], 0.0),
            (5, [1, 3, 5], 0.9375),
            (6, [1, 3, 6], 0.96875),
            (10, [2, 5, 9], 0.9785),
            (100, [40, 50, 61], 0.9648),
        ] {
            let summary = Summary::of((1..=count).rev()).unwrap();
            assert_eq!([summary.low, summary.median, summary.high], ranks);
            assert!((summary.confidence - confidence).abs() < 1e-4, "{summary:?}");
        }
        assert_eq!(Summary::of([]), None);
    }
}
