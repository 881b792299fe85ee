//! The latencies of a set of requests, among which a failed one counts as never ending.

use hdrhistogram::Histogram;
use uclab_netsim::Nanos;

pub(super) struct Latencies {
    completed: Histogram<u32>,
    total: u128,
    failed: u64,
}

impl Latencies {
    /// Quantiles are right to this many decimal `digits`.
    pub(super) fn new(digits: u8) -> Self {
        Self { completed: Histogram::new(digits).expect("a valid precision"), total: 0, failed: 0 }
    }

    pub(super) fn complete(&mut self, latency: Nanos) {
        self.completed.record(latency).expect("the histogram grows");
        self.total += u128::from(latency);
    }

    pub(super) fn fail(&mut self) {
        self.failed += 1;
    }

    pub(super) fn completed(&self) -> u64 {
        self.completed.len()
    }

    pub(super) fn failed(&self) -> u64 {
        self.failed
    }

    /// `None` if there was no request, or if one failed.
    pub(super) fn mean(&self) -> Option<Nanos> {
        let mean = self.total.checked_div(self.completed.len().into())?;
        (self.failed == 0).then_some(mean as Nanos)
    }

    /// The time within which so many `thousandths` of all requests ended, if they did.
    pub(super) fn quantile(&self, thousandths: u64) -> Option<Nanos> {
        let completed = self.completed.len();
        let rank = (thousandths * (completed + self.failed)).div_ceil(1000);
        // The histogram rounds a rank up, so half a request less keeps rounding errors harmless.
        let among_completed = (rank as f64 - 0.5) / completed as f64;
        (1..=completed).contains(&rank).then(|| self.completed.value_at_quantile(among_completed))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn failed_requests_rank_behind_all_others() {
        let mut latencies = Latencies::new(3);
        assert_eq!((latencies.quantile(500), latencies.mean()), (None, None));
        (1..=95).for_each(|latency| latencies.complete(latency));
        assert_eq!((latencies.quantile(500), latencies.mean()), (Some(48), Some(48)));
        (0..5).for_each(|_| latencies.fail());
        assert_eq!([500, 950, 951].map(|q| latencies.quantile(q)), [Some(50), Some(95), None]);
        assert_eq!(latencies.mean(), None);
    }
}
