//! The sending end of a link: what may leave when, and what acknowledgements and losses change.

use std::collections::VecDeque;
use std::ops::Range;

use super::congestion::Congestion;
use super::hystart::{Acknowledgements, HyStart};
use super::pacer::Pacer;
use super::protocol::Protocol;
use crate::Nanos;

/// A stretch of a link's stream that has left at one moment.
#[derive(Clone)]
pub(super) struct Flight {
    pub(super) stream: Range<u64>,
    pub(super) sent_at: Nanos,
}

impl Flight {
    pub(super) fn bytes(&self) -> u64 {
        self.stream.end - self.stream.start
    }
}

/// What a sender does next.
pub(super) enum Next {
    Send(Flight),
    /// The pacer holds it back until then.
    WaitUntil(Nanos),
    /// It has nothing to send, or has to wait for an acknowledgement.
    Rest,
}

/// What limits a link, beside its congestion window.
#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub(super) protocol: Protocol,
    /// The most that the receiver and the socket's buffer let be on its way.
    pub(super) window: u64,
}

/// A link's way when nothing else is on it.
#[derive(Clone, Copy)]
pub(super) struct Path {
    pub(super) round_trip: Nanos,
    /// What its slower end takes for a full packet.
    pub(super) per_packet: Nanos,
}

/// What Linux keeps beside the window.
#[derive(Default)]
struct TcpState {
    last_sent_at: Nanos,
    acknowledged: u64,
    /// The most that was in flight in the last round, and where in the stream that round ends.
    peak: u64,
    peak_until: u64,
    /// The end of the last segment that was not full.
    short_until: u64,
    hystart: HyStart,
}

pub(super) struct Sender {
    /// The length of the stream so far, and how much of that has left at least once.
    pub(super) written: u64,
    sent: u64,
    /// As the congestion window counts it.
    in_flight: u64,
    /// The smoothed one, with its queueing.
    round_trip: Nanos,
    congestion: Congestion,
    pacer: Pacer,
    /// What has to be sent again, before anything new.
    lost: VecDeque<Range<u64>>,
    tcp: Option<Box<TcpState>>,
}

impl Sender {
    pub(super) fn new(protocol: Protocol, round_trip: Nanos) -> Self {
        Self {
            written: 0,
            sent: 0,
            in_flight: 0,
            round_trip,
            congestion: Congestion::new(protocol),
            pacer: Pacer::new(protocol.unit()),
            lost: VecDeque::new(),
            tcp: (protocol != Protocol::Quic).then(Box::default),
        }
    }

    /// The bytes that wait for their turn.
    pub(super) fn backlog(&self) -> u64 {
        self.written - self.sent + self.lost.iter().map(|lost| lost.end - lost.start).sum::<u64>()
    }

    pub(super) fn has_backlog(&self) -> bool {
        self.sent < self.written || !self.lost.is_empty()
    }

    /// The application adds so many `bytes` to the stream.
    pub(super) fn write(&mut self, protocol: Protocol, now: Nanos, bytes: u64) {
        if let Some(tcp) = self.tcp.as_ref().filter(|_| self.in_flight == 0 && !self.has_backlog())
        {
            self.congestion.restart(protocol, now - tcp.last_sent_at, self.round_trip);
        }
        self.written += bytes;
    }

    /// The next flight, of at most `largest` packets.
    pub(super) fn next(
        &mut self,
        Limits { protocol, window }: Limits,
        now: Nanos,
        largest: u64,
    ) -> Next {
        let (unit, is_quic) = (protocol.unit(), protocol == Protocol::Quic);
        // quinn sends a datagram only if the window is not quite full with it.
        let window = (self.congestion.window - u64::from(is_quic)).min(window).max(unit);
        let mut packets = (window.saturating_sub(self.in_flight) / unit).min(largest);
        if packets > 0 && is_quic {
            match self.pacer.allow(now, unit, self.congestion.window, self.round_trip) {
                Ok(allowed) => packets = packets.min(allowed),
                Err(until) => return Next::WaitUntil(until),
            }
        }
        let stream = self.take(protocol, packets * protocol.segment());
        if stream.is_empty() {
            return Next::Rest;
        }
        let flight = Flight { stream, sent_at: now };
        let counted = protocol.in_window(flight.bytes());
        self.in_flight += counted;
        self.pacer.spend(counted);
        if let Some(tcp) = &mut self.tcp {
            tcp.last_sent_at = now;
            if tcp.acknowledged >= tcp.peak_until || self.in_flight > tcp.peak {
                (tcp.peak, tcp.peak_until) = (self.in_flight, self.sent);
            }
        }
        Next::Send(flight)
    }

    /// At most `most` bytes of what is to be sent.
    fn take(&mut self, protocol: Protocol, most: u64) -> Range<u64> {
        if let Some(lost) = self.lost.front_mut() {
            let taken = lost.start..lost.end.min(lost.start + most);
            lost.start = taken.end;
            if lost.is_empty() {
                self.lost.pop_front();
            }
            return taken;
        }
        let mut bytes = (self.written - self.sent).min(most);
        if let (Protocol::Tcp { nagle: true }, Some(tcp)) = (protocol, &mut self.tcp) {
            // In Minshall's form of the rule, only an earlier short segment holds a short one back.
            let short = bytes % protocol.segment();
            if tcp.acknowledged < tcp.short_until {
                bytes -= short;
            } else if short > 0 {
                tcp.short_until = self.sent + bytes;
            }
        }
        self.sent += bytes;
        self.sent - bytes..self.sent
    }

    /// `flight` has arrived over `path`.
    pub(super) fn acknowledge(
        &mut self,
        protocol: Protocol,
        now: Nanos,
        flight: &Flight,
        path: Path,
    ) {
        let (counted, sample) = (protocol.in_window(flight.bytes()), now - flight.sent_at);
        self.in_flight -= counted;
        // Each acknowledgement, of two packets, moves the estimate an eighth of the way.
        let count = protocol.packets(flight.bytes()).div_ceil(2);
        let kept = match count {
            1 => 0.875,
            count => 0.875f64.powi(count.min(1000) as i32),
        };
        self.round_trip = (kept * self.round_trip as f64 + (1.0 - kept) * sample as f64) as Nanos;
        // A window that is not in use shows nothing about the path, and so does not grow.
        let mut earned = if self.has_backlog() { counted } else { 0 };
        if let Some(tcp) = &mut self.tcp {
            tcp.acknowledged = tcp.acknowledged.max(flight.stream.end);
            if self.congestion.is_in_slow_start() {
                earned = counted.min((2 * tcp.peak).saturating_sub(self.congestion.window));
            }
            let first = now.saturating_sub(2 * (count - 1) * path.per_packet).max(flight.sent_at);
            if flight.stream.end > tcp.hystart.round_until {
                tcp.hystart = HyStart::new_round(first, self.sent);
            }
            let new = Acknowledgements { count, first, last: now, sent_at: flight.sent_at };
            if tcp.hystart.is_path_full(&new, path.round_trip)
                && self.congestion.may_leave_slow_start(protocol)
            {
                self.congestion.grow(
                    protocol,
                    [flight.sent_at, now],
                    std::mem::take(&mut earned),
                    self.round_trip,
                );
                self.congestion.leave_slow_start(now);
            }
        }
        if earned > 0 {
            self.congestion.grow(protocol, [flight.sent_at, now], earned, self.round_trip);
        }
    }

    /// `flight` has turned out to be lost.
    pub(super) fn lose(&mut self, protocol: Protocol, now: Nanos, flight: Flight) {
        self.in_flight -= protocol.in_window(flight.bytes());
        self.congestion.shrink(protocol, [flight.sent_at, now]);
        self.lost.push_back(flight.stream);
    }
}
