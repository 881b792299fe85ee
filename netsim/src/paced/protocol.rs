//! The sizes in which the two transports differ.

use crate::IP_AND_UDP_HEADERS;

/// A message's number and length, which go before it in the stream.
const MESSAGE_HEADER: u64 = 8;

/// The datagrams of a live run.
const QUIC_DATAGRAM: u64 = 1350;
/// A short header with an id of 8 bytes, the header of a stream frame, and the tag.
const QUIC_HEADERS: u64 = 32;
/// The same with an acknowledgement frame.
const QUIC_ACK: u64 = 34;

/// IPv4, and TCP with timestamps, in packets of 1500 bytes.
const TCP_HEADERS: u64 = 52;
const TCP_SEGMENT: u64 = 1448;
/// A record's header, its type and its tag, for at most so many bytes.
const TLS_HEADERS: u64 = 22;
const TLS_RECORD: u64 = 1 << 14;

/// What carries the messages of a link.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protocol {
    /// quinn's QUIC, with a connection for each direction.
    Quic,
    /// Linux's TCP with Cubic, under TLS 1.3.
    Tcp {
        /// Whether a short segment waits until the one before it is acknowledged.
        nagle: bool,
    },
}

impl Protocol {
    /// The bytes that may be on their way unless a scenario says otherwise: the window of a live run,
    /// or the limit of Linux's `tcp_wmem`.
    pub fn default_window(self) -> u64 {
        if self == Self::Quic { 32 << 20 } else { 4 << 20 }
    }

    /// What a message of so many `bytes` adds to the stream.
    pub(super) fn in_stream(self, bytes: u64) -> u64 {
        let framed = bytes + MESSAGE_HEADER;
        if self == Self::Quic { framed } else { framed + TLS_HEADERS * framed.div_ceil(TLS_RECORD) }
    }

    /// The bytes of the stream in a full packet.
    pub(super) fn segment(self) -> u64 {
        if self == Self::Quic { QUIC_DATAGRAM - QUIC_HEADERS } else { TCP_SEGMENT }
    }

    pub(super) fn packets(self, bytes: u64) -> u64 {
        // Two divisions by constants are quicker than one by a variable.
        match self {
            Self::Quic => bytes.div_ceil(QUIC_DATAGRAM - QUIC_HEADERS),
            Self::Tcp { .. } => bytes.div_ceil(TCP_SEGMENT),
        }
    }

    /// What a full packet counts for in the congestion window.
    pub(super) fn unit(self) -> u64 {
        if self == Self::Quic { QUIC_DATAGRAM } else { TCP_SEGMENT }
    }

    /// What so many `bytes` of the stream count for. QUIC counts bytes, and Linux counts segments.
    pub(super) fn in_window(self, bytes: u64) -> u64 {
        match self {
            Self::Quic => bytes + self.packets(bytes) * QUIC_HEADERS,
            Self::Tcp { .. } => self.packets(bytes) * TCP_SEGMENT,
        }
    }

    pub(super) fn on_the_wire(self, bytes: u64) -> u64 {
        let headers =
            if self == Self::Quic { QUIC_HEADERS + IP_AND_UDP_HEADERS } else { TCP_HEADERS };
        bytes + self.packets(bytes) * headers
    }

    /// What the acknowledgements of so many `bytes` take on the wire. Every second packet gets one.
    pub(super) fn acknowledgements(self, bytes: u64) -> u64 {
        let each = if self == Self::Quic { QUIC_ACK + IP_AND_UDP_HEADERS } else { TCP_HEADERS };
        self.packets(bytes).div_ceil(2) * each
    }

    /// The first congestion window: quinn's 12,000 bytes, or the ten segments of RFC 6928.
    pub(super) fn initial_window(self) -> u64 {
        if self == Self::Quic { 12_000 } else { 10 * TCP_SEGMENT }
    }

    /// Roughly the wire bytes of a handshake's flights, of which the caller sends the first. It sends
    /// data behind the last. QUIC pads its datagrams, and TCP has SYN and SYN-ACK before TLS begins.
    pub(super) fn handshake(self) -> &'static [u64] {
        if self == Self::Quic { &[1228, 1228, 1228] } else { &[60, 60, 300, 500, 300] }
    }
}
