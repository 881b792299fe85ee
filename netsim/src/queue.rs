use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::Nanos;

/// Events in a total order that depends on nothing but the calls made: by time, then by the
/// caller's rank, then first in, first out.
pub struct EventQueue<E> {
    // The heap moves small keys; the events stay put in `slots`.
    heap: BinaryHeap<Reverse<Key>>,
    slots: Vec<Option<E>>,
    free_slots: Vec<usize>,
    pushed: u64,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    time: Nanos,
    rank: u64,
    sequence: u64,
    slot: usize,
}

impl<E> Default for EventQueue<E> {
    fn default() -> Self {
        Self { heap: BinaryHeap::new(), slots: Vec::new(), free_slots: Vec::new(), pushed: 0 }
    }
}

impl<E> EventQueue<E> {
    /// Schedules `event`. At equal times the lower `rank` goes first.
    pub fn push(&mut self, time: Nanos, rank: u64, event: E) {
        let slot = self.free_slots.pop().unwrap_or_else(|| {
            self.slots.push(None);
            self.slots.len() - 1
        });
        self.slots[slot] = Some(event);
        self.heap.push(Reverse(Key { time, rank, sequence: self.pushed, slot }));
        self.pushed += 1;
    }

    /// When the next event is due.
    pub fn next_time(&self) -> Option<Nanos> {
        self.heap.peek().map(|Reverse(key)| key.time)
    }

    /// Removes the next event.
    pub fn pop(&mut self) -> Option<(Nanos, E)> {
        let Reverse(key) = self.heap.pop()?;
        self.free_slots.push(key.slot);
        self.slots[key.slot].take().map(|event| (key.time, event))
    }
}
