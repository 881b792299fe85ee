use uclab_netsim::{Access, Nanos, Topology, Transport};

use crate::node::Node;
use crate::simulated::{key, peers};
use crate::stack::BULK_BYTES;
use crate::{DEFAULT_WINDOW, Event, QuicNetwork, Stack, Tuning};

const MS: Nanos = 1_000_000;
const SECOND: Nanos = 1000 * MS;

fn network(warm: bool, change: impl FnOnce(&mut Access)) -> QuicNetwork<usize> {
    let mut access = Access::default();
    access.queue = 100 * MS;
    change(&mut access);
    QuicNetwork::new(Topology::uniform(3, 20 * MS), access, DEFAULT_WINDOW, warm, 1)
}

/// The arrivals before `end`.
fn run(network: &mut QuicNetwork<usize>, end: Nanos) -> Vec<(Nanos, usize)> {
    let mut arrivals = Vec::new();
    while let Some(now) = network.next_time().filter(|&now| now < end) {
        arrivals.extend(network.step().map(|item| (now, item)));
    }
    arrivals
}

fn transfer(network: &mut QuicNetwork<usize>, now: Nanos, bytes: u64) -> Nanos {
    let start = network.prepare(now);
    network.send(start, 2, 0, bytes, 0);
    run(network, Nanos::MAX)[0].0 - start
}

/// Puts a new process in the place of host 1, with the key of `holder`.
fn replace(network: &mut QuicNetwork<usize>, holder: usize) {
    network.hosts[1].node = Node::new(1, peers(3).into(), &key(holder), [9; 32]);
}

#[test]
fn a_cold_link_takes_one_more_round_trip_in_every_phase() {
    for (warm, expected) in [(true, 10 * MS), (false, 30 * MS)] {
        let mut network = network(warm, |_| ());
        assert_eq!([0, 10 * SECOND].map(|now| transfer(&mut network, now, 100)), [expected; 2]);
    }
}

#[test]
fn a_stack_takes_the_times_that_it_was_made_from() {
    let times = [900_000, 100_000, 8_000_000];
    for ((warm, bytes), measured) in
        [(false, 1), (true, 1), (true, BULK_BYTES)].into_iter().zip(times)
    {
        let network =
            QuicNetwork::new(Topology::uniform(3, 0), Access::default(), DEFAULT_WINDOW, warm, 1);
        let modelled = transfer(&mut network.with_stack(Stack::explaining(times)), 0, bytes);
        assert!(modelled.abs_diff(measured) < measured / 20, "{modelled} for {measured}");
    }
}

#[test]
fn a_measured_stack_costs_something_and_the_slowest_one_still_delivers() {
    let measured = Stack::measure().unwrap();
    assert_ne!(measured, Stack::default());
    let mut network = network(false, |_| ()).with_stack(measured.scaled(1e18));
    assert!(transfer(&mut network, 0, 100_000) > 30 * MS);
}

#[test]
fn a_long_transfer_fills_the_link_and_headers_cost_a_few_percent() {
    let mut network =
        network(true, |access| (access.bandwidth, access.queue) = (80_000_000, 10 * SECOND));
    let time = transfer(&mut network, 0, 20_000_000);
    assert!((2050 * MS..2500 * MS).contains(&time), "{time}");
    // 58 of every 1378 bytes are headers, and every second packet gets some 60 bytes in return.
    assert!((21_200_000..21_600_000).contains(&network.wire_bytes().unwrap()));
}

#[test]
fn messages_survive_loss_and_jitter_in_order_and_runs_repeat() {
    let arrivals = || {
        let mut network = network(false, |access| (access.loss, access.jitter) = (0.2, 5 * MS));
        (0..200).for_each(|k| network.send(0, k % 2, 1 - k % 2, (k * k) as u64, k));
        run(&mut network, Nanos::MAX)
    };
    let first = arrivals();
    for parity in [0, 1] {
        let items = first.iter().map(|(_, item)| *item).filter(|item| item % 2 == parity);
        assert!(items.eq((parity..200).step_by(2)));
    }
    assert_eq!(first, arrivals());
}

#[test]
fn an_unknown_key_and_another_partys_key_are_refused_in_both_directions() {
    for (holder, is_admitted) in [(1, true), (2, false), (99, false)] {
        for (from, to) in [(0, 1), (1, 0)] {
            let mut network = network(false, |_| ());
            replace(&mut network, holder);
            network.send(0, from, to, 10, 0);
            run(&mut network, SECOND);
            let has = |kind: fn(&(usize, Event)) -> bool| network.events.iter().any(kind);
            assert_eq!(has(|event| matches!(event, (_, Event::Message(..)))), is_admitted);
            assert_eq!(has(|event| matches!(event, (0, Event::Refused(_)))), !is_admitted);
        }
    }
}

#[test]
fn an_oversized_or_endless_stream_is_cut_off_at_the_allowance() {
    // Each message counts for 512 bytes more than its length.
    for (size, count, admitted) in [(1 << 30, 1, 0), (9488, 1000, 100), (0, 5000, 1953)] {
        let mut network = network(false, |_| ());
        network.hosts[0].node.tune(Tuning { window: DEFAULT_WINDOW, allowance: 1_000_000 });
        (0..count).for_each(|k| network.send(0, 1, 0, size, k));
        network.send(0, 2, 0, 10, usize::MAX);
        assert_eq!(run(&mut network, 2 * SECOND).len(), admitted + 1);
        assert!(network.events.contains(&(0, Event::CutOff(1))));
        assert!(network.wire_bytes().unwrap() < 4_000_000);
    }
}

#[test]
fn a_restarted_peer_gets_all_that_is_unreleased_and_nobody_else_gets_anything_twice() {
    let mut network = network(true, |_| ());
    network.keeps_sent = true;
    let start = network.prepare(0);
    network.send(start, 0, 1, 1, 0);
    network.send(start, 1, 0, 2, 0);
    run(&mut network, 10 * SECOND);
    replace(&mut network, 1);
    network.send(10 * SECOND, 0, 1, 3, 0);
    run(&mut network, 20 * SECOND);
    network.send(20 * SECOND, 1, 0, 4, 0);
    run(&mut network, Nanos::MAX);
    let sizes = |host| {
        let size = move |event: &_| match event {
            (to, Event::Message(_, bytes)) if *to == host => Some(bytes.len()),
            _ => None,
        };
        Vec::from_iter(network.events.iter().filter_map(size))
    };
    assert_eq!([sizes(0), sizes(1)], [vec![2, 4], vec![1, 1, 3]]);
}

#[test]
fn messages_that_come_again_on_a_new_connection_count_once_against_the_allowance() {
    let mut network = network(false, |_| ());
    network.keeps_sent = true;
    network.hosts[0].node.tune(Tuning { window: DEFAULT_WINDOW, allowance: 100_000 });
    (0..2).for_each(|k| network.send(0, 1, 0, 40_000, k));
    assert_eq!(run(&mut network, 10 * SECOND).len(), 2);
    network.hosts[1].node.drop_connections(0, |_| true);
    network.send(10 * SECOND, 1, 0, 10, 2);
    assert_eq!(run(&mut network, 20 * SECOND).len(), 1);
}
