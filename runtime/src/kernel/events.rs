//! What happens in a run, for whatever wants to measure or record it.

use std::ops::Range;

use uclab_netsim::Nanos;

use crate::host::machine::{Host, Work};
use crate::packet::Packet;
use crate::session::Session;
use crate::spec::declarations::Spec;

/// One thing that has happened. Hosts are given by their position in the run.
pub(crate) enum Event<'e> {
    /// A task has something to do from `at` on. `cause` is the serial of the packet that woke it.
    Woken { task: usize, at: Nanos, cause: Option<u32> },
    /// A task has run.
    Ran(&'e Turn<'e>),
    /// The task that ran last has aborted.
    Aborted { check: &'static str },
    /// The task that ran last has sent `packet` at the time `at` of its host's clock.
    Posted { packet: &'e Packet, hosts: [usize; 2], at: Nanos, is_from_corrupt: bool },
    /// `packet` is on its way. It had the serial `posted_as` when its sender's code sent it.
    Departed {
        packet: &'e Packet,
        posted_as: u32,
        hosts: [usize; 2],
        at: Nanos,
        propagation: Nanos,
        /// What declares its message.
        spec: &'e Spec,
    },
    /// `packet` has reached its receiver.
    Arrived { packet: &'e Packet, hosts: [usize; 2], at: Nanos },
}

/// A task's turn on its host's processor, from one wait to the next.
pub(crate) struct Turn<'e> {
    /// How many turns the run had before.
    pub(crate) number: usize,
    pub(crate) task: usize,
    pub(crate) host: &'e Host,
    pub(crate) host_position: usize,
    pub(crate) session: &'e Session,
    pub(crate) time: Range<Nanos>,
    pub(crate) work: &'e Work,
}

/// Sees every event of a run, and changes none.
pub(crate) trait Reader {
    fn read(&mut self, event: &Event);
}
