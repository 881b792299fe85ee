//! Writes the trace.

use std::num::NonZeroU32;

use rustc_hash::FxHashMap;
use uclab_netsim::Nanos;

use crate::adversary::Packet;
use crate::trace::{MAX_ENTRIES, Slice, Trace, Transfer};

/// A packet's place in the trace, counted from 1.
pub(crate) type Record = Option<NonZeroU32>;

fn position(record: Record) -> Option<usize> {
    record.map(|record| record.get() as usize - 1)
}

#[derive(Default)]
pub(crate) struct Recorder {
    pub(crate) trace: Trace,
    /// Per transfer, the hash of what its sender's code sent.
    originals: Vec<blake3::Hash>,
    /// The transfer that the current event has delivered.
    delivered: Option<usize>,
    /// Per task whose poll is due, since when and why.
    woken: FxHashMap<usize, (Nanos, Option<usize>)>,
}

impl Recorder {
    pub(super) fn is_full(&self) -> bool {
        self.trace.transfers.len().max(self.trace.slices.len()) > MAX_ENTRIES
    }

    pub(super) fn next_event(&mut self) {
        self.delivered = None;
    }

    pub(super) fn wake(&mut self, task: usize, at: Nanos) {
        self.woken.insert(task, (at, self.delivered));
    }

    pub(super) fn slice(&mut self, task: usize, host: usize, phase: usize, times: [Nanos; 2]) {
        let [start_ns, end_ns] = times;
        let (ready_ns, woken_by) = self.woken.remove(&task).unwrap_or((start_ns, None));
        let slice = Slice { host, phase, ready_ns, start_ns, end_ns, woken_by, abort: None };
        self.trace.slices.push(slice);
    }

    pub(super) fn abort(&mut self, check: &str) {
        if let Some(slice) = self.trace.slices.last_mut() {
            slice.abort = Some(check.to_owned());
        }
    }

    /// The latest slice has sent `packet`.
    pub(super) fn send(&mut self, packet: &mut Packet, [from, to]: [usize; 2], at: Nanos) {
        let transfer = Transfer {
            from,
            to,
            phase: packet.session.phase,
            session: packet.session.path.clone(),
            message: packet.name.to_owned(),
            bytes: packet.payload.len() as u64,
            sent_by: self.trace.slices.len().checked_sub(1),
            sent_ns: at,
            departed_ns: None,
            arrived_ns: None,
            propagation_ns: 0,
            tampered: false,
        };
        self.trace.transfers.push(transfer);
        self.originals.push(blake3::hash(&packet.payload));
        packet.record = NonZeroU32::new(self.trace.transfers.len() as u32);
    }

    pub(super) fn depart(
        &mut self,
        packet: &mut Packet,
        link: [usize; 2],
        now: Nanos,
        delay: Nanos,
    ) {
        let unsent = |&k: &usize| {
            let Transfer { from, to, departed_ns, .. } = self.trace.transfers[k];
            [from, to] == link && departed_ns.is_none()
        };
        let known = position(packet.record).filter(unsent);
        if known.is_none() {
            self.send(packet, link, now);
        }
        let index = known.unwrap_or(self.trace.transfers.len() - 1);
        let transfer = &mut self.trace.transfers[index];
        transfer.sent_by = transfer.sent_by.filter(|_| known.is_some());
        transfer.tampered =
            known.is_none() || self.originals[index] != blake3::hash(&packet.payload);
        transfer.bytes = packet.payload.len() as u64;
        (transfer.departed_ns, transfer.propagation_ns) = (Some(now), delay);
    }

    pub(super) fn arrive(&mut self, packet: &Packet, now: Nanos) {
        self.delivered = position(packet.record);
        if let Some(index) = self.delivered {
            self.trace.transfers[index].arrived_ns = Some(now);
        }
    }
}
