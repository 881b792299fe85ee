use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use crate::live::Member;

/// A party's durable memory: named sets of numbers that only grow, such as spent indices.
#[derive(Clone, Default)]
pub struct Store {
    sets: RefCell<BTreeMap<String, BTreeSet<u64>>>,
    live: Option<Rc<Member>>,
    /// The new marks whose time has not been charged yet.
    pub(crate) unsynced: Cell<u64>,
}

impl Store {
    pub(crate) fn new(live: Option<Rc<Member>>) -> Self {
        Self { live, ..Self::default() }
    }

    /// Adds `item` to `set`, and returns whether it is new. In a live run, it is on disk before
    /// anything else leaves the party.
    pub fn mark(&self, set: &'static str, item: u64) -> bool {
        let is_new = self.restore(set, item);
        self.live.iter().filter(|_| is_new).for_each(|member| member.persist(set, item));
        self.unsynced.update(|count| count + u64::from(is_new));
        is_new
    }

    pub(crate) fn restore(&self, set: &str, item: u64) -> bool {
        self.sets.borrow_mut().entry(set.to_owned()).or_default().insert(item)
    }

    /// Whether `item` is in `set`.
    pub fn is_marked(&self, set: &'static str, item: u64) -> bool {
        self.sets.borrow().get(set).is_some_and(|items| items.contains(&item))
    }
}
