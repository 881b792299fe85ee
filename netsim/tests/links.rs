//! The flow model against closed formulas and against a naive fluid simulation.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use uclab_netsim::{FlowNetwork, LinkLimits, Nanos, Topology};

const MS: Nanos = 1_000_000;
const HOSTS: usize = 4;
/// A byte takes a microsecond.
const BANDWIDTH: u64 = 8_000_000;

#[derive(Clone, Copy, Debug)]
struct Send {
    at: Nanos,
    from: usize,
    to: usize,
    bytes: u64,
}

fn send(at: Nanos, from: usize, to: usize, bytes: u64) -> Send {
    Send { at, from, to, bytes }
}

/// (arrival, index of the send), in the order of delivery.
fn deliveries(topology: Topology, links: LinkLimits, sends: &[Send]) -> Vec<(Nanos, usize)> {
    let mut network = FlowNetwork::new(topology, links, 7);
    let mut delivered = Vec::new();
    for (index, send) in sends.iter().enumerate() {
        while let Some(now) = network.next_time().filter(|&now| now <= send.at) {
            delivered.extend(network.step().map(|index| (now, index)));
        }
        network.send(send.at, send.from, send.to, send.bytes, index);
    }
    delivered.extend(network.drain());
    delivered
}

fn arrivals(round_trip: Nanos, links: LinkLimits, sends: &[Send]) -> Vec<Nanos> {
    let mut delivered = deliveries(Topology::uniform(HOSTS, round_trip), links, sends);
    delivered.sort_by_key(|&(_, index)| index);
    delivered.into_iter().map(|(time, _)| time).collect()
}

fn limited() -> LinkLimits {
    LinkLimits::default().with_bandwidth(BANDWIDTH)
}

#[test]
fn an_uplink_and_a_downlink_are_shared_equally() {
    let fan_out = [send(0, 0, 1, 1000), send(0, 0, 2, 3000)];
    assert_eq!(arrivals(20 * MS, limited(), &fan_out), [12 * MS, 14 * MS]);
    let fan_in = [send(0, 1, 0, 1000), send(0, 2, 0, 3000)];
    assert_eq!(arrivals(20 * MS, limited(), &fan_in), [12 * MS, 14 * MS]);
}

#[test]
fn one_link_carries_its_messages_in_turn_and_directions_are_independent() {
    let sends = [send(0, 0, 1, 3000), send(0, 0, 1, 1000), send(0, 1, 0, 1000)];
    assert_eq!(arrivals(20 * MS, limited(), &sends), [13 * MS, 14 * MS, 11 * MS]);
}

#[test]
fn transfers_that_reach_a_downlink_at_different_times_do_not_compete() {
    let round_trips = vec![vec![2 * MS, 200 * MS], vec![100 * MS, 2 * MS]];
    let topology = Topology::placed(vec![0, 0, 1], round_trips);
    let delivered = deliveries(topology, limited(), &[send(0, 1, 0, 5000), send(0, 2, 0, 5000)]);
    assert_eq!(delivered, [(6 * MS, 0), (55 * MS, 1)]);
}

#[test]
fn a_window_caps_a_link_at_one_window_per_round_trip() {
    let sends = [send(0, 0, 1, 4000), send(0, 0, 1, 1000)];
    for links in [LinkLimits::default(), limited()] {
        assert_eq!(arrivals(100 * MS, links.with_window(1000), &sends), [450 * MS, 550 * MS]);
    }
    let roomy = limited().with_window(1 << 30);
    assert_eq!(arrivals(100 * MS, roomy, &sends), [54 * MS, 55 * MS]);
}

#[test]
fn jitter_is_uniform_up_to_its_bound() {
    let sends: Vec<_> = (0..4000).map(|k| send(k * 10 * MS, 0, 1, 1)).collect();
    let arrived = arrivals(0, LinkLimits::default().with_jitter(4 * MS - 1), &sends);
    let mut quarters = [0; 4];
    for (send, arrival) in sends.iter().zip(arrived) {
        quarters[((arrival - send.at) / MS) as usize] += 1;
    }
    assert!(quarters.iter().all(|count| (900..1100).contains(count)), "{quarters:?}");
}

/// When each send leaves its pipe, by recomputing every rate at every change.
fn fluid_finishes(sends: &[Send], pipe_of: fn(&Send) -> usize) -> Vec<f64> {
    let mut left: Vec<f64> = sends.iter().map(|send| send.bytes as f64 * 1000.0).collect();
    let mut finishes = vec![f64::NAN; sends.len()];
    let mut now = 0.0;
    while finishes.iter().any(|finish| finish.is_nan()) {
        let open = |i: usize| finishes[i].is_nan() && sends[i].at as f64 <= now;
        let link = |i: usize| (sends[i].from, sends[i].to);
        let heads: Vec<usize> = (0..sends.len())
            .filter(|&i| open(i) && !(0..i).any(|j| open(j) && link(j) == link(i)))
            .collect();
        let sharers = |i: usize| {
            heads.iter().filter(|&&j| pipe_of(&sends[j]) == pipe_of(&sends[i])).count() as f64
        };
        let starts = sends.iter().map(|send| send.at as f64).filter(|&at| at > now);
        let ends = heads.iter().map(|&i| now + left[i] * sharers(i));
        let next = starts.chain(ends).fold(f64::MAX, f64::min);
        for &i in &heads {
            left[i] -= (next - now) / sharers(i);
            if left[i] < 1e-3 {
                finishes[i] = next;
            }
        }
        now = next;
    }
    finishes
}

fn traffic() -> impl Strategy<Value = Vec<Send>> {
    let one = (0..20 * MS, 0..HOSTS, 1..HOSTS, 0..10_000u64)
        .prop_map(|(at, from, hop, bytes)| send(at, from, (from + hop) % HOSTS, bytes));
    prop::collection::vec(one, 1..40).prop_map(|mut sends| {
        sends.sort_by_key(|send| send.at);
        sends
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn an_idle_link_follows_the_formula(
        at in 0..1000 * MS,
        half_trip in 0..200 * MS,
        bytes in 0..1u64 << 28,
        bandwidth in 1_000..100_000_000_000u64,
    ) {
        let links = LinkLimits::default().with_bandwidth(bandwidth);
        let expected = at + (bytes * 8_000_000_000).div_ceil(bandwidth) + half_trip;
        prop_assert_eq!(arrivals(2 * half_trip, links, &[send(at, 0, 1, bytes)]), [expected]);
    }

    #[test]
    fn the_two_directions_add_up_to_the_round_trip(round_trip in 0..1000 * MS) {
        prop_assert_eq!(Topology::uniform(2, round_trip).round_trip(0, 1), round_trip);
    }

    #[test]
    fn sharing_matches_a_fluid_simulation(sends in traffic()) {
        let up = fluid_finishes(&sends, |send| send.from);
        let down = fluid_finishes(&sends, |send| send.to);
        for (i, arrival) in arrivals(6 * MS, limited(), &sends).into_iter().enumerate() {
            let expected = up[i].max(down[i]) + (3 * MS) as f64;
            // Each finish is rounded up to a whole nanosecond.
            prop_assert!((arrival as f64 - expected).abs() <= sends.len() as f64);
        }
    }

    #[test]
    fn links_are_reliable_and_ordered(
        sends in traffic(),
        bandwidth in prop_oneof![Just(0), Just(BANDWIDTH)],
        window in prop_oneof![Just(0), 100..20_000u64],
        jitter in 0..30 * MS,
    ) {
        let links = LinkLimits::default().with_bandwidth(bandwidth).with_window(window);
        let delivered = deliveries(Topology::uniform(HOSTS, 2 * MS), links.with_jitter(jitter), &sends);
        prop_assert_eq!(delivered.len(), sends.len());
        prop_assert!(delivered.is_sorted_by_key(|&(time, _)| time));
        let mut last_on_link = [[None; HOSTS]; HOSTS];
        for (time, index) in delivered {
            let Send { at, from, to, .. } = sends[index];
            prop_assert!(time >= at + MS);
            prop_assert!(last_on_link[from][to].replace(index) < Some(index));
        }
    }
}
