//! The paced model against arithmetic. `runtime/quic` also holds it against real QUIC.

use uclab_netsim::{Access, HostLink, Nanos, PacedNetwork, Protocol, Topology, Transport};

const MS: Nanos = 1_000_000;
const ROUND_TRIP: Nanos = 100 * MS;
const TCP: Protocol = Protocol::Tcp { nagle: false };

fn network(protocol: Protocol, is_warm: bool) -> PacedNetwork<usize> {
    let topology = Topology::uniform(2, ROUND_TRIP);
    PacedNetwork::new(topology, Access::default(), protocol, protocol.default_window(), is_warm, 0)
}

fn drain(network: &mut PacedNetwork<usize>) -> Vec<(Nanos, usize)> {
    let mut arrivals = Vec::new();
    while let Some(now) = network.next_time() {
        arrivals.extend(network.step().map(|item| (now, item)));
    }
    arrivals
}

fn transfer(network: &mut PacedNetwork<usize>, now: Nanos, bytes: u64) -> Nanos {
    network.send(now, 0, 1, bytes, 0);
    drain(network)[0].0 - now
}

#[test]
fn tcp_doubles_its_ten_segments_in_every_round_trip() {
    // Ten, thirty and seventy segments hold 14,480, 43,440 and 101,360 bytes.
    for (bytes, flights) in
        [(14_400, 1), (14_500, 2), (43_000, 2), (43_500, 3), (101_000, 3), (101_400, 4)]
    {
        assert_eq!(
            transfer(&mut network(TCP, true), 0, bytes),
            flights * ROUND_TRIP - ROUND_TRIP / 2
        );
    }
}

#[test]
fn tcp_forgets_its_window_when_idle_and_quic_does_not() {
    let again = |protocol, pause: Nanos| {
        let mut network = network(protocol, true);
        let first = transfer(&mut network, 0, 100_000);
        (first, transfer(&mut network, first + ROUND_TRIP + pause, 100_000))
    };
    assert_eq!(
        [0, 5000 * MS].map(|pause| again(TCP, pause)),
        [(250 * MS, 50 * MS), (250 * MS, 250 * MS)]
    );
    let (first, later) = again(Protocol::Quic, 5000 * MS);
    assert!(later < first - ROUND_TRIP && (first, later) == again(Protocol::Quic, 200 * MS));
}

#[test]
fn a_socket_buffer_caps_the_rate() {
    let mut network = PacedNetwork::new(
        Topology::uniform(2, ROUND_TRIP),
        Access::default(),
        TCP,
        14_480,
        true,
        0,
    );
    assert_eq!(transfer(&mut network, 0, 144_000), 950 * MS);
}

#[test]
fn a_cold_reply_takes_two_round_trips_over_quic_and_three_over_tcp() {
    for (protocol, round_trips) in [(Protocol::Quic, 2), (TCP, 3)] {
        let mut network = network(protocol, false);
        network.send(0, 0, 1, 10, 0);
        let asked = std::iter::from_fn(|| Some((network.next_time()?, network.step())))
            .find(|(_, item)| item.is_some());
        network.send(asked.unwrap().0, 1, 0, 10, 1);
        assert_eq!(drain(&mut network), [(round_trips * ROUND_TRIP, 1)]);
    }
}

#[test]
fn nagles_rule_meets_the_delayed_acknowledgement() {
    for (nagle, second) in [(false, 50 * MS), (true, (50 + 40 + 100) * MS)] {
        let mut network = network(Protocol::Tcp { nagle }, true);
        (0..2).for_each(|item| network.send(0, 0, 1, 10, item));
        assert_eq!(drain(&mut network), [(50 * MS, 0), (second, 1)]);
    }
}

#[test]
fn a_slow_downlink_with_a_short_queue_stays_busy_and_keeps_the_order() {
    let (mut access, mut slow) = (Access::default(), HostLink::default());
    (access.queue, access.jitter, slow.down) = (20 * MS, MS, Some(8_000_000));
    for protocol in [Protocol::Quic, TCP] {
        let topology = Topology::uniform(3, 10 * MS).with_links(vec![
            HostLink::default(),
            HostLink::default(),
            slow,
        ]);
        let mut network =
            PacedNetwork::new(topology, access, protocol, protocol.default_window(), true, 0);
        (0..200).for_each(|item| network.send(0, item % 2, 2, 50_000, item));
        let arrivals = drain(&mut network);
        let of_one = arrivals.iter().map(|(_, item)| *item).filter(|item| item % 2 == 1);
        assert!(arrivals.len() == 200 && of_one.eq((1..200).step_by(2)));
        // Ten million bytes at a million a second, and about 4% of headers.
        assert!((10_350 * MS..10_800 * MS).contains(&arrivals[199].0), "{:?}", arrivals[199]);
    }
}
