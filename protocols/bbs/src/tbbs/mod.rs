//! Faust, Hazay, Kretzler, Rometsch and Schlosser, "Non-Interactive Threshold BBS+ From
//! Pseudorandom Correlations".

mod attacks;
pub(crate) mod sign;
#[cfg(test)]
mod tests;
mod worlds;

use std::rc::Rc;

use uclab_blocks::{commit, keygen};
use uclab_runtime::load::RequestCost;
use uclab_runtime::registry::{Experiment, Invalid, Parameter, Protocol, Settings, Spec};
use uclab_runtime::uc::Comparison;
use uclab_runtime::{Abort, Ctx, Env, Outputs, PartyId};

use crate::KeyShare;
use crate::issuance::{self, Issuance, Part, SetUp, SignOutcome, SigningCode};
use crate::prep::{self, Config, Prep, Stock};
use crate::public::Public;
use crate::request::blind;

/// The protocol `tbbs`.
pub struct Tbbs;

struct Run {
    issuance: Issuance,
    prep: Config,
}

/// What a server keeps from the setup.
struct Server {
    key: KeyShare,
    stock: Stock,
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
            .deployment()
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

impl SigningCode for Run {
    type State = Server;

    fn set_up(&self, env: &mut Env, keys: &Outputs<KeyShare>, batch: u64) -> SetUp<Server> {
        let prep = prep::realize(env, &self.issuance.settings, self.prep);
        let servers = self.issuance.committee.servers();
        let seeds =
            env.phase("setup", &servers, async |ctx| prep.setup(ctx.clone(), keys.own(ctx)?).await);
        let expand = async |ctx: &Ctx| {
            let stock = Stock::new(batch, seeds.own(ctx)?.expand(ctx), &self.prep);
            Ok(Server { key: keys.own(ctx)?.clone(), stock, prep: prep.clone() })
        };
        let states = seeds.complete().then(|| env.phase("expand", &servers, expand));
        SetUp { states: states.filter(Outputs::complete), endings: seeds.endings(|_| ()) }
    }

    fn key(server: &Server) -> Option<&KeyShare> {
        Some(&server.key)
    }

    async fn sign(
        &self,
        ctx: &Ctx,
        public: &Public,
        server: Result<&Server, Abort>,
        part: &Part,
    ) -> Result<SignOutcome, Abort> {
        Ok(match part {
            Part::Client(order) => {
                SignOutcome::Credential(sign::request(ctx, public, order).await?)
            }
            Part::Server(records) => {
                SignOutcome::Served(sign::serve(ctx, public, &server?.stock, records).await?)
            }
            Part::Signer(order) => SignOutcome::Credential(
                sign::sign_together(ctx, public, &server?.stock, order).await?,
            ),
        })
    }

    fn batch(&self) -> Option<u64> {
        self.prep.batch()
    }

    async fn refill(
        &self,
        ctx: &Ctx,
        server: &Server,
        number: u64,
        needed: u64,
    ) -> Result<(), Abort> {
        let seeds = server.prep.setup(ctx.clone(), &server.key).await?;
        server.stock.add(number, ctx.in_background(|| seeds.expand(ctx)).await, needed);
        Ok(())
    }
}
