//! Construction 6: presignatures on demand, from pairwise functions for VOLE and OLE. Its setup is
//! that of Construction 2.

use std::rc::Rc;

use blstrs::Scalar;
use uclab_primitives::bbs::Variant;
use uclab_primitives::pcf::{Params, Share, Terms};
use uclab_primitives::pcg::Correlation;
use uclab_primitives::sharing::Quorum;
use uclab_runtime::{Abort, Ctx, Pending};
use zeroize::Zeroizing;

use super::adapt::{Cross, Wanted, adapt};
use super::interface::{Prep, Presignature, Seeds, Tuples};
use super::seeds::{PeerSeeds, SEEDS_WELL_FORMED, ServerSeeds, peer_position};
use crate::KeyShare;
use crate::setup::{Config, EncodedSeed, Setup};

pub(super) struct PcfPrep {
    pub(super) config: Config,
    pub(super) params: Params,
    pub(super) setup: Rc<dyn Setup>,
}

impl Prep for PcfPrep {
    fn batch(&self) -> Option<u64> {
        None
    }

    fn setup<'a>(&'a self, ctx: Ctx, key: &'a KeyShare) -> Pending<'a, Box<dyn Seeds>> {
        Box::pin(async move {
            let seeds = ServerSeeds::obtain(ctx, &*self.setup, self.config, key).await?;
            Ok(Box::new(PcfSeeds { params: self.params, seeds }) as _)
        })
    }
}

struct PcfSeeds {
    params: Params,
    seeds: ServerSeeds,
}

impl Seeds for PcfSeeds {
    fn expand(&self, ctx: &Ctx) -> Result<Box<dyn Tuples>, Abort> {
        let functions = Functions::new(self.params, &self.seeds);
        Ok(Box::new(ctx.require(&SEEDS_WELL_FORMED, functions, None)?))
    }
}

type Instances = Vec<(Correlation, Share)>;

/// What gives a [`Cross`] for any index.
struct CrossFunctions {
    /// The instances that add up to each of its entries.
    instances: [Instances; 4],
    mask_key: Option<Zeroizing<Scalar>>,
    key_shift: Scalar,
}

struct Functions {
    params: Params,
    variant: Variant,
    key: KeyShare,
    coins: [u8; 32],
    /// For a, e and s. The lean variant has no s.
    own: Vec<Terms>,
    /// In rising order of peers.
    cross: Vec<CrossFunctions>,
}

impl Functions {
    /// `None` if a seed does not decode.
    fn new(params: Params, seeds: &ServerSeeds) -> Option<Self> {
        let ServerSeeds { config, key, rho, .. } = seeds;
        let decode = |encoded: &[EncodedSeed]| -> Option<Instances> {
            let instance = |seed: &EncodedSeed| {
                Some((
                    seed.correlation,
                    params.decode(&seed.instance, seed.correlation, seed.bytes)?,
                ))
            };
            encoded.iter().map(instance).collect()
        };
        let functions = |seeds: PeerSeeds| {
            let s = if config.variant.has_s() { decode(&seeds.s)? } else { Vec::new() };
            let instances =
                [decode(&seeds.key[..1])?, decode(&seeds.key[1..])?, decode(&seeds.e)?, s];
            let mask_key = seeds.mask_key.map(Zeroizing::new);
            Some(CrossFunctions { instances, mask_key, key_shift: seeds.key_shift })
        };
        let own =
            [&rho.a, &rho.e, &rho.s].into_iter().take(2 + usize::from(config.variant.has_s()));
        Some(Self {
            params,
            variant: config.variant,
            key: key.clone(),
            coins: seeds.coins(),
            own: own.map(|rho| params.key(rho)).collect(),
            cross: seeds.by_peer().map(functions).collect::<Option<_>>()?,
        })
    }

    /// Steps 4 and 5.
    fn at(&self, index: u64, signers: &Quorum) -> Presignature {
        let input = self.params.input(&self.coins, index);
        let own: [Scalar; 3] =
            std::array::from_fn(|k| self.own.get(k).map(|key| key.at(&input)).unwrap_or_default());
        let sum = |instances: &Instances| {
            instances
                .iter()
                .map(|(kind, share)| self.params.product(*kind, share, &input))
                .sum::<Scalar>()
        };
        adapt(&self.key, Wanted { variant: self.variant, index, signers }, own, |peer| {
            let CrossFunctions { instances, mask_key, key_shift } =
                &self.cross[peer_position(&self.key, peer)];
            let [peer_key, own_key, e, s] = instances.each_ref().map(sum);
            let peer_key = peer_key + own[0] * key_shift;
            Cross { peer_key, own_key, e, s, mask_key: mask_key.as_deref().copied() }
        })
    }
}

impl Tuples for Functions {
    fn tuple<'a>(
        &'a self,
        ctx: &'a Ctx,
        index: u64,
        signers: &'a Quorum,
    ) -> Pending<'a, Presignature> {
        Box::pin(async move { Ok(ctx.span("adapt", || self.at(index, signers))) })
    }
}
