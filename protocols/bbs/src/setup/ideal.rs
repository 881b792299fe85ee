//! F_Setup of Faust et al., section 5. The paper gives no protocol for it.

use blstrs::Scalar;
use serde::{Deserialize, Serialize};
use uclab_primitives::pcg::{Noise, Seed};
use uclab_runtime::{Abort, Bytes, Ctx, PartyId, Pending, Rng, Trusted, messages};

use super::{KeyClaim, NoiseSeeds, PairSeeds, Setup};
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
pub(crate) struct Inputs {
    a: Noise,
    e: Noise,
    s: Noise,
    key: Scalar,
}

impl Inputs {
    pub(crate) fn new(config: &Config, server: u16, rho: &NoiseSeeds, key_share: &Scalar) -> Self {
        let [a, e, s] = [&rho.a, &rho.e, &rho.s].map(|rho| Noise::derive(&config.pcg, rho));
        Self { a, e, s, key: config.vole_scalar(server, key_share) }
    }
}

pub(super) async fn serve(f: &Trusted, config: Config) -> Result<(), Abort> {
    let calls = f.gather::<SetupCall>(f.members()).await?;
    // Step 1
    let shares = KeyClaim::verify_all(f, calls.iter().map(|(_, call)| &call.key))?;
    f.consult(Dealing)?;
    let inputs: Vec<Inputs> = (1..)
        .zip(calls.iter().zip(&shares))
        .map(|(server, ((_, call), share))| Inputs::new(&config, server, &call.rho, share))
        .collect();
    for i in 0..inputs.len() {
        for j in i + 1..inputs.len() {
            // Step 2
            let [for_i, for_j] = deal_pair(&config, [&inputs[i], &inputs[j]], &mut f.rng());
            f.send(calls[i].0, &for_i)?;
            f.send(calls[j].0, &for_j)?;
        }
    }
    Ok(())
}

/// Steps 1a to 1c, for both orders of a pair.
pub(crate) fn deal_pair(config: &Config, pair: [&Inputs; 2], rng: &mut Rng) -> [PairSeeds; 2] {
    let mut seeds: [PairSeeds; 2] = Default::default();
    let params = &config.pcg;
    for (left, right) in [(0, 1), (1, 0)] {
        let (a, other) = (&pair[left].a, pair[right]);
        let mut hand_out = |slot: fn(&mut PairSeeds) -> &mut [Bytes; 2], halves: [Seed; 2]| {
            slot(&mut seeds[left])[0] = Bytes(halves[0].encode());
            slot(&mut seeds[right])[1] = Bytes(halves[1].encode());
        };
        hand_out(|seeds| &mut seeds.vole, Seed::vole(params, a, &other.key, rng));
        hand_out(|seeds| &mut seeds.ole_e, Seed::ole(params, a, &other.e, rng));
        if config.variant.has_s() {
            hand_out(|seeds| &mut seeds.ole_s, Seed::ole(params, a, &other.s, rng));
        }
    }
    seeds
}
