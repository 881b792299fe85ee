use uclab_netsim::{Access, Nanos, Outage, PacedNetwork, Protocol, Topology, Transport};

use crate::{BULK_BYTES, QuicNetwork, Stack};

const MS: Nanos = 1_000_000;
const SECOND: Nanos = 1000 * MS;
const WINDOW: u64 = 32 << 20;

fn access(megabits: u64) -> Access {
    let mut access = Access::default();
    (access.bandwidth, access.queue) = (megabits * 1_000_000, 100 * MS);
    access
}

fn network(is_warm: bool, access: Access) -> QuicNetwork<usize> {
    QuicNetwork::new(Topology::uniform(3, 20 * MS), access, WINDOW, is_warm, 1)
}

/// The arrivals, and when the network has settled.
fn drain(network: &mut dyn Transport<usize>) -> (Vec<(Nanos, usize)>, Nanos) {
    let (mut arrivals, mut end) = (Vec::new(), 0);
    while let Some(now) = network.next_time() {
        arrivals.extend(network.step().map(|item| (now, item)));
        end = now;
    }
    (arrivals, end)
}

fn transfer(network: &mut dyn Transport<usize>, now: Nanos, bytes: u64) -> Nanos {
    network.prepare(now);
    network.send(now, 2, 0, bytes, 0);
    drain(network).0[0].0 - now
}

/// How long it takes, `count` times over, until every host has `bytes` from every other.
fn exchanges(network: &mut dyn Transport<usize>, bytes: u64, count: usize) -> Vec<Nanos> {
    let (hosts, mut now) = (network.topology().hosts(), 0);
    let exchange = |_| {
        let start = network.prepare(now);
        for (from, to) in (0..hosts * hosts).map(|k| (k / hosts, k % hosts)).filter(|(a, b)| a != b)
        {
            network.send(start, from, to, bytes, 0);
        }
        let (arrivals, end) = drain(network);
        assert_eq!(arrivals.len(), hosts * (hosts - 1));
        now = end;
        arrivals[arrivals.len() - 1].0 - start
    };
    (0..count).map(exchange).collect()
}

#[test]
fn a_cold_link_takes_one_more_round_trip_in_every_phase() {
    for (is_warm, expected) in [(true, 10 * MS), (false, 30 * MS)] {
        let mut network = network(is_warm, access(0));
        assert_eq!([0, 10 * SECOND].map(|now| transfer(&mut network, now, 100)), [expected; 2]);
    }
}

#[test]
fn a_warm_connection_is_never_slower_than_a_cold_one() {
    for (round_trip, megabits) in [(300_000, 10_000), (20 * MS, 100), (100 * MS, 1000)] {
        for bytes in [100, 10_000, 11_000, 15_000, 20_000, 80_000, 1_000_000] {
            let [warm, cold] = [true, false].map(|is_warm| {
                let mut network = QuicNetwork::new(
                    Topology::uniform(2, round_trip),
                    access(megabits),
                    WINDOW,
                    is_warm,
                    1,
                );
                exchanges(&mut network, bytes, 1)[0]
            });
            assert!(warm < cold, "{bytes} bytes at {round_trip} ns: {warm} and {cold}");
        }
    }
}

#[test]
fn time_grows_no_faster_than_size_however_much_the_queue_drops() {
    let time = |bytes| {
        let mut network =
            QuicNetwork::new(Topology::uniform(2, 100 * MS), access(100), WINDOW, true, 1);
        let time = exchanges(&mut network, bytes, 1)[0];
        assert!(network.take_incidents().is_empty());
        time
    };
    // A loss near the end takes one more round trip through the full queue to mend.
    let (smallest, recovery) = (time(10_000_000), 200 * MS);
    for megabytes in [12, 20, 40] {
        assert!(time(megabytes * 1_000_000) < smallest * megabytes / 10 + recovery, "{megabytes}");
    }
}

#[test]
fn the_paced_model_is_within_a_tenth_for_first_and_later_exchanges() {
    let mut misses = Vec::new();
    for (hosts, round_trip, megabits) in
        [(2, 20, 10), (2, 20, 100), (2, 100, 100), (3, 100, 1000), (4, 20, 100), (4, 100, 100)]
    {
        for bytes in [1000, 10_000, 30_000, 100_000, 300_000, 1_000_000, 3_000_000] {
            let (topology, access) = (Topology::uniform(hosts, round_trip * MS), access(megabits));
            let real = exchanges(
                &mut QuicNetwork::new(topology.clone(), access, WINDOW, true, 1),
                bytes,
                3,
            );
            let paced = exchanges(
                &mut PacedNetwork::new(topology, access, Protocol::Quic, WINDOW, true, 1),
                bytes,
                3,
            );
            if real.iter().zip(&paced).any(|(&real, &paced)| real.abs_diff(paced) > real / 10) {
                misses.push(format!(
                    "{hosts} hosts, {round_trip} ms, {megabits} Mbit/s, {bytes}: {real:?} {paced:?}"
                ));
            }
        }
    }
    assert!(misses.is_empty(), "{}", misses.join("\n"));
}

#[test]
fn many_handshakes_on_a_slow_link_do_not_overflow_its_queue() {
    let mut network = QuicNetwork::new(Topology::uniform(20, 300_000), access(1), WINDOW, false, 1);
    let time = exchanges(&mut network, 100, 1)[0];
    assert!(time < SECOND, "{time}");
}

#[test]
fn a_stack_takes_the_times_that_it_was_made_from() {
    let times = [900_000, 100_000, 8_000_000];
    for ((is_warm, bytes), measured) in
        [(false, 1), (true, 1), (true, BULK_BYTES)].into_iter().zip(times)
    {
        let network =
            QuicNetwork::new(Topology::uniform(3, 0), Access::default(), WINDOW, is_warm, 1);
        let modelled = transfer(&mut network.with_stacks(|_| Stack::explaining(times)), 0, bytes);
        assert!(modelled.abs_diff(measured) < measured / 20, "{modelled} for {measured}");
    }
}

#[test]
fn the_slowest_stack_still_delivers() {
    let slowest = Stack::explaining([900_000, 100_000, 8_000_000]).scaled(1e18);
    assert!(
        transfer(&mut network(false, access(0)).with_stacks(|_| slowest), 0, 100_000) > 30 * MS
    );
}

#[test]
fn a_long_transfer_fills_the_link_and_headers_cost_a_few_percent() {
    let mut access = access(80);
    access.queue = 10 * SECOND;
    let mut network = network(true, access);
    let time = transfer(&mut network, 0, 20_000_000);
    assert!((2050 * MS..2500 * MS).contains(&time), "{time}");
    // About 60 of every 1378 bytes are headers, and every second packet gets as many in return.
    assert!((21_200_000..21_600_000).contains(&network.wire_bytes().unwrap()));
}

#[test]
fn messages_survive_loss_and_jitter_in_order_and_runs_repeat() {
    let mut access = access(0);
    (access.loss, access.jitter) = (0.2, 5 * MS);
    let arrivals = || {
        let mut network = network(false, access);
        (0..200).for_each(|k| network.send(0, k % 2, 1 - k % 2, (k * k) as u64, k));
        drain(&mut network).0
    };
    let first = arrivals();
    for parity in [0, 1] {
        let items = first.iter().map(|(_, item)| *item).filter(|item| item % 2 == parity);
        assert!(items.eq((parity..200).step_by(2)));
    }
    assert_eq!(first, arrivals());
}

#[test]
fn under_the_heaviest_loss_every_message_arrives_or_is_reported_lost() {
    let (mut replaced, mut lost) = (0, 0);
    for (seed, loss) in (0..60).zip([0.3, 0.5, 1.0].into_iter().cycle()) {
        let mut access = access(1000);
        access.loss = loss;
        let mut network =
            QuicNetwork::new(Topology::uniform(2, 100 * MS), access, WINDOW, seed % 2 == 0, seed);
        (0..20).for_each(|k| network.send(0, 0, 1, 5000, k));
        let ((arrivals, end), incidents) = (drain(&mut network), network.take_incidents());
        let given_up = incidents.iter().flat_map(|incident| &incident.lost);
        assert!(arrivals.iter().map(|(_, item)| item).chain(given_up.clone()).copied().eq(0..20));
        assert!(end < 3600 * SECOND);
        (replaced, lost) = (replaced + incidents.len(), lost + given_up.count());
    }
    assert!(replaced > 20 && lost >= 20 * 20, "{replaced} {lost}");
}

#[test]
fn a_link_outlasts_an_outage_of_any_length() {
    let mut network = network(true, access(100));
    network.lose_packets(Outage { id: 0, window: 0..1000 * SECOND, covers: Box::new(|_, _| true) });
    assert!((1000 * SECOND..1020 * SECOND).contains(&transfer(&mut network, 0, 10)));
}
