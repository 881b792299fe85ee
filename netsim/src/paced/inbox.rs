//! The receiving end of a link: which messages are whole.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

pub(super) struct Inbox<T> {
    /// Each with its end in the stream. The first stands apart, since most links have just one.
    first: Option<(u64, T)>,
    later: VecDeque<(u64, T)>,
    /// Everything before this has arrived.
    whole_until: u64,
    /// What has arrived behind a gap, from its start to its end.
    beyond_gaps: BTreeMap<u64, u64>,
}

impl<T> Inbox<T> {
    pub(super) fn new() -> Self {
        Self { first: None, later: VecDeque::new(), whole_until: 0, beyond_gaps: BTreeMap::new() }
    }

    /// `item` is whole once the stream has arrived up to `end`.
    pub(super) fn expect(&mut self, end: u64, item: T) {
        match self.first {
            None => self.first = Some((end, item)),
            Some(_) => self.later.push_back((end, item)),
        }
    }

    pub(super) fn receive(&mut self, stream: Range<u64>) {
        if stream.start > self.whole_until {
            self.beyond_gaps.insert(stream.start, stream.end);
            return;
        }
        self.whole_until = stream.end;
        while let Some(end) = self.beyond_gaps.remove(&self.whole_until) {
            self.whole_until = end;
        }
    }

    pub(super) fn has_whole(&self) -> bool {
        self.first.as_ref().is_some_and(|(end, _)| *end <= self.whole_until)
    }

    pub(super) fn pop_whole(&mut self) -> Option<T> {
        let (_, item) = self.first.take_if(|(end, _)| *end <= self.whole_until)?;
        self.first = self.later.pop_front();
        Some(item)
    }
}
