use std::cell::RefCell;
use std::collections::BTreeSet;

/// A party's durable memory: named sets of numbers that only grow, such as spent indices.
#[derive(Clone, Default)]
pub struct Store(RefCell<BTreeSet<(&'static str, u64)>>);

impl Store {
    /// Adds `item` to `set`, and returns whether it is new.
    pub fn mark(&self, set: &'static str, item: u64) -> bool {
        self.0.borrow_mut().insert((set, item))
    }

    /// Whether `item` is in `set`.
    pub fn is_marked(&self, set: &'static str, item: u64) -> bool {
        self.0.borrow().contains(&(set, item))
    }
}
