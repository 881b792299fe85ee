//! What the coordinator's and a party's view of a live run have in common.

use std::collections::BTreeMap;

use crate::kernel::state::Kernel;
use crate::live::role::Role;
use crate::party::PartyId;

/// In a halted run, every honest party that is still there and has not aborted ends with a timeout.
pub(super) fn time_out(kernel: &mut Kernel, is_lost: impl Fn(PartyId) -> bool) {
    let present = kernel.hosts.iter().filter(|host| !is_lost(host.id));
    kernel.ledger.time_out(present.map(|host| &**host));
}

pub(super) fn of_parties(all: BTreeMap<Role, Option<Vec<u8>>>) -> BTreeMap<PartyId, Vec<u8>> {
    all.into_iter().filter_map(|(role, bytes)| role.party().zip(bytes)).collect()
}
