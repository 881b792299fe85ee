//! Who has computed and talked under a workload.

use std::ops::Range;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use uclab_netsim::Nanos;

use crate::codec::message::Message;
use crate::kernel::events::{Event, Reader, Turn};
use crate::party::PartyId;
use crate::readers::contact::Contact;
use crate::status::StillWaiting;

/// A stretch of time for which a party has computed.
pub(crate) struct Busy {
    pub(crate) party: PartyId,
    pub(crate) time: Range<Nanos>,
    /// How many cores it has kept busy, on average.
    pub(crate) cores: f64,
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
    Computed {
        time: Range<Nanos>,
        cpu: Nanos,
    },
    /// A notice of an abort asks for no answer, and has no `job` here.
    Sent {
        job: Option<u64>,
        to: PartyId,
        bytes: u64,
    },
    /// `status` is there if the message was one.
    Heard {
        job: u64,
        from: PartyId,
        status: Option<StillWaiting>,
    },
}

impl Activity {
    pub(crate) fn of(event: &Event) -> Option<(PartyId, Self)> {
        Some(match *event {
            Event::Ran(Turn { host, time, work, .. }) if !host.twin => {
                (host.id, Self::Computed { time: time.clone(), cpu: work.cpu })
            }
            Event::Departed { packet, .. } if packet.is_between_parties() => {
                let job = packet.abort.is_none().then_some(packet.session.job);
                (packet.from, Self::Sent { job, to: packet.to, bytes: packet.payload.len() as u64 })
            }
            Event::Arrived { packet, .. } if packet.abort.is_none() => {
                let status = packet.read::<StillWaiting>();
                // A status that does not decode must not pass for an answer.
                if status.is_none() && packet.name == StillWaiting::NAME {
                    return None;
                }
                (packet.to, Self::Heard { job: packet.session.job, from: packet.from, status })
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
            Activity::Sent { job, to, bytes } => {
                let sum = self.traffic.entry((party, to)).or_default();
                *sum = sum.saturating_add(bytes);
                let contact = job.and_then(|job| self.contacts.get_mut(&job));
                if let Some(contact) = contact.filter(|_| party.client_position().is_some()) {
                    contact.note_question(to);
                }
            }
            Activity::Heard { job, from, status } => {
                let Some(contact) = self.contacts.get_mut(&job) else { return };
                match (from.client_position(), party.client_position(), status) {
                    (Some(_), ..) => contact.reached.extend([party]),
                    (_, Some(_), Some(status)) => contact.note_waiting(from, &status.servers),
                    (_, Some(_), None) => contact.note_answer(from),
                    _ if contact.has_client => {}
                    _ => contact.reached.extend([from]),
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
