//! What the coordinator and the members tell each other. A run is a sequence of steps, each ended
//! by one order. The orders of a run are kept, so that a restarted member gets them all again.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::abort::ProgramFailure;
use crate::live::role::Role;
use crate::live::wire::{Received, WATCH_EVERY, Wire};

/// What the coordinator asks of a member.
#[derive(Serialize, Deserialize)]
pub struct Assignment {
    pub(super) run: [u8; 32],
    /// What to run, in the runner's terms.
    pub work: Value,
}

#[derive(Serialize, Deserialize)]
pub(super) enum ToParty {
    Begin(Assignment),
    /// Everyone has reported. The member goes on `after` this long, so that all do at once.
    Verdict {
        value: Value,
        after: Duration,
        /// For a member on the coordinator's machine, the moment from which `after` counts. For any
        /// other it counts from the arrival.
        since: Option<SystemTime>,
    },
    /// Nothing can run any more, or waiting has been given up.
    Close {
        timed_out: bool,
    },
    /// From the driver of a workload, within this step. A restarted member does not get it again.
    Word {
        step: u64,
        word: Vec<u8>,
    },
    Halt(String),
    Dismiss,
}

/// A member's word that it has nothing to do until more mail comes.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Status {
    pub(crate) sent: BTreeMap<Role, u64>,
    pub(crate) received: BTreeMap<Role, u64>,
    /// The driver's words that it has dealt with.
    pub(crate) words: u64,
    /// It was restarted within this phase, and takes no more part in it.
    pub(crate) absent: bool,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Update {
    /// Unparsed, since as a `Value` it could take thirty times its bytes.
    Report(Box<RawValue>),
    Idle(Status),
    /// For the driver of a workload.
    Words(Vec<Vec<u8>>),
    Failed(String),
    ProgramFailed(ProgramFailure),
}

#[derive(Serialize, Deserialize)]
pub(super) struct ToCoordinator {
    pub(super) run: [u8; 32],
    pub(super) step: u64,
    pub(super) update: Update,
}

pub(super) fn encode(message: &impl Serialize) -> Vec<Vec<u8>> {
    vec![serde_json::to_vec(message).expect("control messages are JSON")]
}

/// Sends what a restarted process has to get again.
pub(super) fn send(wire: &dyn Wire, to: Role, message: &impl Serialize) {
    wire.send(to, encode(message), true);
}

impl Assignment {
    /// Tells the coordinator why this member cannot take part.
    pub fn refuse(&self, wire: &dyn Wire, why: String) {
        send(
            wire,
            Role::Coordinator,
            &ToCoordinator { run: self.run, step: 0, update: Update::Failed(why) },
        );
    }
}

/// Waits for the next run. `Ok(None)` means that there is none to come.
pub fn await_assignment(wire: &dyn Wire, patience: Duration) -> Result<Option<Assignment>, String> {
    while wire.silence(Role::Coordinator) <= patience {
        if let Some(Received { from: Role::Coordinator, bytes, .. }) = wire.receive(WATCH_EVERY) {
            match serde_json::from_slice(&bytes) {
                Ok(ToParty::Begin(assignment)) => return Ok(Some(assignment)),
                Ok(ToParty::Dismiss) => return Ok(None),
                _ => {}
            }
        }
    }
    Err(format!("the coordinator was silent for {patience:?}"))
}

/// Tells `members` that there are no more runs.
pub fn dismiss(wire: &dyn Wire, members: &[Role]) {
    members.iter().for_each(|&member| send(wire, member, &ToParty::Dismiss));
}
