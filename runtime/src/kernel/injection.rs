//! What happens at the moment at which a fault begins. What it does for as long as it lasts is in
//! the way of packets, and in the turns of tasks.

use std::collections::BTreeSet;

use uclab_netsim::{Nanos, Outage};

use crate::fault::{Fault, FaultKind};
use crate::kernel::scheduler::{Ended, Notice, Scheduler};
use crate::party::PartyId;

impl Scheduler<'_, '_, '_> {
    /// Lets the times of those faults count from `origin` whose phase `is_meant`.
    pub(super) fn fix_faults(&mut self, origin: Nanos, is_meant: impl Fn(Option<&str>) -> bool) {
        let run = self.kernel.run.clone();
        for number in 0..run.faults.len() {
            let fault = run.faults.fault(number);
            let Some(window) =
                is_meant(fault.phase.as_deref()).then(|| run.faults.fix(number, origin)).flatten()
            else {
                continue;
            };
            self.kernel.faults.changes.push(window.start, 0, (number, true));
            if window.end == Nanos::MAX {
                // A transport would try to get through an endless outage for ever.
                continue;
            }
            self.kernel.faults.changes.push(window.end, 0, (number, false));
            if matches!(fault.kind, FaultKind::Outage { .. }) {
                let (fault, ids) =
                    (fault.clone(), Vec::from_iter(self.kernel.hosts.iter().map(|host| host.id)));
                let covers =
                    Box::new(move |from: usize, to: usize| fault.takes_down(ids[from], ids[to]));
                if self.network.lose_packets(Outage { id: number, window, covers }) {
                    self.kernel.faults.left_to_network.insert(number);
                }
            }
        }
    }

    /// Begins or ends the fault that is next.
    pub(super) fn change_fault(&mut self) -> Option<Notice> {
        let (_, (number, begins)) = self.kernel.faults.changes.pop()?;
        let run = self.kernel.run.clone();
        for &party in run.faults.fault(number).parties.iter().filter(|_| begins) {
            self.strike(number, run.faults.fault(number), party);
        }
        Some(Notice::Fault { number, begins })
    }

    fn strike(&mut self, number: usize, fault: &Fault, party: PartyId) {
        let Some(host) = self.kernel.host(party).filter(|_| self.network.runs(party)).cloned()
        else {
            return;
        };
        let (timeline, faults) = (&host.run.faults, &mut self.kernel.faults);
        match fault.kind {
            FaultKind::Snapshot => {
                faults.snapshots.insert(party, (number, host.store.clone()));
            }
            FaultKind::Restore => {
                if let Some((taken_by, snapshot)) = faults.snapshots.get(&party) {
                    let before = host.store.sets.replace(snapshot.sets.borrow().clone());
                    timeline.hit(*taken_by, 1);
                    timeline.hit(number, u64::from(before != *snapshot.sets.borrow()));
                }
            }
            FaultKind::Down => {
                // A party that restarts has to rely on its store, even if it had no session.
                let is_restart = fault.until == Some(fault.at);
                let relies_on_store = is_restart || faults.has_volatile_stores;
                timeline.hit(number, u64::from(relies_on_store && host.store.is_written.get()));
                if faults.has_volatile_stores {
                    host.store.sets.take();
                }
            }
            _ => {}
        }
        if fault.ends_sessions() {
            self.lose_sessions(party, number);
        }
    }

    /// A party that has neither sent nor heard anything in a job has no session for it yet.
    fn lose_sessions(&mut self, party: PartyId, fault: usize) {
        let involving = self.agenda.jobs.iter().filter(|(_, job)| job.involved.contains(&party));
        for job in BTreeSet::from_iter(involving.map(|(&id, _)| id)) {
            if self.cancel(job, party) {
                self.kernel.run.faults.hit(fault, 1);
                self.announce_end(self.now(), job, party, Ended::Lost);
            }
        }
    }
}
