//! Joins the traces of a live run's processes, each of which has seen one end of a message.

use std::collections::{BTreeMap, VecDeque};

use crate::kernel::network::TraceStore;
use crate::readers::trace::TraceRecorder;
use crate::report::trace::{MAX_ENTRIES, Slice, TracePart, Transfer};

/// With more slices and messages, a part would not fit into a process's account.
const MOST_ENTRIES_IN_A_PART: usize = 150_000;

fn is_from_elsewhere(transfer: &Transfer) -> bool {
    transfer.departed_ns.is_none() && transfer.arrived_ns.is_some()
}

/// Messages that are alike in this arrive in the order in which they departed.
fn kind(transfer: &Transfer) -> ([usize; 3], &str, &str) {
    ([transfer.from, transfer.to, transfer.phase], &transfer.session, &transfer.message)
}

impl TraceStore for TraceRecorder {
    fn take_part(&mut self) -> Option<TracePart> {
        let Self { trace, lineage, has_overflowed, .. } = std::mem::take(self);
        let fits =
            !has_overflowed && trace.slices.len() + trace.transfers.len() <= MOST_ENTRIES_IN_A_PART;
        fits.then(|| TracePart { trace, jobs: lineage.into_iter().map(|(job, _)| job).collect() })
    }

    fn add_parts(&mut self, parts: Option<Vec<TracePart>>) -> Vec<[usize; 3]> {
        let has_room = self.trace.slices.len().max(self.trace.transfers.len()) <= MAX_ENTRIES;
        let Some(parts) = parts.filter(|_| has_room && !self.has_overflowed) else {
            *self = Self::default();
            self.has_overflowed = true;
            return Vec::new();
        };
        let own_slices = |(k, part): (usize, &TracePart)| {
            Vec::from_iter((0..part.jobs.len()).map(|own| (k, own)))
        };
        let mut order = Vec::from_iter(parts.iter().enumerate().flat_map(own_slices));
        order.sort_by_key(|&(k, own)| parts[k].trace.slices[own].start_ns);
        let first = self.trace.slices.len();
        let slice_positions = BTreeMap::from_iter(order.iter().copied().zip(first..));
        let transfer_positions = self.add_transfers(&parts, &slice_positions);
        for (k, own) in order {
            let slice = parts[k].trace.slices[own].clone();
            let woken_by =
                slice.woken_by.and_then(|own| transfer_positions.get(&(k, own)).copied());
            self.push_slice(parts[k].jobs[own], Slice { woken_by, ..slice });
        }
        let mut new = Vec::from_iter((first..).zip(&self.trace.slices[first..]));
        new.sort_by_key(|(_, slice)| slice.end_ns);
        new.into_iter().map(|(position, slice)| [slice.host, slice.phase, position]).collect()
    }
}

/// By a part and a position in it, the position in the whole.
type Positions = BTreeMap<(usize, usize), usize>;

impl TraceRecorder {
    /// Adds each message as its sender has seen it, with the arrival that its receiver has seen.
    fn add_transfers(&mut self, parts: &[TracePart], slices: &Positions) -> Positions {
        let all = parts.iter().enumerate().flat_map(|(k, part)| {
            part.trace.transfers.iter().enumerate().map(move |(own, transfer)| ((k, own), transfer))
        });
        let (received, mut sent): (Vec<_>, Vec<_>) =
            all.partition(|(_, transfer)| is_from_elsewhere(transfer));
        sent.sort_by_key(|(_, transfer)| transfer.departed_ns.unwrap_or(transfer.sent_ns));
        let (mut positions, mut under_way) =
            (Positions::new(), BTreeMap::<_, VecDeque<usize>>::new());
        for (place @ (k, _), transfer) in sent {
            let position = self.trace.transfers.len();
            positions.insert(place, position);
            if transfer.departed_ns.is_some() {
                under_way.entry(kind(transfer)).or_default().push_back(position);
            }
            let sent_by = transfer.sent_by.map(|own| slices[&(k, own)]);
            self.trace.transfers.push(Transfer { sent_by, ..transfer.clone() });
        }
        for (place, transfer) in received {
            if let Some(position) = under_way.get_mut(&kind(transfer)).and_then(VecDeque::pop_front)
            {
                positions.insert(place, position);
                // The two clocks agree only roughly.
                let whole = &mut self.trace.transfers[position];
                whole.arrived_ns = transfer.arrived_ns.max(whole.departed_ns);
            }
        }
        positions
    }
}
