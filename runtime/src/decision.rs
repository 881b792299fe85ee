//! Values that an adversary or a simulator may see and change.

use std::any::Any;

use uclab_netsim::Nanos;

use crate::packet::Packet;
use crate::party::PartyId;
use crate::session::Session;

/// A typed value that is the adversary's to see and change.
pub struct Decision<'a> {
    pub(crate) party: PartyId,
    pub(crate) session: &'a Session,
    pub(crate) value: &'a mut dyn Any,
    pub(crate) abort: bool,
}

impl Decision<'_> {
    /// The corrupt party or the functionality that asks.
    pub fn party(&self) -> PartyId {
        self.party
    }

    /// The path of its session.
    pub fn path(&self) -> &str {
        &self.session.path
    }

    /// The value, if it is a `T`.
    pub fn value<T: Any>(&mut self) -> Option<&mut T> {
        self.value.downcast_mut()
    }

    /// Makes the functionality that asks abort. A party's choice is not affected.
    pub fn abort(&mut self) {
        self.abort = true;
    }
}

/// The adversary, as the code of a party or a functionality meets it.
pub(crate) trait Consultant {
    /// Shows it `decision` at the time `now`.
    fn consult(&self, now: Nanos, decision: &mut Decision);
}

/// A simulator's hold on the honest code and the functionalities that it hosts.
#[allow(unused_variables)]
pub trait Hooks {
    /// A packet is about to travel. Those from one corrupt party to another do not come here.
    fn packet(&mut self, packet: Packet) -> Packet {
        packet
    }

    /// A hosted party makes a choice, or a hosted functionality is about to consult the adversary.
    fn decide(&mut self, decision: &mut Decision) {}

    /// The adversary has answered a hosted functionality.
    fn decided(&mut self, decision: &mut Decision) {}
}
