use std::collections::BTreeSet;
use std::net::{SocketAddr, UdpSocket};
use std::time::{Duration, Instant};

use uclab_tls::SecretKey;

use crate::socket::lock;
use crate::{Event, Links, Path, Peer, Shape, Tuning, time_messages};

const LONG: Duration = Duration::from_secs(30);
const SHORT: Duration = Duration::from_millis(300);

fn key(holder: usize) -> SecretKey {
    SecretKey([holder as u8; 32].into())
}

/// Peers on free ports of these loopback addresses.
fn roster(hosts: &[&str]) -> Vec<Peer> {
    let sockets = Vec::from_iter(hosts.iter().map(|host| UdpSocket::bind((*host, 0)).unwrap()));
    let addresses: Vec<SocketAddr> =
        sockets.iter().map(|socket| socket.local_addr().unwrap()).collect();
    let peer = |(position, address): (usize, SocketAddr)| Peer {
        name: position.to_string(),
        address,
        key: key(position).public(),
        watched: false,
    };
    addresses.into_iter().enumerate().map(peer).collect()
}

fn start(peers: &[Peer], me: usize) -> Links {
    Links::bind(peers[me].address, me, peers, &key(me)).unwrap()
}

fn next_event(links: &Links) -> Option<Event> {
    links.receive(LONG).map(|(_, event)| event)
}

/// The lengths of the next `count` messages, and of any that follow them closely.
fn lengths(links: &Links, count: usize) -> Vec<usize> {
    let mut lengths = Vec::new();
    while let Some((_, event)) = links.receive(if lengths.len() < count { LONG } else { SHORT }) {
        if let Event::Message(_, bytes) = event {
            lengths.push(bytes.len());
        }
    }
    lengths
}

#[test]
fn an_unknown_key_and_another_partys_key_are_refused_in_both_directions() {
    for holder in [2, 99] {
        for sender in [0, 1] {
            let peers = roster(&["127.0.0.1"; 3]);
            let links =
                [start(&peers, 0), Links::bind(peers[1].address, 1, &peers, &key(holder)).unwrap()];
            links[sender].send(1 - sender, vec![vec![0; 10]], false);
            assert_eq!(next_event(&links[0]), Some(Event::Refused(peers[1].address)));
            assert!(links.iter().all(|own| lengths(own, 0).is_empty()));
        }
    }
}

#[test]
fn an_oversized_or_endless_stream_is_cut_off_at_the_allowance() {
    // Each message counts for 512 bytes more than its length.
    for (size, count, admitted) in [(2_000_000, 1, 0), (9488, 1000, 100), (0, 5000, 1953)] {
        let peers = roster(&["127.0.0.1"; 2]);
        let [receiver, sender] = [0, 1].map(|me| start(&peers, me));
        receiver.reset(Tuning { allowance: 1_000_000, ..Tuning::default() }, None, BTreeSet::new());
        (0..count).for_each(|_| sender.send(0, vec![vec![0; size]], false));
        let events = std::iter::from_fn(|| next_event(&receiver));
        assert_eq!(events.take_while(|event| *event != Event::CutOff(1)).count(), admitted);
        assert!(lengths(&receiver, 0).is_empty());
    }
}

#[test]
fn a_restarted_peer_gets_all_that_is_kept_and_nobody_else_gets_anything_twice() {
    let peers = roster(&["127.0.0.1"; 2]);
    let [steady, first] = [0, 1].map(|me| start(&peers, me));
    steady.send(1, vec![vec![0; 1]], true);
    first.send(0, vec![vec![0; 2]], true);
    assert_eq!([lengths(&steady, 1), lengths(&first, 1)], [[2], [1]]);
    drop(first);
    let second = start(&peers, 1);
    steady.send(1, vec![vec![0; 3]], true);
    second.send(0, vec![vec![0; 4]], true);
    assert_eq!([lengths(&steady, 1), lengths(&second, 2)], [vec![4], vec![1, 3]]);
}

#[test]
fn messages_that_come_again_on_a_new_connection_count_once_against_the_allowance() {
    let peers = roster(&["127.0.0.1"; 2]);
    let [receiver, sender] = [0, 1].map(|me| start(&peers, me));
    receiver.reset(Tuning { allowance: 100_000, ..Tuning::default() }, None, BTreeSet::new());
    (0..2).for_each(|_| sender.send(0, vec![vec![0; 40_000]], false));
    assert_eq!(lengths(&receiver, 2).len(), 2);
    sender.node.links[0].hang_up.notify_waiters();
    sender.send(0, vec![vec![0; 10]], false);
    assert_eq!(lengths(&receiver, 1), [10]);
}

#[test]
fn a_sender_lets_go_of_what_has_arrived() {
    let peers = roster(&["127.0.0.1"; 2]);
    let [receiver, sender] = [0, 1].map(|me| start(&peers, me));
    (0..20).for_each(|_| sender.send(0, vec![vec![0; 1 << 20]], false));
    assert_eq!(lengths(&receiver, 20).len(), 20);
    let began = Instant::now();
    while lock(&sender.node.links[0].outbox).messages.len() > 4 {
        assert!(began.elapsed() < LONG);
        std::thread::sleep(SHORT);
    }
}

#[test]
fn peers_of_both_ip_versions_talk_over_shaped_and_lossy_links() {
    // Some machines have no IPv6 even on loopback.
    let second = if UdpSocket::bind("[::1]:0").is_ok() { "::1" } else { "127.0.0.1" };
    let peers = roster(&["127.0.0.1", second]);
    let (links, delay) = ([0, 1].map(|me| start(&peers, me)), Duration::from_millis(30));
    for (me, own) in links.iter().enumerate() {
        let paths = [(1 - me, Path { delay, loss: 0.02 })].into();
        let shape =
            Shape { rates: [20_000_000; 2], queue: SHORT, jitter: Duration::ZERO, paths, seed: 1 };
        own.reset(Tuning::default(), Some(shape), [1 - me].into());
    }
    let began = Instant::now();
    for (me, own) in links.iter().enumerate() {
        own.send(1 - me, vec![vec![7; 100], vec![8; 50_000]], false);
    }
    for (me, own) in links.iter().enumerate() {
        assert_eq!(
            next_event(own),
            Some(Event::Message(1 - me, [vec![7; 100], vec![8; 50_000]].concat()))
        );
    }
    // The handshake, and three flights of slow start.
    assert!(began.elapsed() > 7 * delay && links.iter().all(|own| own.take_wire_bytes() > 52_000));
}

#[test]
fn the_stack_takes_longer_for_more() {
    let [_, single, bulk] = time_messages(1_000_000).unwrap();
    assert!(0 < single && single < bulk);
}
