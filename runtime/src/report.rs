use std::collections::BTreeMap;

use serde::{Serialize, Serializer};
use uclab_netsim::Nanos;

use crate::PartyId;

/// How a phase or a run ended for the honest parties, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Outcome {
    /// All finished.
    Success,
    /// None aborted, but one still waits.
    Stalled,
    /// One aborted.
    Abort,
}

impl Outcome {
    /// Every outcome.
    pub const ALL: &[Self] = &[Self::Success, Self::Stalled, Self::Abort];

    /// Its name in scenario files and results.
    pub fn name(self) -> &'static str {
        match self {
            Self::Success => "success",
            Self::Stalled => "stalled",
            Self::Abort => "abort",
        }
    }
}

impl Serialize for Outcome {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// The result of one run.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct RunReport {
    /// The run's seed.
    pub seed: u64,
    /// The worst outcome of its phases.
    pub outcome: Outcome,
    /// The honest parties' aborts: by phase, then causes before `peer-aborted`, then by party.
    pub aborts: Vec<AbortReport>,
    /// What honest parties were left waiting for.
    pub waiting: Vec<Waiting>,
    /// The adversary's wins, as confirmed by the referee.
    pub adversary_won: Vec<&'static str>,
    /// The invalid outputs that honest parties accepted, as found by the referee.
    pub damage: Vec<&'static str>,
    /// The phases, in order.
    pub phases: Vec<PhaseReport>,
    /// Public outputs, for other software to check.
    pub artifacts: serde_json::Map<String, serde_json::Value>,
    /// Covers every channel's contents, without times.
    pub trace_hash: String,
    /// The functionalities that were ideal.
    #[serde(skip)]
    pub ideal: Vec<&'static str>,
    /// Per rule, how many packets it changed.
    #[serde(skip)]
    pub rule_firings: Vec<u64>,
    /// The skipped checks on which an honest party would have aborted.
    #[serde(skip)]
    pub ignored_failures: Vec<&'static str>,
}

/// The measurements of one phase.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PhaseReport {
    /// Its name.
    pub name: &'static str,
    /// How it ended.
    pub outcome: Outcome,
    /// From its start until the last honest party finished, aborted or began its last wait.
    pub latency_ns: Nanos,
    /// The longest chain of messages that an honest party's work depended on.
    pub rounds: u32,
    /// Messages from party to party.
    pub messages: u64,
    /// Their encoded size, without transport overhead.
    pub bytes: u64,
    /// Each party's CPU time, over all of its cores.
    pub cpu_ns: BTreeMap<PartyId, Nanos>,
    /// Each span's time at the party where it took longest, in the order of first use.
    #[serde(serialize_with = "as_map")]
    pub spans: Vec<(&'static str, Nanos)>,
    /// What each party keeps as a result of the phase, where the protocol reports it.
    pub stored_bytes: BTreeMap<PartyId, u64>,
}

fn as_map<S: Serializer>(pairs: &[(&str, Nanos)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(pairs.iter().copied())
}

impl PhaseReport {
    pub(crate) fn new(name: &'static str) -> Self {
        Self {
            name,
            outcome: Outcome::Success,
            latency_ns: 0,
            rounds: 0,
            messages: 0,
            bytes: 0,
            cpu_ns: BTreeMap::new(),
            spans: Vec::new(),
            stored_bytes: BTreeMap::new(),
        }
    }

    pub(crate) fn record_span(&mut self, name: &'static str, time: Nanos) {
        match self.spans.iter_mut().find(|(known, _)| *known == name) {
            Some((_, longest)) => *longest = time.max(*longest),
            None => self.spans.push((name, time)),
        }
    }
}

/// An honest party's abort.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct AbortReport {
    /// Who aborted.
    pub party: PartyId,
    /// The check that failed.
    pub check: &'static str,
    /// Who is to blame, if that is known.
    pub culprit: Option<PartyId>,
    /// The phase's name.
    pub phase: &'static str,
}

/// A receive that never completed.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Waiting {
    /// Who waits.
    pub party: PartyId,
    /// The phase's name.
    pub phase: &'static str,
    /// The session's path.
    pub session: String,
    /// The awaited message.
    pub message: &'static str,
    /// The parties and functionalities that have not sent it. Empty if anyone would do.
    pub from: Vec<String>,
    /// The parties that those functionalities wait for in turn.
    pub behind: Vec<PartyId>,
    /// The file and line of the receive.
    pub at: String,
    /// The party's unread mail.
    pub unread: Vec<Unread>,
}

/// A message that arrived and was never read.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Unread {
    /// Its sender.
    pub from: String,
    /// Its name.
    pub message: &'static str,
    /// Its session's path.
    pub session: String,
}
