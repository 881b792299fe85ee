//! One host's links to all of its peers. Whoever has something to send and no connection calls.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::{Bytes, BytesMut};
use quinn_proto::crypto::rustls::HandshakeData;
use quinn_proto::{
    ClientConfig, ConnectionError, ConnectionHandle, DatagramEvent, Endpoint, EndpointEvent,
    Incoming, ServerConfig,
};
use rustls::pki_types::CertificateDer;

use crate::config::{self, Peer, Tuning};
use crate::connection::{Connection, Excess, Link};
use crate::identity::{SecretKey, Tls};

/// Between a failed connection and the next call.
const REDIAL_AFTER: Duration = Duration::from_millis(100);
/// Callers who have not yet proved who they are, beyond one per peer. The oldest gives way.
const SPARE_HANDSHAKES: usize = 32;

/// What a node has to tell. Peers go by their positions.
#[derive(Debug, PartialEq, Eq)]
pub enum Event {
    /// A peer's next message.
    Message(usize, Vec<u8>),
    /// The handshake with this address failed, on a key at either end.
    Refused(SocketAddr),
    /// A peer went beyond its allowance, and is not heard again.
    CutOff(usize),
}

#[derive(Default)]
struct Route {
    link: Link,
    /// The connection that carries what this node sends.
    sending: Option<ConnectionHandle>,
    dial_at: Option<Instant>,
    heard: Option<Instant>,
}

pub(crate) struct Node {
    me: usize,
    peers: Arc<[Peer]>,
    tls: Tls,
    tuning: Tuning,
    /// Tells this process from an earlier one with the same key.
    incarnation: u64,
    endpoint: Endpoint,
    server: ServerConfig,
    routes: Vec<Route>,
    connections: BTreeMap<ConnectionHandle, Connection>,
    touched: BTreeSet<ConnectionHandle>,
    /// The endpoint's own answers, which belong to no connection.
    responses: Vec<(SocketAddr, Vec<u8>)>,
    pub(crate) events: VecDeque<Event>,
}

impl Node {
    pub(crate) fn new(me: usize, peers: Arc<[Peer]>, key: &SecretKey, seed: [u8; 32]) -> Self {
        let tls = Tls::new(key);
        let keys = Vec::from_iter(peers.iter().map(|peer| peer.key));
        let mut server = ServerConfig::with_crypto(tls.server(&keys));
        server.migration(false).transport_config(config::transport(Tuning::default(), false));
        Self {
            me,
            tls,
            tuning: Tuning::default(),
            incarnation: u64::from_le_bytes(blake3::hash(&seed).as_bytes().as_chunks().0[0]),
            endpoint: Endpoint::new(
                config::endpoint(key),
                Some(server.clone().into()),
                false,
                Some(seed),
            ),
            server,
            routes: peers.iter().map(|_| Route::default()).collect(),
            peers,
            connections: BTreeMap::new(),
            touched: BTreeSet::new(),
            responses: Vec::new(),
            events: VecDeque::new(),
        }
    }

    pub(crate) fn is_watched(&self, peer: usize) -> bool {
        self.peers[peer].watched || self.peers[self.me].watched
    }

    /// Sets the limits of unwatched links, and starts those afresh.
    pub(crate) fn tune(&mut self, tuning: Tuning) {
        self.tuning = tuning;
        self.server.transport_config(config::transport(tuning, false));
        self.disconnect();
        self.routes.iter_mut().for_each(|route| route.link.cut_off = false);
    }

    /// Forgets the connections of unwatched links, without a word to their peers.
    pub(crate) fn disconnect(&mut self) {
        for peer in Vec::from_iter((0..self.peers.len()).filter(|&peer| !self.is_watched(peer))) {
            self.release(peer);
            self.drop_connections(peer, |_| true);
            self.routes[peer].dial_at = None;
        }
    }

    /// Stops keeping what was sent to `peer`, and renews its allowance.
    pub(crate) fn release(&mut self, peer: usize) {
        self.routes[peer].link.sent.clear();
        self.renew(peer);
    }

    pub(crate) fn renew(&mut self, peer: usize) {
        self.routes[peer].link.used = 0;
    }

    pub(crate) fn send(
        &mut self,
        now: Instant,
        peer: usize,
        parts: impl IntoIterator<Item = Bytes>,
    ) {
        let route = &mut self.routes[peer];
        let added = route.link.push(parts);
        match route.sending.and_then(|handle| Some((handle, self.connections.get_mut(&handle)?))) {
            Some((handle, connection)) => {
                connection.unwritten.extend(added.iter().cloned());
                self.touched.insert(handle);
            }
            None => self.connect(now, peer),
        }
    }

    /// Calls `peer`, unless there is a connection.
    pub(crate) fn connect(&mut self, now: Instant, peer: usize) {
        let route = &mut self.routes[peer];
        if route.sending.is_none() && !route.link.cut_off {
            route.dial_at.get_or_insert(now);
        }
    }

    fn dial(&mut self, now: Instant, peer: usize) {
        let Peer { address, key, .. } = self.peers[peer];
        let mut client = ClientConfig::new(self.tls.client(key));
        client.transport_config(config::transport(self.tuning_for(peer), self.is_watched(peer)));
        self.routes[peer].dial_at = None;
        if let Ok((handle, quic)) =
            self.endpoint.connect(now, client, address, &self.call_name(self.me))
        {
            self.connections
                .insert(handle, Connection::new(quic, Some(peer), now, self.incarnation));
            self.send_on(peer, handle);
        }
    }

    /// A caller says who it is in the server name, and is held to that party's key.
    fn call_name(&self, caller: usize) -> String {
        format!("from-{}.uclab", self.peers[caller].name)
    }

    fn tuning_for(&self, peer: usize) -> Tuning {
        if self.is_watched(peer) { Tuning::default() } else { self.tuning }
    }

    fn send_on(&mut self, peer: usize, handle: ConnectionHandle) {
        let route = &mut self.routes[peer];
        (route.sending, route.dial_at) = (Some(handle), None);
        if let Some(connection) = self.connections.get_mut(&handle) {
            connection.unwritten.extend(route.link.sent.iter().cloned());
        }
        self.touched.insert(handle);
    }

    pub(crate) fn receive(&mut self, now: Instant, from: SocketAddr, datagram: BytesMut) {
        let mut response = Vec::new();
        match self.endpoint.handle(now, from, None, None, datagram, &mut response) {
            Some(DatagramEvent::ConnectionEvent(handle, event)) => {
                let Some(connection) = self.connections.get_mut(&handle) else { return };
                connection.quic.handle_event(event);
                if let Some(peer) = connection.peer.filter(|_| connection.established) {
                    self.routes[peer].heard = Some(now);
                }
                self.touched.insert(handle);
            }
            Some(DatagramEvent::NewConnection(incoming)) => self.answer(now, incoming),
            Some(DatagramEvent::Response(_)) => self.responses.push((from, response)),
            None => {}
        }
    }

    fn answer(&mut self, now: Instant, incoming: Incoming) {
        let unproved = self.connections.iter().filter(|(_, connection)| connection.peer.is_none());
        if unproved.clone().count() >= self.peers.len() + SPARE_HANDSHAKES
            && let Some((&oldest, _)) = unproved.min_by_key(|(_, connection)| connection.opened)
        {
            self.forget(oldest);
        }
        // On a watched link, the caller's heartbeats and idle timeout serve both ends.
        let server = self.server.clone();
        if let Ok((handle, quic)) =
            self.endpoint.accept(incoming, now, &mut Vec::new(), Some(server.into()))
        {
            self.connections.insert(handle, Connection::new(quic, None, now, self.incarnation));
            self.touched.insert(handle);
        }
    }

    fn forget(&mut self, handle: ConnectionHandle) {
        if let Some(connection) = self.connections.remove(&handle) {
            self.endpoint.handle_event(handle, EndpointEvent::drained());
            if let Some(peer) = connection.peer {
                self.routes[peer].sending.take_if(|sending| *sending == handle);
            }
        }
    }

    pub(crate) fn drop_connections(&mut self, peer: usize, stale: impl Fn(&Connection) -> bool) {
        let own = self.connections.iter().filter(|(_, c)| c.peer == Some(peer) && stale(c));
        Vec::from_iter(own.map(|(&handle, _)| handle))
            .into_iter()
            .for_each(|handle| self.forget(handle));
    }

    /// After a connection has gone, moves to another or plans a call.
    fn reroute(&mut self, now: Instant, peer: usize) {
        if self.routes[peer].sending.is_some() {
            return;
        }
        if let Some((&handle, _)) = self.connections.iter().find(|(_, c)| c.peer == Some(peer)) {
            self.send_on(peer, handle);
        } else if self.is_watched(peer) || !self.routes[peer].link.sent.is_empty() {
            self.connect(now + REDIAL_AFTER, peer);
        }
    }

    pub(crate) fn next_timeout(&self) -> Option<Instant> {
        let timers = self.connections.values().filter_map(|connection| connection.timeout);
        timers.chain(self.routes.iter().filter_map(|route| route.dial_at)).min()
    }

    /// Does all that is due. `emit` gets each datagram with its address.
    pub(crate) fn drive(&mut self, now: Instant, mut emit: impl FnMut(SocketAddr, &[u8])) {
        self.responses.drain(..).for_each(|(to, datagram)| emit(to, &datagram));
        for peer in 0..self.routes.len() {
            if self.routes[peer].dial_at.is_some_and(|at| at <= now) {
                self.dial(now, peer);
            }
        }
        for (&handle, connection) in &mut self.connections {
            if connection.timeout.is_some_and(|at| at <= now) {
                connection.quic.handle_timeout(now);
                self.touched.insert(handle);
            }
        }
        let mut datagram = Vec::new();
        while let Some(handle) = self.touched.pop_first() {
            self.converse(now, handle);
            let Some(connection) = self.connections.get_mut(&handle) else { continue };
            let quic = &mut connection.quic;
            while let Some(event) = quic.poll_endpoint_events() {
                // Only `forget` may free a handle.
                if !event.is_drained()
                    && let Some(reply) = self.endpoint.handle_event(handle, event)
                {
                    quic.handle_event(reply);
                }
            }
            while let Some(transmit) = quic.poll_transmit(now, 1, &mut datagram) {
                emit(transmit.destination, &datagram[..transmit.size]);
                datagram.clear();
            }
            connection.timeout = quic.poll_timeout();
            if quic.is_closed() {
                let peer = connection.peer;
                self.forget(handle);
                peer.into_iter().for_each(|peer| self.reroute(now, peer));
            }
        }
    }

    /// The application's side of one connection.
    fn converse(&mut self, now: Instant, handle: ConnectionHandle) {
        while let Some(event) = self.connections.get_mut(&handle).and_then(|c| c.quic.poll()) {
            match event {
                quinn_proto::Event::Connected => self.establish(now, handle),
                quinn_proto::Event::ConnectionLost { reason } if is_tls_alert(&reason) => {
                    self.events
                        .push_back(Event::Refused(self.connections[&handle].quic.remote_address()));
                }
                _ => {}
            }
        }
        let usable = |c: &&Connection| c.established && !c.quic.is_closed();
        let Some(peer) = self.connections.get(&handle).filter(usable).and_then(|c| c.peer) else {
            return;
        };
        let allowance = self.tuning_for(peer).allowance;
        let connection = self.connections.get_mut(&handle).expect("it was just found");
        let link = &mut self.routes[peer].link;
        let known = link.incarnation;
        connection.write();
        let deliver = |message| self.events.push_back(Event::Message(peer, message));
        if let Err(Excess) = connection.read(link, allowance, deliver) {
            link.cut_off = true;
            connection.quic.close(now, 0u8.into(), "beyond the allowance".into());
            self.drop_connections(peer, |c| !c.quic.is_closed());
            self.events.push_back(Event::CutOff(peer));
        } else if known.is_some() && known != link.incarnation {
            self.drop_connections(peer, |c| c.incarnation == known);
            self.reroute(now, peer);
        }
    }

    fn establish(&mut self, now: Instant, handle: ConnectionHandle) {
        let connection = &self.connections[&handle];
        let (answered, address) = (connection.peer.is_none(), connection.quic.remote_address());
        let peer = connection.peer.or_else(|| self.identify(&connection.quic));
        if peer.is_none() {
            self.events.push_back(Event::Refused(address));
        }
        let peer = peer.filter(|&peer| !self.routes[peer].link.cut_off);
        if let Some(peer) = peer.filter(|_| answered) {
            // A peer's new call replaces its last, which bounds what it can make this node hold.
            self.drop_connections(peer, |old| old.quic.side().is_server());
        }
        let connection = self.connections.get_mut(&handle).expect("it was just found");
        let Some(peer) = peer else {
            return connection.quic.close(now, 0u8.into(), "refused".into());
        };
        (connection.peer, connection.established) = (Some(peer), true);
        self.routes[peer].heard = Some(now);
        self.reroute(now, peer);
    }

    /// The peer that a caller says it is, if it has proved that peer's key.
    fn identify(&self, quic: &quinn_proto::Connection) -> Option<usize> {
        let session = quic.crypto_session();
        let name = session.handshake_data()?.downcast::<HandshakeData>().ok()?.server_name?;
        let keys = session.peer_identity()?.downcast::<Vec<CertificateDer>>().ok()?;
        let caller =
            (0..self.peers.len()).find(|&peer| peer != self.me && self.call_name(peer) == name)?;
        (keys.first() == Some(&self.peers[caller].key.to_der())).then_some(caller)
    }

    /// Whether the unwatched links have nothing left to send, acknowledge or retry.
    pub(crate) fn is_settled(&self) -> bool {
        let counts = |peer: usize| !self.is_watched(peer);
        let busy = |c: &Connection| {
            c.peer.is_some_and(counts) && (c.timeout.is_some() || !c.unwritten.is_empty())
        };
        let dials = |peer: usize| counts(peer) && self.routes[peer].dial_at.is_some();
        !self.connections.values().any(busy) && !(0..self.peers.len()).any(dials)
    }

    pub(crate) fn last_heard(&self, peer: usize) -> Option<Instant> {
        self.routes[peer].heard
    }

    pub(crate) fn round_trip(&self, peer: usize) -> Option<Duration> {
        Some(
            self.connections.get(&self.routes[peer].sending?).filter(|c| c.established)?.quic.rtt(),
        )
    }
}

fn is_tls_alert(reason: &ConnectionError) -> bool {
    let code = match reason {
        ConnectionError::TransportError(error) => error.code,
        ConnectionError::ConnectionClosed(close) => close.error_code,
        _ => return false,
    };
    (0x100..0x200).contains(&u64::from(code))
}
