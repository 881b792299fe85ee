//! When the next batch is made.

use crate::deployment::Deployment;
use crate::kernel::scheduler::Ended;
use crate::party::PartyId;
use crate::report::run::Outcome;
use crate::workload::state::{Driver, Purpose, RefillJob};
use crate::workload::words::{Instruction, RefillTerms};

impl<D: Deployment> Driver<'_, '_, '_, D> {
    /// A refill needs all of its members, and is of no use once no request is left.
    pub(super) fn start_refill(&mut self) {
        let has_requests = self.now() < self.workload.duration || !self.waiting.is_empty();
        if self.refill.is_some()
            || self.refill_pause.is_some()
            || !has_requests
            || !self.stock.is_low()
        {
            return;
        }
        let (members, at) = (self.deployed.refill_members(), self.env.kernel.now());
        if self.env.kernel.run.faults.strikes(at, |fault| fault.disrupts(&members)) {
            return;
        }
        let terms = RefillTerms {
            number: self.next_number(),
            at,
            batch: self.stock.made,
            needed: self.stock.needed(),
        };
        let (phase, job) = self.deployed.start_refill(
            &mut self.env.scheduler(&mut self.agenda),
            self.workload,
            terms,
        );
        self.instruct(&self.everyone(), &Instruction::Refill(terms));
        self.refill = Some(RefillJob { job, phase, running: members });
    }

    fn everyone(&self) -> Vec<PartyId> {
        [&self.servers[..], &self.workload.clients].concat()
    }

    pub(super) fn end_part_in_refill(&mut self, party: PartyId, how: Ended) {
        let Some(refill) = self.refill.as_mut().filter(|refill| refill.running.contains(&party))
        else {
            return;
        };
        match how {
            Ended::Finished if refill.running.len() > 1 => {
                refill.running.retain(|&member| member != party)
            }
            Ended::Finished => {
                refill.running.clear();
                self.stop_refill();
                self.stock.add_batch();
                for (arrival, _) in std::mem::take(&mut self.waiting) {
                    self.begin(arrival);
                }
            }
            Ended::Aborted(_) => {
                // In another process, the abort is on the books only at the end.
                if !self.env.kernel.run.is_corrupt(party) {
                    self.env.kernel.ledger.worsen(refill.phase, Outcome::Abort);
                }
                self.stop_refill();
                let until = self.now() + self.workload.timeout;
                self.refill_pause = Some(self.set_timer(until, Purpose::RefillAllowed, 0));
            }
            Ended::Lost => self.stop_refill(),
        }
    }

    /// Gives up a refill under way if the fault that has just begun breaks it off.
    pub(super) fn abandon_refill_for(&mut self, fault: usize) {
        let faults = &self.env.kernel.run.faults;
        if self.refill.is_some() && faults.fault(fault).disrupts(&self.deployed.refill_members()) {
            faults.hit(fault, 1);
            self.stop_refill();
        }
    }

    fn stop_refill(&mut self) {
        let Some(refill) = self.refill.take() else { return };
        self.close_job(refill.job, &self.everyone());
        // One that a fault cuts short has no abort, and must not count among the finished ones.
        let report = self.env.kernel.ledger.report(refill.phase);
        if !refill.running.is_empty() && report.outcome == Outcome::Success {
            report.name = "abandoned-refill".to_owned();
        }
    }
}
