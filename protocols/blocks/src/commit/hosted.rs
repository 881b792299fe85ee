//! For a simulator that hosts the ideal F_Com: reading and changing what passes through it.

use uclab_runtime::adversary::Packet;
use uclab_runtime::{Bytes, PartyId};

use super::ideal::{CommitCall, OpenCall};
use crate::relay::{edit_relayed, is_call};

/// The value in `packet`, if its sender commits with it.
pub fn committed_value(packet: &Packet) -> Option<Bytes> {
    packet.read::<CommitCall>().filter(|_| is_call(packet)).map(|call| call.value)
}

/// Whether the sender of `packet` asks for its commitment to be opened.
pub fn is_opening(packet: &Packet) -> bool {
    packet.read::<OpenCall>().is_some()
}

/// If `packet` tells a party what `committer` committed to, makes it say `value`.
pub fn equivocate(packet: Packet, committer: PartyId, value: &Bytes) -> Packet {
    edit_relayed(packet, committer, |opened: &mut CommitCall| opened.value = value.clone())
}
