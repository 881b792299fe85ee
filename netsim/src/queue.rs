use std::cmp::{Ordering, Reverse};
use std::collections::binary_heap::PeekMut;
use std::collections::{BinaryHeap, VecDeque};

use crate::Nanos;

/// Events in a total order that depends on nothing but the calls made: by time, then by the
/// caller's rank, then first in, first out.
///
/// Events come in a few interleaved sequences that are in order, such as one for each sender. So
/// each is dealt onto a sorted run, as in patience sorting, and only the runs' heads need a heap.
///
/// Of two events with the same time and rank, the later one never gets onto an earlier run. So the
/// runs' positions settle such ties.
pub struct EventQueue<E> {
    /// Those beyond the last of `tails` are empty, and wait to be used again.
    runs: Vec<VecDeque<(Key, E)>>,
    /// The last key of each run that has any. They fall, so the last run is the first to end.
    tails: Vec<Key>,
    /// The first key of each, with the run's position.
    heads: BinaryHeap<Reverse<(Key, usize)>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Key {
    time: Nanos,
    rank: u64,
}

impl Ord for Key {
    /// Times are often equal. As one wide number, keys compare without a branch that could be mispredicted.
    fn cmp(&self, other: &Self) -> Ordering {
        let wide = |key: &Self| u128::from(key.time) << 64 | u128::from(key.rank);
        wide(self).cmp(&wide(other))
    }
}

impl PartialOrd for Key {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<E> Default for EventQueue<E> {
    fn default() -> Self {
        Self { runs: Vec::new(), tails: Vec::new(), heads: BinaryHeap::new() }
    }
}

impl<E> EventQueue<E> {
    /// Schedules `event`. At equal times the lower `rank` goes first.
    pub fn push(&mut self, time: Nanos, rank: u64, event: E) {
        let key = Key { time, rank };
        let run = self.tails.partition_point(|tail| *tail > key);
        if let Some(tail) = self.tails.get_mut(run) {
            *tail = key;
        } else {
            self.tails.push(key);
            self.heads.push(Reverse((key, run)));
            self.runs.resize_with(self.runs.len().max(run + 1), VecDeque::new);
        }
        self.runs[run].push_back((key, event));
    }

    /// When the next event is due.
    pub fn next_time(&self) -> Option<Nanos> {
        self.heads.peek().map(|Reverse((key, _))| key.time)
    }

    /// The next event.
    pub fn peek(&self) -> Option<&E> {
        let Reverse((_, run)) = self.heads.peek()?;
        self.runs[*run].front().map(|(_, event)| event)
    }

    /// Removes the next event.
    pub fn pop(&mut self) -> Option<(Nanos, E)> {
        let mut head = self.heads.peek_mut()?;
        let run = &mut self.runs[head.0.1];
        let (Key { time, .. }, event) = run.pop_front()?;
        if let Some((next, _)) = run.front() {
            head.0.0 = *next;
        } else {
            PeekMut::pop(head);
            self.tails.pop();
        }
        Some((time, event))
    }
}
