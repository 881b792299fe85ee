use crate::{FlowNetwork, Links, Nanos, Topology};

/// Ordered, reliable links between all hosts in virtual time, carrying items of type `T`.
pub trait Transport<T> {
    /// Where its hosts are.
    fn topology(&self) -> &Topology;

    /// The bandwidth and the window that limit its links.
    fn links(&self) -> Links;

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

    /// The size of all packets since [`Self::prepare`], if the model has packets.
    fn wire_bytes(&self) -> Option<u64> {
        None
    }
}

impl<T> Transport<T> for FlowNetwork<T> {
    fn topology(&self) -> &Topology {
        self.topology()
    }

    fn links(&self) -> Links {
        self.links()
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
