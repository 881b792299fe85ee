use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use uclab_netsim::Nanos;

use crate::party::PartyId;
use crate::report::load::LoadReport;
use crate::report::trace::{CriticalPath, Trace};

/// How a phase or a run ended for the honest parties, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Outcome {
    /// All finished.
    Success,
    /// None aborted, but one still waits, or a fault has kept it from ending.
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

/// The result of one run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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
    /// The honest parties that a fault kept from ending a phase.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub interrupted: Vec<Interrupted>,
    /// Why a live run was given up before its end, if it was.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub halted: Option<String>,
    /// What has gone wrong with its links, such as a connection that had to be replaced.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub incidents: Vec<String>,
    /// The adversary's wins, as confirmed by the referee.
    pub adversary_won: Vec<String>,
    /// The invalid outputs that honest parties accepted, as found by the referee.
    pub damage: Vec<String>,
    /// The phases, in order.
    pub phases: Vec<PhaseReport>,
    /// Which of them its requests have needed beforehand. A workload has none, and neither has a
    /// script with refreshes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub preparation: Option<Preparation>,
    /// Public outputs, for other software to check.
    pub artifacts: serde_json::Map<String, serde_json::Value>,
    /// Covers every channel's contents, without times.
    pub trace_hash: String,
    /// The functionalities that were ideal.
    pub ideal: Vec<String>,
    /// What else was ideal: `storage`, if parties wrote to stores that cost no time.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub assumes: Vec<String>,
    /// If asked for, a hash of the senders, receivers, sessions, names and sizes that the adversary saw.
    #[serde(skip)]
    #[doc(hidden)]
    pub message_shapes: Option<u128>,
    /// Per rule, how many packets it changed.
    pub rule_firings: Vec<u64>,
    /// Per fault, how many messages, sessions, computations or stores it has affected.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fault_hits: Vec<u64>,
    /// Per move of the adversary, whether its phase began.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub moves_made: Vec<bool>,
    /// The sets, such as that of presignatures, of which an honest party has used an item twice.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reused: Vec<String>,
    /// The skipped checks on which an honest party would have aborted.
    pub ignored_failures: Vec<String>,
    /// If asked for, the meter's readings, with which the run can be replayed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[doc(hidden)]
    pub compute_times_ns: Vec<Nanos>,
    /// If asked for, what happened when.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trace: Option<Trace>,
    /// The keys of the declared costs that were charged.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub costs_charged: Vec<String>,
    /// In a run for calibration, the measured time of each step.
    #[doc(hidden)]
    #[serde(skip)]
    pub step_times: Vec<StepTime>,
}

/// The phases before a script's first request, by their positions in the run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Preparation {
    /// Those that serve any number of requests.
    pub once: Vec<usize>,
    /// Those that serve one batch of requests.
    pub per_batch: Vec<usize>,
    /// The requests in a batch, if there are batches.
    pub batch: Option<u64>,
}

/// The CPU time that all parties have spent on one step in the phases of one name, at a scale of 1.
#[derive(Clone, Debug, PartialEq)]
pub struct StepTime {
    /// The name of the phases.
    pub phase: String,
    /// The step's key among the declared costs.
    pub step: String,
    /// How often it was taken.
    pub count: u64,
    /// The sum of its times.
    pub total_ns: Nanos,
}

impl RunReport {
    /// Whether the positions in its trace fit together, which one from a file may not.
    #[doc(hidden)]
    pub fn is_consistent(&self) -> bool {
        self.trace.as_ref().is_none_or(|trace| trace.fits(trace.hosts.len(), self.phases.len()))
    }
}

/// The measurements of one phase.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PhaseReport {
    /// Its name.
    pub name: String,
    /// How it ended.
    pub outcome: Outcome,
    /// Whether ideal functionalities did its work, so that its figures say nothing about its cost.
    /// Its parties have used one, have sent each other nothing, and have had no span or
    /// parallel work.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub ideal: bool,
    /// When it began, counted from the run's start.
    pub start_ns: Nanos,
    /// From its start until the last honest party finished, aborted or began its last wait.
    pub latency_ns: Nanos,
    /// The longest chain of messages that an honest party's work depended on.
    pub rounds: u32,
    /// Messages from party to party.
    pub messages: u64,
    /// Their encoded size, without transport overhead.
    pub bytes: u64,
    /// Those bytes by their sender.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub sent_bytes: BTreeMap<PartyId, u64>,
    /// Those that arrived, by their receiver.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub received_bytes: BTreeMap<PartyId, u64>,
    /// Those that a fault or a broken connection kept from arriving.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub lost_bytes: u64,
    /// The size of all their packets, with all headers from IP on, acknowledgements,
    /// retransmissions and cold handshakes. The `flow` model has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wire_bytes: Option<u64>,
    /// Each party's CPU time, over all of its cores.
    pub cpu_ns: BTreeMap<PartyId, Nanos>,
    /// Each span's time at the party where it took longest, in the order of first use.
    #[serde(serialize_with = "as_map", deserialize_with = "from_map")]
    pub spans: Vec<(String, Nanos)>,
    /// What each party keeps as a result of the phase, where the protocol reports it.
    pub stored_bytes: BTreeMap<PartyId, u64>,
    /// In the phase `load`, what became of the requests.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub load: Option<Box<LoadReport>>,
    /// In a traced run, what its latency consists of.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub critical_path: Option<CriticalPath>,
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

fn as_map<S: Serializer>(pairs: &[(String, Nanos)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(pairs.iter().map(|(name, time)| (name, time)))
}

fn from_map<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<(String, Nanos)>, D::Error> {
    let pair = |(name, time)| Ok((name, Nanos::deserialize(time).map_err(de::Error::custom)?));
    serde_json::Map::deserialize(deserializer)?.into_iter().map(pair).collect()
}

impl PhaseReport {
    pub(crate) fn new(name: &str, start_ns: Nanos) -> Self {
        Self {
            name: name.to_owned(),
            start_ns,
            critical_path: None,
            load: None,
            outcome: Outcome::Success,
            ideal: false,
            latency_ns: 0,
            rounds: 0,
            messages: 0,
            bytes: 0,
            sent_bytes: BTreeMap::new(),
            received_bytes: BTreeMap::new(),
            lost_bytes: 0,
            wire_bytes: None,
            cpu_ns: BTreeMap::new(),
            spans: Vec::new(),
            stored_bytes: BTreeMap::new(),
        }
    }

    /// Adds what `party` has measured in a process of its own.
    pub(crate) fn absorb(&mut self, party: PartyId, part: Self) {
        self.outcome = self.outcome.max(part.outcome);
        self.ideal |= part.ideal;
        self.latency_ns = self.latency_ns.max(part.latency_ns);
        self.rounds = self.rounds.max(part.rounds);
        self.messages = self.messages.saturating_add(part.messages);
        self.bytes = self.bytes.saturating_add(part.bytes);
        self.wire_bytes =
            Some(self.wire_bytes.unwrap_or(0).saturating_add(part.wire_bytes.unwrap_or(0)));
        self.lost_bytes = self.lost_bytes.saturating_add(part.lost_bytes);
        for (sums, own) in [
            (&mut self.sent_bytes, part.sent_bytes),
            (&mut self.received_bytes, part.received_bytes),
            (&mut self.cpu_ns, part.cpu_ns),
            (&mut self.stored_bytes, part.stored_bytes),
        ] {
            if let Some(&amount) = own.get(&party) {
                let sum = sums.entry(party).or_default();
                *sum = sum.saturating_add(amount);
            }
        }
        part.spans.iter().for_each(|(name, time)| self.record_span(name, *time));
    }

    pub(crate) fn record_span(&mut self, name: &str, time: Nanos) {
        match self.spans.iter_mut().find(|(known, _)| *known == name) {
            Some((_, longest)) => *longest = time.max(*longest),
            None => self.spans.push((name.to_owned(), time)),
        }
    }
}

/// An honest party's abort.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AbortReport {
    /// Who aborted.
    pub party: PartyId,
    /// The check that failed.
    pub check: String,
    /// The first of `culprits`.
    pub culprit: Option<PartyId>,
    /// All who are known to be to blame.
    #[serde(default)]
    pub culprits: Vec<PartyId>,
    /// Pairs of which at least one is to blame.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub conflicts: Vec<[PartyId; 2]>,
    /// The phase's name.
    pub phase: String,
}

/// A party that was down, or lost its session, and so never ended a phase.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Interrupted {
    /// Who it is.
    pub party: PartyId,
    /// The phase's name.
    pub phase: String,
}

/// A receive that never completed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Waiting {
    /// Who waits.
    pub party: PartyId,
    /// The phase's name.
    pub phase: String,
    /// The session's path.
    pub session: String,
    /// The awaited message.
    pub message: String,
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
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Unread {
    /// Its sender.
    pub from: String,
    /// Its name.
    pub message: String,
    /// Its session's path.
    pub session: String,
}
