//! Overlapping requests from many clients, with faults. A protocol implements [`Service`], and
//! calls [`Env::serve`](crate::Env::serve) if there is a [`Workload`].

mod bottleneck;
mod driver;
mod faults;
mod latencies;
mod signers;
mod stock;
mod tally;

pub(crate) use driver::drive;
pub use tally::{Cost, Interval, LoadReport};
use uclab_netsim::Nanos;

use crate::registry::Settings;
use crate::{Ctx, PartyId, Pending, Rng};

/// The requests of a run, and what goes wrong meanwhile. Times count from its start.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Workload {
    /// Requests per second, of all clients together.
    pub rate: f64,
    /// Whether they come evenly, and not as a Poisson process.
    pub is_constant: bool,
    /// For how long they come.
    pub duration: Nanos,
    /// Each request is that of a random one.
    pub clients: Vec<PartyId>,
    /// How long a client waits for one attempt. Servers give it up after twice as long.
    pub timeout: Nanos,
    /// The attempts after a request's first.
    pub retries: u32,
    /// How a client chooses signers.
    pub choice: Choice,
    /// For how long a client avoids a server that it suspects.
    pub avoid: Nanos,
    /// What happens when a batch runs out.
    pub refill: Refill,
    /// The share of a batch that is left when a background refill starts.
    pub low_water: f64,
    /// In any order.
    pub faults: Vec<Fault>,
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

/// A mishap of honest parties.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fault {
    /// What it is.
    pub kind: FaultKind,
    /// The parties that it affects.
    pub parties: Vec<PartyId>,
    /// When it begins.
    pub at: Nanos,
    /// When it ends, if it does.
    pub until: Option<Nanos>,
}

impl Fault {
    /// One that begins `at` some time, and ends at `until` or never.
    pub fn new(kind: FaultKind, parties: Vec<PartyId>, at: Nanos, until: Option<Nanos>) -> Self {
        Self { kind, parties, at, until }
    }

    /// Whether it breaks off work that needs all of `members`.
    pub(crate) fn disrupts(&self, members: &[PartyId]) -> bool {
        let affected = members.iter().filter(|member| self.parties.contains(member)).count();
        match self.kind {
            FaultKind::Down | FaultKind::Restore => affected > 0,
            FaultKind::Partition => affected > 0 && affected < members.len(),
            FaultKind::Slow(_) | FaultKind::Snapshot => false,
        }
    }
}

/// What can befall honest parties.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum FaultKind {
    /// They lose their open sessions, and neither send nor receive. Their keys and stores remain.
    Down,
    /// Their computation takes this many times as long.
    Slow(f64),
    /// Messages between them and all others are lost.
    Partition,
    /// Their stores are copied.
    Snapshot,
    /// They lose their open sessions, and their stores go back to the last copy.
    Restore,
}

/// One try at one request.
#[derive(Clone)]
#[non_exhaustive]
pub struct Attempt {
    /// No other attempt has it. Modulo the number of clients, it is the client's position.
    pub index: u64,
    /// The signers' numbers, in rising order.
    pub signers: Vec<u16>,
    /// For the request's contents. It is the same in all of its attempts.
    pub rng: Rng,
}

/// Roughly what one request takes, from which the runner estimates a workload's memory.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct RequestCost {
    /// The servers that work on it.
    pub signers: u64,
    /// The bytes that it holds while it is under way.
    pub memory: u64,
    /// The bytes that its busiest party sends or receives.
    pub traffic: u64,
    /// The CPU time of each signer, if computation is measured.
    pub computation: Nanos,
    /// The time that each signer [spends](Ctx::spend).
    pub spent: Nanos,
    /// The bytes that its result takes among the artifacts.
    pub artifact: u64,
}

impl RequestCost {
    /// That of a request to so many `signers`, who hardly work or talk.
    pub fn among(signers: u64) -> Self {
        let memory = 1700 * (signers + 1);
        Self { signers, memory, traffic: 0, computation: 2000, spent: 0, artifact: 0 }
    }
}

/// For the plan of a [`Service`] without batches: the keys about refills have no effect.
pub fn ignore_refills(settings: &Settings) {
    for key in ["workload.refill", "workload.low_water"] {
        settings.ignore(key, "this protocol has no batch that could run out");
    }
}

/// A protocol that is ready for requests.
pub trait Service {
    /// The usual signers. Any as many servers can take their place.
    fn signers(&self) -> Vec<PartyId>;

    /// The code of the client and of each signer. A signer must begin by waiting for the client.
    /// The session's members are the signers, and then the client.
    fn attempt(&self, ctx: Ctx, attempt: Attempt) -> Pending<'_, ()>;

    /// The indices in a batch, if they can run out. Batch 0 is there at the start.
    fn batch(&self) -> Option<u64> {
        None
    }

    /// Each server's code for making batch `number`. Those below `needed` may go.
    fn refill(&self, _ctx: Ctx, _number: u64, _needed: u64) -> Pending<'_, ()> {
        Box::pin(async { Ok(()) })
    }
}
