//! For a simulator that hosts the ideal F_Com: reading and changing what passes through it.

use uclab_runtime::adversary::Packet;
use uclab_runtime::{Bytes, PartyId};

use super::ideal::{CommitCall, OpenCall};
use crate::relay::Relayed;

fn is_call(packet: &Packet) -> bool {
    packet.members().contains(&packet.header().from)
}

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
    let origin = packet.members().iter().position(|&member| member == committer);
    if is_call(&packet) {
        return packet;
    }
    packet.edit(|opened: &mut Relayed<CommitCall>| {
        if Some(opened.origin) == origin {
            opened.message.value = value.clone();
        }
    })
}
