//! What happened when in a run. A trace holds no payloads.

use std::fmt;

use serde::{Deserialize, Serialize};
use uclab_netsim::Nanos;

use crate::party::PartyId;

/// A run with more messages or slices gets no trace: one that is cut short would have wrong
/// critical paths.
pub const MAX_ENTRIES: usize = 500_000;

/// The course of one run. Times count from its start, and phases are positions in its report.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Trace {
    /// The parties, and then the ideal functionalities.
    pub hosts: Vec<TracedHost>,
    /// In the order in which they began.
    pub slices: Vec<Slice>,
    /// The messages, calls to ideal functionalities and their answers included.
    pub transfers: Vec<Transfer>,
}

/// What one process of a live run has seen. A message from another process has no departure.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct TracePart {
    /// It has no hosts.
    pub(crate) trace: Trace,
    /// That of each slice.
    pub(crate) jobs: Vec<u64>,
}

/// A party or an ideal functionality.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TracedHost {
    /// Its name.
    pub name: String,
    /// Whether the adversary controls it.
    pub corrupt: bool,
    /// Whether it is an ideal functionality.
    pub ideal: bool,
}

/// A host's code running, from one wait to the next.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Slice {
    /// The position of its host.
    pub host: usize,
    /// The position of its phase.
    pub phase: usize,
    /// When it could have begun, had the processor been free.
    pub ready_ns: Nanos,
    /// When it began.
    pub start_ns: Nanos,
    /// When it ended.
    pub end_ns: Nanos,
    /// The position of the transfer whose arrival woke it.
    pub woken_by: Option<usize>,
    /// The check on which it aborted.
    pub abort: Option<String>,
    /// The skipped checks on which it would have aborted.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ignored: Vec<IgnoredFailure>,
    /// The types of its values that the adversary has read.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub read_by_adversary: Vec<String>,
    /// The types of those that the adversary was free to change.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub set_by_adversary: Vec<String>,
}

/// A check that has failed while it was switched off.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct IgnoredFailure {
    /// Its name.
    pub check: String,
    /// Whom it would have blamed.
    pub culprit: Option<PartyId>,
}

/// One message.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Transfer {
    /// The position of its sender.
    pub from: usize,
    /// The position of its receiver.
    pub to: usize,
    /// The position of its phase.
    pub phase: usize,
    /// Its session's path.
    pub session: String,
    /// Its name.
    pub message: String,
    /// Its encoded size.
    pub bytes: u64,
    /// The position of the slice that sent it, unless the adversary made it up.
    pub sent_by: Option<usize>,
    /// When it left its sender's code.
    pub sent_ns: Nanos,
    /// When it entered the network. `None` if the adversary dropped it.
    pub departed_ns: Option<Nanos>,
    /// When it reached its receiver.
    pub arrived_ns: Option<Nanos>,
    /// Its link's one-way delay.
    pub propagation_ns: Nanos,
    /// Whether it differs from what its sender's honest code sent.
    pub tampered: bool,
    /// The fields in which it does so, as far as they can be told.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changed_fields: Vec<String>,
    /// The size that it had before, if that was another.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub original_bytes: Option<u64>,
}

/// The chain of work and messages that a phase's latency consists of. The parts add up to it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CriticalPath {
    /// Parties computing.
    pub compute_ns: Nanos,
    /// The links' one-way delays.
    pub propagation_ns: Nanos,
    /// The rest of the messages' time under way: bandwidth, windows, jitter and retransmission.
    pub transmission_ns: Nanos,
    /// A processor busy with another phase, a sleep, or a corrupt sender holding back.
    pub waiting_ns: Nanos,
    /// The positions of its slices in the trace, last first.
    pub slices: Vec<usize>,
    /// The positions of its transfers in the trace, last first.
    pub transfers: Vec<usize>,
}

/// Its name, and what is special about it.
impl fmt::Display for TracedHost {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let remark = if self.ideal {
            " (ideal)"
        } else if self.corrupt {
            " (corrupt)"
        } else {
            ""
        };
        write!(f, "{}{remark}", self.name)
    }
}

impl Trace {
    pub(crate) fn fits(&self, hosts: usize, phases: usize) -> bool {
        let (slices, transfers) = (self.slices.len(), self.transfers.len());
        let slice_fits = |slice: &Slice| {
            slice.host < hosts
                && slice.phase < phases
                && slice.start_ns <= slice.end_ns
                && slice.woken_by.is_none_or(|k| k < transfers)
        };
        let transfer_fits = |transfer: &Transfer| {
            transfer.from.max(transfer.to) < hosts
                && transfer.phase < phases
                && transfer.sent_by.is_none_or(|k| k < slices)
        };
        self.slices.iter().all(slice_fits) && self.transfers.iter().all(transfer_fits)
    }
}
