//! Section 3.1 of DKL+23: each pair tosses a seed, and adds and subtracts what it derives from it.

use std::collections::BTreeMap;
use std::rc::Rc;

use rand_core::Rng;
use uclab_primitives::Transcript;
use uclab_runtime::registry::{Factory, Invalid, Realization, Settings, Spec};
use uclab_runtime::{Abort, Bytes, Ctx, PartyId, Pending};
use zeroize::Zeroizing;

use super::interface::{FZero, ZeroShares, ZeroSharing};
use crate::commit::{self, Commit, FCom};
use crate::wire::WireField;

type Seed = Zeroizing<[u8; 32]>;

pub(super) struct Prf;

impl<F: WireField> Realization<FZero<F>> for Prf {
    fn summary(&self) -> &'static str {
        "derives them from pairwise seeds, with no messages"
    }

    fn declare(&self, spec: Spec) -> Spec {
        spec.with(commit::declare)
    }

    fn plan(&self, settings: &mut Settings, (): &()) -> Result<Factory<FZero<F>>, Invalid> {
        let commit = settings.resolve::<FCom>(&())?;
        Ok(Factory::<FZero<F>>::new(move |env| Rc::new(PairwiseSeeds(commit.build(env)))))
    }
}

pub(super) struct PairwiseSeeds(pub(super) Rc<dyn Commit>);

impl PairwiseSeeds {
    async fn toss(&self, ctx: &Ctx, peer: PartyId) -> Result<(PartyId, Seed), Abort> {
        let pair = [ctx.me().min(peer), ctx.me().max(peer)];
        let ctx = ctx.among(format_args!("{}-{}", pair[0], pair[1]), &pair);
        let mut seed = Seed::default();
        ctx.rng().fill_bytes(&mut *seed);
        let opened = self.0.commit(ctx.clone(), Bytes(seed.to_vec()))?.await?.take(())?.await?;
        let theirs: [u8; 32] = ctx.decode(peer, &opened[0].1)?;
        seed.iter_mut().zip(theirs).for_each(|(own, theirs)| *own ^= theirs);
        ctx.stored(seed.len());
        Ok((peer, seed))
    }
}

impl<F: WireField> ZeroSharing<F> for PairwiseSeeds {
    fn setup(&self, ctx: Ctx) -> Pending<'_, Box<dyn ZeroShares<F>>> {
        Box::pin(async move {
            let seeds =
                ctx.join(ctx.others(), async |ctx, peer| self.toss(ctx, peer).await).await?;
            Ok(Box::new(Seeds(seeds.into_iter().collect())) as _)
        })
    }
}

struct Seeds(BTreeMap<PartyId, Seed>);

impl<F: WireField> ZeroShares<F> for Seeds {
    /// Departure: the values depend on the session, where the paper counts calls. A counter would
    /// drift apart under concurrent requests and changing signer sets.
    fn sample(&self, ctx: Ctx) -> Pending<'_, [F; 2]> {
        let mut shares = [F::ZERO; 2];
        for peer in ctx.others() {
            let mut rng =
                Transcript::new("zero").bytes(&*self.0[&peer]).bytes(ctx.session_id()).rng();
            for share in &mut shares {
                let term = F::random(&mut rng);
                *share += if ctx.me() < peer { -term } else { term };
            }
        }
        Box::pin(async move { Ok(shares) })
    }
}
