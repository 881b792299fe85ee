//! The nodes of all hosts in one process, in virtual time.

use std::collections::VecDeque;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::{Bytes, BytesMut};
use uclab_netsim::{
    Access, AccessLink, EventQueue, LinkLimits, Nanos, Outage, Topology, Transport,
};

use crate::node::{Event, Node};
use crate::shaper::wire_size;
use crate::stack::Queues;
use crate::{Peer, SecretKey, Stack, Tuning};

/// The items stay aside, and as many zeros as they have bytes travel for them.
static ZEROS: [u8; 1 << 16] = [0; 1 << 16];

enum Step {
    Downlink { from: usize, to: usize, datagram: BytesMut },
    Arrival { from: usize, to: usize, datagram: BytesMut },
    Timer(usize),
}

pub(crate) struct Host {
    pub(crate) node: Node,
    stack: Queues,
    access: AccessLink,
    /// The earliest timer in the queue.
    timer: Option<Nanos>,
    busy: bool,
}

/// Real QUIC state machines over simulated packets, carrying items of type `T`.
pub struct QuicNetwork<T> {
    topology: Topology,
    links: LinkLimits,
    pub(crate) hosts: Vec<Host>,
    warm: bool,
    epoch: Instant,
    now: Nanos,
    steps: EventQueue<Step>,
    /// Packets on their way, and hosts that wait for a timer.
    unfinished: usize,
    travelling: Vec<VecDeque<T>>,
    arrived: VecDeque<T>,
    wire_bytes: u64,
    /// Each with the packets that it has cost.
    outages: Vec<(Outage, u64)>,
    pub(crate) keeps_sent: bool,
    #[cfg(test)]
    pub(crate) events: Vec<(usize, Event)>,
}

pub(crate) fn key(host: usize) -> SecretKey {
    SecretKey(blake3::derive_key("uclab simulated host", &host.to_le_bytes()).into())
}

pub(crate) fn peers(hosts: usize) -> Vec<Peer> {
    let peer = |host: usize| Peer {
        name: (host + 1).to_string(),
        address: address(host),
        key: key(host).public(),
        watched: false,
    };
    (0..hosts).map(peer).collect()
}

/// No socket is ever opened on it.
fn address(host: usize) -> SocketAddr {
    (Ipv4Addr::LOCALHOST, host as u16 + 1).into()
}

impl<T> QuicNetwork<T> {
    /// An idle network. If it is `warm`, all hosts connect before the first phase. Otherwise each
    /// phase begins without connections.
    pub fn new(topology: Topology, access: Access, window: u64, warm: bool, seed: u64) -> Self {
        let count = topology.hosts();
        let peers: Arc<[Peer]> = peers(count).into();
        let host = |me: usize| {
            let own_seed = blake3::hash([seed, me as u64].map(u64::to_le_bytes).as_flattened());
            let mut node = Node::new(me, peers.clone(), &key(me), own_seed.into());
            node.tune(Tuning { window, allowance: u64::MAX });
            Host {
                node,
                stack: Queues::default(),
                access: AccessLink::new(access, &topology, me, seed),
                timer: None,
                busy: false,
            }
        };
        Self {
            links: LinkLimits::default().with_bandwidth(access.bandwidth).with_window(window),
            hosts: (0..count).map(host).collect(),
            topology,
            warm,
            epoch: Instant::now(),
            now: 0,
            steps: EventQueue::default(),
            unfinished: 0,
            travelling: (0..count * count).map(|_| VecDeque::new()).collect(),
            arrived: VecDeque::new(),
            wire_bytes: 0,
            outages: Vec::new(),
            keeps_sent: false,
            #[cfg(test)]
            events: Vec::new(),
        }
    }

    /// Charges every host the costs of `stack`.
    #[must_use]
    pub fn with_stack(mut self, stack: Stack) -> Self {
        self.hosts.iter_mut().for_each(|host| host.stack.costs = stack);
        self
    }

    fn instant(&self) -> Instant {
        self.epoch + Duration::from_nanos(self.now)
    }

    fn drive(&mut self, from: usize) {
        let (instant, count) = (self.instant(), self.hosts.len());
        let Host { node, stack, access, .. } = &mut self.hosts[from];
        node.drive(instant, |address, datagram| {
            let (to, bytes) = (usize::from(address.port()) - 1, wire_size(datagram));
            self.wire_bytes += bytes;
            let is_down =
                |outage: &Outage| outage.window.contains(&self.now) && (outage.covers)(from, to);
            if let Some((_, lost)) = self.outages.iter_mut().find(|(outage, _)| is_down(outage)) {
                *lost += 1;
            } else if let Some(at) = access.up(stack.send(self.now), to, bytes) {
                self.steps.push(at, 0, Step::Downlink { from, to, datagram: datagram.into() });
                self.unfinished += 1;
            }
        });
        let timeout = node.next_timeout().map(|at| (at - self.epoch).as_nanos() as Nanos);
        for event in std::mem::take(&mut node.events) {
            if let Event::Message(sender, _) = event {
                // Only tests restart a simulated host, and need anything sent again.
                if !self.keeps_sent {
                    self.hosts[sender].node.release(from);
                }
                self.arrived.extend(self.travelling[sender * count + from].pop_front());
            }
            #[cfg(test)]
            self.events.push((from, event));
        }
        self.set_timer(from, timeout);
    }

    /// A timer that rings too early is set again, so only an earlier one needs a new step.
    fn set_timer(&mut self, index: usize, at: Option<Nanos>) {
        let host = &mut self.hosts[index];
        self.unfinished = self.unfinished + usize::from(at.is_some()) - usize::from(host.busy);
        host.busy = at.is_some();
        if let Some(at) = at.map(|at| at.max(self.now))
            && host.timer.is_none_or(|timer| at < timer)
        {
            host.timer = Some(at);
            self.steps.push(at, 1, Step::Timer(index));
        }
    }

    fn wake_at(&mut self, now: Nanos) {
        if self.unfinished == 0 {
            // What is left are timers that nobody waits for.
            self.steps = EventQueue::default();
            self.hosts.iter_mut().for_each(|host| host.timer = None);
        }
        self.now = now;
    }
}

impl<T> Transport<T> for QuicNetwork<T> {
    fn topology(&self) -> &Topology {
        &self.topology
    }

    fn limits(&self) -> LinkLimits {
        self.links
    }

    fn send(&mut self, now: Nanos, from: usize, to: usize, bytes: u64, item: T) {
        self.wake_at(now);
        let (instant, bytes) = (self.instant(), bytes as usize);
        let part = |start: usize| Bytes::from_static(&ZEROS[..ZEROS.len().min(bytes - start)]);
        self.hosts[from].node.send(instant, to, (0..bytes).step_by(ZEROS.len()).map(part));
        self.travelling[from * self.hosts.len() + to].push_back(item);
        self.drive(from);
    }

    fn next_time(&self) -> Option<Nanos> {
        match self.arrived.is_empty() {
            true => self.steps.next_time().filter(|_| self.unfinished > 0),
            false => Some(self.now),
        }
    }

    fn step(&mut self) -> Option<T> {
        if let Some(item) = self.arrived.pop_front() {
            return Some(item);
        }
        let (now, step) = self.steps.pop()?;
        self.now = now;
        match step {
            Step::Downlink { from, to, datagram } => {
                let Host { stack, access, .. } = &mut self.hosts[to];
                match access.down(now, wire_size(&datagram)).map(|at| stack.receive(at, &datagram))
                {
                    Some(at) => self.steps.push(at, 0, Step::Arrival { from, to, datagram }),
                    None => self.unfinished -= 1,
                }
            }
            Step::Arrival { from, to, datagram } => {
                self.unfinished -= 1;
                let instant = self.instant();
                self.hosts[to].node.receive(instant, address(from), datagram);
                self.drive(to);
            }
            Step::Timer(host) => {
                if self.hosts[host].timer.take_if(|timer| *timer == now).is_some() {
                    self.drive(host);
                }
            }
        }
        None
    }

    fn prepare(&mut self, now: Nanos) -> Nanos {
        self.wake_at(now);
        let (instant, count) = (self.instant(), self.hosts.len());
        for me in 0..count {
            let node = &mut self.hosts[me].node;
            (0..count).for_each(|peer| node.release(peer));
            match self.warm {
                true => (me + 1..count).for_each(|peer| node.connect(instant, peer)),
                false => node.disconnect(),
            }
            self.drive(me);
        }
        while self.next_time().is_some() {
            self.step();
        }
        self.wire_bytes = 0;
        self.now
    }

    fn lose_packets(&mut self, outage: Outage) -> bool {
        self.outages.push((outage, 0));
        true
    }

    fn packets_lost_to(&self, id: usize) -> u64 {
        self.outages.iter().filter(|(outage, _)| outage.id == id).map(|(_, lost)| lost).sum()
    }

    fn wire_bytes(&self) -> Option<u64> {
        Some(self.wire_bytes)
    }
}
