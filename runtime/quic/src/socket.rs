//! A node on a UDP socket. It has its own thread, so that computation does not hold up
//! acknowledgements.

use std::io;
use std::net::{SocketAddr, UdpSocket};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use bytes::{Bytes, BytesMut};
use polling::{Events, PollMode, Poller};
use uclab_netsim::AccessLink;

use crate::node::{Event, Node};
use crate::shaper::{Shaper, wire_size};
use crate::{Peer, SecretKey, Tuning, identity};

/// With the usual 200 kB, the kernel would drop a part of every burst.
const SOCKET_BUFFER_BYTES: usize = 4 << 20;
/// Between these, timers get their turn.
const DATAGRAMS_PER_TURN: usize = 64;
/// A sleep can end this much too late, so the thread stays awake before anything is due. A late
/// timer would slow the pacing of packets, or add to the delay of a held one.
const WAKE_EARLY: Duration = Duration::from_micros(300);
/// Anyone can cause a refusal, so only so many are reported.
const MOST_REFUSALS: usize = 64;

/// One process's links to its peers.
pub struct Socket {
    state: Arc<Mutex<State>>,
    poller: Arc<Poller>,
    events: Receiver<Event>,
    thread: Option<JoinHandle<()>>,
}

struct State {
    node: Node,
    socket: UdpSocket,
    /// The other parties of the run, in the order of its topology.
    hosts: Vec<SocketAddr>,
    shaper: Option<Shaper>,
    wire_bytes: u64,
    refused: Vec<SocketAddr>,
    stopping: bool,
}

impl Socket {
    /// Listens on `address` as `peers[me]`.
    pub fn bind(
        address: SocketAddr,
        me: usize,
        peers: &[Peer],
        key: &SecretKey,
    ) -> io::Result<Self> {
        let socket = UdpSocket::bind(address)?;
        socket.set_nonblocking(true)?;
        // A smaller buffer only costs speed.
        let _ = socket2::SockRef::from(&socket).set_recv_buffer_size(SOCKET_BUFFER_BYTES);
        let _ = socket2::SockRef::from(&socket).set_send_buffer_size(SOCKET_BUFFER_BYTES);
        let poller = Arc::new(Poller::new()?);
        #[allow(unsafe_code, reason = "a system call")]
        // SAFETY: `drop` takes the socket out of the poller before the socket is closed.
        unsafe {
            poller.add_with_mode(&socket, polling::Event::readable(0), PollMode::Level)?;
        }
        let state = Arc::new(Mutex::new(State {
            node: Node::new(me, peers.into(), key, identity::entropy()?),
            socket,
            hosts: Vec::new(),
            shaper: None,
            wire_bytes: 0,
            refused: Vec::new(),
            stopping: false,
        }));
        let (sender, events) = mpsc::channel();
        let (own_state, own_poller) = (state.clone(), poller.clone());
        let thread = std::thread::spawn(move || serve(&own_state, &own_poller, &sender));
        Ok(Self { state, poller, events, thread: Some(thread) })
    }

    pub(crate) fn address(&self) -> io::Result<SocketAddr> {
        self.state().socket.local_addr()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("the socket's thread does not panic")
    }

    fn change(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.state());
        let _ = self.poller.notify();
    }

    /// Starts the unwatched links afresh. Packets to and from `hosts` are counted, and pass through
    /// `access` if there is one.
    pub fn reset(&self, tuning: Tuning, access: Option<AccessLink>, hosts: Vec<SocketAddr>) {
        self.change(|state| {
            state.node.tune(tuning);
            (state.shaper, state.hosts) = (access.map(Shaper::new), hosts);
        });
    }

    /// Sends the message made of `parts`. It is kept for new connections until it is released.
    pub fn send(&self, peer: usize, parts: impl IntoIterator<Item = Vec<u8>>) {
        self.change(|state| {
            state.node.send(Instant::now(), peer, parts.into_iter().map(Bytes::from));
            state.drive();
        });
    }

    /// Calls `peer`, unless there is a connection.
    pub fn connect(&self, peer: usize) {
        self.change(|state| state.node.connect(Instant::now(), peer));
    }

    /// Forgets the connections of unwatched links.
    pub fn disconnect(&self) {
        self.change(|state| state.node.disconnect());
    }

    /// Stops keeping what was sent to `peer`, and renews its allowance.
    pub fn release(&self, peer: usize) {
        self.state().node.release(peer);
    }

    /// Renews the allowance of `peer`.
    pub fn renew(&self, peer: usize) {
        self.state().node.renew(peer);
    }

    /// The next event, if there is one within `patience`.
    pub fn receive(&self, patience: Duration) -> Option<Event> {
        self.events.recv_timeout(patience).ok()
    }

    /// Whether the unwatched links have nothing left to send, acknowledge or retry.
    pub fn is_settled(&self) -> bool {
        self.state().node.is_settled()
    }

    /// When a packet last came on a connection with `peer`.
    pub fn last_heard(&self, peer: usize) -> Option<Instant> {
        self.state().node.last_heard(peer)
    }

    /// QUIC's estimate of the round trip to `peer`.
    pub fn round_trip(&self, peer: usize) -> Option<Duration> {
        self.state().node.round_trip(peer)
    }

    /// The size of all packets to the hosts since the last call, with IP and UDP headers.
    pub fn take_wire_bytes(&self) -> u64 {
        std::mem::take(&mut self.state().wire_bytes)
    }
}

impl Drop for Socket {
    fn drop(&mut self) {
        if let Ok(mut state) = self.state.lock() {
            state.stopping = true;
            let _ = (self.poller.delete(&state.socket), self.poller.notify());
        }
        self.thread.take().map(JoinHandle::join);
    }
}

fn serve(state: &Mutex<State>, poller: &Poller, events: &Sender<Event>) {
    let (mut ready, mut buffer) = (Events::new(), vec![0; 1 << 16]);
    while let Ok(mut state) = state.lock() {
        state.turn(&mut buffer, events);
        if state.stopping {
            return;
        }
        let due = state.shaper.as_ref().and_then(Shaper::next_due);
        let next = due.into_iter().chain(state.node.next_timeout()).min();
        drop(state);
        let wait = next.map(|at| at.saturating_duration_since(Instant::now() + WAKE_EARLY));
        if wait == Some(Duration::ZERO) {
            std::thread::yield_now();
        } else {
            ready.clear();
            let _ = poller.wait(&mut ready, wait);
        }
    }
}

impl State {
    /// Does all that is due.
    fn turn(&mut self, buffer: &mut [u8], events: &Sender<Event>) {
        for _ in 0..DATAGRAMS_PER_TURN {
            let Ok((length, from)) = self.socket.recv_from(buffer) else { break };
            match self.shaper.as_mut().filter(|_| self.hosts.contains(&from)) {
                Some(shaper) => shaper.hold(from, &buffer[..length]),
                None => self.take_in(from, buffer[..length].into()),
            }
        }
        while let Some((from, datagram)) = self.shaper.as_mut().and_then(Shaper::release) {
            self.take_in(from, datagram);
        }
        self.drive();
        for event in self.node.events.drain(..) {
            if let Event::Refused(address) = event {
                if self.refused.contains(&address) || self.refused.len() == MOST_REFUSALS {
                    continue;
                }
                self.refused.push(address);
            }
            let _ = events.send(event);
        }
    }

    fn take_in(&mut self, from: SocketAddr, datagram: BytesMut) {
        self.node.receive(Instant::now(), from, datagram);
        self.drive();
    }

    fn drive(&mut self) {
        self.node.drive(Instant::now(), |to, datagram| {
            let host = self.hosts.iter().position(|host| *host == to);
            self.wire_bytes += host.map_or(0, |_| wire_size(datagram));
            // QUIC makes up for a datagram that the kernel refuses.
            let _ = match self.shaper.as_mut().zip(host) {
                Some((shaper, host)) => {
                    shaper.stamp(host, datagram).map(|stamped| self.socket.send_to(&stamped, to))
                }
                None => Some(self.socket.send_to(datagram, to)),
            };
        });
    }
}
