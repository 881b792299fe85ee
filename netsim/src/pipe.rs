//! One uplink or downlink, shared equally among the links that have something to carry.
//!
//! This is generalised processor sharing. `served` is the work that an always busy link would
//! have got done by now, so a transfer's finishing mark is known when it joins and never changes.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::Nanos;

/// Time at the pipe's full rate, in 2^-32 ns, so that rounding does not add up.
pub(crate) type Work = u128;
const FRACTION_BITS: u32 = 32;

/// A rate of zero means no limit.
pub(crate) fn work(bytes: u64, bits_per_second: u64) -> Work {
    let bit_nanoseconds = (Work::from(bytes) * 8_000_000_000) << FRACTION_BITS;
    bit_nanoseconds.checked_div(bits_per_second.into()).unwrap_or(0)
}

/// One link's backlog in a pipe. Its transfers are served one after another.
#[derive(Clone, Default)]
pub(crate) struct Lane {
    last_mark: Work,
    backlog: u32,
}

#[derive(Default)]
pub(crate) struct Pipe {
    served: Work,
    updated: Nanos,
    busy_lanes: u32,
    joined: u64,
    /// (finishing mark, order of joining, transfer)
    transfers: BinaryHeap<Reverse<(Work, u64, usize)>>,
}

impl Pipe {
    pub(crate) fn join(&mut self, now: Nanos, lane: &mut Lane, work: Work, transfer: usize) {
        self.advance(now);
        if lane.backlog == 0 {
            self.busy_lanes += 1;
        }
        lane.backlog += 1;
        lane.last_mark = lane.last_mark.max(self.served) + work;
        self.transfers.push(Reverse((lane.last_mark, self.joined, transfer)));
        self.joined += 1;
    }

    /// When the next transfer finishes, unless another joins.
    pub(crate) fn next_finish(&self) -> Option<Nanos> {
        let Reverse((mark, ..)) = self.transfers.peek()?;
        let left = mark.saturating_sub(self.served) * Work::from(self.busy_lanes);
        let wait = Nanos::try_from(left.div_ceil(1 << FRACTION_BITS)).unwrap_or(Nanos::MAX);
        Some(self.updated.saturating_add(wait))
    }

    /// Takes a transfer that has finished by `now`. The caller passes its lane to [`Self::leave`].
    pub(crate) fn pop_finished(&mut self, now: Nanos) -> Option<usize> {
        if self.next_finish()? > now {
            return None;
        }
        self.advance(now);
        self.transfers.pop().map(|Reverse((.., transfer))| transfer)
    }

    pub(crate) fn leave(&mut self, lane: &mut Lane) {
        lane.backlog -= 1;
        if lane.backlog == 0 {
            self.busy_lanes -= 1;
        }
    }

    fn advance(&mut self, now: Nanos) {
        if self.busy_lanes > 0 && now > self.updated {
            let elapsed = Work::from(now - self.updated) << FRACTION_BITS;
            self.served += elapsed / Work::from(self.busy_lanes);
        }
        self.updated = now;
    }
}
