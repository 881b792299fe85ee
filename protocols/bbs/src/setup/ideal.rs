//! F_Setup of Faust et al., section 5. The paper gives no protocol for it.

use std::rc::Rc;

use serde::{Deserialize, Serialize};
use uclab_runtime::registry::{Factory, Invalid, Realization, Settings, Spec};
use uclab_runtime::{Abort, Ctx, PartyId, Pending, Trusted, messages};

use super::claim::{KEY_SHARES_MATCH, KeyClaim};
use super::dealing::{Contribution, deal_pair};
use super::interface::{Config, FSetup, Setup};
use super::seeds::{NoiseSeeds, PairSeeds, SetupOutput};
use crate::KeyShare;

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

pub(super) struct Ideal;

impl Realization<FSetup> for Ideal {
    fn summary(&self) -> &'static str {
        "a dealer, who sees every key share"
    }

    fn declare(&self, spec: Spec) -> Spec {
        spec.message::<SetupCall>().check(&KEY_SHARES_MATCH)
    }

    fn plan(&self, settings: &mut Settings, &config: &Config) -> Result<Factory<FSetup>, Invalid> {
        settings.ideal::<FSetup>();
        Ok(Factory::<FSetup>::new(move |env| {
            Rc::new(IdealSetup(env.trusted("setup", async move |f| serve(f, config).await)))
        }))
    }
}

pub(crate) struct IdealSetup(pub(crate) PartyId);

impl Setup for IdealSetup {
    fn deal<'a>(
        &'a self,
        ctx: Ctx,
        key: &'a KeyShare,
        rho: &'a NoiseSeeds,
    ) -> Pending<'a, SetupOutput> {
        Box::pin(async move {
            ctx.send(self.0, &SetupCall { rho: rho.clone(), key: KeyClaim::new(key) })?;
            let mut pairs = Vec::new();
            for _ in ctx.others() {
                pairs.push(ctx.recv(self.0).await?);
            }
            Ok(SetupOutput::new(pairs))
        })
    }
}

pub(super) async fn serve(f: &Trusted, config: Config) -> Result<(), Abort> {
    let calls = f.gather::<SetupCall>(f.members()).await?;
    // Step 1
    let shares = KeyClaim::verify_all(f, calls.iter().map(|(_, call)| &call.key))?;
    f.consult(Dealing)?;
    let inputs: Vec<Contribution> = (1..)
        .zip(calls.iter().zip(&shares))
        .map(|(server, ((_, call), share))| Contribution {
            server,
            rho: &call.rho,
            key_share: *share,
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
