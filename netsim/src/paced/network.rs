//! All links, and the events that move their flights.

use super::inbox::Inbox;
use super::protocol::Protocol;
use super::sender::{Flight, Limits, Next, Path, Sender};
use super::travel::{Ports, Size, Train};
use crate::chance::jitter;
use crate::{Access, EventQueue, LinkLimits, Nanos, Topology, Transport};

/// A flight takes its link at most this part of a round trip, or else is two packets. Its packets
/// are acknowledged together, so this is the model's resolution.
const FLIGHTS_PER_ROUND_TRIP: u64 = 32;
/// How long Linux waits for a reply that an acknowledgement could ride on.
const DELAYED_ACK: Nanos = 40_000_000;

#[derive(Clone, Copy, PartialEq)]
enum Connection {
    Closed,
    Opening,
    Open,
}

struct Link<T> {
    connection: Connection,
    sender: Sender,
    inbox: Inbox<T>,
    /// Whether a [`Step::Wake`] is due.
    will_wake: bool,
    /// The trains so far, for their jitter, and when the last has reached the far downlink.
    trains: u64,
    last_train: Nanos,
    /// A flight that has arrived, and whose acknowledgement is being delayed.
    unacknowledged: Option<Box<Flight>>,
}

impl<T> Link<T> {
    fn new(sender: Sender, is_open: bool) -> Self {
        Self {
            connection: if is_open { Connection::Open } else { Connection::Closed },
            sender,
            inbox: Inbox::new(),
            will_wake: false,
            trains: 0,
            last_train: 0,
            unacknowledged: None,
        }
    }

    fn wants_to_send(&self) -> bool {
        self.connection == Connection::Open && self.sender.has_backlog()
    }
}

/// What a train carries.
enum Load {
    Data(Flight),
    /// For a flight of the opposite link.
    Acknowledgement(Flight),
    /// The flight of a handshake with this position.
    Handshake(usize),
}

/// Something that happens on a link.
enum Step {
    /// The first packet of a train reaches the downlink, and its last will at this time.
    Downlink(Load, Nanos),
    Arrival(Load),
    /// The sender learns that a flight is lost.
    Loss(Flight),
    /// The pacer lets the sender go on.
    Wake,
    /// One more message is whole.
    Delivery,
    /// The flight that ends here in the stream has waited long enough for its acknowledgement.
    AcknowledgementDue(u64),
}

/// Ordered, reliable links with congestion control between all hosts, carrying items of type `T`.
pub struct PacedNetwork<T> {
    topology: Topology,
    access: Access,
    limits: Limits,
    is_warm: bool,
    jitter_seed: u64,
    ports: Ports,
    /// By sender and then receiver, a link's position from 1 on, or 0 until it is used. Most clients
    /// never talk to each other.
    positions: Vec<u32>,
    links: Vec<Link<T>>,
    steps: EventQueue<([u32; 2], Step)>,
    wire_bytes: u64,
}

impl<T> PacedNetwork<T> {
    /// An idle network, on whose links at most `window` bytes are on their way. If it `is_warm`, all
    /// connections are open and unused. Otherwise each phase begins without any.
    pub fn new(
        topology: Topology,
        access: Access,
        protocol: Protocol,
        window: u64,
        is_warm: bool,
        jitter_seed: u64,
    ) -> Self {
        let hosts = topology.hosts();
        Self {
            ports: Ports::new(&topology, access),
            topology,
            access,
            limits: Limits { protocol, window },
            is_warm,
            jitter_seed,
            positions: vec![0; hosts * hosts],
            links: Vec::new(),
            steps: EventQueue::default(),
            wire_bytes: 0,
        }
    }

    #[inline]
    fn link(&mut self, hosts @ [from, to]: [usize; 2]) -> &mut Link<T> {
        let pair = from * self.topology.hosts() + to;
        if self.positions[pair] == 0 {
            self.positions[pair] = self.add_link(hosts);
        }
        &mut self.links[self.positions[pair] as usize - 1]
    }

    /// Returns the new link's position.
    #[cold]
    fn add_link(&mut self, [from, to]: [usize; 2]) -> u32 {
        let sender = Sender::new(self.limits.protocol, self.topology.round_trip(from, to));
        self.links.push(Link::new(sender, self.is_warm));
        self.links.len() as u32
    }

    fn path(&self, hosts @ [from, to]: [usize; 2]) -> Path {
        let per_packet = self.ports.slowest(hosts, self.limits.protocol.unit());
        Path { round_trip: self.topology.round_trip(from, to), per_packet }
    }

    fn schedule(&mut self, at: Nanos, [from, to]: [usize; 2], step: Step) {
        self.steps.push(at, 0, ([from as u32, to as u32], step));
    }

    /// Sends all that the link may send now.
    fn pump(&mut self, now: Nanos, hosts @ [from, to]: [usize; 2]) {
        let limits @ Limits { protocol, .. } = self.limits;
        while self.link(hosts).wants_to_send() {
            let Path { round_trip, per_packet } = self.path(hosts);
            let largest = (round_trip / FLIGHTS_PER_ROUND_TRIP)
                .checked_div(per_packet)
                .map_or(u64::MAX, |packets| packets.max(2));
            match self.link(hosts).sender.next(limits, now, largest) {
                Next::Send(flight) => {
                    self.dispatch(now, hosts, Load::Data(flight));
                    if protocol == (Protocol::Tcp { nagle: true }) {
                        self.release_acknowledgement(now, [to, from]);
                    }
                }
                Next::WaitUntil(at)
                    if !std::mem::replace(&mut self.link(hosts).will_wake, true) =>
                {
                    return self.schedule(at, hosts, Step::Wake);
                }
                _ => return,
            }
        }
    }

    fn size(&self, load: &Load) -> Size {
        let protocol = self.limits.protocol;
        let [all, packet] = match load {
            Load::Data(flight) => [flight.bytes(), flight.bytes().min(protocol.segment())]
                .map(|bytes| protocol.on_the_wire(bytes)),
            Load::Acknowledgement(flight) => {
                [flight.bytes(), 1].map(|bytes| protocol.acknowledgements(bytes))
            }
            Load::Handshake(position) => [protocol.handshake()[*position]; 2],
        };
        Size { all, packet }
    }

    /// Puts a train on the sender's uplink. Only data is ever dropped: a later acknowledgement makes
    /// up for a lost one.
    fn dispatch(&mut self, now: Nanos, hosts @ [from, to]: [usize; 2], load: Load) {
        let size = self.size(&load);
        self.wire_bytes += size.all;
        let uplink = &mut self.ports.uplinks[from];
        let (left, load) = match load {
            Load::Data(flight) => match uplink.offer(now, size.all) {
                Some(left) => (left, Load::Data(flight)),
                None => {
                    let wait = uplink.wait(now);
                    return self.drop_flight(now, hosts, flight, wait);
                }
            },
            load => (uplink.pass(now, size.all), load),
        };
        let mut train = self.ports.beyond_uplink(from, left, size, self.topology.one_way(from, to));
        if self.access.jitter > 0 {
            train = self.with_jitter(hosts, train);
        }
        match self.ports.downlinks[to].has_limit() {
            true => self.schedule(train.first, hosts, Step::Downlink(load, train.last)),
            false => self.schedule(train.last, hosts, Step::Arrival(load)),
        }
    }

    /// No train overtakes another on its link.
    fn with_jitter(&mut self, hosts @ [from, to]: [usize; 2], train: Train) -> Train {
        let (seed, position, most) =
            (self.jitter_seed, from * self.topology.hosts() + to, self.access.jitter);
        let link = self.link(hosts);
        link.trains += 1;
        let delay = jitter(seed, position, link.trains, most);
        let [first, last] =
            [train.first, train.last].map(|time| time.saturating_add(delay).max(link.last_train));
        link.last_train = last;
        Train { first, last }
    }

    /// The sender notices when what it sent next is acknowledged, and that has queued as long as
    /// `flight` would have had to `wait`.
    fn drop_flight(
        &mut self,
        now: Nanos,
        hosts @ [from, to]: [usize; 2],
        flight: Flight,
        wait: Nanos,
    ) {
        let earliest = flight.sent_at.saturating_add(self.topology.round_trip(from, to));
        let noticed =
            earliest.max(now.saturating_add(self.topology.one_way(to, from))).saturating_add(wait);
        self.schedule(noticed, hosts, Step::Loss(flight));
    }

    fn enter_downlink(&mut self, hosts @ [_, to]: [usize; 2], load: Load, train: Train) {
        let (size, now) = (self.size(&load), train.first);
        let downlink = &mut self.ports.downlinks[to];
        let (served, load) = match load {
            Load::Data(flight) => match downlink.offer(now, size.all) {
                Some(served) => (served, Load::Data(flight)),
                None => {
                    let wait = downlink.wait(now);
                    return self.drop_flight(now, hosts, flight, wait);
                }
            },
            load => (downlink.pass(now, size.all), load),
        };
        self.schedule(
            self.ports.beyond_downlink(to, served, size, train),
            hosts,
            Step::Arrival(load),
        );
    }

    fn receive_data(&mut self, now: Nanos, hosts @ [from, to]: [usize; 2], flight: Flight) {
        let protocol = self.limits.protocol;
        let link = self.link(hosts);
        link.inbox.receive(flight.stream.clone());
        // Only under Nagle's rule does anything wait for a delayed acknowledgement.
        if protocol == (Protocol::Tcp { nagle: true }) {
            if link.unacknowledged.is_none() && flight.bytes() < protocol.segment() {
                let end = flight.stream.end;
                link.unacknowledged = Some(Box::new(flight));
                return self.schedule(
                    now.saturating_add(DELAYED_ACK),
                    hosts,
                    Step::AcknowledgementDue(end),
                );
            }
            self.release_acknowledgement(now, hosts);
        }
        self.dispatch(now, [to, from], Load::Acknowledgement(flight));
    }

    /// Sends any delayed acknowledgement of what has come over the link between `hosts`.
    fn release_acknowledgement(&mut self, now: Nanos, hosts @ [from, to]: [usize; 2]) {
        if let Some(flight) = self.link(hosts).unacknowledged.take() {
            self.dispatch(now, [to, from], Load::Acknowledgement(*flight));
        }
    }

    fn receive_acknowledgement(&mut self, now: Nanos, hosts: [usize; 2], mut flight: Flight) {
        let (protocol, path) = (self.limits.protocol, self.path(hosts));
        // The window stops growing as soon as the sender runs out of data. So near the end, the
        // acknowledgements of a flight are taken one by one.
        let pair = 2 * protocol.segment();
        while flight.bytes() > pair
            && (1..=2 * flight.bytes()).contains(&self.link(hosts).sender.backlog())
        {
            let first =
                Flight { stream: flight.stream.start..flight.stream.start + pair, ..flight };
            flight.stream.start = first.stream.end;
            self.link(hosts).sender.acknowledge(protocol, now, &first, path);
            self.pump(now, hosts);
        }
        self.link(hosts).sender.acknowledge(protocol, now, &flight, path);
        self.pump(now, hosts);
    }

    fn call(&mut self, now: Nanos, hosts: [usize; 2]) {
        if self.link(hosts).connection == Connection::Closed {
            self.link(hosts).connection = Connection::Opening;
            self.dispatch(now, hosts, Load::Handshake(0));
        }
    }

    /// The flight of a handshake with this `position` has come from the first of `hosts`.
    fn shake_hands(&mut self, now: Nanos, [from, to]: [usize; 2], position: usize) {
        let (back, protocol) = ([to, from], self.limits.protocol);
        let flights = protocol.handshake().len();
        if position + 1 < flights {
            self.dispatch(now, back, Load::Handshake(position + 1));
        }
        // Whoever is called over QUIC calls back at once. Over TCP, one connection serves both ways.
        if position == 0 && protocol == Protocol::Quic {
            self.call(now, back);
        } else if position == 0 && self.link(back).connection == Connection::Closed {
            self.link(back).connection = Connection::Opening;
        }
        if position + 2 == flights || (position + 1 == flights && protocol != Protocol::Quic) {
            self.link(back).connection = Connection::Open;
            self.pump(now, back);
        }
    }

    fn deliver(&mut self, now: Nanos, hosts: [usize; 2]) -> Option<T> {
        let item = self.link(hosts).inbox.pop_whole();
        if self.link(hosts).inbox.has_whole() {
            self.schedule(now, hosts, Step::Delivery);
        }
        item
    }
}

impl<T> Transport<T> for PacedNetwork<T> {
    fn topology(&self) -> &Topology {
        &self.topology
    }

    fn limits(&self) -> LinkLimits {
        LinkLimits::default().with_bandwidth(self.access.bandwidth).with_window(self.limits.window)
    }

    fn send(&mut self, now: Nanos, from: usize, to: usize, bytes: u64, item: T) {
        let protocol = self.limits.protocol;
        let link = self.link([from, to]);
        link.sender.write(protocol, now, protocol.in_stream(bytes));
        link.inbox.expect(link.sender.written, item);
        self.call(now, [from, to]);
        self.pump(now, [from, to]);
    }

    fn next_time(&self) -> Option<Nanos> {
        self.steps.next_time()
    }

    fn step(&mut self) -> Option<T> {
        let (now, (hosts, step)) = self.steps.pop()?;
        let hosts @ [from, to] = hosts.map(|host| host as usize);
        match step {
            Step::Downlink(load, last) => {
                self.enter_downlink(hosts, load, Train { first: now, last })
            }
            Step::Arrival(Load::Data(flight)) => {
                self.receive_data(now, hosts, flight);
                return self.deliver(now, hosts);
            }
            Step::Arrival(Load::Acknowledgement(flight)) => {
                self.receive_acknowledgement(now, [to, from], flight)
            }
            Step::Arrival(Load::Handshake(position)) => self.shake_hands(now, hosts, position),
            Step::Loss(flight) => {
                let protocol = self.limits.protocol;
                self.link(hosts).sender.lose(protocol, now, flight);
                self.pump(now, hosts);
            }
            Step::Wake => {
                self.link(hosts).will_wake = false;
                self.pump(now, hosts);
            }
            Step::Delivery => return self.deliver(now, hosts),
            Step::AcknowledgementDue(end) => {
                if self
                    .link(hosts)
                    .unacknowledged
                    .as_ref()
                    .is_some_and(|flight| flight.stream.end == end)
                {
                    self.release_acknowledgement(now, hosts);
                }
            }
        }
        None
    }

    fn prepare(&mut self, now: Nanos) -> Nanos {
        if !self.is_warm {
            self.positions.fill(0);
            self.links.clear();
        }
        self.wire_bytes = 0;
        now
    }

    fn wire_bytes(&self) -> Option<u64> {
        Some(self.wire_bytes)
    }
}
