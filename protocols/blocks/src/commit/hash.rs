//! Commitments in the random-oracle model (DKL+23, section 3.1).

use std::rc::Rc;

use rand_core::Rng;
use uclab_runtime::registry::{Factory, Invalid, Realization, Settings, Spec};
use uclab_runtime::{Abort, Bytes, Check, Ctx, PartyId, Pending, Step};

use super::interface::{Commit, Committed, FCom};
use super::opening::{Opening, oracle_input};
use super::worlds;
use crate::broadcast::{self, Broadcast, FBroadcast, Tentative};

const COMMITMENT_OPENS: Check = Check::new(
    "commitment-opens",
    "An opening matches what its sender committed to in this session",
);

fn digest(ctx: &Ctx, sender: PartyId, opening: &Opening) -> [u8; 32] {
    ctx.oracle(&oracle_input(ctx.session_id(), sender, opening))
}

pub(super) struct Hash;

impl Realization<FCom> for Hash {
    fn summary(&self) -> &'static str {
        "broadcasts a salted hash of session, sender and value"
    }

    fn declare(&self, spec: Spec) -> Spec {
        spec.message::<Opening>().check(&COMMITMENT_OPENS).with(broadcast::declare)
    }

    fn plan(&self, settings: &mut Settings, (): &()) -> Result<Factory<FCom>, Invalid> {
        let broadcast = settings.resolve::<FBroadcast>(&())?;
        let factory = Factory::<FCom>::new(move |env| Rc::new(HashCommit(broadcast.build(env))));
        settings.compare(&worlds::LAYER, worlds::Protocol(factory.clone()));
        Ok(factory)
    }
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
