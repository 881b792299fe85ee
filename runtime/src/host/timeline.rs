//! When each fault is in force, and how often it has made a difference.
//!
//! A fault's window is known from the start of its phase on. So a computation that runs into a
//! fault can be charged correctly at once, although the kernel's time has not got there yet.

use std::cell::{Cell, OnceCell};
use std::ops::Range;

use uclab_netsim::Nanos;

use crate::fault::{Fault, FaultKind};
use crate::party::PartyId;

/// A fault is known by its position in the scenario.
#[derive(Default)]
pub(crate) struct Timeline(Vec<Entry>);

struct Entry {
    fault: Fault,
    /// Unset until the phase has begun that its times count from. It may end at `Nanos::MAX`.
    window: OnceCell<Range<Nanos>>,
    hits: Cell<u64>,
}

impl Timeline {
    pub(crate) fn new(faults: Vec<Fault>) -> Self {
        let entry = |fault| Entry { fault, window: OnceCell::new(), hits: Cell::new(0) };
        Self(faults.into_iter().map(entry).collect())
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn fault(&self, number: usize) -> &Fault {
        &self.0[number].fault
    }

    /// Lets the fault's times count from `origin`. Returns its window, unless it had one already.
    pub(crate) fn fix(&self, number: usize, origin: Nanos) -> Option<Range<Nanos>> {
        let Entry { fault, window, .. } = &self.0[number];
        let end = fault.until.map_or(Nanos::MAX, |until| origin.saturating_add(until));
        let own = origin.saturating_add(fault.at)..end;
        window.set(own.clone()).ok().map(|()| own)
    }

    /// Records that the fault has made a difference `count` more times.
    pub(crate) fn hit(&self, number: usize, count: u64) {
        self.0[number].hits.update(|hits| hits.saturating_add(count));
    }

    pub(crate) fn take_hits(&self) -> Vec<u64> {
        self.0.iter().map(|entry| entry.hits.take()).collect()
    }

    fn fixed(&self) -> impl Iterator<Item = (usize, &Fault, &Range<Nanos>)> {
        let entries = self.0.iter().enumerate();
        entries.filter_map(|(number, entry)| Some((number, &entry.fault, entry.window.get()?)))
    }

    /// A fault that is in force at `time` and `applies`, with the time at which it ends.
    pub(crate) fn find(
        &self,
        time: Nanos,
        applies: impl Fn(usize, &Fault) -> bool,
    ) -> Option<(usize, Nanos)> {
        let mut in_force = self.fixed().filter(|(.., window)| window.contains(&time));
        let (number, _, window) = in_force.find(|&(number, fault, _)| applies(number, fault))?;
        Some((number, window.end))
    }

    /// Whether a fault in force at `time` `applies`. Each that does has made a difference.
    pub(crate) fn strikes(&self, time: Nanos, applies: impl Fn(&Fault) -> bool) -> bool {
        let striking =
            self.fixed().filter(|(_, fault, window)| window.contains(&time) && applies(fault));
        striking.inspect(|&(number, ..)| self.hit(number, 1)).count() > 0
    }

    /// Whether a fault of one of `parties` is in force at any time from `start` to `end`.
    pub(crate) fn touches(&self, parties: [PartyId; 2], start: Nanos, end: Nanos) -> bool {
        self.fixed().any(|(_, fault, window)| {
            window.start <= end
                && start <= window.end
                && parties.iter().any(|own| fault.parties.contains(own))
        })
    }

    /// The first fault that ends the sessions of `party` after `start` and up to `end`, and when.
    pub(crate) fn failure_within(
        &self,
        party: PartyId,
        start: Nanos,
        end: Nanos,
    ) -> Option<(usize, Nanos)> {
        let own = self
            .fixed()
            .filter(|(_, fault, _)| fault.ends_sessions() && fault.parties.contains(&party));
        let begins = own.map(|(number, _, window)| (number, window.start));
        begins.filter(|&(_, at)| start < at && at <= end).min_by_key(|&(_, at)| at)
    }

    /// How long `party` takes from `start` on, for what would take it `work` at its normal speed.
    pub(crate) fn stretch(&self, party: PartyId, start: Nanos, work: Nanos) -> Nanos {
        let slowdowns = || {
            self.fixed().filter_map(|(number, fault, window)| match fault.kind {
                FaultKind::Slow(factor) if fault.parties.contains(&party) => {
                    Some((number, factor, window))
                }
                _ => None,
            })
        };
        if slowdowns().next().is_none() {
            return work;
        }
        let (mut now, mut left) = (start, work as f64);
        while left > 0.0 && now < Nanos::MAX {
            let in_force = slowdowns().filter(|(.., window)| window.contains(&now));
            let factor: f64 =
                in_force.inspect(|&(number, ..)| self.hit(number, 1)).map(|own| own.1).product();
            let edges = slowdowns().flat_map(|(.., window)| [window.start, window.end]);
            let next_change = edges.filter(|&edge| edge > now).min().unwrap_or(Nanos::MAX);
            let possible = (next_change - now) as f64 / factor;
            if left <= possible {
                return (now - start).saturating_add((left * factor) as Nanos);
            }
            (now, left) = (next_change, left - possible);
        }
        now - start
    }
}
