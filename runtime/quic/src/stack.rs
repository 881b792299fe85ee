//! What a host's own network stack costs: QUIC, TLS, system calls and the waking of threads.

use serde::{Deserialize, Serialize};
use uclab_netsim::Nanos;

/// With more than this for one datagram, QUIC's timers would give up on it.
const HIGHEST_COST: Nanos = 10_000_000;
/// A message so long that its time is nearly all spent on its datagrams.
pub const BULK_BYTES: u64 = 1_000_000;
/// Each carries this much of a stream.
const BULK_DATAGRAMS: u64 = BULK_BYTES / 1320;
/// Up to the first message, which travels with the last of them.
const HANDSHAKE_FLIGHTS: u64 = 3;

/// The costs of one host. By default there are none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stack {
    /// The work to send a datagram, and as much to receive it.
    pub(crate) datagram_ns: Nanos,
    /// The further work to receive one of a handshake.
    pub(crate) handshake_ns: Nanos,
    /// The delay on arrival, during which other datagrams go on.
    pub(crate) wake_ns: Nanos,
}

impl Stack {
    /// The costs with which the model takes these times over a link without delay: for the first
    /// byte on a connection, for a later one, and for [`BULK_BYTES`].
    pub fn explaining([cold, single, bulk]: [Nanos; 3]) -> Self {
        let datagram_ns = bulk.saturating_sub(single) / BULK_DATAGRAMS;
        Self {
            datagram_ns,
            handshake_ns: (cold / HANDSHAKE_FLIGHTS).saturating_sub(single),
            wake_ns: single.saturating_sub(2 * datagram_ns),
        }
    }

    /// The same on a machine that takes `factor` times as long.
    #[must_use]
    pub fn scaled(self, factor: f64) -> Self {
        let [datagram_ns, handshake_ns, wake_ns] =
            [self.datagram_ns, self.handshake_ns, self.wake_ns]
                .map(|cost| ((cost as f64 * factor) as Nanos).min(HIGHEST_COST));
        Self { datagram_ns, handshake_ns, wake_ns }
    }
}

/// One host's stack. It sends datagrams one after another, and likewise receives them.
#[derive(Default)]
pub(crate) struct Queues {
    pub(crate) costs: Stack,
    sending_until: Nanos,
    receiving_until: Nanos,
}

impl Queues {
    /// When a datagram that QUIC wants to send `now` reaches the uplink.
    pub(crate) fn send(&mut self, now: Nanos) -> Nanos {
        self.sending_until = self.sending_until.max(now).saturating_add(self.costs.datagram_ns);
        self.sending_until
    }

    /// When QUIC has dealt with a datagram that comes off the downlink `now`.
    pub(crate) fn receive(&mut self, now: Nanos, datagram: &[u8]) -> Nanos {
        let Stack { datagram_ns, handshake_ns, wake_ns } = self.costs;
        // RFC 9000, section 17.2: only the handshake has long headers.
        let has_long_header = datagram.first().is_some_and(|first| first & 0x80 != 0);
        let work = datagram_ns + if has_long_header { handshake_ns } else { 0 };
        self.receiving_until = self.receiving_until.max(now).saturating_add(work);
        self.receiving_until.saturating_add(wake_ns)
    }
}
