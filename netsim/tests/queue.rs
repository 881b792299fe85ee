//! The event queue against a sorted set.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use uclab_netsim::EventQueue;

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    /// A step pushes a time and a rank, or pops.
    #[test]
    fn events_come_by_time_then_rank_then_age(
        steps in prop::collection::vec(prop::option::weighted(0.6, (0..8u64, 0..3u64)), 0..200),
    ) {
        let (mut queue, mut sorted) = (EventQueue::default(), BTreeSet::new());
        for (age, step) in steps.into_iter().chain([None; 200]).enumerate() {
            match step {
                Some((time, rank)) => {
                    queue.push(time, rank, age);
                    sorted.insert((time, rank, age));
                }
                None => prop_assert_eq!(queue.pop(), sorted.pop_first().map(|(time, _, age)| (time, age))),
            }
            prop_assert_eq!(queue.next_time(), sorted.first().map(|(time, ..)| *time));
        }
    }
}
