//! Both ends of one connection, which carries bytes one way. Only their number matters.
//!
//! quinn sends no acknowledgement while its own window is full, so two ends that both send a window
//! on one connection wait for a probe timeout. With a connection per direction they never do.

use std::net::{Ipv4Addr, SocketAddr};
use std::time::{Duration, Instant};

use bytes::{Bytes, BytesMut};
use quinn_proto::{ConnectionHandle, DatagramEvent, Dir, Endpoint, Event, StreamId};
use uclab_netsim::{EventQueue, Nanos};

use crate::config::{Configs, STRIPE_BYTES};

static ZEROS: [u8; 1 << 16] = [0; 1 << 16];

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Side {
    Sender,
    Receiver,
}

impl Side {
    pub(crate) const BOTH: [Self; 2] = [Self::Sender, Self::Receiver];

    pub(crate) fn other(self) -> Self {
        Self::BOTH[1 - self as usize]
    }

    /// No socket is ever opened on it.
    fn address(self) -> SocketAddr {
        (Ipv4Addr::LOCALHOST, 1 + self as u16).into()
    }
}

struct End {
    endpoint: Endpoint,
    /// The receiver has none until the first datagram has come.
    quic: Option<(ConnectionHandle, quinn_proto::Connection)>,
    timeout: Option<Instant>,
}

pub(crate) struct Connection {
    ends: [End; 2],
    pub(crate) is_established: bool,
    /// The bytes that the sender has yet to hand to QUIC, and those that the receiver has read.
    pub(crate) unwritten: u64,
    pub(crate) read: u64,
    /// The stripe that is being written, with the room that it has left.
    writing: Option<(StreamId, u64)>,
    reading: Option<StreamId>,
    /// Why QUIC has closed it, if it has.
    pub(crate) closed: Option<String>,
}

impl Connection {
    /// One whose sender begins the handshake `now`.
    pub(crate) fn dial(configs: &Configs, now: Instant, seed: [u8; 32]) -> Self {
        let end = |server| End {
            endpoint: Endpoint::new(configs.endpoint.clone(), server, false, Some(seed)),
            quic: None,
            timeout: None,
        };
        let mut sender = end(None);
        let call = sender.endpoint.connect(
            now,
            configs.client.clone(),
            Side::Receiver.address(),
            "from-1.uclab",
        );
        sender.quic = Some(call.expect("the address and the name are valid"));
        Self {
            ends: [sender, end(Some(configs.server.clone()))],
            is_established: false,
            unwritten: 0,
            read: 0,
            writing: None,
            reading: None,
            closed: None,
        }
    }

    /// One that has had its handshake from `start` on, over an idle path with these `delays` from
    /// each side to the other.
    pub(crate) fn established(
        configs: &Configs,
        start: Instant,
        seed: [u8; 32],
        delays: [Nanos; 2],
    ) -> Self {
        let mut connection = Self::dial(configs, start, seed);
        let mut travelling = EventQueue::<(Side, BytesMut)>::default();
        let mut now = 0;
        loop {
            let instant = start + Duration::from_nanos(now);
            for side in Side::BOTH {
                let arrival = now + delays[side as usize];
                connection.drive(side, instant, |datagram| {
                    travelling.push(arrival, 0, (side.other(), datagram.into()))
                });
            }
            let timeout = connection.next_timeout().map(|at| (at - start).as_nanos() as Nanos);
            let Some(next) = travelling.next_time().into_iter().chain(timeout).min() else {
                return connection;
            };
            now = next.max(now);
            if travelling.next_time() == Some(next)
                && let Some((_, (side, datagram))) = travelling.pop()
            {
                connection.receive(side, start + Duration::from_nanos(now), datagram);
            }
        }
    }

    /// Whether the receiver has heard of the connection.
    pub(crate) fn is_answered(&self) -> bool {
        self.ends[Side::Receiver as usize].quic.is_some()
    }

    pub(crate) fn next_timeout(&self) -> Option<Instant> {
        self.ends.iter().filter_map(|end| end.timeout).min()
    }

    pub(crate) fn receive(&mut self, side: Side, now: Instant, datagram: BytesMut) {
        let End { endpoint, quic, .. } = &mut self.ends[side as usize];
        let event =
            endpoint.handle(now, side.other().address(), None, None, datagram, &mut Vec::new());
        match (event, &mut *quic) {
            (Some(DatagramEvent::ConnectionEvent(_, event)), Some((_, quic))) => {
                quic.handle_event(event)
            }
            (Some(DatagramEvent::NewConnection(call)), None) => {
                *quic = endpoint.accept(call, now, &mut Vec::new(), None).ok()
            }
            (Some(DatagramEvent::NewConnection(call)), Some(_)) => endpoint.ignore(call),
            _ => {}
        }
    }

    /// Does all that is due at `side`. `emit` gets each datagram.
    pub(crate) fn drive(&mut self, side: Side, now: Instant, mut emit: impl FnMut(&[u8])) {
        let End { endpoint, quic: Some((handle, quic)), timeout } = &mut self.ends[side as usize]
        else {
            return;
        };
        if timeout.is_some_and(|at| at <= now) {
            quic.handle_timeout(now);
        }
        while let Some(event) = quic.poll() {
            match event {
                Event::Connected if side == Side::Sender => self.is_established = true,
                Event::ConnectionLost { reason } => self.closed = Some(reason.to_string()),
                _ => {}
            }
        }
        match side {
            Side::Sender if self.is_established => {
                write(quic, &mut self.writing, &mut self.unwritten)
            }
            Side::Sender => {}
            Side::Receiver => self.read += read(quic, &mut self.reading),
        }
        while let Some(event) = quic.poll_endpoint_events() {
            if let Some(reply) = endpoint.handle_event(*handle, event) {
                quic.handle_event(reply);
            }
        }
        let mut datagram = Vec::new();
        while let Some(transmit) = quic.poll_transmit(now, 1, &mut datagram) {
            emit(&datagram[..transmit.size]);
            datagram.clear();
        }
        *timeout = quic.poll_timeout();
    }
}

/// Writes as much as the windows allow.
fn write(
    quic: &mut quinn_proto::Connection,
    stripe: &mut Option<(StreamId, u64)>,
    unwritten: &mut u64,
) {
    while *unwritten > 0 {
        *stripe = stripe.or_else(|| Some((quic.streams().open(Dir::Uni)?, STRIPE_BYTES)));
        let Some((id, room)) = stripe else { return };
        let length = (*unwritten).min(*room).min(ZEROS.len() as u64) as usize;
        let Ok(written) =
            quic.send_stream(*id).write_chunks(&mut [Bytes::from_static(&ZEROS[..length])])
        else {
            return;
        };
        *unwritten -= written.bytes as u64;
        *room -= written.bytes as u64;
        if *room == 0 {
            quic.send_stream(*id).finish().expect("nobody stops a stream");
            *stripe = None;
        }
    }
}

/// Reads all that has arrived in order, and returns how much that is.
fn read(quic: &mut quinn_proto::Connection, stripe: &mut Option<StreamId>) -> u64 {
    let mut count = 0;
    loop {
        *stripe = stripe.or_else(|| quic.streams().accept(Dir::Uni));
        let Some(id) = *stripe else { return count };
        let mut stream = quic.recv_stream(id);
        let Ok(mut chunks) = stream.read(true) else { return count };
        loop {
            match chunks.next(usize::MAX) {
                Ok(Some(chunk)) => count += chunk.bytes.len() as u64,
                Ok(None) => break *stripe = None,
                Err(_) => return count,
            }
        }
    }
}
