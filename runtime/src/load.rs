//! Overlapping requests from many clients. Any [`Deployment`](crate::deployment::Deployment) can
//! serve them.

use uclab_netsim::Nanos;

use crate::party::PartyId;
use crate::spec::key::Key;
use crate::spec::settings::Settings;

pub use crate::rate::Rate;
pub use crate::report::load::{Cost, Interval, LoadReport, SiteReport};

/// The requests of a run. Times count from its start.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Workload {
    /// When they come.
    pub arrivals: Arrivals,
    /// For how long they come.
    pub duration: Nanos,
    /// Each request is that of one of them.
    pub clients: Vec<PartyId>,
    /// The site of each client. It is empty if the network names no sites.
    pub sites: Vec<String>,
    /// How long a client waits for one attempt. Servers give it up after twice as long.
    pub timeout: Nanos,
    /// The attempts after a request's first.
    pub retries: u32,
    /// How a client chooses signers.
    pub choice: Choice,
    /// For how long a client avoids a server that it suspects, before it probes that server.
    pub avoid: Nanos,
    /// Whether all clients avoid a server that one of them suspects.
    pub shares_suspicions: bool,
    /// Whether a client starts another attempt as soon as enough signers are free.
    pub hedges: bool,
    /// Whether each client has indices of its own, and not all draw from one pool.
    pub has_owned_indices: bool,
    /// What happens when a batch runs out.
    pub refill: Refill,
    /// The share of a batch that is left when a background refill starts.
    pub low_water: f64,
}

impl Workload {
    /// Roughly how many requests it has.
    pub fn expected_requests(&self) -> f64 {
        self.arrivals.rate().requests_until(self.duration)
    }

    /// Roughly the most requests per second that it has at any time.
    pub fn peak_rate(&self) -> f64 {
        self.arrivals.rate().peak_until(self.duration)
    }

    pub(crate) fn index_owners(&self) -> Option<u64> {
        self.has_owned_indices.then_some(self.clients.len() as u64)
    }
}

/// When the requests of all clients together come.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Arrivals {
    /// As a Poisson process, each from a random client.
    Poisson(Rate),
    /// Evenly, each from a random client.
    Constant(Rate),
    /// Whenever a request ends, its client makes the next.
    Concurrent {
        /// The requests that are open at any time. They are dealt out to the clients in turn.
        open: u32,
        /// A guess at the rate that results. It says how much is done ahead of the requests.
        expected: Rate,
    },
}

impl Arrivals {
    fn rate(&self) -> &Rate {
        match self {
            Self::Poisson(rate) | Self::Constant(rate) => rate,
            Self::Concurrent { expected, .. } => expected,
        }
    }
}

impl Default for Arrivals {
    /// No request at all.
    fn default() -> Self {
        Self::Poisson(Rate::steady(0.0))
    }
}

/// How a client chooses signers, among those that it does not suspect.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Choice {
    /// The usual ones, and then the lowest numbers.
    #[default]
    Fixed,
    /// By round trip.
    Nearest,
    /// Anew for each attempt.
    Random,
}

/// What happens when a batch runs out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Refill {
    /// Requests fail.
    #[default]
    None,
    /// Requests wait while the servers make the next.
    Blocking,
    /// The servers have started on the next at the low-water mark.
    Background,
}

/// Roughly what one request takes, from which the runner estimates a workload's memory.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct RequestCost {
    /// The servers that work on it.
    pub signers: u64,
    /// The bytes that it holds while it is under way.
    pub memory: u64,
    /// Its messages, those to and from functionalities included.
    pub messages: u64,
    /// The bytes that its busiest party sends or receives.
    pub traffic: u64,
    /// The CPU time of each signer, if computation is measured.
    pub computation: Nanos,
    /// The time that each signer [spends](crate::Ctx::spend).
    pub spent: Nanos,
    /// The bytes that its result takes among the artifacts.
    pub artifact: u64,
}

impl RequestCost {
    /// That of a request to so many `signers`, who hardly work or talk.
    pub fn among(signers: u64) -> Self {
        let memory = 1700 * (signers + 1);
        let messages = 4 * signers;
        Self { signers, memory, messages, traffic: 0, computation: 2000, spent: 0, artifact: 0 }
    }
}

/// For the plan of a deployment without batches: the keys about refills have no effect.
pub fn ignore_refills(settings: &Settings) {
    for key in ["workload.refill", "workload.low_water"] {
        settings.ignore(key, "this protocol has no batch that could run out");
    }
}

/// For a plan: the number of requests in the script, which is that under `key`. A workload makes
/// its own, so there the key has no effect, and the number is 0.
pub fn scripted_requests(settings: &Settings, key: &Key<u64>) -> u64 {
    if settings.has_workload() {
        settings.ignore(&key.path(), "the workload makes the requests");
        return 0;
    }
    settings.read(key)
}
