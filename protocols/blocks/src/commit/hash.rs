//! Commitments in the random-oracle model (DKL+23, section 3.1).

use std::rc::Rc;

use rand_core::Rng;
use serde::{Deserialize, Serialize};
use uclab_runtime::adversary::Packet;
use uclab_runtime::registry::Spec;
use uclab_runtime::{Abort, Bytes, Check, Ctx, PartyId, Pending, Step};

use super::{Commit, Committed};
use crate::broadcast::{Broadcast, Tentative};

const COMMITMENT_OPENS: Check = Check::new(
    "commitment-opens",
    "An opening matches what its sender committed to in this session",
);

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

pub(super) fn declare(spec: Spec) -> Spec {
    spec.message::<Opening>().check(&COMMITMENT_OPENS)
}

/// The oracle's input. Departure: it has the session and the sender too, so that nobody can copy
/// a commitment.
pub(super) fn oracle_input(session: &[u8; 32], sender: PartyId, opening: &Opening) -> Vec<u8> {
    [b"commitment", &session[..], &sender.code().to_le_bytes(), &opening.salt, &opening.value]
        .concat()
}

fn digest(ctx: &Ctx, sender: PartyId, opening: &Opening) -> [u8; 32] {
    ctx.oracle(&oracle_input(ctx.session_id(), sender, opening))
}

pub(super) struct HashCommit(pub(super) Rc<dyn Broadcast>);

impl Commit for HashCommit {
    fn commit(&self, ctx: Ctx, value: Bytes) -> Result<Pending<'_, Committed<'_, Bytes>>, Abort> {
        let mut own = Opening { salt: [0; 32], value };
        ctx.rng().fill_bytes(&mut own.salt);
        let commitment = Bytes(digest(&ctx, ctx.me(), &own).to_vec());
        let commitments = self.0.broadcast(ctx.child("broadcast"), commitment)?;
        Ok(Box::pin(async move {
            let commitments = commitments.await?;
            Ok(Step::new(move |()| {
                // The openings travel beside the broadcast's echoes, which saves a round.
                ctx.send_all(&ctx.others(), &own)?;
                Ok(Box::pin(receive_openings(ctx, commitments)) as Pending<_>)
            }))
        }))
    }
}

async fn receive_openings(
    ctx: Ctx,
    commitments: Tentative<'_>,
) -> Result<Vec<(PartyId, Bytes)>, Abort> {
    commitments.confirmation.await?;
    let openings = ctx.gather::<Opening>(&ctx.others()).await?;
    let opens = |((from, opening), (_, commitment)): (&(PartyId, Opening), &(PartyId, Bytes))| {
        ctx.check(&COMMITMENT_OPENS, digest(&ctx, *from, opening) == **commitment, *from)
    };
    Abort::collect(openings.iter().zip(&commitments.values).map(opens))?;
    Ok(openings.into_iter().map(|(from, opening)| (from, opening.value)).collect())
}
