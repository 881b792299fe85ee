//! What opens a hash commitment.

use serde::{Deserialize, Serialize};
use uclab_runtime::adversary::Packet;
use uclab_runtime::{Bytes, PartyId};

#[derive(Serialize, Deserialize)]
pub(crate) struct Opening {
    pub(crate) salt: [u8; 32],
    pub(crate) value: Bytes,
}

uclab_runtime::messages!(Opening = "opening");

/// For an attack: the value in `packet`, if it opens a hash commitment.
pub fn opened_value(packet: &Packet) -> Option<Bytes> {
    packet.read::<Opening>().map(|opening| opening.value)
}

/// For an attack: `packet`, opening to another value.
pub fn with_opened_value(packet: Packet, value: Bytes) -> Packet {
    packet.edit(|opening: &mut Opening| opening.value = value)
}

/// The oracle's input. Departure: it has the session and the sender too, so that nobody can copy
/// a commitment.
pub(super) fn oracle_input(session: &[u8; 32], sender: PartyId, opening: &Opening) -> Vec<u8> {
    [b"commitment", &session[..], &sender.code().to_le_bytes(), &opening.salt, &opening.value]
        .concat()
}
