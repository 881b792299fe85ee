//! The way of packets from host to host, through an uplink and a downlink.

use crate::port::Port;
use crate::{Access, Nanos, Topology};

/// Packets that follow each other closely, as they reach a downlink.
#[derive(Clone, Copy)]
pub(super) struct Train {
    /// When the first and the last have come.
    pub(super) first: Nanos,
    pub(super) last: Nanos,
}

/// The bytes of a train on the wire, and those of one of its packets.
#[derive(Clone, Copy)]
pub(super) struct Size {
    pub(super) all: u64,
    pub(super) packet: u64,
}

pub(super) struct Ports {
    pub(super) uplinks: Vec<Port>,
    pub(super) downlinks: Vec<Port>,
}

impl Ports {
    pub(super) fn new(topology: &Topology, access: Access) -> Self {
        let ports = |direction: usize| {
            let rates =
                (0..topology.hosts()).map(|host| topology.rates(host, access.bandwidth)[direction]);
            rates.map(|rate| Port::new(rate, access.queue)).collect()
        };
        Self { uplinks: ports(0), downlinks: ports(1) }
    }

    /// The train whose last packet has left the uplink of `host` at `left`, after `delay`.
    pub(super) fn beyond_uplink(
        &self,
        host: usize,
        left: Nanos,
        size: Size,
        delay: Nanos,
    ) -> Train {
        let last = left.saturating_add(delay);
        Train { first: last.saturating_sub(self.uplinks[host].time(size.all - size.packet)), last }
    }

    /// When `train` is at `host`, whose downlink has had room for all of it by `served`. A train from a
    /// slower uplink is through when its last packet is.
    pub(super) fn beyond_downlink(
        &self,
        host: usize,
        served: Nanos,
        size: Size,
        train: Train,
    ) -> Nanos {
        served.max(train.last.saturating_add(self.downlinks[host].time(size.packet)))
    }

    /// How long the slower end of the link from `from` to `to` takes for so many `bytes`.
    pub(super) fn slowest(&self, [from, to]: [usize; 2], bytes: u64) -> Nanos {
        self.uplinks[from].time(bytes).max(self.downlinks[to].time(bytes))
    }
}
