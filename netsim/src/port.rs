//! One uplink or downlink that serves packets first in, first out, and drops them at its tail.

use crate::Nanos;

/// However slow the link, its queue holds a few packets.
const SHORTEST_QUEUE_BYTES: u64 = 6000;

pub(crate) struct Port {
    /// Zero if it has no limit.
    nanos_per_byte: f64,
    longest_wait: Nanos,
    /// When it has sent all that it holds.
    free_at: Nanos,
}

impl Port {
    /// A rate of zero means no limit.
    pub(crate) fn new(bits_per_second: u64, queue: Nanos) -> Self {
        let nanos_per_byte = if bits_per_second == 0 { 0.0 } else { 8e9 / bits_per_second as f64 };
        let port = Self { nanos_per_byte, longest_wait: queue, free_at: 0 };
        Self { longest_wait: queue.max(port.time(SHORTEST_QUEUE_BYTES)), ..port }
    }

    pub(crate) fn has_limit(&self) -> bool {
        self.nanos_per_byte > 0.0
    }

    /// How long it takes to send so many `bytes`.
    pub(crate) fn time(&self, bytes: u64) -> Nanos {
        (bytes as f64 * self.nanos_per_byte + 0.5) as Nanos
    }

    /// How long what comes `now` has to wait.
    pub(crate) fn wait(&self, now: Nanos) -> Nanos {
        self.free_at.saturating_sub(now)
    }

    /// When it has sent `bytes` that come `now`, unless its queue is full.
    pub(crate) fn offer(&mut self, now: Nanos, bytes: u64) -> Option<Nanos> {
        (self.wait(now) <= self.longest_wait).then(|| self.pass(now, bytes))
    }

    /// The same for what is never dropped.
    pub(crate) fn pass(&mut self, now: Nanos, bytes: u64) -> Nanos {
        if !self.has_limit() {
            return now;
        }
        self.free_at = self.free_at.max(now).saturating_add(self.time(bytes));
        self.free_at
    }
}
