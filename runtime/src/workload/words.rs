//! What the driver of a live workload and its followers tell each other. Times are the run's.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use uclab_netsim::Nanos;

use crate::party::PartyId;
use crate::readers::activity::Activity;

/// From the driver to a party's process.
#[derive(Serialize, Deserialize)]
pub(super) enum Instruction<Input> {
    /// An attempt or a follow-up starts.
    Request {
        name: String,
        number: u64,
        members: Vec<PartyId>,
        at: Nanos,
        input: Option<Input>,
    },
    /// All processes hear of this, so that they agree on the phases.
    Refill(RefillTerms),
    /// If the signer is held up in this job, it tells the client.
    Inquire(u64),
    /// The party stops waiting for this job.
    Cancel(u64),
    Close(u64),
}

/// What a refill has to know.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct RefillTerms {
    /// That of its job.
    pub(super) number: u64,
    pub(super) at: Nanos,
    /// The batch to make, and the oldest that has to stay.
    pub(super) batch: u64,
    pub(super) needed: u64,
}

/// From the driver to all, when nothing runs any more.
#[derive(Serialize, Deserialize)]
pub(super) struct Pause {
    /// Those of the run so far. A restarted process has missed some.
    pub(super) phases: usize,
    /// If requests are to follow, the batch that the refresh before them makes.
    pub(super) refresh: Option<u64>,
}

/// From the driver to all, after a refresh: the span of the clients' next indices.
pub(super) type NextIndices = Range<u64>;

/// From a party's process to the driver.
#[derive(Serialize, Deserialize)]
pub(super) enum News<Output> {
    Activity(Activity),
    Ended { job: u64, at: Nanos, result: PartResult<Output> },
}

/// How a party's part in a job has ended.
#[derive(Serialize, Deserialize)]
pub(super) enum PartResult<Output> {
    /// A refill has no output.
    Finished(Option<Output>),
    Aborted {
        check: String,
        culprits: Vec<PartyId>,
        conflicts: Vec<[PartyId; 2]>,
        silent: Vec<PartyId>,
    },
    Lost,
}
