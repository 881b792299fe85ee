//! A rate of requests that changes over time.

use uclab_netsim::Nanos;

/// Requests per second. Between two stages it changes linearly, and before the first and after
/// the last it stays as it is there.
#[derive(Clone, Debug)]
pub struct Rate {
    /// Each stage's time and rate. The first is at time 0, and times never fall.
    stages: Vec<(Nanos, f64)>,
}

impl Rate {
    /// A rate that never changes.
    pub fn steady(per_second: f64) -> Self {
        Self { stages: vec![(0, per_second)] }
    }

    /// From times with their rates. Two stages at one time make a step. `None` if there is no
    /// stage, or if one comes before the stage that it follows.
    pub fn staged(mut stages: Vec<(Nanos, f64)>) -> Option<Self> {
        stages.insert(0, (0, stages.first()?.1));
        stages.is_sorted_by_key(|(at, _)| *at).then_some(Self { stages })
    }

    /// From `start` on, the stretches in which it is linear. The last never ends.
    fn ramps_from(&self, start: Nanos) -> impl Iterator<Item = Ramp> {
        let first = self.stages.partition_point(|(at, _)| *at <= start) - 1;
        (first..self.stages.len()).map(move |position| {
            let (at, rate) = self.stages[position];
            let (end, last_rate) = *self.stages.get(position + 1).unwrap_or(&(Nanos::MAX, rate));
            let slope = (last_rate - rate) / seconds(end - at).max(f64::MIN_POSITIVE);
            let own_start = at.max(start);
            match end == at {
                true => Ramp { start: at, end, rate, slope: 0.0 },
                false => Ramp {
                    start: own_start,
                    end,
                    rate: rate + slope * seconds(own_start - at),
                    slope,
                },
            }
        })
    }

    /// The requests that are due up to the time `end`.
    pub fn requests_until(&self, end: Nanos) -> f64 {
        let ramps = self.ramps_from(0).take_while(|ramp| ramp.start < end);
        ramps.map(|ramp| ramp.requests_until(end)).sum()
    }

    /// The highest rate before the time `end`.
    pub fn peak_until(&self, end: Nanos) -> f64 {
        let ramps = self.ramps_from(0).take_while(|ramp| ramp.start < end);
        ramps.map(|ramp| ramp.rate.max(ramp.rate_at(end))).fold(0.0, f64::max)
    }

    /// The nanoseconds from `start` until so many `requests` have become due, if they ever do.
    pub(crate) fn time_for(&self, start: Nanos, mut requests: f64) -> Option<f64> {
        for ramp in self.ramps_from(start) {
            let within = ramp.requests_until(ramp.end);
            if requests < within {
                return Some((ramp.start - start) as f64 + ramp.time_for(requests));
            }
            requests -= within;
        }
        None
    }
}

/// A stretch of time in which the rate is linear.
struct Ramp {
    start: Nanos,
    end: Nanos,
    /// The rate at its start, and by how much that grows in a second.
    rate: f64,
    slope: f64,
}

impl Ramp {
    fn rate_at(&self, time: Nanos) -> f64 {
        self.rate + self.slope * seconds(time.min(self.end) - self.start)
    }

    fn requests_until(&self, time: Nanos) -> f64 {
        (self.rate + self.rate_at(time)) / 2.0 * seconds(time.min(self.end) - self.start)
    }

    /// Solves `rate * x + slope * x^2 / 2 = requests`, in the form that is exact without a slope.
    fn time_for(&self, requests: f64) -> f64 {
        if requests == 0.0 {
            return 0.0;
        }
        let rate_then = (self.rate * self.rate + 2.0 * self.slope * requests).max(0.0).sqrt();
        requests * 1e9 / ((self.rate + rate_then) / 2.0)
    }
}

fn seconds(time: Nanos) -> f64 {
    time as f64 / 1e9
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: Nanos = 1_000_000_000;

    #[test]
    fn the_requests_are_the_area_under_the_rate() {
        // A pause, a step, a ramp up, and a ramp down to nothing.
        let stages = [(1, 0.0), (1, 10.0), (3, 30.0), (4, 0.0)];
        let rate = Rate::staged(stages.map(|(at, rate)| (at * SECOND, rate)).into()).unwrap();
        for (second, requests) in [(1, 0.0), (2, 15.0), (3, 40.0)] {
            assert_eq!(rate.requests_until(second * SECOND), requests);
            assert_eq!(rate.time_for(0, requests), Some((second * SECOND) as f64));
        }
        assert_eq!(rate.time_for(2 * SECOND, 25.0), Some(1e9));
        assert_eq!((rate.requests_until(9 * SECOND), rate.time_for(0, 55.0)), (55.0, None));
        assert_eq!([2, 9].map(|second| rate.peak_until(second * SECOND)), [20.0, 30.0]);
        assert!(Rate::staged(vec![(2, 1.0), (1, 1.0)]).is_none());
    }
}
