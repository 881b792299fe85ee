//! Writes the trace, and finds critical paths in it.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use uclab_netsim::Nanos;

use crate::kernel::events::{Event, Reader, Turn};
use crate::packet::Packet;
use crate::report::trace::{
    CriticalPath, IgnoredFailure, MAX_ENTRIES, Slice, Trace, TracedHost, Transfer,
};
use crate::spec::declarations::Spec;

#[derive(Default)]
pub(crate) struct TraceRecorder {
    pub(super) trace: Trace,
    /// Whether the run has outgrown [`MAX_ENTRIES`], so that there is no trace.
    pub(super) has_overflowed: bool,
    /// What the code of a corrupt party has sent, by the position of its transfer until that departs.
    originals: FxHashMap<usize, Rc<[u8]>>,
    /// The transfers by their packets' serials.
    by_serial: FxHashMap<u32, usize>,
    /// Per task whose turn is due, since when, and the transfer that woke it.
    woken: FxHashMap<usize, (Nanos, Option<usize>)>,
    /// Per slice, its job, and the slice of that job that its host had before it.
    pub(super) lineage: Vec<(u64, Option<usize>)>,
    /// The last slice of each job and host.
    latest: FxHashMap<(u64, usize), usize>,
}

impl Reader for TraceRecorder {
    fn read(&mut self, event: &Event) {
        if self.trace.transfers.len().max(self.trace.slices.len()) > MAX_ENTRIES {
            *self = Self { has_overflowed: true, ..Self::default() };
        }
        if self.has_overflowed {
            return;
        }
        match *event {
            Event::Woken { task, at, cause } => {
                let transfer = cause.and_then(|serial| self.by_serial.get(&serial).copied());
                self.woken.insert(task, (at, transfer));
            }
            Event::Ran(turn) => self.add_slice(turn),
            Event::Aborted { check } => {
                if let Some(slice) = self.trace.slices.last_mut() {
                    slice.abort = Some(check.to_owned());
                }
            }
            Event::Posted { packet, hosts, at, is_from_corrupt } => {
                let position =
                    self.add_transfer(packet, hosts, at, self.trace.slices.len().checked_sub(1));
                self.by_serial.insert(packet.serial, position);
                if is_from_corrupt {
                    self.originals.insert(position, packet.payload.clone());
                }
            }
            Event::Departed { packet, posted_as, hosts, at, propagation, spec } => {
                self.depart(packet, posted_as, hosts, at, spec).propagation_ns = propagation;
            }
            Event::Arrived { packet, hosts, at } => {
                // One from another process is seen for the first time.
                let known = self.by_serial.get(&packet.serial).copied();
                let position = known.unwrap_or_else(|| self.add_transfer(packet, hosts, at, None));
                self.by_serial.insert(packet.serial, position);
                self.trace.transfers[position].arrived_ns = Some(at);
            }
        }
    }
}

/// A type's name without its module and its parameters.
fn short_name(type_name: &str) -> &str {
    let path = type_name.split('<').next().unwrap_or_default();
    path.rsplit("::").next().unwrap_or_default()
}

impl TraceRecorder {
    fn add_slice(&mut self, turn: &Turn) {
        let (ready_ns, woken_by) = self.woken.remove(&turn.task).unwrap_or((turn.time.start, None));
        let accessed = |may_change: bool| {
            let accesses = turn.work.accesses.iter().filter(|own| own.may_change == may_change);
            accesses.map(|access| short_name(access.type_name).to_owned()).collect()
        };
        let ignored = turn.work.ignored.iter();
        let ignored =
            ignored.map(|&(check, culprit)| IgnoredFailure { check: check.into(), culprit });
        self.push_slice(
            turn.session.job,
            Slice {
                host: turn.host_position,
                phase: turn.session.phase,
                ready_ns,
                start_ns: turn.time.start,
                end_ns: turn.time.end,
                woken_by,
                abort: None,
                ignored: ignored.collect(),
                read_by_adversary: accessed(false),
                set_by_adversary: accessed(true),
            },
        );
    }

    pub(super) fn push_slice(&mut self, job: u64, slice: Slice) {
        self.lineage.push((job, self.latest.insert((job, slice.host), self.trace.slices.len())));
        self.trace.slices.push(slice);
    }

    /// The position of the last slice that `host` has had in `job`.
    pub(crate) fn last_slice(&self, job: u64, host: usize) -> Option<usize> {
        self.latest.get(&(job, host)).copied()
    }

    fn add_transfer(
        &mut self,
        packet: &Packet,
        [from, to]: [usize; 2],
        at: Nanos,
        sent_by: Option<usize>,
    ) -> usize {
        self.trace.transfers.push(Transfer {
            from,
            to,
            phase: packet.session.phase,
            session: packet.session.path.clone(),
            message: packet.name.to_owned(),
            bytes: packet.payload.len() as u64,
            sent_by,
            sent_ns: at,
            departed_ns: None,
            arrived_ns: None,
            propagation_ns: 0,
            tampered: false,
            changed_fields: Vec::new(),
            original_bytes: None,
        });
        self.trace.transfers.len() - 1
    }

    /// A copy, or a packet that the adversary has made up, is a transfer of its own.
    fn depart(
        &mut self,
        packet: &Packet,
        posted_as: u32,
        hosts: [usize; 2],
        at: Nanos,
        spec: &Spec,
    ) -> &mut Transfer {
        let is_unsent = |position: &usize| {
            let Transfer { from, to, departed_ns, .. } = self.trace.transfers[*position];
            [from, to] == hosts && departed_ns.is_none()
        };
        let known = self.by_serial.get(&posted_as).copied().filter(is_unsent);
        let position = known.unwrap_or_else(|| self.add_transfer(packet, hosts, at, None));
        if known.is_some() {
            self.by_serial.remove(&posted_as);
        }
        self.by_serial.insert(packet.serial, position);
        let transfer = &mut self.trace.transfers[position];
        transfer.tampered = known.is_none();
        if let Some(original) =
            self.originals.remove(&position).filter(|own| *own != packet.payload)
        {
            let message = spec.messages().iter().find(|message| message.name == packet.name);
            let shape = message.and_then(|message| message.shape.as_ref());
            transfer.tampered = true;
            match shape {
                _ if original.len() != packet.payload.len() => {
                    transfer.original_bytes = Some(original.len() as u64);
                }
                Some(shape) => {
                    transfer.changed_fields = shape.differences(&original, &packet.payload)
                }
                None => {}
            }
        }
        (transfer.bytes, transfer.departed_ns) = (
            packet.payload.len() as u64,
            Some(if packet.has_left { transfer.sent_ns } else { at }),
        );
        transfer
    }

    /// Walks back within one job, from the end of the slice `last`. All that is left of the time
    /// since `start` counts as waiting.
    pub(crate) fn critical_path(&self, start: Nanos, last: usize) -> Option<CriticalPath> {
        let Trace { slices, transfers, .. } = &self.trace;
        let (mut path, mut next) = (CriticalPath::default(), Some(last));
        let (end, (job, _)) = (slices.get(last)?.end_ns, self.lineage[last]);
        let mut now = end;
        // The processes of a live run could report a circle.
        while let Some(index) = next.filter(|_| path.slices.len() < slices.len()) {
            let (slice, (_, before)) = (&slices[index], self.lineage[index]);
            path.slices.push(index);
            path.compute_ns += now.min(slice.end_ns).saturating_sub(slice.start_ns);
            // If its own earlier work outlasted the wait, the message was not what held it up.
            let was_busy = before.is_some_and(|k| slices[k].end_ns > slice.ready_ns);
            (now, next) = (now.min(slice.start_ns), before);
            if let Some(position) = slice.woken_by.filter(|_| !was_busy) {
                let Transfer { arrived_ns, departed_ns, sent_ns, sent_by, .. } =
                    transfers[position];
                let under_way = arrived_ns
                    .zip(departed_ns)
                    .map_or(0, |(end, start)| end.min(now).saturating_sub(start));
                let propagation = transfers[position].propagation_ns.min(under_way);
                path.transfers.push(position);
                path.propagation_ns += propagation;
                path.transmission_ns += under_way - propagation;
                (now, next) = (now.min(sent_ns), sent_by.filter(|&k| self.lineage[k].0 == job));
            }
        }
        let busy = path.compute_ns + path.propagation_ns + path.transmission_ns;
        Some(CriticalPath { waiting_ns: end.saturating_sub(start).saturating_sub(busy), ..path })
    }

    pub(crate) fn into_trace(self, hosts: Vec<TracedHost>) -> Option<Trace> {
        (!self.has_overflowed).then_some(Trace { hosts, ..self.trace })
    }
}
