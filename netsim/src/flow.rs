use std::num::NonZeroU64;

use crate::chance::jitter;
use crate::pipe::{self, Lane, Pipe, Work};
use crate::{EventQueue, Nanos, Topology};

/// What all links have in common. By default nothing limits them and they do not jitter.
#[derive(Clone, Copy, Debug, Default)]
pub struct LinkLimits {
    bandwidth: Option<NonZeroU64>,
    window: Option<NonZeroU64>,
    jitter: Nanos,
}

impl LinkLimits {
    /// Limits every host's uplink and downlink. Zero means no limit.
    pub fn with_bandwidth(self, bits_per_second: u64) -> Self {
        Self { bandwidth: NonZeroU64::new(bits_per_second), ..self }
    }

    /// Limits every link to `bytes` per round trip. Zero means no limit.
    pub fn with_window(self, bytes: u64) -> Self {
        Self { window: NonZeroU64::new(bytes), ..self }
    }

    /// Adds a uniform delay in `0..=jitter` to every message, without reordering a link.
    pub fn with_jitter(self, jitter: Nanos) -> Self {
        Self { jitter, ..self }
    }

    /// The bits per second of a host without [rates](Topology::rates) of its own, or 0 for no limit.
    pub fn common_rate(&self) -> u64 {
        self.bandwidth.map_or(0, NonZeroU64::get)
    }

    /// The limit of each link in bytes per round trip, if there is one.
    pub fn window(&self) -> Option<NonZeroU64> {
        self.window
    }
}

/// Ordered, reliable links between all hosts, carrying items of type `T`.
///
/// A message passes its sender's uplink from its departure on and, independently, its receiver's
/// downlink from one propagation delay later. It arrives when the later of the two is done.
pub struct FlowNetwork<T> {
    topology: Topology,
    config: LinkLimits,
    jitter_seed: u64,
    /// Whether any uplink or downlink has a limit.
    has_limits: bool,
    links: Vec<Link>,
    /// Host `h` has its uplink at `2 * h` and its downlink after it.
    pipes: Vec<TimedPipe>,
    /// Each link's lane in its uplink and in its downlink. Empty without a bandwidth limit.
    lanes: Vec<[Lane; 2]>,
    transfers: Vec<Option<Transfer<T>>>,
    free_transfers: Vec<usize>,
    events: EventQueue<Event<T>>,
}

const UP: usize = 0;
const DOWN: usize = 1;

#[derive(Clone, Default)]
struct Link {
    sent: u64,
    window_free: Nanos,
    last_first_bit: Nanos,
    last_arrival: Nanos,
}

#[derive(Default)]
struct TimedPipe {
    pipe: Pipe,
    alarm: Option<Nanos>,
}

struct Transfer<T> {
    item: T,
    link: usize,
    /// In the uplink and in the downlink.
    work: [Work; 2],
    delay: Nanos,
    earliest_arrival: Nanos,
    pipes_left: u8,
}

enum Event<T> {
    FirstBit { downlink: usize, transfer: usize },
    Alarm { pipe: usize },
    Arrival(T),
}

impl<T> FlowNetwork<T> {
    /// An idle network. `jitter_seed` fixes the jitter.
    pub fn new(topology: Topology, config: LinkLimits, jitter_seed: u64) -> Self {
        let hosts = topology.hosts();
        let has_limits = topology.lowest_rate(config.common_rate()).is_some();
        let shared_links = if has_limits { hosts * hosts } else { 0 };
        Self {
            topology,
            config,
            jitter_seed,
            has_limits,
            links: vec![Link::default(); hosts * hosts],
            pipes: (0..2 * hosts).map(|_| TimedPipe::default()).collect(),
            lanes: vec![Default::default(); shared_links],
            transfers: Vec::new(),
            free_transfers: Vec::new(),
            events: EventQueue::default(),
        }
    }

    /// Where its hosts are.
    pub fn topology(&self) -> &Topology {
        &self.topology
    }

    /// What limits its links.
    pub fn limits(&self) -> LinkLimits {
        self.config
    }

    /// Starts a transfer. Every step due before `now` must have been taken.
    pub fn send(&mut self, now: Nanos, from: usize, to: usize, bytes: u64, item: T) {
        let index = from * self.topology.hosts() + to;
        let delay = self.topology.one_way(from, to).saturating_add(self.draw_jitter(index));
        let link = &mut self.links[index];
        link.window_free = link.window_free.max(now);
        if let Some(window) = self.config.window {
            let round_trip = u128::from(self.topology.round_trip(from, to));
            let paced = (u128::from(bytes) * round_trip).div_ceil(window.get().into());
            let paced = Nanos::try_from(paced).unwrap_or(Nanos::MAX);
            link.window_free = link.window_free.saturating_add(paced);
        }
        let earliest_arrival = link.window_free.saturating_add(delay);
        if !self.has_limits {
            return self.arrive(index, earliest_arrival, item);
        }
        link.last_first_bit = link.last_first_bit.max(now.saturating_add(delay));
        let first_bit = link.last_first_bit;

        let rate = |host, direction: usize| {
            self.topology.rates(host, self.config.common_rate())[direction]
        };
        let work = [rate(from, UP), rate(to, DOWN)].map(|rate| pipe::work(bytes, rate));
        let transfer = self.free_transfers.pop().unwrap_or_else(|| {
            self.transfers.push(None);
            self.transfers.len() - 1
        });
        self.transfers[transfer] =
            Some(Transfer { item, link: index, work, delay, earliest_arrival, pipes_left: 2 });
        self.join(now, 2 * from + UP, transfer);
        self.events.push(first_bit, 0, Event::FirstBit { downlink: 2 * to + DOWN, transfer });
    }

    /// When the next step is due. `None` means that the network is idle.
    pub fn next_time(&self) -> Option<Nanos> {
        self.events.next_time()
    }

    /// Takes the step due at [`Self::next_time`], which may be an item's arrival.
    pub fn step(&mut self) -> Option<T> {
        match self.events.pop()? {
            (_, Event::Arrival(item)) => return Some(item),
            (now, Event::FirstBit { downlink, transfer }) => self.join(now, downlink, transfer),
            (now, Event::Alarm { pipe }) => self.ring(now, pipe),
        }
        None
    }

    /// Runs until idle, and returns the arrivals with their times.
    pub fn drain(&mut self) -> Vec<(Nanos, T)> {
        let mut arrivals = Vec::new();
        while let Some(now) = self.next_time() {
            arrivals.extend(self.step().map(|item| (now, item)));
        }
        arrivals
    }

    fn join(&mut self, now: Nanos, pipe: usize, id: usize) {
        let transfer = self.transfers[id].as_ref().expect("a transfer outlives its two passages");
        let lane = &mut self.lanes[transfer.link][pipe % 2];
        self.pipes[pipe].pipe.join(now, lane, transfer.work[pipe % 2], id);
        self.set_alarm(pipe);
    }

    /// An alarm that rings too early is set again, so only an earlier finish needs a new one.
    fn set_alarm(&mut self, pipe: usize) {
        let timed = &mut self.pipes[pipe];
        if let Some(finish) = timed.pipe.next_finish()
            && timed.alarm.is_none_or(|alarm| finish < alarm)
        {
            timed.alarm = Some(finish);
            self.events.push(finish, 0, Event::Alarm { pipe });
        }
    }

    fn ring(&mut self, now: Nanos, pipe: usize) {
        if self.pipes[pipe].alarm.take_if(|alarm| *alarm == now).is_none() {
            return;
        }
        while let Some(id) = self.pipes[pipe].pipe.pop_finished(now) {
            let transfer = self.transfers[id].as_mut().expect("a transfer in a pipe is stored");
            self.pipes[pipe].pipe.leave(&mut self.lanes[transfer.link][pipe % 2]);
            let still_to_travel = if pipe % 2 == UP { transfer.delay } else { 0 };
            transfer.earliest_arrival =
                transfer.earliest_arrival.max(now.saturating_add(still_to_travel));
            transfer.pipes_left -= 1;
            if let Some(done) = self.transfers[id].take_if(|transfer| transfer.pipes_left == 0) {
                self.free_transfers.push(id);
                self.arrive(done.link, done.earliest_arrival, done.item);
            }
        }
        self.set_alarm(pipe);
    }

    fn arrive(&mut self, link: usize, earliest: Nanos, item: T) {
        let link = &mut self.links[link];
        link.last_arrival = link.last_arrival.max(earliest);
        self.events.push(link.last_arrival, 0, Event::Arrival(item));
    }

    /// A function of the link and its message count, so that other traffic does not shift it.
    fn draw_jitter(&mut self, link: usize) -> Nanos {
        if self.config.jitter == 0 {
            return 0;
        }
        self.links[link].sent += 1;
        jitter(self.jitter_seed, link, self.links[link].sent, self.config.jitter)
    }
}
