//! The links of all hosts in one process, in virtual time.

use std::collections::{BTreeSet, VecDeque};
use std::time::{Duration, Instant};

use bytes::BytesMut;
use uclab_netsim::{
    Access, AccessLink, EventQueue, IP_AND_UDP_HEADERS, Incident, LinkLimits, Nanos, Outage,
    Topology, Transport,
};

use crate::config::{Configs, DATAGRAM_BYTES};
use crate::connection::{Connection, Side};
use crate::link::Link;
use crate::stack::{Queues, Stack};

/// A warm connection is made when it is first used, as if that had been this long before.
const LONG_AGO: Duration = Duration::from_secs(3600);
/// A connection that gets nothing through for this long, and for so many of its worst round trips on
/// top, is replaced. QUIC's own back-off has no bound, and a handshake can be stuck for good.
const PATIENCE: Nanos = 10_000_000_000;
const PATIENT_ROUND_TRIPS: u64 = 20;
/// After so many connections that have carried no message, a link gives its messages up.
const MOST_FAILURES: u32 = 8;
/// The datagrams that a handshake puts into a host's queue at once, with those of the call back.
const DATAGRAMS_PER_HANDSHAKE: u64 = 4;

struct Datagram {
    link: usize,
    generation: u32,
    to: Side,
    bytes: BytesMut,
}

enum Step {
    Downlink(Datagram),
    Arrival(Datagram),
    /// For a link.
    Timer(usize),
    /// For a host.
    Dial(usize),
}

struct Host {
    stack: Queues,
    access: AccessLink,
    /// How many more handshakes it may begin. If all began at once, they would overflow its queue,
    /// and retry in step a second later.
    free_places: usize,
    /// The hosts that it has yet to call, by how far their number is ahead of its own. So they do not
    /// all call the same one first.
    to_call: BTreeSet<usize>,
}

/// Real QUIC state machines over simulated packets, carrying items of type `T`.
pub struct QuicNetwork<T> {
    topology: Topology,
    limits: LinkLimits,
    configs: Configs,
    seed: u64,
    is_warm: bool,
    patience: Nanos,
    /// The instant at which virtual time begins.
    epoch: Instant,
    now: Nanos,
    hosts: Vec<Host>,
    /// By sender and then receiver.
    links: Vec<Link<T>>,
    steps: EventQueue<Step>,
    /// The datagrams on their way, the hosts that are about to dial, and the busy links.
    unfinished: usize,
    arrived: VecDeque<T>,
    wire_bytes: u64,
    /// Each with the packets that it has cost.
    outages: Vec<(Outage, u64)>,
    incidents: Vec<Incident<T>>,
}

impl<T> QuicNetwork<T> {
    /// An idle network. If it `is_warm`, all connections are open and unused. Otherwise each phase
    /// begins without any.
    pub fn new(topology: Topology, access: Access, window: u64, is_warm: bool, seed: u64) -> Self {
        let count = topology.hosts();
        let slowest = topology.lowest_rate(access.bandwidth);
        let per_datagram =
            slowest.map_or(0, |rate| u64::from(DATAGRAM_BYTES) * 8_000_000_000 / rate);
        let places = access.queue.checked_div(DATAGRAMS_PER_HANDSHAKE * per_datagram);
        let worst_round_trip = topology.longest_round_trip()
            + 2 * (access.queue + access.jitter)
            + count as u64 * per_datagram;
        let host = |me: usize| Host {
            stack: Queues::default(),
            access: AccessLink::new(access, &topology, me, seed),
            free_places: places.map_or(count, |places| places.max(1) as usize),
            to_call: BTreeSet::new(),
        };
        Self {
            limits: LinkLimits::default().with_bandwidth(access.bandwidth).with_window(window),
            configs: Configs::new(window),
            seed,
            is_warm,
            patience: PATIENCE + PATIENT_ROUND_TRIPS * worst_round_trip,
            epoch: Instant::now() + LONG_AGO,
            now: 0,
            hosts: (0..count).map(host).collect(),
            links: (0..count * count).map(|_| Link::new()).collect(),
            topology,
            steps: EventQueue::default(),
            unfinished: 0,
            arrived: VecDeque::new(),
            wire_bytes: 0,
            outages: Vec::new(),
            incidents: Vec::new(),
        }
    }

    /// Charges each host the costs of the stack that `stack_of` gives for it.
    #[must_use]
    pub fn with_stacks(mut self, stack_of: impl Fn(usize) -> Stack) -> Self {
        for (position, host) in self.hosts.iter_mut().enumerate() {
            host.stack.costs = stack_of(position);
        }
        self
    }

    fn instant(&self) -> Instant {
        self.epoch + Duration::from_nanos(self.now)
    }

    /// The sender and the receiver of `link`.
    fn hosts_of(&self, link: usize) -> [usize; 2] {
        [link / self.hosts.len(), link % self.hosts.len()]
    }

    fn seed_of(&self, link: usize) -> [u8; 32] {
        let place = [self.seed, link as u64, self.links[link].generation.into()];
        blake3::hash(place.map(u64::to_le_bytes).as_flattened()).into()
    }

    /// Lets `from` call `to`, unless there is a connection.
    fn call(&mut self, from: usize, to: usize) {
        let count = self.hosts.len();
        if self.links[from * count + to].connection.is_some() {
            return;
        }
        let host = &mut self.hosts[from];
        host.to_call.insert((to + count - from) % count);
        if host.free_places + 1 >= count {
            return self.dial(from);
        }
        // It chooses whom to call first only when it has sent all that it sends at this moment.
        self.steps.push(self.now + 1, 0, Step::Dial(from));
        self.unfinished += 1;
    }

    fn dial(&mut self, from: usize) {
        while self.hosts[from].free_places > 0
            && let Some(ahead) = self.hosts[from].to_call.pop_first()
        {
            self.hosts[from].free_places -= 1;
            let link = from * self.hosts.len() + (from + ahead) % self.hosts.len();
            let connection = Connection::dial(&self.configs, self.instant(), self.seed_of(link));
            self.links[link].connect(self.now, connection);
            self.links[link].is_dialling = true;
            self.drive(link, Side::Sender);
        }
    }

    fn end_dialling(&mut self, link: usize) {
        if std::mem::take(&mut self.links[link].is_dialling) {
            let [from, _] = self.hosts_of(link);
            self.hosts[from].free_places += 1;
            self.dial(from);
        }
    }

    /// Does all that is due at one side of `link`.
    fn drive(&mut self, link: usize, side: Side) {
        let (instant, hosts) = (self.instant(), self.hosts_of(link));
        let [from, to] = [side, side.other()].map(|side| hosts[side as usize]);
        let own = &mut self.links[link];
        let Some(connection) = &mut own.connection else { return };
        let (Host { stack, access, .. }, read_before) = (&mut self.hosts[from], connection.read);
        connection.drive(side, instant, |bytes| {
            let size = bytes.len() as u64 + IP_AND_UDP_HEADERS;
            self.wire_bytes += size;
            let is_down =
                |outage: &Outage| outage.window.contains(&self.now) && (outage.covers)(from, to);
            if let Some((_, lost)) = self.outages.iter_mut().find(|(outage, _)| is_down(outage)) {
                *lost += 1;
            } else if let Some(at) = access.up(stack.send(self.now), to, size) {
                let datagram = Datagram {
                    link,
                    generation: own.generation,
                    to: side.other(),
                    bytes: bytes.into(),
                };
                self.steps.push(at, 0, Step::Downlink(datagram));
                self.unfinished += 1;
            }
        });
        let (is_established, closed) = (connection.is_established, connection.closed.take());
        if connection.read > read_before {
            own.last_progress = self.now;
        }
        self.arrived.extend(std::iter::from_fn(|| own.pop_arrived()));
        if let Some(why) = closed {
            return self.replace(link, &format!("was closed ({why})"));
        }
        self.set_timer(link);
        if is_established {
            self.end_dialling(link);
        }
    }

    /// A timer that rings too early is set again, so only an earlier one needs a new step.
    fn set_timer(&mut self, link: usize) {
        let own = &mut self.links[link];
        let timeout = own.connection.as_ref().and_then(|connection| connection.next_timeout());
        let timeout = timeout.map(|at| {
            Nanos::try_from(at.saturating_duration_since(self.epoch).as_nanos())
                .unwrap_or(Nanos::MAX)
        });
        let is_busy = timeout.is_some() || (own.connection.is_some() && own.has_messages());
        if is_busy && !own.is_busy {
            own.last_progress = self.now;
        }
        self.unfinished = self.unfinished + usize::from(is_busy) - usize::from(own.is_busy);
        own.is_busy = is_busy;
        let deadline = own.last_progress.saturating_add(self.patience);
        let at = timeout.map_or(deadline, |timeout| timeout.min(deadline)).max(self.now);
        if is_busy && own.timer.is_none_or(|timer| at < timer) {
            own.timer = Some(at);
            self.steps.push(at, 1, Step::Timer(link));
        }
    }

    fn ring(&mut self, link: usize) {
        let own = &self.links[link];
        if own.is_busy && self.now >= own.last_progress.saturating_add(self.patience) {
            return self.replace(
                link,
                &format!("got nothing through for {} s", self.patience / 1_000_000_000),
            );
        }
        Side::BOTH.into_iter().for_each(|side| self.drive(link, side));
    }

    /// Drops the connection of `link`, and makes another if there is anything left to send.
    fn replace(&mut self, link: usize, what: &str) {
        let hosts @ [from, to] = self.hosts_of(link);
        let since = self.links[link].last_progress;
        // An outage ends, so a link outlasts it however long it is.
        let is_excused = self.outages.iter().any(|(Outage { window, covers, .. }, _)| {
            window.start <= self.now && since < window.end && (covers(from, to) || covers(to, from))
        });
        let own = &mut self.links[link];
        own.connection = None;
        own.failures += u32::from(!is_excused);
        let incident = match own.failures > MOST_FAILURES {
            true => Incident {
                hosts,
                what: format!("{what} again and again, and its messages were given up"),
                lost: own.give_up(),
            },
            false => {
                Incident { hosts, what: format!("{what}, and was replaced"), lost: Vec::new() }
            }
        };
        let is_known = |known: &Incident<T>| (known.hosts, &known.what) == (hosts, &incident.what);
        if !incident.lost.is_empty() || !self.incidents.iter().any(is_known) {
            self.incidents.push(incident);
        }
        self.set_timer(link);
        if self.links[link].has_messages() {
            self.call(from, to);
        }
        self.end_dialling(link);
    }

    fn receive(&mut self, Datagram { link, generation, to: side, bytes }: Datagram) {
        let (instant, [from, to]) = (self.instant(), self.hosts_of(link));
        let own = &mut self.links[link];
        let Some(connection) = own.connection.as_mut().filter(|_| own.generation == generation)
        else {
            return;
        };
        let was_answered = connection.is_answered();
        connection.receive(side, instant, bytes);
        let is_first = connection.is_answered() && !was_answered && generation == 1;
        self.drive(link, side);
        // Whoever is called calls back at once, so that its reply need not wait for a handshake.
        if is_first {
            self.call(to, from);
        }
    }

    fn wake_at(&mut self, now: Nanos) {
        if self.unfinished == 0 {
            // What is left are timers that nobody waits for.
            while let Some((_, step)) = self.steps.pop() {
                if let Step::Timer(link) = step {
                    self.links[link].timer = None;
                }
            }
        }
        self.now = now;
    }
}

impl<T> Transport<T> for QuicNetwork<T> {
    fn topology(&self) -> &Topology {
        &self.topology
    }

    fn limits(&self) -> LinkLimits {
        self.limits
    }

    fn send(&mut self, now: Nanos, from: usize, to: usize, bytes: u64, item: T) {
        self.wake_at(now);
        let link = from * self.hosts.len() + to;
        if self.is_warm && self.links[link].generation == 0 {
            let delays = [self.topology.one_way(from, to), self.topology.one_way(to, from)];
            let connection = Connection::established(
                &self.configs,
                self.instant() - LONG_AGO,
                self.seed_of(link),
                delays,
            );
            self.links[link].connect(now, connection);
        }
        if !self.links[link].has_messages() {
            self.links[link].last_progress = now;
        }
        self.links[link].push(bytes, item);
        self.drive(link, Side::Sender);
        self.call(from, to);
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
            Step::Downlink(datagram) => {
                let host = self.hosts_of(datagram.link)[datagram.to as usize];
                let Host { stack, access, .. } = &mut self.hosts[host];
                match access.down(now, datagram.bytes.len() as u64 + IP_AND_UDP_HEADERS) {
                    Some(at) => self.steps.push(
                        stack.receive(at, &datagram.bytes),
                        0,
                        Step::Arrival(datagram),
                    ),
                    None => self.unfinished -= 1,
                }
            }
            Step::Arrival(datagram) => {
                self.unfinished -= 1;
                self.receive(datagram);
            }
            Step::Timer(link) => {
                if self.links[link].timer.take_if(|timer| *timer == now).is_some() {
                    self.ring(link);
                }
            }
            Step::Dial(host) => {
                self.unfinished -= 1;
                self.dial(host);
            }
        }
        None
    }

    fn prepare(&mut self, now: Nanos) -> Nanos {
        self.wake_at(now);
        if !self.is_warm {
            self.links.fill_with(Link::new);
        }
        self.wire_bytes = 0;
        now
    }

    fn lose_packets(&mut self, outage: Outage) -> bool {
        self.outages.push((outage, 0));
        true
    }

    fn packets_lost_to(&self, id: usize) -> u64 {
        self.outages.iter().filter(|(outage, _)| outage.id == id).map(|(_, lost)| lost).sum()
    }

    fn take_incidents(&mut self) -> Vec<Incident<T>> {
        std::mem::take(&mut self.incidents)
    }

    fn wire_bytes(&self) -> Option<u64> {
        Some(self.wire_bytes)
    }
}
