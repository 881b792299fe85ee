//! Faust, Hazay, Kretzler, Rometsch and Schlosser, "Non-Interactive Threshold BBS+ From
//! Pseudorandom Correlations".

mod attacks;
mod blame;
mod partial;
mod sign;
#[cfg(test)]
mod tests;
mod worlds;

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use uclab_blocks::keygen;
use uclab_runtime::load::RequestCost;
use uclab_runtime::registry::{Experiment, Factory, Invalid, Key, Protocol, Settings, Spec};
use uclab_runtime::uc::Comparison;
use uclab_runtime::{Abort, Ctx, Env, Outputs, PartyId, Rng};

use self::blame::Blame;
use crate::issuance::{self, Issuance, Part, Script, SetUp, SignOutcome, SigningCode};
use crate::prep::referee::{SPOILT_BATCH, is_spoilt};
use crate::prep::{self, Ask, FPrep, Prep, Presigning, Stock};
use crate::request::blind;
use crate::request::public::Public;
use crate::worlds::blind::BlindWorlds;
use crate::{Committee, KeyShare};

const RECEIVER: Key<&str> = Key::choice("receiver", &["client", "signers"])
    .doc("Who gets the signature; `signers` is the paper's form, with no client");

/// The protocol `tbbs`.
pub struct Tbbs;

struct Run {
    issuance: Issuance,
    prep: Factory<FPrep>,
    blame: Option<Blame>,
}

/// What a server keeps from the setup.
struct Server {
    key: KeyShare,
    stock: Stock,
    prep: Rc<dyn Prep>,
}

impl Protocol for Tbbs {
    fn spec(&self) -> Spec {
        Spec::new("tbbs", "Non-interactive threshold BBS+ from presignatures (Faust et al.)")
            .with(issuance::declare_threshold)
            .with(crate::attacks::declare)
            .with(|spec| blind::declare(spec, &["none", "partial"]))
            .key(&RECEIVER)
            .with(prep::declare)
            .with(sign::declare)
            .with(blame::declare)
            .with(attacks::declare)
            .layer(worlds::LAYER)
            .layer(worlds::BLIND_LAYER)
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
        let issuance = Issuance::plan(settings, settings.read(&RECEIVER) == "client")?;
        let presigning = presigning(&issuance, settings);
        let prep = settings.resolve(&presigning)?;
        let blame = Blame::plan(settings, &presigning, issuance.with_client)?;
        Ok(Self { issuance, prep, blame })
    }
}

/// What `issuance` needs of F_Prep.
pub(crate) fn presigning(issuance: &Issuance, settings: &Settings) -> Presigning {
    let Issuance { committee, script, variant, .. } = issuance;
    Presigning {
        n: committee.n,
        t: committee.t,
        variant: *variant,
        needed: script.count() + settings.warmup(),
        inputs: Arc::new(ScenarioInputs { committee: committee.clone(), script: script.clone() }),
        has_cross_terms: Arc::default(),
    }
}

/// The environment of F_Prep asks for the presignatures of the scenario's requests.
struct ScenarioInputs {
    committee: Committee,
    script: Arc<Script>,
}

impl prep::Inputs for ScenarioInputs {
    fn generate_key(&self, env: &mut Env) -> Outputs<KeyShare> {
        self.committee.generate_key(env)
    }

    fn asks(&self, rng: Rng) -> Box<dyn Iterator<Item = BTreeMap<PartyId, Ask>> + '_> {
        Box::new(self.script.groups(rng).flatten().map(|order| {
            let ask = |server| {
                let told = order.at(server);
                (server, Ask { index: told.index, signers: told.signers.clone() })
            };
            order.servers().into_iter().map(ask).collect()
        }))
    }
}

impl Experiment for Run {
    fn parties(&self) -> Vec<PartyId> {
        self.issuance.parties()
    }

    fn memory(&self) -> u64 {
        self.issuance.memory()
    }

    fn report_memory(&self) -> u64 {
        self.issuance.report_memory()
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
        if layer == worlds::BLIND_LAYER.name {
            return Ok(Box::new(BlindWorlds::new(&self.issuance, self)?));
        }
        Ok(Box::new(worlds::Worlds::new(self)?))
    }

    fn run(&self, env: &mut Env) {
        self.issuance.run(env, self);
    }
}

impl SigningCode for Run {
    type State = Server;

    fn set_up(&self, env: &mut Env, keys: &Outputs<KeyShare>, batch: u64) -> SetUp<Server> {
        let prep = self.prep.build(env);
        let servers = self.issuance.committee.servers();
        let (stocks, endings) = prep::stock::prepare(env, &*prep, &servers, keys, batch);
        if let (Some(stocks), Some((_, key))) = (&stocks, keys.honest().next()) {
            let Committee { n, t, .. } = self.issuance.committee;
            if env.has_adversary() && is_spoilt(stocks, &key.public_key, t, n) {
                env.confirm(SPOILT_BATCH);
            }
        }
        let public_shares =
            self.blame.map(|_| keygen::public_shares(env, keys)).unwrap_or_default();
        let server = |party, stock| {
            Some(Server { key: keys.get(party)?.clone(), stock, prep: prep.clone() })
        };
        SetUp {
            states: stocks.map(|stocks| stocks.filter_map(server)),
            endings,
            batch: prep.batch(),
            public_shares,
        }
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
                SignOutcome::Credential(sign::request(ctx, public, order, self.blame).await?)
            }
            Part::Server(records) => SignOutcome::Served(
                sign::serve(ctx, public, &server?.stock, records, self.blame).await?,
            ),
            Part::Signer(order) => SignOutcome::Credential(
                sign::sign_together(ctx, public, &server?.stock, order).await?,
            ),
        })
    }

    async fn refill(
        &self,
        ctx: &Ctx,
        server: &Server,
        number: u64,
        needed: u64,
    ) -> Result<(), Abort> {
        let seeds = server.prep.setup(ctx.clone(), &server.key).await?;
        server.stock.add(number, ctx.in_background(|| seeds.expand(ctx)).await?, needed);
        Ok(())
    }
}
