//! When the next batch is made.

use crate::deployment::Deployment;
use crate::kernel::scheduler::Ended;
use crate::load::Refill;
use crate::party::PartyId;
use crate::report::run::Outcome;
use crate::workload::state::{Driver, Purpose, RefillJob};

impl<D: Deployment> Driver<'_, '_, '_, D> {
    /// All parties that have a state take part in a refill.
    fn refill_members(&self) -> Vec<PartyId> {
        self.deployed.states.endings.keys().copied().collect()
    }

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
        let (members, start) = (self.refill_members(), self.env.kernel.now());
        if self.env.kernel.run.faults.strikes(start, |fault| fault.disrupts(&members)) {
            return;
        }
        let phase = self.scheduler().open_phase("refill", start, &members);
        let (deployment, states) = (self.deployed.deployment, self.deployed.states.clone());
        let (number, needed) = (self.stock.made, self.stock.needed());
        let is_blocking = self.workload.refill == Refill::Blocking;
        let job = self.start_job("refill", phase, &members, is_blocking, |ctx, _| {
            let states = states.clone();
            Box::pin(
                async move { deployment.refill(&ctx, states.own(&ctx)?, number, needed).await },
            )
        });
        self.refill = Some(RefillJob { job, phase, running: members.len() });
    }

    pub(super) fn end_part_in_refill(&mut self, how: Ended) {
        let Some(refill) = &mut self.refill else { return };
        match how {
            Ended::Finished if refill.running > 1 => refill.running -= 1,
            Ended::Finished => {
                refill.running = 0;
                self.stop_refill();
                self.stock.add_batch();
                for (arrival, _) in std::mem::take(&mut self.waiting) {
                    self.attempt(arrival);
                }
            }
            Ended::Aborted(_) => {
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
        if self.refill.is_some() && faults.fault(fault).disrupts(&self.refill_members()) {
            faults.hit(fault, 1);
            self.stop_refill();
        }
    }

    fn stop_refill(&mut self) {
        let Some(refill) = self.refill.take() else { return };
        self.scheduler().close(refill.job);
        // One that a fault cuts short has no abort, and must not count among the finished ones.
        let report = self.env.kernel.ledger.report(refill.phase);
        if refill.running > 0 && report.outcome == Outcome::Success {
            report.name = "abandoned-refill".to_owned();
        }
    }
}
