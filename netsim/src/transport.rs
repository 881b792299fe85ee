use std::ops::Range;

use crate::{FlowNetwork, LinkLimits, Nanos, Topology};

/// A stretch of time in which some links carry no packet.
pub struct Outage {
    /// The caller's name for it.
    pub id: usize,
    /// When the links are down.
    pub window: Range<Nanos>,
    /// Whether the link from the first host to the second is one of them.
    pub covers: Box<dyn Fn(usize, usize) -> bool>,
}

/// A connection that has broken.
pub struct Incident<T> {
    /// Its sender and its receiver.
    pub hosts: [usize; 2],
    /// What has happened, to follow "the connection from A to B".
    pub what: String,
    /// The items that will never arrive.
    pub lost: Vec<T>,
}

/// Ordered, reliable links between all hosts in virtual time, carrying items of type `T`.
pub trait Transport<T> {
    /// Where its hosts are.
    fn topology(&self) -> &Topology;

    /// The bandwidth and the window that limit its links.
    fn limits(&self) -> LinkLimits;

    /// Starts a transfer. Every step due before `now` must have been taken.
    fn send(&mut self, now: Nanos, from: usize, to: usize, bytes: u64, item: T);

    /// When the next step is due. `None` means that the network is idle.
    fn next_time(&self) -> Option<Nanos>;

    /// Takes the step due at [`Self::next_time`], which may be an item's arrival.
    fn step(&mut self) -> Option<T>;

    /// Readies the idle network for a phase, and returns when that can begin.
    fn prepare(&mut self, now: Nanos) -> Nanos {
        now
    }

    /// Loses the packets that depart during `outage`, and recovers from that by itself. A model
    /// without packets returns false, and its caller has to hold the messages back.
    fn lose_packets(&mut self, _outage: Outage) -> bool {
        false
    }

    /// How many packets the outage with this id has cost.
    fn packets_lost_to(&self, _outage: usize) -> u64 {
        0
    }

    /// The connections that have broken since the last call.
    fn take_incidents(&mut self) -> Vec<Incident<T>> {
        Vec::new()
    }

    /// The size of all packets since [`Self::prepare`], if the model has packets.
    fn wire_bytes(&self) -> Option<u64> {
        None
    }
}

impl<T> Transport<T> for FlowNetwork<T> {
    fn topology(&self) -> &Topology {
        self.topology()
    }

    fn limits(&self) -> LinkLimits {
        self.limits()
    }

    fn send(&mut self, now: Nanos, from: usize, to: usize, bytes: u64, item: T) {
        self.send(now, from, to, bytes, item);
    }

    fn next_time(&self) -> Option<Nanos> {
        self.next_time()
    }

    fn step(&mut self) -> Option<T> {
        self.step()
    }
}
