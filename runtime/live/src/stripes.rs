//! One ordered stream of bytes over many of QUIC's.
//!
//! quinn closes a connection at 1,024 gaps in one stream, which a full queue causes within a large
//! window. A stripe is too short to have that many.

use std::io;

use bytes::Bytes;
use quinn::{Connection, RecvStream, SendStream};

pub(crate) const STRIPE_BYTES: usize = 2 << 20;

pub(crate) struct StripeWriter<'c> {
    connection: &'c Connection,
    /// The stripe that is being written, with the room that it has left. Dropping it ends it.
    stripe: Option<(SendStream, usize)>,
}

impl<'c> StripeWriter<'c> {
    pub(crate) fn new(connection: &'c Connection) -> Self {
        Self { connection, stripe: None }
    }

    pub(crate) async fn write(&mut self, mut bytes: Bytes) -> io::Result<()> {
        while !bytes.is_empty() {
            let (mut stream, room) = match self.stripe.take() {
                Some(stripe) => stripe,
                None => (self.connection.open_uni().await?, STRIPE_BYTES),
            };
            let length = room.min(bytes.len());
            stream.write_chunk(bytes.split_to(length)).await?;
            self.stripe = Some((stream, room - length)).filter(|_| length < room);
        }
        Ok(())
    }
}

pub(crate) struct StripeReader<'c> {
    connection: &'c Connection,
    stripe: Option<RecvStream>,
}

impl<'c> StripeReader<'c> {
    pub(crate) fn new(connection: &'c Connection) -> Self {
        Self { connection, stripe: None }
    }

    /// The next `length` bytes.
    pub(crate) async fn read(&mut self, length: usize) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(length);
        while bytes.len() < length {
            let mut stream = match self.stripe.take() {
                Some(stream) => stream,
                None => self.connection.accept_uni().await?,
            };
            if let Some(chunk) = stream.read_chunk(length - bytes.len(), true).await? {
                bytes.extend_from_slice(&chunk.bytes);
                self.stripe = Some(stream);
            }
        }
        Ok(bytes)
    }

    /// The next 8 bytes, as a little-endian number.
    pub(crate) async fn read_word(&mut self) -> io::Result<u64> {
        Ok(u64::from_le_bytes(self.read(8).await?.as_chunks().0[0]))
    }
}
