//! The faults that are in force, and how often each has made a difference.

use std::collections::BTreeMap;

use crate::PartyId;
use crate::load::{Fault, FaultKind};

/// A fault is known by its position in the scenario.
#[derive(Default)]
pub(crate) struct FaultState {
    in_force: BTreeMap<usize, Fault>,
    hits: BTreeMap<usize, u64>,
}

impl FaultState {
    pub(crate) fn begin(&mut self, number: usize, fault: &Fault) {
        self.in_force.insert(number, fault.clone());
    }

    pub(crate) fn end(&mut self, number: usize) {
        self.in_force.remove(&number);
    }

    /// Records that the fault has made a difference.
    pub(crate) fn hit(&mut self, number: usize) {
        *self.hits.entry(number).or_default() += 1;
    }

    pub(crate) fn hits(&self, number: usize) -> u64 {
        self.hits.get(&number).copied().unwrap_or(0)
    }

    /// Whether a fault in force `applies`. Each that does is recorded as having made a difference.
    fn hit_all(&mut self, applies: impl Fn(&Fault) -> bool) -> bool {
        let mut is_hit = false;
        for (&number, _) in self.in_force.iter().filter(|(_, fault)| applies(fault)) {
            *self.hits.entry(number).or_default() += 1;
            is_hit = true;
        }
        is_hit
    }

    /// Whether `party` is down, and so cannot do what it was about to.
    pub(crate) fn stops(&mut self, party: PartyId) -> bool {
        self.hit_all(|fault| fault.kind == FaultKind::Down && fault.parties.contains(&party))
    }

    /// Whether a partition loses what `from` sends `to`. Functionalities are on every side.
    pub(crate) fn separates(&mut self, from: PartyId, to: PartyId) -> bool {
        !from.is_trusted()
            && !to.is_trusted()
            && self.hit_all(|Fault { kind, parties, .. }| {
                *kind == FaultKind::Partition && parties.contains(&from) != parties.contains(&to)
            })
    }

    /// Whether `parties` cannot all work together now.
    pub(crate) fn disrupts(&mut self, parties: &[PartyId]) -> bool {
        self.hit_all(|fault| fault.disrupts(parties))
    }

    /// Records that `party` has computed, which any slowdown of it has prolonged.
    pub(crate) fn note_computation(&mut self, party: PartyId) {
        self.hit_all(|fault| {
            matches!(fault.kind, FaultKind::Slow(_)) && fault.parties.contains(&party)
        });
    }
}
