use serde::{Deserialize, Serialize};

use crate::party::PartyId;

/// A security check that yields nothing but yes or no. A simulated scenario can switch it off, to
/// show what it is for.
#[derive(Clone, Copy, Debug)]
pub struct Check {
    pub(crate) name: &'static str,
    pub(crate) summary: &'static str,
}

impl Check {
    /// `summary` says what holds if the check passes.
    pub const fn new(name: &'static str, summary: &'static str) -> Self {
        Self { name, summary }
    }
}

/// A security check that yields a value which later code needs, and so is never switched off.
#[derive(Clone, Copy, Debug)]
pub struct Requirement(pub(crate) Check);

impl Requirement {
    /// `summary` says what holds if the requirement is met.
    pub const fn new(name: &'static str, summary: &'static str) -> Self {
        Self(Check::new(name, summary))
    }
}

pub(crate) const MALFORMED_MESSAGE: Requirement = Requirement::new(
    "malformed-message",
    "A message decodes, and all of its points and scalars are valid",
);
pub(crate) const PEER_ABORTED: Requirement =
    Requirement::new("peer-aborted", "Trips when an awaited party says that it has aborted");
pub(crate) const ADVERSARY_ABORTED: Requirement = Requirement::new(
    "adversary-aborted",
    "Trips when the adversary uses its right to stop an ideal functionality",
);
pub(crate) const STATE_MISSING: Requirement = Requirement::new(
    "state-missing",
    "Trips when a party needs the output of an earlier phase that it did not finish",
);
pub(crate) const TIMEOUT: Requirement = Requirement::new(
    "timeout",
    "Trips live when a process falls silent or a phase passes its deadline, and under load when a \
     request's last attempt gets no answer in time",
);
pub(crate) const RESTARTED: Requirement = Requirement::new(
    "restarted",
    "Trips in a live run at a party that was stopped in the middle of a phase",
);
pub(crate) const EXHAUSTED: Requirement = Requirement::new(
    "exhausted",
    "Trips under load when a request finds its batch used up, and no refill comes in time",
);
pub(crate) const BUILT_IN: [Requirement; 7] = [
    MALFORMED_MESSAGE,
    PEER_ABORTED,
    ADVERSARY_ABORTED,
    STATE_MISSING,
    TIMEOUT,
    RESTARTED,
    EXHAUSTED,
];

/// A party's verdict that a peer misbehaved. It is a result of the run, not an error.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
#[error("the check {check} failed")]
#[non_exhaustive]
pub struct Abort {
    /// The declared name of the check that failed.
    pub check: &'static str,
    /// All who are known to have failed it. It is empty where the protocol cannot know.
    pub culprits: Vec<PartyId>,
    /// Pairs of which at least one has cheated, where the protocol cannot know which.
    pub conflicts: Vec<[PartyId; 2]>,
    /// Those who did not answer when they were asked to account for it. That is no accusation, but
    /// a workload's client retries without them.
    pub silent: Vec<PartyId>,
}

impl Abort {
    pub(crate) fn new(requirement: &Requirement, culprit: Option<PartyId>) -> Self {
        Self::on(requirement.0.name, culprit)
    }

    pub(crate) fn on(check: &'static str, culprit: Option<PartyId>) -> Self {
        Self { check, culprits: Vec::from_iter(culprit), conflicts: Vec::new(), silent: Vec::new() }
    }

    /// All of `results`, or else the first abort among them. That then also names the culprits of
    /// the later ones on the same check, so that one cheater does not hide another.
    pub fn collect<T>(results: impl IntoIterator<Item = Result<T, Self>>) -> Result<Vec<T>, Self> {
        let mut results = results.into_iter();
        let mut values = Vec::with_capacity(results.size_hint().0);
        let all = results.try_for_each(|result| result.map(|value| values.push(value)));
        all.map(|()| values).map_err(|mut first| {
            for later in results.filter_map(Result::err).filter(|later| later.check == first.check)
            {
                first.culprits.extend(later.culprits);
                first.conflicts.extend(later.conflicts);
                first.silent.extend(later.silent);
            }
            first
        })
    }
}

/// Why a run is void.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Bug {
    /// A mistake in local code, such as a session opened twice.
    #[error("{0}")]
    Code(String),
    /// The run would last longer than virtual time can count.
    #[error("the run lasts longer than the 584 years that virtual time can count")]
    TimeOverflow,
    /// A workload with a fixed concurrency would make requests for ever.
    #[error("a request takes no time, so with a fixed concurrency no time would ever pass")]
    TimeStandsStill,
    /// A party's own program has failed.
    #[error(transparent)]
    Program(ProgramFailure),
}

/// A party's program has crashed, hung, flooded or written nonsense.
#[derive(Clone, Debug, thiserror::Error, Serialize, Deserialize)]
#[error("the program of party {party} {what}")]
#[non_exhaustive]
pub struct ProgramFailure {
    /// Whose program it is.
    pub party: PartyId,
    /// What it has done, as the end of the sentence "The program ...".
    pub what: String,
    /// The last lines that it has written to standard error.
    pub standard_error: Vec<String>,
}

impl ProgramFailure {
    /// The program of `party` has done `what`.
    pub fn new(party: PartyId, what: String) -> Self {
        Self { party, what, standard_error: Vec::new() }
    }

    /// The same with the program's last `lines`.
    #[must_use]
    pub fn with_standard_error(self, lines: Vec<String>) -> Self {
        Self { standard_error: lines, ..self }
    }
}
