//! How an ideal functionality passes one member's word on to the others, as soon as it has it.

use serde::{Deserialize, Serialize};
use uclab_runtime::adversary::Packet;
use uclab_runtime::{Abort, Ctx, Message, PartyId, Trusted};

#[derive(Serialize, Deserialize)]
pub(crate) struct Relayed<M> {
    /// The origin's position among the members.
    pub(crate) origin: usize,
    pub(crate) message: M,
}

impl<M: Message> Message for Relayed<M> {
    const NAME: &'static str = M::NAME;
}

/// Runs `serve` for each member at once, with the member's position.
pub(crate) async fn for_each_member(
    f: &Trusted,
    serve: impl AsyncFn(&Ctx, usize) -> Result<(), Abort>,
) -> Result<(), Abort> {
    f.join(0..f.members().len(), serve).await.map(drop)
}

/// Tells all other members that `message` comes from the member at `origin`.
pub(crate) fn relay<M: Message>(f: &Ctx, origin: usize, message: M) -> Result<(), Abort> {
    let mut receivers = f.members().to_vec();
    receivers.remove(origin);
    f.send_all(&receivers, &Relayed { origin, message })
}

/// Receives what the functionality relays from each other member, in rising order of parties.
pub(crate) async fn collect<M: Message>(ctx: &Ctx, f: PartyId) -> Result<Vec<(PartyId, M)>, Abort> {
    let mut all = Vec::new();
    for _ in 1..ctx.members().len() {
        let Relayed { origin, message } = ctx.recv(f).await?;
        all.push((ctx.members()[origin], message));
    }
    all.sort_by_key(|&(party, _)| party);
    Ok(all)
}

/// Whether `packet` is a member's call, and not the functionality's answer.
pub(crate) fn is_call(packet: &Packet) -> bool {
    packet.members().contains(&packet.header().from)
}

/// For a simulator that hosts the functionality: makes `change` to `packet`, if that relays a
/// message of `origin`.
pub(crate) fn edit_relayed<M: Message>(
    packet: Packet,
    origin: PartyId,
    change: impl FnOnce(&mut M),
) -> Packet {
    if is_call(&packet) {
        return packet;
    }
    let position = packet.members().iter().position(|&member| member == origin);
    packet.edit(|relayed: &mut Relayed<M>| {
        if Some(relayed.origin) == position {
            change(&mut relayed.message);
        }
    })
}
