//! The auxiliary setup: one multiplier for every pair. The lower number is Alice.

use std::collections::BTreeMap;

use k256::Scalar;
use uclab_blocks::mul::{Alice, Bob, Multiplier, Prepared};
use uclab_runtime::{Abort, Ctx, PartyId};

enum Link {
    Alice(Box<dyn Alice<Scalar>>),
    Bob(Box<dyn Bob<Scalar>>),
}

/// One server's multipliers, with each other server.
pub struct Multipliers(BTreeMap<PartyId, Link>);

/// A session of this party with `peer`.
pub fn pair(ctx: &Ctx, label: &str, peer: PartyId) -> Ctx {
    let [alice, bob] = [ctx.me().min(peer), ctx.me().max(peer)];
    ctx.among(format_args!("{label}/{alice}-{bob}"), &[alice, bob])
}

impl Multipliers {
    pub(crate) async fn set_up(
        ctx: &Ctx,
        multiplier: &dyn Multiplier<Scalar>,
    ) -> Result<Self, Abort> {
        let link = async |ctx: &Ctx, peer| match ctx.me() < peer {
            true => Ok((peer, Link::Alice(multiplier.alice(pair(ctx, "mul", peer)).await?))),
            false => Ok((peer, Link::Bob(multiplier.bob(pair(ctx, "mul", peer)).await?))),
        };
        Ok(Self(ctx.join(ctx.others(), link).await?.into_iter().collect()))
    }

    /// Multiplies `first` with the peer's, and does the costly part of `later` more products.
    pub async fn prepare(
        &self,
        ctx: &Ctx,
        peer: PartyId,
        first: Vec<Scalar>,
        later: usize,
    ) -> Result<Prepared<Scalar>, Abort> {
        match &self.0[&peer] {
            Link::Alice(alice) => alice.prepare(pair(ctx, "mul", peer), first, later).await,
            Link::Bob(bob) => bob.prepare(pair(ctx, "mul", peer), first, later).await,
        }
    }
}
