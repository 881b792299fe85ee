//! The indices that clients may use. They come from one pool. Or else client k of c owns those that
//! are k modulo c, so that servers can refuse a client another's.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::load::{Refill, Workload};

pub(super) struct Stock {
    /// `None` if indices never run out.
    batch: Option<u64>,
    /// The batches that all servers have made.
    pub(super) made: u64,
    /// How many of them were made by refills.
    pub(super) refills: u64,
    /// The next of the pool, or that of each client.
    next: Vec<u64>,
    /// Those of the attempts that a server may still work on.
    under_way: BTreeSet<u64>,
    /// How many indices before the end a refill starts, if one ever does.
    margin: Option<u64>,
}

impl Stock {
    /// The indices below `first` are used up.
    pub(super) fn new(workload: &Workload, batch: Option<u64>, first: u64) -> Self {
        let margin = match workload.refill {
            Refill::None => None,
            Refill::Blocking => Some(0),
            Refill::Background => batch.map(|batch| (batch as f64 * workload.low_water) as u64),
        };
        let clients = workload.index_owners().unwrap_or(1);
        let next = (0..clients)
            .map(|own| own + first.saturating_sub(own).next_multiple_of(clients))
            .collect();
        Self { batch, made: 1, refills: 0, next, under_way: BTreeSet::new(), margin }
    }

    fn end(&self) -> u64 {
        self.batch.map_or(u64::MAX, |batch| batch * self.made)
    }

    pub(super) fn take(&mut self, client: usize) -> Option<u64> {
        let own = client % self.next.len();
        let index = Some(self.next[own]).filter(|&index| index < self.end())?;
        self.next[own] += self.next.len() as u64;
        self.under_way.insert(index);
        Some(index)
    }

    pub(super) fn add_batch(&mut self) {
        self.made += 1;
        self.refills += 1;
    }

    /// A refresh has put one new batch in the place of all that was left.
    pub(super) fn renew(&mut self) {
        if self.batch.is_some() {
            let (first, clients) = (self.end(), self.next.len() as u64);
            for next in &mut self.next {
                *next += first.saturating_sub(*next).next_multiple_of(clients);
            }
            self.made += 1;
        }
    }

    /// From the lowest of the clients' next indices to the highest.
    pub(super) fn next_indices(&self) -> Range<u64> {
        let next = || self.next.iter().copied();
        next().min().unwrap_or(0)..next().max().unwrap_or(0)
    }

    pub(super) fn release(&mut self, index: u64) {
        self.under_way.remove(&index);
    }

    pub(super) fn is_low(&self) -> bool {
        self.margin.is_some_and(|margin| self.next.iter().any(|next| next + margin >= self.end()))
    }

    /// The oldest batch that an attempt may still be under way for.
    pub(super) fn needed(&self) -> u64 {
        let oldest = self.next.iter().chain(self.under_way.first()).min();
        oldest.zip(self.batch).map_or(0, |(index, batch)| index / batch)
    }
}
