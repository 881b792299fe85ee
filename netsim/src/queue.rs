use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use crate::Nanos;

/// One for a sequence of events in order, and one for another that is interleaved with it.
const RUNS: usize = 2;

/// Events in a total order that depends on nothing but the calls made: by time, then by the
/// caller's rank, then first in, first out.
pub struct EventQueue<E> {
    /// Most events come in order, and need no heap. Each run is sorted.
    runs: [VecDeque<(Key, E)>; RUNS],
    /// The heap moves small keys; its events stay put in `slots`.
    heap: BinaryHeap<Reverse<(Key, usize)>>,
    slots: Vec<Option<E>>,
    free_slots: Vec<usize>,
    /// The least key, and its run, or `RUNS` for the heap.
    first: Option<(Key, usize)>,
    pushed: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    time: Nanos,
    rank: u64,
    sequence: u64,
}

impl<E> Default for EventQueue<E> {
    fn default() -> Self {
        Self {
            runs: Default::default(),
            heap: BinaryHeap::new(),
            slots: Vec::new(),
            free_slots: Vec::new(),
            first: None,
            pushed: 0,
        }
    }
}

impl<E> EventQueue<E> {
    /// Schedules `event`. At equal times the lower `rank` goes first.
    pub fn push(&mut self, time: Nanos, rank: u64, event: E) {
        let key = Key { time, rank, sequence: self.pushed };
        self.pushed += 1;
        let fits = |run: &VecDeque<(Key, E)>| run.back().is_none_or(|(last, _)| *last < key);
        let place = self.runs.iter().position(fits).unwrap_or(RUNS);
        if self.first.is_none_or(|(first, _)| key < first) {
            self.first = Some((key, place));
        }
        if let Some(run) = self.runs.get_mut(place) {
            return run.push_back((key, event));
        }
        let slot = self.free_slots.pop().unwrap_or_else(|| {
            self.slots.push(None);
            self.slots.len() - 1
        });
        self.slots[slot] = Some(event);
        self.heap.push(Reverse((key, slot)));
    }

    /// When the next event is due.
    pub fn next_time(&self) -> Option<Nanos> {
        self.first.map(|(key, _)| key.time)
    }

    /// The next event.
    pub fn peek(&self) -> Option<&E> {
        match self.runs.get(self.first?.1) {
            Some(run) => run.front().map(|(_, event)| event),
            None => self.slots[self.heap.peek()?.0.1].as_ref(),
        }
    }

    /// Removes the next event.
    pub fn pop(&mut self) -> Option<(Nanos, E)> {
        let (Key { time, .. }, place) = self.first?;
        let event = match self.runs.get_mut(place) {
            Some(run) => run.pop_front()?.1,
            None => {
                let Reverse((_, slot)) = self.heap.pop()?;
                self.free_slots.push(slot);
                self.slots[slot].take()?
            }
        };
        self.first = self.heap.peek().map(|Reverse((key, _))| (*key, RUNS));
        for (place, run) in self.runs.iter().enumerate() {
            if let Some(&(key, _)) = run.front()
                && self.first.is_none_or(|(first, _)| key < first)
            {
                self.first = Some((key, place));
            }
        }
        Some((time, event))
    }
}
