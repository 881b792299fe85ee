//! The jobs that are open. A job is a root session: a phase, an attempt at a request, or a refill.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::host::machine::Host;
use crate::host::mailbox::Mailbox;
use crate::kernel::network::{Cargo, ParkedPacket};
use crate::packet::Packet;
use crate::party::PartyId;
use crate::session::Session;

/// Smaller payloads are not worth parking.
const SMALLEST_PARKED_BYTES: usize = 1024;

pub(crate) struct Job {
    pub(crate) root: Rc<Session>,
    /// Whether work that it spreads over threads has all of a host's cores, and not just one.
    pub(crate) has_all_cores: bool,
    /// Whether the driver hears of each message that reaches its client.
    pub(crate) announces_mail: bool,
    pub(crate) tasks: Vec<usize>,
    /// The hosts that have a mailbox for it.
    pub(crate) hosts: Vec<Rc<Host>>,
    /// The functionalities' instances so far, by the key of their session.
    pub(crate) instances: FxHashSet<(PartyId, u64)>,
    /// The parties that have sent or received in it. Only those have a session that a fault could
    /// end, so this is kept only in a run with faults.
    pub(crate) involved: FxHashSet<PartyId>,
    /// The payloads that are on their way, by their packet's serial.
    parked: FxHashMap<u32, Rc<[u8]>>,
}

pub(crate) type JobTable = FxHashMap<u64, Job>;

impl Job {
    pub(crate) fn new(root: Rc<Session>, has_all_cores: bool) -> Self {
        Self {
            root,
            has_all_cores,
            announces_mail: false,
            tasks: Vec::new(),
            hosts: Vec::new(),
            instances: FxHashSet::default(),
            involved: FxHashSet::default(),
            parked: FxHashMap::default(),
        }
    }

    /// Calls `visit` with the mailbox that `host` has for this job.
    pub(crate) fn with_mailbox(&mut self, host: &Rc<Host>, visit: impl FnOnce(&mut Mailbox)) {
        let mut mailboxes = host.mailboxes.borrow_mut();
        visit(mailboxes.entry(self.root.job).or_insert_with(|| {
            self.hosts.push(host.clone());
            Mailbox::default()
        }));
    }

    /// Takes back the payload of a packet that has arrived.
    pub(crate) fn unpark(&mut self, packet: Packet) -> Option<Packet> {
        Some(Packet { payload: self.parked.remove(&packet.serial)?, ..packet })
    }
}

/// What is to travel for `packet`.
pub(crate) fn park(jobs: &mut JobTable, mut packet: Packet) -> Cargo {
    let bytes = packet.payload.len();
    if bytes < SMALLEST_PARKED_BYTES {
        return Cargo::Whole(packet);
    }
    let payload = std::mem::take(&mut packet.payload);
    if let Some(job) = jobs.get_mut(&packet.session.job) {
        job.parked.insert(packet.serial, payload);
    }
    Cargo::Parked(Box::new(ParkedPacket { packet, bytes: bytes as u64 }))
}
