//! The steps of one server.
//!
//! 0. It commits to a coin, and to a fresh scalar that stands in for its key share.
//! 1. It generates point functions with each peer.
//! 2. When all of those are fixed, the coins are opened, and give a random point.
//! 3. It evaluates its factors and its shares at that point.
//! 4. It commits to those values, and opens them when everyone has.
//! 5. It checks that the shares add up to the products.
//! 6. Only then does it say by how much the fresh scalar differs from its key share.

use std::rc::Rc;

use blstrs::{G2Projective, Scalar};
use ff::Field;
use group::Group;
use rand_core::Rng;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use uclab_blocks::commit::{Commit, Committed};
use uclab_blocks::keygen::number;
use uclab_blocks::ot::OtExtension;
use uclab_blocks::wire::{self, Point};
use uclab_primitives::pcg::{Challenge, Factor, Noise, Params};
use uclab_runtime::registry::Spec;
use uclab_runtime::{Abort, Bytes, Check, Ctx, PartyId, Pending, codec, messages};
use zeroize::Zeroizing;

use super::attempts::{self, Attempt};
use super::evaluations::{Evaluations, Opened, position};
use super::pairs::{Factors, Pairing};
use super::toss::{self, TOSS, Toss};
use crate::setup::interface::{Config, Setup};
use crate::setup::seeds::{NoiseSeeds, Product, SetupOutput};
use crate::{KeyShare, WireScalar};

const SETUP_SHIFT: Check = Check::new(
    "setup-shift",
    "A server's shift takes the scalar that it committed to to its public key share",
);

#[derive(Serialize, Deserialize)]
pub(super) struct KeyShift {
    shift: WireScalar,
}

messages!(KeyShift = "key-shift");

pub(super) fn declare(spec: Spec) -> Spec {
    spec.message::<KeyShift>().check(&SETUP_SHIFT)
}

/// What a server shifts its fresh scalar to.
pub(super) struct VoleScalar(pub(super) Scalar);

/// The peers' shifts, in rising order of peers.
pub(super) struct KeyShifts(pub(super) Vec<(PartyId, Scalar)>);

pub(super) struct Distributed {
    pub(super) config: Config,
    pub(super) pcg: Params,
    pub(super) ot: Rc<dyn OtExtension>,
    pub(super) commit: Rc<dyn Commit>,
}

impl Setup for Distributed {
    fn deal<'a>(
        &'a self,
        ctx: Ctx,
        key: &'a KeyShare,
        rho: &'a NoiseSeeds,
    ) -> Pending<'a, SetupOutput> {
        Box::pin(async move { self.run(&ctx, key, rho).await })
    }
}

impl Distributed {
    async fn run(&self, ctx: &Ctx, key: &KeyShare, rho: &NoiseSeeds) -> Result<SetupOutput, Abort> {
        attempts::admit(ctx)?;
        // Step 0
        let scalar = Zeroizing::new(Scalar::random(&mut ctx.rng()));
        let (factors, own_toss) = self.draw(ctx, rho, &scalar);
        let (factors, own_toss) = (ctx.choose(factors).await, ctx.choose(own_toss).await);
        let toss_ctx = ctx.child(TOSS);
        let committing = self.commit.commit(toss_ctx.clone(), Bytes(codec::encode(&own_toss)))?;

        // Step 1
        let pairing = Pairing {
            pcg: &self.pcg,
            ot: &*self.ot,
            session: ctx.session_id(),
            factors: &factors,
            needs_mask_keys: self.config.has_several_signer_sets(),
        };
        let generate = async |ctx: &Ctx| {
            ctx.join(ctx.others(), async |ctx, peer| pairing.generate(ctx, peer).await).await
        };
        let (pairs, committed) = ctx.both(generate, async |_| committing.await).await?;

        // Step 2. The server has had the last message of all its peers.
        let tosses = open(ctx, committed, own_toss).await?;
        let coins = toss::coins(toss_ctx.session_id(), &tosses);
        let challenge = ctx.choose(Challenge::new(self.pcg, &coins)).await;

        // Step 3
        let own = ctx.span("evaluate", || Evaluations::new(ctx, &challenge, &factors, &pairs));
        let own = ctx.choose(own).await;

        // Step 4. Whoever saw an honest server's values before fixing its own could pass step 5.
        let value = Bytes(codec::encode(&own));
        let committed = self.commit.commit(ctx.child("evaluations"), value)?.await?;
        let attempt = Attempt::record(ctx)?;
        let opened = ctx.choose(Opened::new(ctx, open(ctx, committed, own).await?)?).await;

        // Step 5
        opened.check(ctx, &challenge, &tosses)?;

        // Step 6. A failed check can give the fresh scalar away, and with the shift the key share.
        let KeyShifts(shifts) = self.shift(ctx, key, &scalar, &tosses).await?;
        attempt.finish(ctx);
        let seeds = pairs.into_iter().map(|pair| pair.into_seeds(&self.pcg)).collect();
        let shifts = shifts.into_iter().map(|(_, shift)| shift).collect();
        Ok(SetupOutput::new(seeds).with_coins(coins).with_key_shifts(shifts).checked())
    }

    fn draw(&self, ctx: &Ctx, rho: &NoiseSeeds, scalar: &Scalar) -> (Factors, Toss) {
        let (pcg, mut rng) = (&self.pcg, ctx.rng());
        let scalar_mask = Zeroizing::new(Scalar::random(&mut rng));
        let mut masked =
            |rho| Factor::of_noise(pcg, &Noise::derive(pcg, rho), Scalar::random(&mut rng));
        let mut right = vec![
            (Product::Key, Factor::of_scalar(pcg, *scalar, *scalar_mask)),
            (Product::E, masked(&rho.e)),
        ];
        if self.config.variant.has_s() {
            right.push((Product::S, masked(&rho.s)));
        }
        let factors = Factors { a: masked(&rho.a), right };
        let point = |scalar: &Scalar| Point(G2Projective::generator() * scalar);
        let mut toss = Toss { coin: [0; 32], scalar: point(scalar), mask: point(&scalar_mask) };
        rng.fill_bytes(&mut toss.coin);
        (factors, toss)
    }

    async fn shift(
        &self,
        ctx: &Ctx,
        key: &KeyShare,
        scalar: &Scalar,
        tosses: &[Toss],
    ) -> Result<KeyShifts, Abort> {
        let target = VoleScalar(self.config.vole_scalar(key.number, &key.secret));
        let VoleScalar(target) = ctx.choose(target).await;
        ctx.send_all(&ctx.others(), &KeyShift { shift: wire::Scalar(target - scalar) })?;
        let check = |(peer, KeyShift { shift }): (PartyId, KeyShift)| {
            let position = position(peer);
            let coefficient = self.config.vole_scalar(number(peer), &Scalar::ONE);
            let shifted = tosses[position].scalar.0 + G2Projective::generator() * shift.0;
            let public = key.public_shares.get(position).map(|share| share * coefficient);
            ctx.check(&SETUP_SHIFT, public == Some(shifted), peer).map(|()| (peer, shift.0))
        };
        let shifts = Abort::collect(ctx.gather(&ctx.others()).await?.into_iter().map(check))?;
        Ok(ctx.choose(KeyShifts(shifts)).await)
    }
}

/// Opens the server's commitment to `own`. Returns the values of all servers, from server 1 on.
async fn open<T: DeserializeOwned>(
    ctx: &Ctx,
    committed: Committed<'_, Bytes>,
    own: T,
) -> Result<Vec<T>, Abort> {
    let opened = committed.take(())?.await?;
    let mut all = Abort::collect(opened.iter().map(|(from, value)| ctx.decode(*from, value)))?;
    all.insert(position(ctx.me()), own);
    Ok(all)
}
