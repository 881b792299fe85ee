//! Messages over one connection.
//!
//! Each direction is one stream: the sender's incarnation in 8 bytes, and then messages, each
//! behind its number and its length in 4 bytes apiece. A new connection carries all unreleased
//! messages again, and the numbers tell the receiver which it has had.

use std::collections::VecDeque;
use std::time::Instant;

use bytes::Bytes;
use quinn_proto::{Dir, StreamId};

/// Charged against the allowance for each message, so that empty ones are not free.
const BOOKKEEPING_BYTES: u64 = 512;

/// What a node keeps per peer, across connections.
#[derive(Default)]
pub(crate) struct Link {
    /// The unreleased messages, with their headers.
    pub(crate) sent: Vec<Bytes>,
    next_sent: u32,
    pub(crate) incarnation: Option<u64>,
    next_expected: u32,
    /// Of the peer's allowance.
    pub(crate) used: u64,
    pub(crate) cut_off: bool,
}

impl Link {
    /// Adds the message made of `parts`, and returns what goes into the stream for it.
    pub(crate) fn push(&mut self, parts: impl IntoIterator<Item = Bytes>) -> &[Bytes] {
        let start = self.sent.len();
        self.sent.push(Bytes::new());
        self.sent.extend(parts.into_iter().filter(|part| !part.is_empty()));
        let length = self.sent[start..].iter().map(Bytes::len).sum::<usize>() as u32;
        self.sent[start] = [self.next_sent, length].map(u32::to_le_bytes).concat().into();
        self.next_sent = self.next_sent.wrapping_add(1);
        &self.sent[start..]
    }
}

/// The peer has announced more than its allowance.
pub(crate) struct Excess;

enum Reading {
    Incarnation,
    Header,
    Body { number: u32, length: usize },
}

pub(crate) struct Connection {
    pub(crate) quic: quinn_proto::Connection,
    /// A caller has none until it has proved who it is.
    pub(crate) peer: Option<usize>,
    pub(crate) established: bool,
    pub(crate) opened: Instant,
    pub(crate) timeout: Option<Instant>,
    pub(crate) unwritten: VecDeque<Bytes>,
    /// That of the other end, once it is known.
    pub(crate) incarnation: Option<u64>,
    outgoing: Option<StreamId>,
    incoming: Option<StreamId>,
    reading: Reading,
    buffer: Vec<u8>,
}

impl Connection {
    pub(crate) fn new(
        quic: quinn_proto::Connection,
        peer: Option<usize>,
        now: Instant,
        incarnation: u64,
    ) -> Self {
        Self {
            quic,
            peer,
            established: false,
            opened: now,
            timeout: None,
            unwritten: [Bytes::copy_from_slice(&incarnation.to_le_bytes())].into(),
            incarnation: None,
            outgoing: None,
            incoming: None,
            reading: Reading::Incarnation,
            buffer: Vec::new(),
        }
    }

    /// Writes as much as the windows allow.
    pub(crate) fn write(&mut self) {
        self.outgoing = self.outgoing.or_else(|| self.quic.streams().open(Dir::Uni));
        let Some(id) = self.outgoing else { return };
        while !self.unwritten.is_empty()
            && let Ok(written) =
                self.quic.send_stream(id).write_chunks(self.unwritten.as_mut_slices().0)
        {
            self.unwritten.drain(..written.chunks);
        }
    }

    /// Reads all that has arrived, and hands over the messages that `link` has not had yet.
    pub(crate) fn read(
        &mut self,
        link: &mut Link,
        allowance: u64,
        mut deliver: impl FnMut(Vec<u8>),
    ) -> Result<(), Excess> {
        self.incoming = self.incoming.or_else(|| self.quic.streams().accept(Dir::Uni));
        let Some(id) = self.incoming else { return Ok(()) };
        let mut stream = self.quic.recv_stream(id);
        let Ok(mut chunks) = stream.read(true) else { return Ok(()) };
        loop {
            let wanted = if let Reading::Body { length, .. } = self.reading { length } else { 8 };
            if self.buffer.len() < wanted {
                let Ok(Some(chunk)) = chunks.next(wanted - self.buffer.len()) else {
                    return Ok(());
                };
                self.buffer.extend_from_slice(&chunk.bytes);
                continue;
            }
            let bytes = std::mem::take(&mut self.buffer);
            let word = bytes.first_chunk().map_or(0, |word| u64::from_le_bytes(*word));
            self.reading = match self.reading {
                Reading::Incarnation => {
                    self.incarnation = Some(word);
                    if link.incarnation.replace(word) != Some(word) {
                        link.next_expected = 0;
                    }
                    Reading::Header
                }
                Reading::Header => {
                    let (number, length) = (word as u32, word >> 32);
                    // A message that comes again is paid for already.
                    let used = if number < link.next_expected { 0 } else { link.used };
                    if used + length + BOOKKEEPING_BYTES > allowance {
                        return Err(Excess);
                    }
                    self.buffer.reserve_exact(length as usize);
                    Reading::Body { number, length: length as usize }
                }
                Reading::Body { number, length } => {
                    if number >= link.next_expected {
                        link.next_expected = number.saturating_add(1);
                        link.used += length as u64 + BOOKKEEPING_BYTES;
                        deliver(bytes);
                    }
                    Reading::Header
                }
            };
        }
    }
}
