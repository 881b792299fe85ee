//! The messages from one host to another, over as many connections as it takes.

use std::collections::VecDeque;

use uclab_netsim::Nanos;

use crate::connection::Connection;

/// A message's number and length, which a live run sends before it.
const MESSAGE_HEADER: u64 = 8;

pub(crate) struct Link<T> {
    pub(crate) connection: Option<Box<Connection>>,
    /// How many connections there have been. Datagrams of an earlier one are ignored.
    pub(crate) generation: u32,
    /// The connections that have broken since a message last got through.
    pub(crate) failures: u32,
    /// When it last began to work, or got a byte through.
    pub(crate) last_progress: Nanos,
    /// Its earliest timer among the network's steps.
    pub(crate) timer: Option<Nanos>,
    /// Whether it waits for a timer.
    pub(crate) is_busy: bool,
    /// Whether its handshake has one of its sender's places.
    pub(crate) is_dialling: bool,
    /// Those that have not arrived, each with its bytes in the stream.
    messages: VecDeque<(u64, T)>,
}

impl<T> Link<T> {
    pub(crate) fn new() -> Self {
        Self {
            connection: None,
            generation: 0,
            failures: 0,
            last_progress: 0,
            timer: None,
            is_busy: false,
            is_dialling: false,
            messages: VecDeque::new(),
        }
    }

    pub(crate) fn has_messages(&self) -> bool {
        !self.messages.is_empty()
    }

    pub(crate) fn push(&mut self, bytes: u64, item: T) {
        self.messages.push_back((MESSAGE_HEADER + bytes, item));
        if let Some(connection) = &mut self.connection {
            connection.unwritten += MESSAGE_HEADER + bytes;
        }
    }

    /// A new connection carries again all that has not arrived.
    pub(crate) fn connect(&mut self, now: Nanos, mut connection: Connection) {
        connection.unwritten = self.messages.iter().map(|(bytes, _)| bytes).sum();
        self.connection = Some(Box::new(connection));
        self.generation += 1;
        self.last_progress = now;
    }

    /// The next message, if all of it has arrived.
    pub(crate) fn pop_arrived(&mut self) -> Option<T> {
        let connection = self.connection.as_mut()?;
        connection.read = connection.read.checked_sub(self.messages.front()?.0)?;
        self.failures = 0;
        self.messages.pop_front().map(|(_, item)| item)
    }

    /// Takes away all that has not arrived.
    pub(crate) fn give_up(&mut self) -> Vec<T> {
        self.failures = 0;
        self.messages.drain(..).map(|(_, item)| item).collect()
    }
}
