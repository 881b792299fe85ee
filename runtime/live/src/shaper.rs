//! Gives real packets the delay, bandwidth and loss of a scenario's links, without privileges.
//!
//! The sender works out a packet's fate, and sends it at once behind a stamp with its time of
//! arrival. The receiver holds it until then. So loopback's own delay is a part of the link's and no
//! addition to it, and both ends need the same clock.

use std::collections::BTreeMap;
use std::time::{Duration, Instant, SystemTime};

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// What IPv4 and UDP add to a datagram.
pub(crate) const HEADER_BYTES: usize = 28;
/// A queue holds this much, however slow its link is.
const SMALLEST_QUEUE_BYTES: usize = 6000;
/// Anyone can forge a stamp, so it holds a datagram for no longer than this.
const LONGEST_HOLD: Duration = Duration::from_secs(60);
/// A stamp is this byte, with which no QUIC packet begins, the sender's position in 2 bytes, and the
/// nanoseconds since 1970 in 8.
const STAMP_MARK: u8 = 0;

/// The way to one peer.
#[derive(Clone, Copy, Debug)]
pub struct Path {
    /// How long a packet travels.
    pub delay: Duration,
    /// The chance that it is lost.
    pub loss: f64,
}

/// One host's links, as a scenario has them.
#[derive(Clone, Debug)]
pub struct Shape {
    /// The bits per second of its uplink and its downlink, or 0 for no limit.
    pub rates: [u64; 2],
    /// A packet that would wait longer for a link is dropped.
    pub queue: Duration,
    /// The most that is added to a packet's delay, uniformly and without reordering.
    pub jitter: Duration,
    /// By the peer's position. Links to other peers stay as they are.
    pub paths: BTreeMap<usize, Path>,
    /// Fixes jitter and loss.
    pub seed: u64,
}

/// An uplink or a downlink.
#[derive(Debug)]
struct Line {
    bits_per_second: u64,
    queue: Duration,
    busy_until: Instant,
}

impl Line {
    /// When a datagram of this `length` that comes `at` some time is through, unless it is dropped.
    fn serve(&mut self, at: Instant, length: usize) -> Option<Instant> {
        if self.bits_per_second == 0 {
            return Some(at);
        }
        let time = |bytes: usize| {
            Duration::from_secs_f64(8.0 * bytes as f64 / self.bits_per_second as f64)
        };
        if self.busy_until.saturating_duration_since(at)
            > self.queue.max(time(SMALLEST_QUEUE_BYTES))
        {
            return None;
        }
        self.busy_until = self.busy_until.max(at) + time(length + HEADER_BYTES);
        Some(self.busy_until)
    }
}

#[derive(Debug)]
pub(crate) struct Shaper {
    me: u16,
    jitter: Duration,
    /// Each with when the last packet on it arrives.
    paths: BTreeMap<usize, (Path, Instant)>,
    uplink: Line,
    downlink: Line,
    rng: ChaCha8Rng,
    /// One moment, on this process's clock and since 1970.
    anchor: (Instant, Duration),
}

impl Shaper {
    pub(crate) fn new(me: usize, shape: Shape) -> Self {
        let anchor @ (now, _) =
            (Instant::now(), SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default());
        let [uplink, downlink] = shape.rates.map(|bits_per_second| Line {
            bits_per_second,
            queue: shape.queue,
            busy_until: now,
        });
        Self {
            me: me as u16,
            jitter: shape.jitter,
            paths: shape.paths.into_iter().map(|(peer, path)| (peer, (path, now))).collect(),
            uplink,
            downlink,
            rng: ChaCha8Rng::seed_from_u64(shape.seed ^ (me as u64).rotate_right(10)),
            anchor,
        }
    }

    pub(crate) fn shapes(&self, peer: usize) -> bool {
        self.paths.contains_key(&peer)
    }

    /// What to send to `peer` for `datagram`, unless that is lost.
    pub(crate) fn stamp(&mut self, peer: usize, datagram: &[u8]) -> Option<Vec<u8>> {
        let left = self.uplink.serve(Instant::now(), datagram.len())?;
        let (path, last_arrival) = self.paths.get_mut(&peer)?;
        if self.rng.random_bool(path.loss) {
            return None;
        }
        *last_arrival =
            (left + path.delay + self.jitter.mul_f64(self.rng.random())).max(*last_arrival);
        let arrival = (self.anchor.1 + (*last_arrival - self.anchor.0)).as_nanos() as u64;
        Some([&[STAMP_MARK], &self.me.to_le_bytes()[..], &arrival.to_le_bytes(), datagram].concat())
    }

    /// If `bytes` have a stamp: their sender, when they reach the downlink, and the datagram.
    pub(crate) fn read_stamp<'b>(&self, bytes: &'b [u8]) -> Option<(usize, Instant, &'b [u8])> {
        let (sender, rest) = bytes.strip_prefix(&[STAMP_MARK])?.split_first_chunk()?;
        let (arrival, datagram) = rest.split_first_chunk()?;
        let since_anchor =
            Duration::from_nanos(u64::from_le_bytes(*arrival)).saturating_sub(self.anchor.1);
        let arrival = self.anchor.0 + since_anchor.min(self.anchor.0.elapsed() + LONGEST_HOLD);
        Some((u16::from_le_bytes(*sender).into(), arrival, datagram))
            .filter(|(sender, ..)| self.shapes(*sender))
    }

    /// When a datagram that reaches the downlink `at` some time is at the host, unless it is dropped.
    pub(crate) fn pass_downlink(&mut self, at: Instant, length: usize) -> Option<Instant> {
        self.downlink.serve(at, length)
    }
}
