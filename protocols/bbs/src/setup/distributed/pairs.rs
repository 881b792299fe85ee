//! The realization, and what each pair of servers does in it.

use std::rc::Rc;

use blstrs::Scalar;
use ff::Field;
use uclab_blocks::ot::{self, FOt, OtExtension, Setups};
use uclab_blocks::wire;
use uclab_primitives::pcg::{Correlation, Noise, Params};
use uclab_runtime::adversary::{Adversary, Decision, Port};
use uclab_runtime::registry::{Attack, Factory, Invalid, Realization, Settings, Spec};
use uclab_runtime::{Abort, Bytes, Ctx, PartyId, Pending};

use super::points;
use super::transfers::{self, Peer};
use crate::setup::interface::{Config, FSetup, Generator, Setup};
use crate::setup::seeds::{NoiseSeeds, PairSeeds, Product};
use crate::{KeyShare, WireScalar};

struct Distributed {
    config: Config,
    pcg: Params,
    ot: Rc<dyn OtExtension>,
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

pub(crate) struct OverOt;

impl Realization<FSetup> for OverOt {
    fn summary(&self) -> &'static str {
        "over OT, and secure against semi-honest parties only"
    }

    fn declare(&self, spec: Spec) -> Spec {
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

    fn plan(&self, settings: &mut Settings, &config: &Config) -> Result<Factory<FSetup>, Invalid> {
        const BYTES_PER_POINT: u64 = 12_000;
        let Generator::Pcg(pcg) = config.generator else {
            let cause = "the distributed setup makes the seeds of a PCG, and not the keys of a PCF";
            return Err(Invalid::new(
                "realize.setup",
                cause,
                r#"set setup = "ideal", or prep = "pcg""#,
            ));
        };
        settings.caveat("the distributed setup is secure against semi-honest parties only");
        // All messages are under way at once.
        let ([terms, _], pairs) =
            (Correlation::Ole.terms(&pcg), u64::from(config.n) * u64::from(config.n - 1));
        settings.memory(2 * pairs * (terms * terms) as u64 * BYTES_PER_POINT);
        let ot = settings.resolve::<FOt>(&Setups(pairs))?;
        Ok(Factory::<FSetup>::new(move |env| {
            Rc::new(Distributed { config, pcg, ot: ot.build(env) })
        }))
    }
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
            let noise = [&rho.a, &rho.e, &rho.s].map(|rho| Noise::derive(&self.pcg, rho));
            let session = ctx.session_id();
            let with_peer =
                async |ctx: &Ctx, peer| self.with_peer(ctx, session, peer, &noise, key).await;
            ctx.join(ctx.others(), with_peer).await
        })
    }
}

impl Distributed {
    /// All instances of a pair run side by side, so the rounds are those of one.
    async fn with_peer(
        &self,
        ctx: &Ctx,
        session: &[u8],
        id: PartyId,
        [a, e, s]: &[Noise; 3],
        key: Scalar,
    ) -> Result<PairSeeds, Abort> {
        let (me, key) = (ctx.me(), [(0, key)]);
        let ctx =
            &ctx.among(format_args!("{}-{}", me.min(id), me.max(id)), &[me.min(id), me.max(id)]);
        let peer = Peer::connect(ctx, &*self.ot).await?;
        let factors = [(Product::Key, &key[..]), (Product::E, e.terms()), (Product::S, s.terms())];
        let factors = factors.iter().take(2 + usize::from(self.config.variant.has_s()));
        let number = |party: PartyId| party.number().expect("only servers set up");
        let instances = factors.flat_map(|factor| [(factor, me, id), (factor, id, me)]);
        let generate =
            async |ctx: &Ctx, (&(product, terms), left, right): (&(Product, _), _, _)| {
                let ctx = ctx.child(format_args!("{}/{left}", product.name()));
                let half = points::Half {
                    correlation: product.correlation(),
                    instance: product.instance(session, number(left), number(right)),
                    is_left: left == me,
                    terms: if left == me { a.terms() } else { terms },
                };
                points::generate(&ctx, &peer, &self.pcg, half).await.map(Bytes)
            };
        let (seeds, mask_key) = ctx
            .both(
                async |ctx| ctx.join(instances, generate).await,
                async |ctx| self.agree_on_mask_key(ctx, &peer).await,
            )
            .await?;
        let mut seeds = seeds.into_iter();
        let mut pair = || [(); 2].map(|()| seeds.next().unwrap_or_default());
        Ok(PairSeeds { vole: pair(), ole_e: pair(), ole_s: pair(), mask_key })
    }

    /// The key need only be secret from third parties, so a sum of two contributions will do.
    async fn agree_on_mask_key(&self, ctx: &Ctx, peer: &Peer) -> Result<Option<WireScalar>, Abort> {
        if !self.config.has_several_signer_sets() {
            return Ok(None);
        }
        let ctx = ctx.child("mask-key");
        let own = Scalar::random(&mut ctx.rng());
        let theirs = peer.swap_scalars(&ctx, &[own]).await?;
        Ok(Some(wire::Scalar(own + theirs[0])))
    }
}
