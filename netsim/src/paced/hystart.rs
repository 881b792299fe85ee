//! Linux's HyStart, which ends slow start before the first loss (Ha and Rhee, "Taming the
//! Elephants: New TCP Slow Start").

use crate::Nanos;

/// Acknowledgements that are further apart than this are not one train.
const LONGEST_GAP: Nanos = 2_000_000;
/// The round trip of a round is the shortest among its first so many acknowledgements.
const SAMPLES: u64 = 8;
/// It may grow by an eighth, but within these bounds.
const SMALLEST_INCREASE: Nanos = 4_000_000;
const LARGEST_INCREASE: Nanos = 16_000_000;

/// The acknowledgements of one flight, as they reach its sender.
pub(super) struct Acknowledgements {
    pub(super) count: u64,
    /// When the first and the last have come.
    pub(super) first: Nanos,
    pub(super) last: Nanos,
    /// When their flight left.
    pub(super) sent_at: Nanos,
}

/// What it has seen of the current round.
#[derive(Default)]
pub(super) struct HyStart {
    /// The round ends once anything beyond this place in the stream is acknowledged.
    pub(super) round_until: u64,
    round_start: Nanos,
    train_end: Nanos,
    samples: u64,
    shortest_sample: Nanos,
}

impl HyStart {
    pub(super) fn new_round(start: Nanos, until: u64) -> Self {
        Self {
            round_until: until,
            round_start: start,
            train_end: start,
            samples: 0,
            shortest_sample: Nanos::MAX,
        }
    }

    /// Whether `new` shows that the window fills a path with this `round_trip`.
    pub(super) fn is_path_full(&mut self, new: &Acknowledgements, round_trip: Nanos) -> bool {
        if new.first <= self.train_end.saturating_add(LONGEST_GAP) {
            self.train_end = new.last;
        }
        self.samples += new.count;
        self.shortest_sample = self.shortest_sample.min(new.first - new.sent_at);
        let increase = (round_trip / 8).clamp(SMALLEST_INCREASE, LARGEST_INCREASE);
        let has_long_train = self.train_end - self.round_start > round_trip / 2;
        has_long_train
            || (self.samples > SAMPLES
                && self.shortest_sample > round_trip.saturating_add(increase))
    }
}
