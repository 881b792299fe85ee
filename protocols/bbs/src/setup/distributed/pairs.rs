//! Step 1: what each pair of servers does.

use blstrs::Scalar;
use ff::Field;
use uclab_blocks::keygen::number;
use uclab_blocks::ot::OtExtension;
use uclab_blocks::wire;
use uclab_primitives::pcg::{Factor, Params};
use uclab_runtime::{Abort, Bytes, Ctx, PartyId};

use super::points;
use super::transfers::Peer;
use crate::WireScalar;
use crate::setup::seeds::{PairSeeds, Product};

/// What a server puts into its instances, towards all peers alike.
#[derive(Clone)]
pub(super) struct Factors {
    /// The left factor of every product.
    pub(super) a: Factor,
    /// The right factor of each product that the variant has.
    pub(super) right: Vec<(Product, Factor)>,
}

/// What a server has made with one peer, with the point functions of the masks still in it.
pub(super) struct Unchecked {
    pub(super) peer: PartyId,
    /// Per product: its keys in the instance with its own a, and in that with the peer's.
    pub(super) keys: Vec<(Product, [Vec<u8>; 2])>,
    pub(super) mask_key: Option<WireScalar>,
}

/// What all pairs of one setup have in common.
pub(super) struct Pairing<'a> {
    pub(super) pcg: &'a Params,
    pub(super) ot: &'a dyn OtExtension,
    pub(super) session: &'a [u8; 32],
    pub(super) factors: &'a Factors,
    pub(super) needs_mask_keys: bool,
}

/// The label of the session of two servers.
pub(super) fn pair_label(one: PartyId, other: PartyId) -> String {
    format!("{}-{}", one.min(other), one.max(other))
}

/// The label of an instance within it.
pub(super) fn instance_label(product: Product, left: PartyId) -> String {
    format!("{}/{left}", product.name())
}

impl Pairing<'_> {
    /// All instances of a pair run side by side, so the rounds are those of one.
    pub(super) async fn generate(&self, ctx: &Ctx, id: PartyId) -> Result<Unchecked, Abort> {
        let me = ctx.me();
        let ctx = &ctx.among(pair_label(me, id), &[me.min(id), me.max(id)]);
        let peer = Peer::connect(ctx, self.ot).await?;
        let half = async |ctx: &Ctx, product: Product, [left, right]: [PartyId; 2], factor| {
            let half = points::Half {
                correlation: product.correlation(),
                instance: product.instance(self.session, number(left), number(right)),
                is_left: left == me,
                factor,
            };
            points::generate(&ctx.child(instance_label(product, left)), &peer, self.pcg, half).await
        };
        let products = async |ctx: &Ctx| {
            ctx.join(&self.factors.right, async |ctx, (product, right)| {
                let with_own_a =
                    async |ctx: &Ctx| half(ctx, *product, [me, id], &self.factors.a).await;
                let with_peers_a = async |ctx: &Ctx| half(ctx, *product, [id, me], right).await;
                Ok((*product, ctx.both(with_own_a, with_peers_a).await?.into()))
            })
            .await
        };
        let mask_key = async |ctx: &Ctx| self.agree_on_mask_key(ctx, &peer).await;
        let (keys, mask_key) = ctx.both(products, mask_key).await?;
        Ok(Unchecked { peer: id, keys, mask_key })
    }

    /// The key need only be secret from third parties, so a sum of two contributions will do.
    async fn agree_on_mask_key(&self, ctx: &Ctx, peer: &Peer) -> Result<Option<WireScalar>, Abort> {
        if !self.needs_mask_keys {
            return Ok(None);
        }
        let ctx = ctx.child("mask-key");
        let sums = peer.open_scalars(&ctx, &[Scalar::random(&mut ctx.rng())]).await?;
        Ok(Some(wire::Scalar(sums[0])))
    }
}

impl Unchecked {
    /// Drops the point functions of the masks.
    pub(super) fn into_seeds(self, pcg: &Params) -> PairSeeds {
        let mut seeds = PairSeeds { mask_key: self.mask_key, ..PairSeeds::default() };
        for (product, halves) in self.keys {
            *seeds.halves_mut(product) = halves.map(|mut keys| {
                keys.truncate(product.correlation().seed_len(pcg));
                Bytes(keys)
            });
        }
        seeds
    }
}
