//! Construction 6: presignatures on demand, from pairwise functions for VOLE and OLE. Its setup is
//! that of Construction 2.

use blstrs::Scalar;
use uclab_primitives::pcf::{Params, Share, Terms};
use uclab_primitives::pcg::Correlation;
use uclab_primitives::sharing::Quorum;
use uclab_runtime::{Bytes, Ctx, Pending};

use super::adapt::{Cross, adapt};
use super::pcg::PcgSeeds;
use super::{Presignature, Tuples};
use crate::KeyShare;
use crate::setup::PairSeeds;

type Instances = Vec<(Correlation, Share)>;

pub(super) struct Functions {
    params: Params,
    key: KeyShare,
    session: [u8; 32],
    /// For a, e and s. The lean variant has no s.
    own: Vec<Terms>,
    /// Per peer, the instances that add up to each entry of a [`Cross`].
    cross: Vec<[Instances; 4]>,
}

impl Functions {
    pub(super) fn new(
        params: Params,
        PcgSeeds { config, key, session, rho, pairs }: &PcgSeeds,
    ) -> Self {
        let decode = |encoded: &[(Correlation, &Bytes)]| {
            let present = encoded.iter().filter(|(_, bytes)| !bytes.is_empty());
            Vec::from_iter(present.map(|&(kind, bytes)| {
                (kind, params.decode(kind, bytes).expect("F_Setup's keys are valid"))
            }))
        };
        let instances = |pair: &PairSeeds| {
            [&pair.vole()[..1], &pair.vole()[1..], &pair.ole_e(), &pair.ole_s()].map(decode)
        };
        let own =
            [&rho.a, &rho.e, &rho.s].into_iter().take(2 + usize::from(config.variant.has_s()));
        Self {
            params,
            key: key.clone(),
            session: *session,
            own: own.map(|rho| params.key(rho)).collect(),
            cross: pairs.iter().map(instances).collect(),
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
        adapt(&self.key, signers, own, |peer| {
            let [peer_key, own_key, e, s] =
                self.cross[super::peer_position(&self.key, peer)].each_ref().map(sum);
            Cross { peer_key, own_key, e, s }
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
