use std::rc::Rc;

use crate::abort::Abort;
use crate::codec;
use crate::codec::message::Message;
use crate::party::PartyId;
use crate::session::Session;

/// The name of the empty message by which a party tells its peers that it has aborted.
pub const ABORT_NOTICE: &str = "abort";

/// The name that a wait for any raw message has, and under which those are filed.
pub(crate) const ANY_RAW_MESSAGE: &str = "a message";

/// A message on its way: bytes, with what the channel knows about them.
#[derive(Clone)]
pub struct Packet {
    pub(crate) from: PartyId,
    pub(crate) to: PartyId,
    pub(crate) session: Rc<Session>,
    pub(crate) name: &'static str,
    pub(crate) payload: Rc<[u8]>,
    /// The causal depth that its receiver reaches by reading it.
    pub(crate) depth: u32,
    /// In an abort notice, what a party that waits for the sender ends with.
    pub(crate) abort: Option<Rc<Abort>>,
    /// Whether it comes from the second copy of an equivocating party.
    pub(crate) from_twin: bool,
    /// Whether its payload is plain bytes, and not the encoding of a type that uclab knows.
    pub(crate) is_raw: bool,
    /// Whether it has left for another process already, straight from its sender's code.
    pub(crate) has_left: bool,
    /// By this number, the readers of events know it again. It is 0 until the kernel has seen it.
    pub(crate) serial: u32,
}

/// What the adversary sees of a message between honest parties.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Header {
    /// The sender.
    pub from: PartyId,
    /// The receiver.
    pub to: PartyId,
    /// The message's name.
    pub name: &'static str,
    /// Its length in bytes.
    pub size: usize,
}

impl Packet {
    /// One that no other has caused.
    pub(crate) fn new(
        [from, to]: [PartyId; 2],
        session: Rc<Session>,
        name: &'static str,
        payload: Rc<[u8]>,
    ) -> Self {
        Self {
            from,
            to,
            session,
            name,
            payload,
            depth: 0,
            abort: None,
            from_twin: false,
            is_raw: false,
            has_left: false,
            serial: 0,
        }
    }

    /// Whether it goes from one party to another, and so takes up their links.
    pub(crate) fn is_between_parties(&self) -> bool {
        !self.from.is_trusted() && !self.to.is_trusted() && self.from != self.to
    }

    /// Sender, receiver, name and size.
    pub fn header(&self) -> Header {
        Header { from: self.from, to: self.to, name: self.name, size: self.payload.len() }
    }

    /// The path of its session.
    pub fn path(&self) -> &str {
        &self.session.path
    }

    /// The id of its session.
    pub fn session_id(&self) -> &[u8; 32] {
        &self.session.id
    }

    /// The members of its session.
    pub fn members(&self) -> &[PartyId] {
        &self.session.members
    }

    /// The encoded message.
    pub fn bytes(&self) -> &[u8] {
        &self.payload
    }

    /// The message, if it is a valid `M`.
    pub fn read<M: Message>(&self) -> Option<M> {
        (self.name == M::NAME).then(|| codec::decode(&self.payload))?
    }

    /// The same packet with other bytes.
    #[must_use]
    pub fn with_bytes(self, bytes: Vec<u8>) -> Self {
        Self { payload: bytes.into(), ..self }
    }

    /// Applies `change` if the message is a valid `M`.
    #[must_use]
    pub fn edit<M: Message>(self, change: impl FnOnce(&mut M)) -> Self {
        let Some(mut message) = self.read() else { return self };
        change(&mut message);
        self.with_bytes(codec::encode(&message))
    }

    /// The same bytes in the same session, as a message from `from` to `to`.
    #[must_use]
    pub fn readdressed(self, from: PartyId, to: PartyId) -> Self {
        Self { from, to, abort: self.abort.filter(|_| from == self.from), has_left: false, ..self }
    }
}
