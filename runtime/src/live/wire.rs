//! The seam between a process and its real links.

use std::time::Duration;

use crate::live::role::Role;

/// How often a waiting process looks whether its peers are still there.
pub(super) const WATCH_EVERY: Duration = Duration::from_millis(50);

/// One process's ordered, reliable, authenticated links to the others.
pub trait Wire {
    /// Sends the message made of `parts`.
    fn send(&self, to: Role, parts: Vec<Vec<u8>>);
    /// The next message, if there is one within `patience`.
    fn receive(&self, patience: Duration) -> Option<(Role, Vec<u8>)>;
    /// For how long there has been no sign of life on a link with the coordinator.
    fn silence(&self, peer: Role) -> Duration;
    /// The round trip on a link with the coordinator.
    fn round_trip(&self, peer: Role) -> Duration;
    /// Opens the connections that the first phase is to find.
    fn warm_up(&self);
    /// Whether the links between parties are idle.
    fn is_settled(&self) -> bool;
    /// The size of all packets to other parties since the last call.
    fn take_wire_bytes(&self) -> u64;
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
