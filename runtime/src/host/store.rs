use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use crate::host::run_state::LiveLink;

/// A party's durable memory: named sets of numbers that only grow, such as spent indices.
#[derive(Clone, Default)]
pub struct Store {
    /// Each set is in words of 64 bits, by their position.
    pub(crate) sets: RefCell<BTreeMap<String, BTreeMap<u64, u64>>>,
    live: Option<Rc<dyn LiveLink>>,
    /// The new marks whose time has not been charged yet.
    pub(crate) unsynced: Cell<u64>,
    /// Whether anything was ever marked.
    pub(crate) is_written: Cell<bool>,
}

impl Store {
    pub(crate) fn new(live: Option<Rc<dyn LiveLink>>) -> Self {
        Self { live, ..Self::default() }
    }

    /// Adds `item` to `set`, and returns whether it is new. In a live run, it is on disk before
    /// anything else leaves the party.
    pub fn mark(&self, set: &'static str, item: u64) -> bool {
        let is_new = self.restore(set, item);
        if is_new && let Some(link) = &self.live {
            link.persist(set, item);
        }
        self.is_written.set(true);
        self.unsynced.update(|count| count + u64::from(is_new));
        is_new
    }

    pub(crate) fn restore(&self, set: &str, item: u64) -> bool {
        let mut sets = self.sets.borrow_mut();
        let word = sets.entry(set.to_owned()).or_default().entry(item / 64).or_default();
        let bit = 1 << (item % 64);
        let is_new = *word & bit == 0;
        *word |= bit;
        is_new
    }

    /// Whether `item` is in `set`.
    pub fn is_marked(&self, set: &'static str, item: u64) -> bool {
        self.sets
            .borrow()
            .get(set)
            .and_then(|words| words.get(&(item / 64)))
            .is_some_and(|word| word >> (item % 64) & 1 == 1)
    }
}
