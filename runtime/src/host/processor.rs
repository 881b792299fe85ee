//! When a host's processor is free.

use std::ops::Range;

use uclab_netsim::Nanos;

/// How the sessions of a host share its processor.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Sharing {
    /// They take turns, and only work that is spread over threads uses more than one core.
    OneAtATime,
    /// Each of so many cores takes up sessions of its own.
    PerCore(u32),
    /// The host stands for many users, so its sessions never wait for each other.
    Unlimited,
}

pub(crate) struct Processor {
    sharing: Sharing,
    /// When each core is free.
    cores: Vec<Nanos>,
}

impl Processor {
    pub(crate) fn new(sharing: Sharing) -> Self {
        let count = if let Sharing::PerCore(count) = sharing { count as usize } else { 1 };
        Self { sharing, cores: vec![0; count] }
    }

    /// When it can next run anything.
    pub(crate) fn free_at(&self) -> Nanos {
        match self.sharing {
            Sharing::Unlimited => 0,
            _ => self.cores.iter().copied().min().unwrap_or(0),
        }
    }

    /// When it has finished all that it has begun.
    pub(crate) fn idle_at(&self) -> Nanos {
        self.cores.iter().copied().max().unwrap_or(0)
    }

    /// Keeps the first free core busy for `time`. Of `cpu`, what one core cannot do within that
    /// time goes to the others, behind the work that they have.
    pub(crate) fn occupy(&mut self, time: Range<Nanos>, cpu: Nanos) {
        let first = (0..self.cores.len()).min_by_key(|&core| self.cores[core]).unwrap_or(0);
        let others = self.cores.len() as u64 - 1;
        let share = cpu.saturating_sub(time.end - time.start).checked_div(others).unwrap_or(0);
        for (core, free_at) in self.cores.iter_mut().enumerate() {
            if core == first {
                *free_at = time.end.max(*free_at);
            } else if share > 0 {
                *free_at = time.start.max(*free_at).saturating_add(share);
            }
        }
    }
}
