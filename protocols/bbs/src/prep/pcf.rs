//! Construction 6: presignatures on demand, from pairwise functions for VOLE and OLE. Its setup is
//! that of Construction 2.

use blstrs::Scalar;
use uclab_primitives::bbs::Variant;
use uclab_primitives::pcf::{Params, Share, Terms};
use uclab_primitives::pcg::Correlation;
use uclab_primitives::sharing::Quorum;
use uclab_runtime::{Ctx, Pending};
use zeroize::Zeroizing;

use super::adapt::{Cross, Wanted, adapt};
use super::pcg::{PcgSeeds, PeerSeeds};
use super::{Presignature, Tuples};
use crate::KeyShare;
use crate::setup::EncodedSeed;

type Instances = Vec<(Correlation, Share)>;

/// What gives a [`Cross`] for any index.
struct CrossFunctions {
    /// The instances that add up to each of its entries.
    instances: [Instances; 4],
    mask_key: Option<Zeroizing<Scalar>>,
}

pub(super) struct Functions {
    params: Params,
    variant: Variant,
    key: KeyShare,
    session: [u8; 32],
    /// For a, e and s. The lean variant has no s.
    own: Vec<Terms>,
    /// In rising order of peers.
    cross: Vec<CrossFunctions>,
}

impl Functions {
    pub(super) fn new(params: Params, seeds: &PcgSeeds) -> Self {
        let PcgSeeds { config, key, session, rho, .. } = seeds;
        let decode = |encoded: &[EncodedSeed]| {
            let present = encoded.iter().filter(|seed| !seed.bytes.is_empty());
            Vec::from_iter(present.map(|seed| {
                let share = params.decode(&seed.instance, seed.correlation, seed.bytes);
                (seed.correlation, share.expect("F_Setup's keys are valid"))
            }))
        };
        let functions = |seeds: PeerSeeds| CrossFunctions {
            instances: [&seeds.key[..1], &seeds.key[1..], &seeds.e, &seeds.s].map(decode),
            mask_key: seeds.mask_key.map(Zeroizing::new),
        };
        let own =
            [&rho.a, &rho.e, &rho.s].into_iter().take(2 + usize::from(config.variant.has_s()));
        Self {
            params,
            variant: config.variant,
            key: key.clone(),
            session: *session,
            own: own.map(|rho| params.key(rho)).collect(),
            cross: seeds.by_peer().map(functions).collect(),
        }
    }

    /// Steps 4 and 5.
    fn at(&self, index: u64, signers: &Quorum) -> Presignature {
        let input = self.params.input(&self.session, index);
        let own =
            std::array::from_fn(|k| self.own.get(k).map(|key| key.at(&input)).unwrap_or_default());
        let sum = |instances: &Instances| {
            instances
                .iter()
                .map(|(kind, share)| self.params.product(*kind, share, &input))
                .sum::<Scalar>()
        };
        adapt(&self.key, Wanted { variant: self.variant, index, signers }, own, |peer| {
            let CrossFunctions { instances, mask_key } =
                &self.cross[super::peer_position(&self.key, peer)];
            let [peer_key, own_key, e, s] = instances.each_ref().map(sum);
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
