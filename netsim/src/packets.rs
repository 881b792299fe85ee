//! What happens to single packets between a host and the network.

use crate::chance::split_mix;
use crate::port::Port;
use crate::{Nanos, Topology};

/// What IPv4 and UDP add to a datagram, in bytes.
pub const IP_AND_UDP_HEADERS: u64 = 28;

/// The settings of every host's access link. By default nothing limits it.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Access {
    /// Bits per second in each direction, or 0 for no limit.
    pub bandwidth: u64,
    /// A packet that would wait longer than this for the link is dropped.
    pub queue: Nanos,
    /// The most that is added to a packet's delay, uniformly and without reordering.
    pub jitter: Nanos,
    /// The probability that a packet is lost on its way.
    pub loss: f64,
}

/// One host's uplink and downlink, each first in, first out. Sizes include all headers.
pub struct AccessLink {
    jitter: Nanos,
    seed: u64,
    paths: Vec<Path>,
    uplink: Port,
    downlink: Port,
}

struct Path {
    delay: Nanos,
    loss: f64,
    sent: u64,
    last_arrival: Nanos,
}

impl AccessLink {
    /// The idle link of `host`. `seed` fixes jitter and loss.
    pub fn new(access: Access, topology: &Topology, host: usize, seed: u64) -> Self {
        let path = |to| Path {
            delay: topology.one_way(host, to),
            loss: topology.loss(host, to, access.loss),
            sent: 0,
            last_arrival: 0,
        };
        let paths = (0..topology.hosts()).map(path).collect();
        let [uplink, downlink] =
            topology.rates(host, access.bandwidth).map(|rate| Port::new(rate, access.queue));
        Self { jitter: access.jitter, seed: split_mix(seed, host as u64), paths, uplink, downlink }
    }

    /// When a packet sent `now` reaches the downlink of `to`, unless it is dropped or lost.
    pub fn up(&mut self, now: Nanos, to: usize, bytes: u64) -> Option<Nanos> {
        let sent = self.uplink.offer(now, bytes)?;
        let path = &mut self.paths[to];
        path.sent += 1;
        let stream = split_mix(self.seed, to as u64);
        let [luck, jitter] = [0, 1]
            .map(|k| (split_mix(stream, 2 * path.sent + k) >> 11) as f64 / (1u64 << 53) as f64);
        if luck < path.loss {
            return None;
        }
        let delay = path.delay.saturating_add((jitter * self.jitter as f64) as Nanos);
        path.last_arrival = path.last_arrival.max(sent.saturating_add(delay));
        Some(path.last_arrival)
    }

    /// When a packet that reaches the downlink `now` is at the host, unless it is dropped.
    pub fn down(&mut self, now: Nanos, bytes: u64) -> Option<Nanos> {
        self.downlink.offer(now, bytes)
    }
}
