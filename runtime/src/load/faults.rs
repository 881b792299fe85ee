use std::collections::BTreeMap;

use super::{Fault, FaultKind};
use crate::kernel::Activity;
use crate::{PartyId, Store};

/// Applies faults to the hosts.
#[derive(Default)]
pub(super) struct Mishaps {
    snapshots: BTreeMap<PartyId, Store>,
}

impl Mishaps {
    pub(super) fn begin(&mut self, activity: &mut Activity, number: usize, fault: &Fault) {
        for &party in &fault.parties {
            let (host, now) = (activity.host(party), activity.now());
            match fault.kind {
                FaultKind::Down => activity.floor().down.push(party),
                FaultKind::Slow(factor) => host.slowdown.update(|slowdown| slowdown * factor),
                FaultKind::Partition => {
                    activity.floor().partitions.entry(number).or_default().push(party)
                }
                FaultKind::Snapshot => drop(self.snapshots.insert(party, host.store.clone())),
                FaultKind::Restore => {
                    drop(host.store.sets.replace(
                        self.snapshots.get(&party).cloned().unwrap_or_default().sets.take(),
                    ))
                }
            }
            if matches!(fault.kind, FaultKind::Down | FaultKind::Restore) {
                activity.lose_sessions(party);
                host.cores.borrow_mut().fill(now);
            }
        }
    }

    pub(super) fn end(activity: &mut Activity, number: usize, fault: &Fault) {
        activity.floor().partitions.remove(&number);
        for &party in &fault.parties {
            if let FaultKind::Slow(factor) = fault.kind {
                activity.host(party).slowdown.update(|slowdown| slowdown / factor);
            }
            let down = &mut activity.floor().down;
            if let Some(position) =
                down.iter().position(|&own| own == party && fault.kind == FaultKind::Down)
            {
                down.swap_remove(position);
            }
        }
    }
}
