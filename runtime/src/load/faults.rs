//! Applies a workload's faults to the hosts.

use std::collections::BTreeMap;

use super::{Fault, FaultKind};
use crate::kernel::Activity;
use crate::{PartyId, Store};

#[derive(Default)]
pub(super) struct FaultInjector {
    /// Each party's last snapshot, with the number of the fault that took it.
    snapshots: BTreeMap<PartyId, (usize, Store)>,
}

impl FaultInjector {
    pub(super) fn begin(&mut self, activity: &mut Activity, number: usize, fault: &Fault) {
        if !matches!(fault.kind, FaultKind::Snapshot | FaultKind::Restore) {
            activity.floor().faults.begin(number, fault);
        }
        for &party in &fault.parties {
            let (host, now) = (activity.host(party), activity.now());
            match fault.kind {
                FaultKind::Down | FaultKind::Partition => {}
                FaultKind::Slow(factor) => host.slowdown.update(|slowdown| slowdown * factor),
                FaultKind::Snapshot => {
                    self.snapshots.insert(party, (number, host.store.clone()));
                }
                FaultKind::Restore => self.restore(activity, number, party),
            }
            if matches!(fault.kind, FaultKind::Down | FaultKind::Restore) {
                activity.lose_sessions(party, number);
                // A party that restarts has to rely on its store, even if it had no session.
                if fault.until == Some(fault.at) && host.store.is_written.get() {
                    activity.floor().faults.hit(number);
                }
                host.cores.borrow_mut().fill(now);
            }
        }
    }

    fn restore(&self, activity: &mut Activity, number: usize, party: PartyId) {
        let Some((taken_by, snapshot)) = self.snapshots.get(&party) else { return };
        let before = activity.host(party).store.sets.replace(snapshot.sets.borrow().clone());
        let faults = &mut activity.floor().faults;
        faults.hit(*taken_by);
        if before != *snapshot.sets.borrow() {
            faults.hit(number);
        }
    }

    pub(super) fn end(activity: &mut Activity, number: usize, fault: &Fault) {
        activity.floor().faults.end(number);
        if let FaultKind::Slow(factor) = fault.kind {
            for &party in &fault.parties {
                activity.host(party).slowdown.update(|slowdown| slowdown / factor);
            }
        }
    }
}
