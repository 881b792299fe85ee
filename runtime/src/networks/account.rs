//! What one process of a live run has measured. The coordinator believes a party about itself alone.

use serde::{Deserialize, Serialize};

use crate::ending::Endings;
use crate::kernel::state::Kernel;
use crate::live::role::Role;
use crate::report::run::{AbortReport, Interrupted, PhaseReport, Waiting};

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
}

impl Kernel<'_> {
    /// Takes all that has been measured since the last account.
    pub(super) fn account(&mut self, phases: &[usize], endings: &[Endings<()>]) -> Account {
        let hash = self.ledger.take_trace_hash();
        let reports = phases.iter().map(|&phase| self.ledger.report(phase).clone());
        Account {
            phases: reports.zip(endings.iter().cloned()).collect(),
            aborts: std::mem::take(&mut self.ledger.aborts),
            waiting: std::mem::take(&mut self.ledger.waiting),
            trace_sum: [0, 1].map(|half| hash.as_bytes().as_chunks().0[half]),
            rule_firings: self.threat.rules.firings.iter_mut().map(std::mem::take).collect(),
            fault_hits: self.run.faults.take_hits(),
            interrupted: std::mem::take(&mut self.ledger.interrupted),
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
        let Role::Party(party) = role else { return };
        for (sum, part) in self.threat.rules.firings.iter_mut().zip(account.rule_firings) {
            *sum = sum.saturating_add(part);
        }
        for (number, hits) in (0..self.run.faults.len()).zip(account.fault_hits) {
            self.run.faults.hit(number, hits);
        }
        self.ledger
            .interrupted
            .extend(account.interrupted.into_iter().filter(|own| own.party == party));
        let aborts = account.aborts.into_iter();
        self.ledger
            .aborts
            .extend(aborts.filter(|(phase, abort)| phases.contains(phase) && abort.party == party));
        self.ledger
            .waiting
            .extend(account.waiting.into_iter().filter(|waiting| waiting.party == party));
        for ((&phase, endings), (part, mut own)) in phases.iter().zip(endings).zip(account.phases) {
            self.ledger.report(phase).absorb(party, part);
            if let Some((ending, own)) = endings.get_mut(&party).zip(own.remove(&party)) {
                *ending = own;
            }
        }
    }
}
