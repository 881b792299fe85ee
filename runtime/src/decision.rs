//! Values that an adversary or a simulator may see and change.

use std::any::{Any, type_name};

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
    /// What has been done with the value, if anything.
    pub(crate) access: Option<Access>,
}

/// The adversary has had a value of the type with this name.
#[derive(Clone, Copy)]
pub(crate) struct Access {
    pub(crate) type_name: &'static str,
    pub(crate) may_change: bool,
}

impl<'a> Decision<'a> {
    pub(crate) fn new(party: PartyId, session: &'a Session, value: &'a mut dyn Any) -> Self {
        Self { party, session, value, abort: false, access: None }
    }

    /// The corrupt party or the functionality that asks.
    pub fn party(&self) -> PartyId {
        self.party
    }

    /// The path of its session.
    pub fn path(&self) -> &str {
        &self.session.path
    }

    /// The value, if it is a `T`. A message diagram then says that the adversary controls it.
    pub fn value<T: Any>(&mut self) -> Option<&mut T> {
        let value = self.value.downcast_mut()?;
        self.access = Some(Access { type_name: type_name::<T>(), may_change: true });
        Some(value)
    }

    /// The same for an attack that leaves the value as it is.
    pub fn read<T: Any>(&mut self) -> Option<&T> {
        let value = self.value.downcast_ref()?;
        self.access.get_or_insert(Access { type_name: type_name::<T>(), may_change: false });
        Some(value)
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
