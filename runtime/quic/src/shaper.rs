//! Gives real packets the delay, bandwidth and loss of a simulated link, without privileges.
//!
//! The sender works out a packet's fate, and sends it at once behind its time of arrival in 8 bytes.
//! The receiver holds it until then. So loopback's own delay is a part of the link's and no addition
//! to it, and both ends need the same clock.

use std::net::SocketAddr;
use std::time::{Duration, Instant, SystemTime};

use bytes::BytesMut;
use uclab_netsim::{AccessLink, EventQueue, IP_AND_UDP_HEADERS, Nanos};

/// Anyone can forge a datagram, so both the time and the memory for holding them are bounded.
const LONGEST_HOLD: Nanos = 60_000_000_000;
const MOST_HELD_BYTES: u64 = 64 << 20;

struct Held {
    from: SocketAddr,
    datagram: BytesMut,
    has_passed_downlink: bool,
}

pub(crate) struct Shaper {
    access: AccessLink,
    /// One moment on both clocks. Times count from 1970.
    anchor: (Instant, Nanos),
    held: EventQueue<Held>,
    held_bytes: u64,
}

pub(crate) fn wire_size(datagram: &[u8]) -> u64 {
    datagram.len() as u64 + IP_AND_UDP_HEADERS
}

impl Shaper {
    pub(crate) fn new(access: AccessLink) -> Self {
        let wall = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as Nanos;
        Self { access, anchor: (Instant::now(), wall), held: EventQueue::default(), held_bytes: 0 }
    }

    fn now(&self) -> Nanos {
        self.anchor.1 + self.anchor.0.elapsed().as_nanos() as Nanos
    }

    /// What to send to `host`, unless the datagram is lost.
    pub(crate) fn stamp(&mut self, host: usize, datagram: &[u8]) -> Option<Vec<u8>> {
        let arrival = self.access.up(self.now(), host, wire_size(datagram))?;
        Some([&arrival.to_le_bytes(), datagram].concat())
    }

    pub(crate) fn hold(&mut self, from: SocketAddr, stamped: &[u8]) {
        if let Some((arrival, datagram)) = stamped.split_first_chunk()
            && self.held_bytes < MOST_HELD_BYTES
        {
            let arrival = Nanos::from_le_bytes(*arrival).min(self.now() + LONGEST_HOLD);
            self.held_bytes += wire_size(datagram);
            self.held.push(
                arrival,
                0,
                Held { from, datagram: datagram.into(), has_passed_downlink: false },
            );
        }
    }

    /// The next datagram that is due.
    pub(crate) fn release(&mut self) -> Option<(SocketAddr, BytesMut)> {
        while self.held.next_time()? <= self.now() {
            let (at, held) = self.held.pop()?;
            let size = wire_size(&held.datagram);
            if held.has_passed_downlink {
                self.held_bytes -= size;
                return Some((held.from, held.datagram));
            }
            match self.access.down(at, size) {
                Some(done) => self.held.push(done, 0, Held { has_passed_downlink: true, ..held }),
                None => self.held_bytes -= size,
            }
        }
        None
    }

    pub(crate) fn next_due(&self) -> Option<Instant> {
        Some(
            self.anchor.0
                + Duration::from_nanos(self.held.next_time()?.saturating_sub(self.anchor.1)),
        )
    }
}
