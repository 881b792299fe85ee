//! What one process of a live run has measured. The coordinator believes a party about itself alone.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::ending::Endings;
use crate::kernel::state::Kernel;
use crate::live::coordinator::printable;
use crate::live::role::Role;
use crate::report::run::{AbortReport, Interrupted, PhaseReport, Waiting};
use crate::report::trace::{Slice, TracePart};

const LONGEST_LEAD: u64 = 3_600_000_000_000;
const MOST_REUSED_SETS: usize = 16;

#[derive(Serialize, Deserialize)]
pub(super) struct Account {
    phases: Vec<(PhaseReport, Endings<()>)>,
    aborts: Vec<(usize, AbortReport)>,
    waiting: Vec<Waiting>,
    pub(super) trace_sum: [[u8; 16]; 2],
    rule_firings: Vec<u64>,
    #[serde(default)]
    fault_hits: Vec<u64>,
    #[serde(default)]
    interrupted: Vec<Interrupted>,
    /// Per phase, whether it has done more than call functionalities.
    #[serde(default)]
    real_work: Vec<bool>,
    #[serde(default)]
    reused: BTreeSet<String>,
    #[serde(default)]
    pub(super) incidents: Vec<String>,
    /// In a traced run, unless there is too much.
    #[serde(default)]
    pub(super) trace: Option<TracePart>,
}

impl Account {
    /// Takes the part of the trace, if it is one that `role` could have seen.
    pub(super) fn take_trace(&mut self, role: Role, kernel: &Kernel) -> Option<TracePart> {
        let part = self.trace.take()?;
        // A party's clock is behind the coordinator's, but for time that it has yet to spend.
        let latest = kernel.now().saturating_add(LONGEST_LEAD);
        let is_own =
            |slice: &Slice| Role::of(kernel.hosts[slice.host].id) == role && slice.end_ns <= latest;
        let is_sound = part.trace.fits(kernel.hosts.len(), kernel.ledger.len())
            && part.jobs.len() == part.trace.slices.len();
        (is_sound && part.trace.slices.iter().all(is_own)).then_some(part)
    }
}

impl Kernel<'_> {
    /// Takes all that has been measured since the last account.
    pub(super) fn account(&mut self, phases: &[usize], endings: &[Endings<()>]) -> Account {
        let hash = self.ledger.take_trace_hash();
        let reports = phases.iter().map(|&phase| self.ledger.take_report(phase));
        // The phases of a workload have no endings.
        let endings = endings.iter().cloned().chain(std::iter::repeat_with(Endings::new));
        Account {
            phases: reports.zip(endings).collect(),
            aborts: std::mem::take(&mut self.ledger.aborts),
            waiting: std::mem::take(&mut self.ledger.waiting),
            trace_sum: [0, 1].map(|half| hash.as_bytes().as_chunks().0[half]),
            rule_firings: self.threat.rules.firings.iter_mut().map(std::mem::take).collect(),
            fault_hits: self.run.faults.take_hits(),
            interrupted: std::mem::take(&mut self.ledger.interrupted),
            real_work: phases.iter().map(|&phase| *self.ledger.has_real_work(phase)).collect(),
            reused: self.run.reused.take(),
            incidents: Vec::new(),
            trace: None,
        }
    }

    pub(super) fn enter(
        &mut self,
        role: Role,
        account: Account,
        phases: &[usize],
        endings: &mut [Endings<()>],
    ) {
        let halves = account.trace_sum.map(u128::from_le_bytes).into_iter();
        self.ledger.trace_sum = halves.fold(self.ledger.trace_sum, u128::wrapping_add);
        for what in &account.incidents {
            self.ledger.record_incident(printable(what));
        }
        let Role::Party(party) = role else { return };
        self.run
            .reused
            .borrow_mut()
            .extend(account.reused.iter().take(MOST_REUSED_SETS).map(|set| printable(set)));
        for (sum, part) in self.threat.rules.firings.iter_mut().zip(account.rule_firings) {
            *sum = sum.saturating_add(part);
        }
        for (number, hits) in (0..self.run.faults.len()).zip(account.fault_hits) {
            self.run.faults.hit(number, hits);
        }
        self.ledger
            .interrupted
            .extend(account.interrupted.into_iter().filter(|own| own.party == party));
        for (&phase, is_real) in phases.iter().zip(account.real_work) {
            *self.ledger.has_real_work(phase) |= is_real;
        }
        let known = self.ledger.aborts.len();
        for own @ (phase, abort) in &account.aborts {
            // A workload's driver has listed those of its clients already.
            if phases.contains(phase)
                && abort.party == party
                && !self.ledger.aborts[..known].contains(own)
            {
                self.ledger.aborts.push(own.clone());
            }
        }
        self.ledger
            .waiting
            .extend(account.waiting.into_iter().filter(|waiting| waiting.party == party));
        for (position, (&phase, (part, mut own))) in phases.iter().zip(account.phases).enumerate() {
            self.ledger.report(phase).absorb(party, part);
            let ending = endings.get_mut(position).and_then(|endings| endings.get_mut(&party));
            if let Some((ending, own)) = ending.zip(own.remove(&party)) {
                *ending = own;
            }
        }
    }
}
