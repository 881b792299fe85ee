//! Live runs: rosters and keys, the processes, and the links between them.

mod cluster;
mod coordination;
mod key_file;
mod party_process;
mod roster;
mod wire;

pub(crate) use coordination::LiveRunner;
pub(crate) use party_process::{Ending, play};
pub(crate) use roster::Roster;
use roster::create_private_folder;
use serde::{Deserialize, Serialize};
use uclab_runtime::live::Role;

use crate::scenario::Additions;
use crate::scenario::{Input, Point};

/// One run, as the coordinator describes it to the others.
#[derive(Serialize, Deserialize)]
struct Work {
    version: String,
    input: Input,
    additions: Additions,
    /// Among the scenario's points.
    point: usize,
    seed: u64,
    is_traced: bool,
}

/// The processes that `point` needs, beside the coordinator.
fn members(point: &Point) -> Vec<Role> {
    let dealer = point.live.is_some_and(|live| live.dealer).then_some(Role::Dealer);
    point.parties.iter().copied().map(Role::Party).chain(dealer).collect()
}
