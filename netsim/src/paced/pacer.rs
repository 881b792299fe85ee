//! quinn's pacer: a bucket of tokens that fills at 1.25 windows per round trip.

use crate::Nanos;

/// The bucket holds what the window allows within this time, but from 10 to 256 datagrams.
const BURST_TIME: f64 = 2e6;
const SMALLEST_BURST: u64 = 10;
const LARGEST_BURST: u64 = 256;
const WINDOWS_PER_ROUND_TRIP: f64 = 1.25;

pub(super) struct Pacer {
    tokens: u64,
    /// Like quinn, it refills only when it has run dry. `None` if it never has.
    refilled_at: Option<Nanos>,
}

impl Pacer {
    /// `unit` is the size of a datagram.
    pub(super) fn new(unit: u64) -> Self {
        Self { tokens: SMALLEST_BURST * unit, refilled_at: None }
    }

    /// How many datagrams may leave now; or else when the next burst may.
    pub(super) fn allow(
        &mut self,
        now: Nanos,
        unit: u64,
        window: u64,
        round_trip: Nanos,
    ) -> Result<u64, Nanos> {
        if round_trip == 0 {
            return Ok(u64::MAX);
        }
        if self.tokens < unit {
            let per_nanosecond = window as f64 / round_trip as f64;
            let capacity = ((per_nanosecond * BURST_TIME) as u64)
                .clamp(SMALLEST_BURST * unit, LARGEST_BURST * unit);
            let rate = WINDOWS_PER_ROUND_TRIP * per_nanosecond;
            let new = self
                .refilled_at
                .replace(now)
                .map_or(capacity, |last| ((now - last) as f64 * rate) as u64);
            self.tokens = self.tokens.saturating_add(new).min(capacity);
            if self.tokens < unit {
                return Err(
                    now.saturating_add(((capacity - self.tokens) as f64 / rate).ceil() as Nanos)
                );
            }
        }
        Ok(self.tokens / unit)
    }

    pub(super) fn spend(&mut self, bytes: u64) {
        self.tokens = self.tokens.saturating_sub(bytes);
    }
}
