//! F_Setup without a dealer: every pair generates its seeds over OT.
//!
//! **It is secure against semi-honest parties only.** Nothing makes a party use its real key share,
//! or the same noise with every peer, or follow any step.

mod points;
mod transfers;

use std::rc::Rc;

use blstrs::Scalar;
use ff::Field;
use transfers::Peer;
use uclab_blocks::ot::{self, OtExtension};
use uclab_primitives::pcg::{Correlation, Noise};
use uclab_runtime::adversary::{Adversary, Decision, Port};
use uclab_runtime::registry::{Attack, Spec};
use uclab_runtime::{Abort, Bytes, Ctx, PartyId, Pending};

use super::{NoiseSeeds, PairSeeds, Setup};
use crate::KeyShare;
use crate::prep::Config;

pub(super) struct Distributed {
    pub(super) config: Config,
    pub(super) ot: Rc<dyn OtExtension>,
}

/// What a server puts into its VOLE instances.
struct VoleScalar(Scalar);

struct WrongKey;

impl Adversary for WrongKey {
    fn decide(&mut self, _: &mut Port, decision: &mut Decision) {
        if let Some(VoleScalar(key)) = decision.value() {
            *key = key.double();
        }
    }
}

pub(super) fn declare(spec: Spec) -> Spec {
    let summary = "Puts another key share into the distributed setup, where nothing checks it";
    spec.with(ot::declare).with(transfers::declare).attack(Attack::new(
        "spoilt-seeds",
        summary,
        |target| {
            target.needs("realize.setup", "distributed")?;
            target.servers().map(|_| Box::new(WrongKey) as _)
        },
    ))
}

/// Roughly the memory of all messages, which are under way at once.
pub(crate) fn memory(config: &Config) -> u64 {
    const BYTES_PER_POINT: u64 = 12_000;
    let ([terms, _], n) = (Correlation::Ole.terms(&config.pcg), u64::from(config.n));
    2 * n * (n - 1) * (terms * terms) as u64 * BYTES_PER_POINT
}

impl Setup for Distributed {
    fn deal<'a>(
        &'a self,
        ctx: Ctx,
        key: &'a KeyShare,
        rho: &'a NoiseSeeds,
    ) -> Pending<'a, Vec<PairSeeds>> {
        Box::pin(async move {
            let VoleScalar(key) =
                ctx.choose(VoleScalar(self.config.vole_scalar(key.number, &key.secret))).await;
            let noise = [&rho.a, &rho.e, &rho.s].map(|rho| Noise::derive(&self.config.pcg, rho));
            ctx.join(ctx.others(), async |ctx, peer| self.with_peer(ctx, peer, &noise, key).await)
                .await
        })
    }
}

impl Distributed {
    /// All instances of a pair run side by side, so the rounds are those of one.
    async fn with_peer(
        &self,
        ctx: &Ctx,
        id: PartyId,
        [a, e, s]: &[Noise; 3],
        key: Scalar,
    ) -> Result<PairSeeds, Abort> {
        let (me, key) = (ctx.me(), [(0, key)]);
        let ctx =
            &ctx.among(format_args!("{}-{}", me.min(id), me.max(id)), &[me.min(id), me.max(id)]);
        let peer = Peer::connect(ctx, &*self.ot).await?;
        let factors = [
            ("vole", Correlation::Vole, &key[..]),
            ("ole-e", Correlation::Ole, e.terms()),
            ("ole-s", Correlation::Ole, s.terms()),
        ];
        let factors = factors.iter().take(2 + usize::from(self.config.variant.has_s()));
        let instances = factors.flat_map(|factor| [(factor, me), (factor, id)]);
        let seeds = ctx.join(instances, async |ctx, (&(name, correlation, right), left)| {
            let (ctx, own) = (
                ctx.child(format_args!("{name}/{left}")),
                if left == me { a.terms() } else { right },
            );
            points::generate(&ctx, &peer, &self.config.pcg, correlation, left == me, own)
                .await
                .map(Bytes)
        });
        let mut seeds = seeds.await?.into_iter();
        let mut pair = || [(); 2].map(|()| seeds.next().unwrap_or_default());
        Ok(PairSeeds { vole: pair(), ole_e: pair(), ole_s: pair() })
    }
}
