//! F_Setup of Faust et al., section 5. The paper gives no protocol for it.

use blstrs::Scalar;
use ff::Field;
use serde::{Deserialize, Serialize};
use uclab_blocks::wire;
use uclab_primitives::dpf::Instance;
use uclab_primitives::pcf::Terms;
use uclab_primitives::pcg::{Correlation, Noise, Seed};
use uclab_runtime::{Abort, Bytes, Ctx, PartyId, Pending, Rng, Trusted, messages};

use super::{KeyClaim, NoiseSeeds, PairSeeds, Product, Setup};
use crate::KeyShare;
use crate::prep::Config;

/// F_Setup consults the adversary with this before it deals, so that it may abort. Its other
/// powers are those of its parties, who choose their own noise.
#[non_exhaustive]
pub struct Dealing;

#[derive(Serialize, Deserialize)]
pub(crate) struct SetupCall {
    pub(crate) rho: NoiseSeeds,
    pub(crate) key: KeyClaim,
}

messages!(SetupCall = "setup-call", PairSeeds = "pair-seeds");

pub(crate) struct IdealSetup(pub(crate) PartyId);

impl Setup for IdealSetup {
    fn deal<'a>(
        &'a self,
        ctx: Ctx,
        key: &'a KeyShare,
        rho: &'a NoiseSeeds,
    ) -> Pending<'a, Vec<PairSeeds>> {
        Box::pin(async move {
            ctx.send(self.0, &SetupCall { rho: rho.clone(), key: KeyClaim::new(key) })?;
            let mut pairs = Vec::new();
            for _ in ctx.others() {
                pairs.push(ctx.recv(self.0).await?);
            }
            Ok(pairs)
        })
    }
}

/// One server's inputs to the generators.
struct Inputs<'a> {
    server: u16,
    rho: &'a NoiseSeeds,
    key: Scalar,
}

pub(super) async fn serve(f: &Trusted, config: Config) -> Result<(), Abort> {
    let calls = f.gather::<SetupCall>(f.members()).await?;
    // Step 1
    let shares = KeyClaim::verify_all(f, calls.iter().map(|(_, call)| &call.key))?;
    f.consult(Dealing)?;
    let inputs: Vec<Inputs> = (1..)
        .zip(calls.iter().zip(&shares))
        .map(|(server, ((_, call), share))| Inputs {
            server,
            rho: &call.rho,
            key: config.vole_scalar(server, share),
        })
        .collect();
    for i in 0..inputs.len() {
        for j in i + 1..inputs.len() {
            // Step 2
            let [for_i, for_j] =
                deal_pair(&config, f.session_id(), [&inputs[i], &inputs[j]], &mut f.rng());
            f.send(calls[i].0, &for_i)?;
            f.send(calls[j].0, &for_j)?;
        }
    }
    Ok(())
}

/// Steps 1a to 1c, for both orders of a pair.
fn deal_pair(config: &Config, session: &[u8], pair: [&Inputs; 2], rng: &mut Rng) -> [PairSeeds; 2] {
    let mask_key = config.has_several_signer_sets().then(|| wire::Scalar(Scalar::random(rng)));
    let mut seeds = [(); 2].map(|()| PairSeeds { mask_key, ..PairSeeds::default() });
    for (left, right) in [(0, 1), (1, 0)] {
        let (owner, other) = (pair[left], pair[right]);
        let mut hand_out = |product: Product, factor| {
            let instance = product.instance(session, owner.server, other.server);
            let [first, second] = deal(config, &instance, &owner.rho.a, factor, rng);
            seeds[left].halves_mut(product)[0] = Bytes(first);
            seeds[right].halves_mut(product)[1] = Bytes(second);
        };
        hand_out(Product::Key, Factor::Key(&other.key));
        hand_out(Product::E, Factor::Vector(&other.rho.e));
        if config.variant.has_s() {
            hand_out(Product::S, Factor::Vector(&other.rho.s));
        }
    }
    seeds
}

enum Factor<'a> {
    Key(&'a Scalar),
    Vector(&'a [u8; 32]),
}

/// The two halves of one instance.
fn deal(
    config: &Config,
    instance: &Instance,
    a: &[u8; 32],
    factor: Factor,
    rng: &mut Rng,
) -> [Vec<u8>; 2] {
    let noise = |rho| Noise::derive(&config.pcg, rho);
    match (config.pcf, factor) {
        (None, Factor::Key(key)) => {
            Seed::vole(&config.pcg, instance, &noise(a), key, rng).map(|seed| seed.encode())
        }
        (None, Factor::Vector(rho)) => {
            Seed::ole(&config.pcg, instance, &noise(a), &noise(rho), rng).map(|seed| seed.encode())
        }
        (Some(pcf), Factor::Key(key)) => {
            pcf.deal(instance, Correlation::Vole, &pcf.key(a), &Terms::scalar(*key), rng)
        }
        (Some(pcf), Factor::Vector(rho)) => {
            pcf.deal(instance, Correlation::Ole, &pcf.key(a), &pcf.key(rho), rng)
        }
    }
}
