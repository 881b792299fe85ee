//! Who has computed and talked under a workload.

use std::ops::Range;

use rustc_hash::FxHashMap;
use uclab_netsim::Nanos;

use crate::kernel::events::{Event, Reader, Turn};
use crate::party::PartyId;

/// A stretch of time for which a party has computed.
pub(crate) struct Busy {
    pub(crate) party: PartyId,
    pub(crate) time: Range<Nanos>,
    /// How many cores it has kept busy, on average.
    pub(crate) cores: f64,
}

/// What a client can tell about the signers of one attempt.
#[derive(Default)]
pub(crate) struct Contact {
    /// Those that have had the client's request, or have been heard by another signer.
    pub(crate) reached: Vec<PartyId>,
    /// Those whose answer the client has had.
    pub(crate) answered: Vec<PartyId>,
    pub(crate) has_client: bool,
}

#[derive(Default)]
pub(crate) struct ActivityLog {
    /// What has happened since the driver last took it.
    pub(crate) busy: Vec<Busy>,
    /// The bytes that have entered each link.
    pub(crate) traffic: FxHashMap<(PartyId, PartyId), u64>,
    /// For each job that the driver has put here.
    pub(crate) contacts: FxHashMap<u64, Contact>,
}

impl Reader for ActivityLog {
    fn read(&mut self, event: &Event) {
        match *event {
            Event::Ran(Turn { host, time, work, .. }) if !time.is_empty() && !host.twin => {
                let cores = (work.cpu as f64 / (time.end - time.start) as f64).max(1.0);
                self.busy.push(Busy { party: host.id, time: time.clone(), cores });
            }
            Event::Departed { packet, .. } if packet.is_between_parties() => {
                *self.traffic.entry((packet.from, packet.to)).or_default() +=
                    packet.payload.len() as u64;
            }
            Event::Arrived { packet, .. } if packet.abort.is_none() => {
                let Some(contact) = self.contacts.get_mut(&packet.session.job) else { return };
                if packet.from.client_position().is_some() {
                    contact.reached.push(packet.to);
                } else if packet.to.client_position().is_some() {
                    contact.answered.push(packet.from);
                } else if !contact.has_client && !contact.reached.contains(&packet.from) {
                    contact.reached.push(packet.from);
                }
            }
            _ => {}
        }
    }
}
