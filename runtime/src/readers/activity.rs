//! Who has computed and talked under a workload.

use std::ops::Range;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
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

/// What a workload's driver has to know of one event at one party.
#[derive(Serialize, Deserialize)]
pub(crate) enum Activity {
    Computed { time: Range<Nanos>, cpu: Nanos },
    Sent { to: PartyId, bytes: u64 },
    Heard { job: u64, from: PartyId },
}

impl Activity {
    pub(crate) fn of(event: &Event) -> Option<(PartyId, Self)> {
        Some(match *event {
            Event::Ran(Turn { host, time, work, .. }) if !host.twin => {
                (host.id, Self::Computed { time: time.clone(), cpu: work.cpu })
            }
            Event::Departed { packet, .. } if packet.is_between_parties() => {
                (packet.from, Self::Sent { to: packet.to, bytes: packet.payload.len() as u64 })
            }
            Event::Arrived { packet, .. } if packet.abort.is_none() => {
                (packet.to, Self::Heard { job: packet.session.job, from: packet.from })
            }
            _ => return None,
        })
    }
}

impl ActivityLog {
    pub(crate) fn add(&mut self, party: PartyId, activity: Activity) {
        match activity {
            Activity::Computed { time, .. } if time.is_empty() => {}
            Activity::Computed { time, cpu } => {
                let cores = (cpu as f64 / (time.end - time.start) as f64).max(1.0);
                self.busy.push(Busy { party, time, cores });
            }
            Activity::Sent { to, bytes } => {
                let sum = self.traffic.entry((party, to)).or_default();
                *sum = sum.saturating_add(bytes);
            }
            Activity::Heard { job, from } => {
                let Some(contact) = self.contacts.get_mut(&job) else { return };
                let (list, signer) = match (from.client_position(), party.client_position()) {
                    (Some(_), _) => (&mut contact.reached, party),
                    (_, Some(_)) => (&mut contact.answered, from),
                    _ if contact.has_client => return,
                    _ => (&mut contact.reached, from),
                };
                if !list.contains(&signer) {
                    list.push(signer);
                }
            }
        }
    }
}

impl Reader for ActivityLog {
    fn read(&mut self, event: &Event) {
        if let Some((party, activity)) = Activity::of(event) {
            self.add(party, activity);
        }
    }
}
