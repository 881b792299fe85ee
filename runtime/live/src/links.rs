//! One process's links to its peers, as its kernel's thread uses them.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use bytes::Bytes;
use quinn::{Connection, Endpoint, ServerConfig};
use tokio::runtime::{Builder, Runtime};
use tokio::sync::Semaphore;
use uclab_tls::{SecretKey, Tls};

use crate::config::{self, Peer, Tuning};
use crate::node::{Event, Link, Node, Outgoing};
use crate::shaper::{Shape, Shaper};
use crate::socket::{BUFFER_BYTES, Socket, Traffic, lock};
use crate::timer::PreciseTokio;
use crate::{incoming, outgoing};

/// A little more than QUIC delays an acknowledgement.
const ACK_DELAY: Duration = Duration::from_millis(30);

/// Ordered, reliable, mutually authenticated links over QUIC.
pub struct Links {
    pub(crate) node: Arc<Node>,
    events: Receiver<(Instant, Event)>,
    buffer_bytes: usize,
    /// Per peer, how many datagrams its connections had received when that was last seen to change.
    heard: RefCell<BTreeMap<usize, (u64, Instant)>>,
    /// It comes last, so that all else is dropped while its tasks can still run.
    _runtime: Runtime,
}

/// Where to call those of `peers` from that have the other IP version than `address`, if any has.
fn other_version(address: SocketAddr, peers: &[Peer]) -> Option<SocketAddr> {
    let others = Vec::from_iter(
        peers.iter().map(|peer| peer.address.ip()).filter(|ip| ip.is_ipv6() != address.is_ipv6()),
    );
    let ip: IpAddr = match (others.first()?.is_ipv6(), others.iter().all(IpAddr::is_loopback)) {
        (true, true) => Ipv6Addr::LOCALHOST.into(),
        (true, false) => Ipv6Addr::UNSPECIFIED.into(),
        (false, true) => Ipv4Addr::LOCALHOST.into(),
        (false, false) => Ipv4Addr::UNSPECIFIED.into(),
    };
    Some((ip, 0).into())
}

impl Links {
    /// Listens on `address` as `peers[me]`.
    pub fn bind(
        address: SocketAddr,
        me: usize,
        peers: &[Peer],
        key: &SecretKey,
    ) -> io::Result<Self> {
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        let inside = runtime.enter();
        let traffic = Arc::new(Mutex::new(Traffic {
            addresses: peers.iter().map(|peer| [peer.address; 2]).collect(),
            counted: BTreeSet::new(),
            shaper: None,
            wire_bytes: 0,
            last_packet: Instant::now(),
        }));
        let precise = Arc::new(PreciseTokio::new()?);
        let (mut endpoints, mut buffer_bytes) = (Vec::new(), usize::MAX);
        for address in [address].into_iter().chain(other_version(address, peers)) {
            let timer = precise.timer(Instant::now());
            let socket = runtime.block_on(Socket::bind(address, traffic.clone(), timer))?;
            buffer_bytes = buffer_bytes.min(socket.buffer_bytes()?);
            endpoints.push(Endpoint::new_with_abstract_socket(
                config::endpoint(key),
                None,
                Arc::new(socket),
                precise.clone(),
            )?);
        }
        let (sender, events) = mpsc::channel();
        let node = Arc::new(Node {
            me,
            peers: peers.to_vec(),
            tls: Tls::new(key),
            incarnation: u64::from_le_bytes(uclab_tls::entropy()?.as_chunks().0[0]),
            endpoints,
            traffic,
            tuning: Mutex::new((Tuning::default(), Arc::new(Semaphore::new(0)))),
            links: peers.iter().map(|_| Link::default()).collect(),
            events: sender,
            refused: Mutex::default(),
        });
        runtime.spawn(incoming::listen(node.clone()));
        for peer in (0..peers.len()).filter(|&peer| peer != me) {
            runtime.spawn(outgoing::serve(node.clone(), peer));
        }
        drop(inside);
        let links =
            Self { node, events, buffer_bytes, heard: RefCell::default(), _runtime: runtime };
        links.reset(Tuning::default(), None, BTreeSet::new());
        Ok(links)
    }

    pub(crate) fn address(&self) -> io::Result<SocketAddr> {
        self.node.endpoints[0].local_addr()
    }

    /// If the system has given the sockets smaller buffers than they asked for: those two sizes.
    pub fn capped_buffers(&self) -> Option<[usize; 2]> {
        (self.buffer_bytes < BUFFER_BYTES).then_some([self.buffer_bytes, BUFFER_BYTES])
    }

    /// Starts the unwatched links afresh. Packets to the peers in `counted` are counted, and get the
    /// `shape` if there is one.
    pub fn reset(&self, tuning: Tuning, shape: Option<Shape>, counted: BTreeSet<usize>) {
        let node = &self.node;
        let keys = Vec::from_iter(node.peers.iter().map(|peer| peer.key));
        let mut server = ServerConfig::with_crypto(node.tls.server(&keys));
        // On a watched link, the caller's heartbeats and idle timeout serve both ends.
        server.migration(false).transport_config(config::transport(tuning, false));
        node.endpoints[0].set_server_config(Some(server));
        *lock(&node.tuning) = (tuning, Arc::new(Semaphore::new(tuning.handshakes.max(1))));
        self.disconnect();
        node.links.iter().for_each(|link| lock(&link.inbox).is_cut_off = false);
        let mut traffic = lock(&node.traffic);
        traffic.shaper = shape.map(|shape| Shaper::new(node.me, shape));
        traffic.counted = counted;
    }

    /// Sends the message made of `parts`. If it `is_kept`, a restarted peer gets it again, until it is
    /// [released](Self::release).
    pub fn send(&self, peer: usize, parts: Vec<Vec<u8>>, is_kept: bool) {
        let link = &self.node.links[peer];
        let mut outbox = lock(&link.outbox);
        let (number, length) =
            (outbox.next_number, parts.iter().map(Vec::len).sum::<usize>() as u32);
        let header = [number, length].map(u32::to_le_bytes).concat();
        let parts = [header].into_iter().chain(parts).map(Bytes::from).collect();
        outbox.messages.push_back(Outgoing { number, parts, is_kept });
        outbox.next_number += 1;
        link.has_news.notify_one();
    }

    /// Calls `peer`, unless there is a connection.
    pub fn connect(&self, peer: usize) {
        self.node.connect(peer);
    }

    fn unwatched(&self) -> impl Iterator<Item = usize> {
        (0..self.node.peers.len()).filter(|&peer| !self.node.is_watched(peer))
    }

    /// Closes the connections of unwatched links.
    pub fn disconnect(&self) {
        for peer in self.unwatched() {
            self.release(peer);
            lock(&self.node.links[peer].outbox).is_wanted = false;
            self.node.links[peer].hang_up.notify_waiters();
        }
    }

    /// Stops keeping what was sent to `peer`, and renews its allowance.
    pub fn release(&self, peer: usize) {
        lock(&self.node.links[peer].outbox).messages.clear();
        self.renew(peer);
    }

    /// Renews the allowance of `peer`.
    pub fn renew(&self, peer: usize) {
        let mut inbox = lock(&self.node.links[peer].inbox);
        inbox.used = inbox.unread;
    }

    /// The next event and when it happened, if there is one within `patience`.
    pub fn receive(&self, patience: Duration) -> Option<(Instant, Event)> {
        let (at, event) = self.events.recv_timeout(patience).ok()?;
        if let Event::Message(peer, bytes) = &event {
            lock(&self.node.links[*peer].inbox).unread -=
                bytes.len() as u64 + incoming::BOOKKEEPING_BYTES;
        }
        Some((at, event))
    }

    /// Whether the unwatched links are connected as far as they are to be, and no acknowledgement can
    /// still be on its way.
    pub fn is_settled(&self) -> bool {
        let is_connected = |peer: usize| {
            let outbox = lock(&self.node.links[peer].outbox);
            !outbox.is_wanted || outbox.connection.is_some()
        };
        let longest = self.unwatched().filter_map(|peer| self.round_trip(peer)).max();
        let quiet_for = lock(&self.node.traffic).last_packet.elapsed();
        self.unwatched().all(is_connected)
            && longest.is_none_or(|longest| quiet_for > longest + ACK_DELAY)
    }

    fn connections(&self, peer: usize) -> [Option<Connection>; 2] {
        let link = &self.node.links[peer];
        let outgoing = lock(&link.outbox).connection.clone();
        [outgoing, lock(&link.inbox).connection.clone()]
    }

    /// When this was first called after the last packet on a connection with `peer`.
    pub fn last_heard(&self, peer: usize) -> Option<Instant> {
        let open =
            self.connections(peer).into_iter().flatten().filter(|own| own.close_reason().is_none());
        let datagrams: u64 = open.map(|connection| connection.stats().udp_rx.datagrams).sum();
        let mut heard = self.heard.borrow_mut();
        if datagrams > 0 && heard.get(&peer).is_none_or(|(before, _)| datagrams > *before) {
            heard.insert(peer, (datagrams, Instant::now()));
        }
        let (before, at) = heard.get_mut(&peer)?;
        *before = datagrams;
        Some(*at)
    }

    /// QUIC's estimate of the round trip to `peer`.
    pub fn round_trip(&self, peer: usize) -> Option<Duration> {
        lock(&self.node.links[peer].outbox).connection.as_ref().map(Connection::rtt)
    }

    /// The size of all packets to the counted peers since the last call, with IP and UDP headers.
    pub fn take_wire_bytes(&self) -> u64 {
        std::mem::take(&mut lock(&self.node.traffic).wire_bytes)
    }
}
