//! Runs with one process per party. This module serves the `uclab` command, and is not stable.
//!
//! Every process runs the same environment, and the code of its own party alone. A coordinator,
//! which runs no party, keeps them in step: it starts each phase, sees when nothing can run any
//! more, and adds up the measurements.

mod control;
mod coordinator;
pub(crate) mod frame;
mod journal;
mod member;

use std::fmt;
use std::rc::Rc;
use std::str::FromStr;
use std::time::Duration;

pub use control::{Assignment, await_assignment, dismiss};
pub use coordinator::Coordinator;
pub(crate) use journal::Past;
pub use member::Member;
pub(crate) use member::{Closing, Turn};
use serde::{Deserialize, Serialize};

use crate::PartyId;

/// The functionalities that a trusted dealer process may stand in for.
pub const DEALT: &[&str] = &["setup"];

/// How often a waiting process looks whether its peers are still there.
const WATCH_EVERY: Duration = Duration::from_millis(50);

/// What a process does in a live run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum Role {
    /// It runs one party.
    Party(PartyId),
    /// It runs the functionalities in [`DEALT`].
    Dealer,
    /// It keeps the others in step.
    Coordinator,
}

impl Role {
    pub(crate) fn of(host: PartyId) -> Self {
        if host.is_trusted() { Self::Dealer } else { Self::Party(host) }
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Party(party) => party.fmt(f),
            Self::Dealer => f.write_str("dealer"),
            Self::Coordinator => f.write_str("coordinator"),
        }
    }
}

impl FromStr for Role {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let party = text.parse().ok().filter(|&party| party != PartyId::server(0));
        match text {
            "dealer" => Ok(Self::Dealer),
            "coordinator" => Ok(Self::Coordinator),
            _ => party.map(Self::Party).ok_or("give a server's number, client or dealer".into()),
        }
    }
}

impl From<Role> for String {
    fn from(role: Role) -> Self {
        role.to_string()
    }
}

impl TryFrom<String> for Role {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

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

/// This process's part in a live run.
#[derive(Clone)]
pub enum Live {
    /// A party or the dealer.
    Member(Rc<Member>),
    /// The coordinator.
    Coordinator(Rc<Coordinator>),
}

impl Live {
    pub(crate) fn member(&self) -> Option<&Rc<Member>> {
        if let Self::Member(member) = self { Some(member) } else { None }
    }

    /// Whether `host` runs in this process.
    pub(crate) fn runs(&self, host: PartyId) -> bool {
        self.member().is_some_and(|member| member.role == Role::of(host))
    }

    /// What sets this run's sessions apart from every other's.
    pub(crate) fn nonce(&self) -> [u8; 32] {
        match self {
            Self::Member(member) => member.run,
            Self::Coordinator(coordinator) => coordinator.run,
        }
    }

    pub(crate) fn has_lost(&self, party: PartyId) -> bool {
        matches!(self, Self::Coordinator(coordinator) if coordinator.is_lost(Role::Party(party)))
    }

    /// Why the run was given up, if it was.
    pub fn halted(&self) -> Option<String> {
        match self {
            Self::Member(member) => member.halted.borrow().clone(),
            Self::Coordinator(coordinator) => coordinator.halted.borrow().clone(),
        }
    }
}

fn entropy() -> std::io::Result<[u8; 32]> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).map_err(|error| std::io::Error::other(error.to_string()))?;
    Ok(bytes)
}
