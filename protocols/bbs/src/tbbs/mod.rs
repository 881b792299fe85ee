//! Faust, Hazay, Kretzler, Rometsch and Schlosser, "Non-Interactive Threshold BBS+ From
//! Pseudorandom Correlations".

mod attacks;
pub(crate) mod sign;
#[cfg(test)]
mod tests;
mod worlds;

use std::collections::BTreeMap;
use std::rc::Rc;

use uclab_blocks::{commit, keygen};
use uclab_runtime::load::RequestCost;
use uclab_runtime::registry::{Experiment, Invalid, Parameter, Protocol, Settings, Spec};
use uclab_runtime::uc::{Comparison, Endings};
use uclab_runtime::{Abort, Ctx, Env, Outputs, PartyId};

use crate::KeyShare;
use crate::issuance::{self, Done, Issuance, Signing};
use crate::prep::{self, Config, Prep, Stock};
use crate::public::Public;
use crate::request::{Order, blind};

/// The protocol `tbbs`.
pub struct Tbbs;

struct Run {
    issuance: Issuance,
    prep: Config,
}

/// After the setup.
struct Servers {
    stocks: Outputs<Stock>,
    keys: BTreeMap<PartyId, KeyShare>,
    prep: Rc<dyn Prep>,
}

impl Protocol for Tbbs {
    fn spec(&self) -> Spec {
        let receiver = "Who gets the signature; `signers` is the paper's form, with no client";
        Spec::new("tbbs", "Non-interactive threshold BBS+ from presignatures (Faust et al.)")
            .with(issuance::declare_threshold)
            .with(|spec| blind::declare(spec, &["none", "partial"]))
            .parameter(Parameter::choice("receiver", &["client", "signers"], receiver))
            .with(prep::declare)
            .with(sign::declare)
            .with(attacks::declare)
            .layer(worlds::LAYER)
            .layer(prep::worlds::LAYER)
            .layer(keygen::LAYER)
            .layer(commit::LAYER)
            .phase("setup")
            .phase("expand")
            .phase("sign")
            .phase("show")
            .phase("load")
            .phase("refill")
    }

    fn plan(&self, settings: &mut Settings) -> Result<Box<dyn Experiment>, Invalid> {
        Ok(Box::new(Run::plan(settings)?))
    }
}

impl Run {
    fn plan(settings: &mut Settings) -> Result<Self, Invalid> {
        let issuance = Issuance::plan(settings, settings.choice("params.receiver") == "client")?;
        let prep = prep::plan(settings, &issuance.committee, issuance.variant)?;
        Ok(Self { prep, issuance })
    }
}

impl Experiment for Run {
    fn parties(&self) -> Vec<PartyId> {
        self.issuance.parties()
    }

    fn memory(&self) -> u64 {
        self.issuance.memory() + prep::memory(&self.issuance.settings, &self.prep)
    }

    fn report_memory(&self) -> u64 {
        self.issuance.report_memory()
    }

    fn caveats(&self) -> Vec<String> {
        prep::caveats(&self.issuance.settings, &self.prep)
    }

    fn messages(&self) -> u64 {
        self.issuance.messages(u64::from(!self.issuance.with_client))
    }

    fn request_cost(&self) -> RequestCost {
        self.issuance.request_cost()
    }

    fn admit_workload(&self) -> Result<(), Invalid> {
        self.issuance.admit_workload()
    }

    fn tolerates(&self, corrupt: &[PartyId]) -> bool {
        self.issuance.committee.tolerates(corrupt)
    }

    fn comparison(&self, layer: &str) -> Result<Box<dyn Comparison + '_>, Invalid> {
        Ok(match layer {
            "tsig" => Box::new(worlds::Worlds::new(self)?),
            "prep" => {
                Box::new(prep::worlds::Worlds { issuance: &self.issuance, config: self.prep })
            }
            _ => self
                .issuance
                .committee
                .comparison::<blstrs::G2Projective>(layer, &self.issuance.settings),
        })
    }

    fn run(&self, env: &mut Env) {
        self.issuance.run(env, self);
    }
}

impl Signing for Run {
    type State = Servers;

    fn setup(&self, env: &mut Env, keys: &Outputs<KeyShare>) -> (Option<Self::State>, Endings<()>) {
        let prep = prep::realize(env, &self.issuance.settings, self.prep);
        let (stocks, endings) = prep::prepare(env, &*prep, &self.prep, keys);
        let keys = keys.iter().map(|(server, key)| (server, key.clone())).collect();
        (stocks.map(|stocks| Servers { stocks, keys, prep }), endings)
    }

    fn batch(&self) -> Option<u64> {
        self.prep.batch()
    }

    async fn refill(
        &self,
        ctx: &Ctx,
        servers: &Servers,
        number: u64,
        needed: u64,
    ) -> Result<(), Abort> {
        let stock = servers.stocks.own(ctx)?;
        let seeds = servers.prep.setup(ctx.clone(), &servers.keys[&ctx.me()]).await?;
        stock.add(number, ctx.in_background(|| seeds.expand(ctx)).await, needed);
        Ok(())
    }

    async fn sign(
        &self,
        ctx: &Ctx,
        public: &Public,
        Servers { stocks, .. }: &Servers,
        order: &Order,
    ) -> Result<Done, Abort> {
        if ctx.me() == ctx.client() {
            sign::request(ctx, public, order).await.map(Done::Holds)
        } else if self.issuance.with_client {
            sign::serve(ctx, public, stocks.own(ctx)?, &public.records(ctx, order))
                .await
                .map(Done::Served)
        } else {
            sign::sign_together(ctx, public, stocks.own(ctx)?, order.at(ctx.me()))
                .await
                .map(Done::Holds)
        }
    }
}
