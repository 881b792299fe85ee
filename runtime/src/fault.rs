//! What can go wrong without anybody cheating.

use uclab_netsim::Nanos;

use crate::party::PartyId;

/// A mishap of honest parties.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fault {
    /// What it is.
    pub kind: FaultKind,
    /// The parties that it affects.
    pub parties: Vec<PartyId>,
    /// The phase from whose start its times count, such as `keygen` or `sign/3`. Without one they
    /// count from the start of the workload, or else of the run.
    pub phase: Option<String>,
    /// When it begins.
    pub at: Nanos,
    /// When it ends, if it does.
    pub until: Option<Nanos>,
}

/// What can befall honest parties.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum FaultKind {
    /// They lose their open sessions, and neither compute, send nor receive. Their keys and stores
    /// remain.
    Down,
    /// Their computation takes this many times as long.
    Slow(f64),
    /// Messages between them and all others are lost.
    Partition,
    /// Their links are down, and the transport recovers afterwards.
    Outage {
        /// If set, only what they send to these parties is affected.
        to: Option<Vec<PartyId>>,
    },
    /// Their stores are copied.
    Snapshot,
    /// They lose their open sessions, and their stores go back to the last copy.
    Restore,
}

impl Fault {
    /// One that begins `at` some time, and ends at `until` or never.
    pub fn new(kind: FaultKind, parties: Vec<PartyId>, at: Nanos, until: Option<Nanos>) -> Self {
        Self { kind, parties, phase: None, at, until }
    }

    /// Whether its parties lose their open sessions when it begins.
    pub(crate) fn ends_sessions(&self) -> bool {
        matches!(self.kind, FaultKind::Down | FaultKind::Restore)
    }

    /// Whether it breaks off work that needs all of `members`.
    pub(crate) fn disrupts(&self, members: &[PartyId]) -> bool {
        let affected = members.iter().filter(|member| self.parties.contains(member)).count();
        let splits = self.kind == FaultKind::Partition && affected < members.len();
        affected > 0 && (splits || self.ends_sessions())
    }

    /// Whether it is an outage of the link from `from` to `to`.
    pub(crate) fn takes_down(&self, from: PartyId, to: PartyId) -> bool {
        match &self.kind {
            FaultKind::Outage { to: Some(receivers) } => {
                self.parties.contains(&from) && receivers.contains(&to)
            }
            FaultKind::Outage { to: None } => {
                self.parties.contains(&from) || self.parties.contains(&to)
            }
            _ => false,
        }
    }
}
