//! The congestion window: slow start, and Cubic (RFC 9438) after it.

use super::protocol::Protocol;
use crate::Nanos;

/// Cubic's factor after a loss, and its scale in segments per second cubed.
const BETA: f64 = 0.7;
const SCALE: f64 = 0.4;
/// Linux's shortest retransmission timeout, which comes on top of the round trip.
const SHORTEST_TIMEOUT: Nanos = 200_000_000;
/// Below so many segments, Linux does not leave slow start early.
const HYSTART_SEGMENTS: u64 = 16;

pub(super) struct Congestion {
    pub(super) window: u64,
    /// `None` until slow start has ended for the first time. Most links never get that far.
    cubic: Option<Box<Cubic>>,
}

struct Cubic {
    /// Below this, the window is in slow start again.
    threshold: u64,
    /// When the curve begins.
    since: Nanos,
    /// The window at which the curve is flat, and the seconds until then.
    plateau: f64,
    time_to_plateau: f64,
    has_lost: bool,
}

impl Cubic {
    /// Whether what was sent at `sent_at` is older than the last loss, and so says nothing about the
    /// new window.
    fn is_recovering(&self, sent_at: Nanos) -> bool {
        self.has_lost && sent_at <= self.since
    }
}

impl Congestion {
    pub(super) fn new(protocol: Protocol) -> Self {
        Self { window: protocol.initial_window(), cubic: None }
    }

    pub(super) fn is_in_slow_start(&self) -> bool {
        self.cubic.as_ref().is_none_or(|cubic| self.window < cubic.threshold)
    }

    /// So many bytes that were sent at `sent_at` are `acknowledged` now, and the window was in use.
    pub(super) fn grow(
        &mut self,
        protocol: Protocol,
        [sent_at, now]: [Nanos; 2],
        acknowledged: u64,
        round_trip: Nanos,
    ) {
        self.window += match &self.cubic {
            Some(cubic) if cubic.is_recovering(sent_at) => 0,
            Some(cubic) if self.window >= cubic.threshold => {
                let (unit, window) = (protocol.unit() as f64, self.window as f64);
                let [elapsed, round_trip] =
                    [now - cubic.since, round_trip.max(1)].map(|time| time as f64 / 1e9);
                let on_curve =
                    SCALE * (elapsed + round_trip - cubic.time_to_plateau).powi(3) * unit
                        + cubic.plateau;
                let like_reno = BETA * cubic.plateau
                    + 3.0 * (1.0 - BETA) / (1.0 + BETA) * elapsed / round_trip * unit;
                let step = match on_curve < like_reno {
                    true => like_reno - window,
                    false => (on_curve - window) / window * acknowledged as f64,
                };
                // Until its first loss, Linux grows by at least a twentieth in each round trip.
                let least = if cubic.has_lost { 0 } else { acknowledged / 20 };
                (step as u64).clamp(least, acknowledged)
            }
            _ => acknowledged,
        };
    }

    /// What was sent at `sent_at` has turned out to be lost.
    pub(super) fn shrink(&mut self, protocol: Protocol, [sent_at, now]: [Nanos; 2]) {
        if self.cubic.as_ref().is_some_and(|cubic| cubic.is_recovering(sent_at)) {
            return;
        }
        let window = self.window as f64;
        // A link that loses before its last plateau gives way to others a little more.
        let is_falling =
            self.cubic.as_ref().is_some_and(|cubic| cubic.has_lost && window < cubic.plateau);
        let plateau = if is_falling { window * (1.0 + BETA) / 2.0 } else { window };
        let time_to_plateau = (plateau / protocol.unit() as f64 * (1.0 - BETA) / SCALE).cbrt();
        self.window = ((window * BETA) as u64).max(2 * protocol.unit());
        self.cubic = Some(Box::new(Cubic {
            threshold: self.window,
            since: now,
            plateau,
            time_to_plateau,
            has_lost: true,
        }));
    }

    /// Whether HyStart has a say: in the first slow start, once the window is large enough.
    pub(super) fn may_leave_slow_start(&self, protocol: Protocol) -> bool {
        self.cubic.is_none() && self.window >= HYSTART_SEGMENTS * protocol.unit()
    }

    /// Ends slow start without a loss.
    pub(super) fn leave_slow_start(&mut self, now: Nanos) {
        let plateau = self.window as f64;
        self.cubic = Some(Box::new(Cubic {
            threshold: self.window,
            since: now,
            plateau,
            time_to_plateau: 0.0,
            has_lost: false,
        }));
    }

    /// Linux halves the window for each retransmission timeout that the link has been `idle`.
    pub(super) fn restart(&mut self, protocol: Protocol, idle: Nanos, round_trip: Nanos) {
        let halvings = idle.saturating_sub(1) / round_trip.saturating_add(SHORTEST_TIMEOUT);
        if let Some(cubic) = self.cubic.as_mut().filter(|_| halvings > 0) {
            cubic.threshold = cubic.threshold.max(self.window / 4 * 3);
        }
        self.window =
            (self.window >> halvings.min(63)).max(protocol.initial_window().min(self.window));
    }
}
