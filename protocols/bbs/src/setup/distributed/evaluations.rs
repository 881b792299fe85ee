//! Steps 3 and 5: each server's values at the random point, and the checks on those of all.

use blstrs::G2Projective;
use group::Group;
use serde::{Deserialize, Serialize};
use uclab_blocks::keygen::number;
use uclab_blocks::ot::check_or_ruin;
use uclab_blocks::wire;
use uclab_primitives::Transcript;
use uclab_primitives::pcg::Challenge;
use uclab_runtime::registry::Spec;
use uclab_runtime::{Abort, Check, Ctx, PartyId};

use super::pairs::{Factors, Unchecked};
use super::toss::Toss;
use super::transfers::SETUP_WELL_FORMED;
use crate::WireScalar;
use crate::cores::Cores;
use crate::setup::seeds::Product;

const SETUP_PRODUCTS: Check = Check::new(
    "setup-products",
    "At a random point, each pair's shares add up to the product of its two factors",
);
const SETUP_SCALAR: Check = Check::new(
    "setup-scalar",
    "A server has put the scalar that it committed to into all of its VOLE instances",
);

pub(super) fn declare(spec: Spec) -> Spec {
    spec.check(&SETUP_PRODUCTS).check(&SETUP_SCALAR)
}

/// What one server opens. The masks make all of it uniform, but for the relations that are checked.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Evaluations {
    pub(super) a: WireScalar,
    /// Its right factor in each product. That of the VOLE is the first.
    pub(super) right: Vec<WireScalar>,
    /// In rising order of peers.
    pub(super) peers: Vec<WithPeer>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct WithPeer {
    /// Per product: its share in the instance with its own a, and in that with the peer's.
    pub(super) shares: Vec<[WireScalar; 2]>,
    /// A pair with two different mask keys could not sign.
    mask_key_hash: [u8; 32],
}

/// The evaluations of all servers, from server 1 on. All of them are of the right form.
pub(super) struct Opened(pub(super) Vec<Evaluations>);

impl Evaluations {
    /// Step 3. `ctx` is in the session of the whole setup.
    pub(super) fn new(
        ctx: &Ctx,
        challenge: &Challenge,
        factors: &Factors,
        pairs: &[Unchecked],
    ) -> Self {
        let share = |product: Product, [left, right]: [PartyId; 2], keys: &[u8]| {
            let instance = product.instance(ctx.session_id(), number(left), number(right));
            let share = challenge.share_of(&instance, product.correlation(), keys, &Cores(ctx));
            wire::Scalar(share.expect("the server has encoded these keys itself"))
        };
        let with_peer = |Unchecked { peer, keys, mask_key }: &Unchecked| {
            let shares = keys.iter().map(|(product, [with_own_a, with_peers_a])| {
                [
                    share(*product, [ctx.me(), *peer], with_own_a),
                    share(*product, [*peer, ctx.me()], with_peers_a),
                ]
            });
            let start = Transcript::new("mask key").bytes(ctx.session_id());
            let hash = mask_key.iter().fold(start, |hash, key| hash.scalar(&key.0));
            WithPeer { shares: shares.collect(), mask_key_hash: hash.digest() }
        };
        let value = |factor| wire::Scalar(challenge.value_of(factor));
        Self {
            a: value(&factors.a),
            right: factors.right.iter().map(|(_, factor)| value(factor)).collect(),
            peers: pairs.iter().map(with_peer).collect(),
        }
    }

    fn has_the_form_of(&self, other: &Self) -> bool {
        let products = other.right.len();
        (self.right.len(), self.peers.len()) == (products, other.peers.len())
            && self.peers.iter().all(|peer| peer.shares.len() == products)
    }
}

/// Where `server` stands in a list that runs from server 1 on.
pub(super) fn position(server: PartyId) -> usize {
    usize::from(number(server)) - 1
}

impl Opened {
    /// Blames whoever has opened something of another form than this server's.
    pub(super) fn new(ctx: &Ctx, all: Vec<Evaluations>) -> Result<Self, Abort> {
        let own = &all[position(ctx.me())];
        Abort::collect(ctx.others().into_iter().map(|peer| {
            let fits = all[position(peer)].has_the_form_of(own);
            ctx.require(&SETUP_WELL_FORMED, fits.then_some(()), peer)
        }))?;
        Ok(Self(all))
    }

    pub(super) fn of(&self, server: PartyId) -> &Evaluations {
        &self.0[position(server)]
    }

    /// What `server` has opened about its instances with `peer`.
    pub(super) fn between(&self, server: PartyId, peer: PartyId) -> &WithPeer {
        &self.of(server).peers[position(peer) - usize::from(peer > server)]
    }

    fn pair_fits(&self, [one, other]: [PartyId; 2]) -> bool {
        let fits = |left, right| {
            let (lefts, rights) = (self.between(left, right), self.between(right, left));
            let mut products = lefts.shares.iter().zip(&rights.shares).zip(&self.of(right).right);
            lefts.mask_key_hash == rights.mask_key_hash
                && products
                    .all(|(([x, _], [_, y]), factor)| x.0 + y.0 == self.of(left).a.0 * factor.0)
        };
        fits(one, other) && fits(other, one)
    }

    /// Step 5. Whether a check passes may tell a cheater something, so every peer that fails one
    /// loses its OT setup for good, before this server aborts on the first.
    pub(super) fn check(
        &self,
        ctx: &Ctx,
        challenge: &Challenge,
        tosses: &[Toss],
    ) -> Result<(), Abort> {
        let (products, scalars) =
            (self.check_products(ctx), self.check_scalars(ctx, challenge, tosses));
        products.and(scalars)
    }

    /// The member of a pair that fails knows who has cheated. The others know only the pair.
    fn check_products(&self, ctx: &Ctx) -> Result<(), Abort> {
        let peers = ctx.others();
        let own = peers.iter().map(|&peer| {
            check_or_ruin(ctx, &SETUP_PRODUCTS, self.pair_fits([ctx.me(), peer]), peer)
        });
        let pairs = peers.iter().flat_map(|&one| peers.iter().map(move |&other| [one, other]));
        let others = pairs.filter(|[one, other]| one < other).map(|pair| {
            ctx.check(&SETUP_PRODUCTS, self.pair_fits(pair), None).map_err(|mut abort| {
                abort.conflicts.push(pair);
                abort
            })
        });
        Abort::collect(own.chain(others)).map(drop)
    }

    fn check_scalars(
        &self,
        ctx: &Ctx,
        challenge: &Challenge,
        tosses: &[Toss],
    ) -> Result<(), Abort> {
        let [of_scalar, of_mask] = challenge.scalar_weights();
        let check = |peer| {
            let Toss { scalar, mask, .. } = tosses[position(peer)];
            let opened = G2Projective::generator() * self.of(peer).right[0].0;
            check_or_ruin(
                ctx,
                &SETUP_SCALAR,
                opened == scalar.0 * of_scalar + mask.0 * of_mask,
                peer,
            )
        };
        Abort::collect(ctx.others().into_iter().map(check)).map(drop)
    }
}
