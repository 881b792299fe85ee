//! When the servers make their next batch.

use uclab_netsim::Nanos;

use super::{Driver, Timer};
use crate::Abort;
use crate::load::Refill;
use crate::report::Outcome;

#[derive(Default)]
pub(super) struct Refills {
    current: Option<Current>,
    /// After one has aborted, when the next may start.
    not_before: Nanos,
}

impl Refills {
    pub(super) fn is_under_way(&self) -> bool {
        self.current.is_some()
    }
}

struct Current {
    job: u64,
    phase: usize,
    servers_left: usize,
}

impl Driver<'_, '_, '_, '_> {
    /// A refill needs all servers, and is of no use once no request is left.
    pub(super) fn start_refill(&mut self) {
        let now = self.now();
        let is_wanted =
            (now < self.workload.duration || !self.waiting.is_empty()) && self.stock.is_low();
        let is_allowed = self.refills.current.is_none() && now >= self.refills.not_before;
        if !is_wanted || !is_allowed || self.activity.floor().faults.disrupts(&self.servers) {
            return;
        }
        let phase = self.activity.kernel.ledger.open("refill", self.start + now, false);
        let (service, number, needed) = (self.service, self.stock.made, self.stock.needed());
        let session = self.start_job(("refill", phase), &self.servers.clone(), |ctx| {
            service.refill(ctx, number, needed)
        });
        if self.workload.refill == Refill::Blocking {
            self.activity.floor().blocking_job = Some(session.job);
        }
        self.refills.current =
            Some(Current { job: session.job, phase, servers_left: self.servers.len() });
    }

    /// A server has finished its part in `job`.
    pub(super) fn note_refill(&mut self, job: u64, result: Result<(), Abort>) {
        let Some(current) = self.refills.current.as_mut().filter(|own| own.job == job) else {
            return;
        };
        current.servers_left -= usize::from(result.is_ok());
        if result.is_err() {
            self.stop_refill();
            self.refills.not_before = self.now() + self.workload.timeout;
            self.set(self.refills.not_before, Timer::RefillAllowed);
        } else if current.servers_left == 0 {
            self.stop_refill();
            self.stock.made += 1;
            std::mem::take(&mut self.waiting).into_iter().for_each(|request| self.attempt(request));
        }
    }

    pub(super) fn stop_refill(&mut self) {
        let Some(current) = self.refills.current.take() else { return };
        self.activity.close_job(current.job);
        // One that a fault cuts short has no abort, and must not count among the finished ones.
        let report = self.activity.kernel.ledger.report(current.phase);
        if current.servers_left > 0 && report.outcome == Outcome::Success {
            report.name = "abandoned-refill".to_owned();
        }
    }
}
