//! The seam between a process and its real links.

use std::time::{Duration, Instant};

use uclab_netsim::Nanos;

use crate::live::role::Role;
use crate::time::nanos;

/// How often a waiting process looks whether its peers are still there.
pub(crate) const WATCH_EVERY: Duration = Duration::from_millis(50);
/// A workload is one long phase, so within it the allowances are renewed this often.
pub(crate) const RENEW_EVERY: Duration = Duration::from_secs(1);

/// A message from another process.
pub struct Received {
    /// Its sender.
    pub from: Role,
    /// Its contents.
    pub bytes: Vec<u8>,
    /// When it had come in full, which may be long before this thread got to it.
    pub at: Instant,
}

/// One moment, on the wall's clock and on the run's.
#[derive(Clone, Copy)]
pub(crate) struct Clock {
    pub(crate) instant: Instant,
    pub(crate) time: Nanos,
}

impl Clock {
    pub(crate) fn at(self, instant: Instant) -> Nanos {
        self.time.saturating_add(nanos(instant.saturating_duration_since(self.instant)))
    }

    pub(crate) fn now(self) -> Nanos {
        self.at(Instant::now())
    }

    /// How long it is until `time`.
    pub(crate) fn until(self, time: Nanos) -> Duration {
        Duration::from_nanos(time.saturating_sub(self.now()))
    }
}

/// One process's ordered, reliable, authenticated links to the others.
pub trait Wire {
    /// Sends the message made of `parts`. If it `is_kept`, a restarted process gets it again.
    fn send(&self, to: Role, parts: Vec<Vec<u8>>, is_kept: bool);
    /// The next message, if there is one within `patience`.
    fn receive(&self, patience: Duration) -> Option<Received>;
    /// For how long there has been no sign of life on a link with the coordinator.
    fn silence(&self, peer: Role) -> Duration;
    /// The round trip on a link with the coordinator.
    fn round_trip(&self, peer: Role) -> Duration;
    /// Whether `peer` runs on this machine, and so reads the same clock.
    fn shares_clock(&self, peer: Role) -> bool;
    /// Opens the connections that the first phase is to find.
    fn warm_up(&self);
    /// Whether the links between parties are idle.
    fn is_settled(&self) -> bool;
    /// The size of all packets to other parties since the last call.
    fn take_wire_bytes(&self) -> u64;
    /// Whether the links between parties have the scenario's delays and limits.
    fn is_shaped(&self) -> bool;
    /// What has gone wrong with the links since the last call.
    fn take_incidents(&self) -> Vec<String>;
    /// Lets every peer send its allowance again, less what has yet to be received.
    fn renew_allowances(&self);
    /// Lets go of what belongs to the phase that has ended everywhere.
    fn end_phase(&self);
}

/// How long a live run waits.
#[derive(Clone, Copy, Debug)]
pub struct Patience {
    /// For a sign of life from a process.
    pub timeout: Duration,
    /// For a phase to end.
    pub deadline: Duration,
}

/// Fresh randomness from the system.
pub(super) fn entropy() -> std::io::Result<[u8; 32]> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).map_err(|error| std::io::Error::other(error.to_string()))?;
    Ok(bytes)
}
