//! Faust, Hazay, Kretzler, Rometsch and Schlosser, "Non-Interactive Threshold BBS+ From
//! Pseudorandom Correlations".

mod attacks;
pub(crate) mod sign;
mod worlds;

use uclab_blocks::{commit, keygen};
use uclab_primitives::pcg::{self, Distribution};
use uclab_runtime::registry::{Experiment, Invalid, Parameter, Protocol, Settings, Spec};
use uclab_runtime::uc::{Comparison, Endings};
use uclab_runtime::{Abort, Ctx, Env, Outputs, PartyId};

use crate::KeyShare;
use crate::committee::Committee;
use crate::issuance::{self, Done, Issuance, Signing};
use crate::prep::{self, Config, Stock};
use crate::public::Public;
use crate::request::{Order, blind};

/// The protocol `tbbs`.
pub struct Tbbs;

struct Run {
    issuance: Issuance,
    prep: Config,
}

impl Protocol for Tbbs {
    fn spec(&self) -> Spec {
        let batches = 1..=pcg::Params::MAX_BATCH as u64;
        let batch = "Presignatures per batch: a power of two from 16 on, and a toy below 2048";
        let noise = "Ring-LPN noise; the paper's is uniform, which takes far longer to expand";
        let receiver = "Who gets the signature; `signers` is the paper's form, with no client";
        Spec::new("tbbs", "Non-interactive threshold BBS+ from presignatures (Faust et al.)")
            .with(issuance::declare_threshold)
            .with(|spec| blind::declare(spec, &["none", "partial"]))
            .parameter(Parameter::integer("batch", batches, 2048, batch))
            .parameter(Parameter::choice("noise", &["regular", "uniform"], noise))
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
    }

    fn plan(&self, settings: &mut Settings) -> Result<Box<dyn Experiment>, Invalid> {
        let issuance = Issuance::plan(settings, settings.choice("params.receiver") == "client")?;
        let pcg = plan_batch(settings, settings.integer("params.signatures"))?;
        let Committee { n, t, .. } = issuance.committee;
        Ok(Box::new(Run { prep: Config { n, t, variant: issuance.variant, pcg }, issuance }))
    }
}

fn plan_batch(settings: &Settings, signatures: u64) -> Result<pcg::Params, Invalid> {
    let batch: usize = settings.integer("params.batch");
    let uniform = settings.choice("params.noise") == "uniform";
    let distribution = if uniform { Distribution::Uniform } else { Distribution::Regular };
    let fitting = |count: usize| count.next_power_of_two().max(pcg::Params::MIN_BATCH);
    let params = pcg::Params::new(batch, distribution).ok_or_else(|| {
        let cause = if batch.is_power_of_two() {
            format!("a batch of {batch} is below the smallest, {}", pcg::Params::MIN_BATCH)
        } else {
            format!("a batch of {batch} is not a power of two")
        };
        Invalid::new("params.batch", cause, format!("use batch = {}", fitting(batch)))
    })?;
    if signatures > batch as u64 {
        let cause = format!("{signatures} signatures need more than a batch of {batch}");
        let help = format!("use batch = {}", fitting(signatures as usize));
        return Err(Invalid::new("params.signatures", cause, help).or_at("params.batch"));
    }
    Ok(params)
}

impl Run {
    fn uses_pcg(&self) -> bool {
        self.issuance.settings.choice("realize.prep") == "pcg"
    }
}

impl Experiment for Run {
    fn parties(&self) -> Vec<PartyId> {
        self.issuance.parties()
    }

    fn memory(&self) -> u64 {
        self.issuance.memory() + if self.uses_pcg() { prep::pcg_memory(&self.prep) } else { 0 }
    }

    fn report_memory(&self) -> u64 {
        self.issuance.report_memory()
    }

    fn caveats(&self) -> Vec<String> {
        let smallest = pcg::Params::SMALLEST_STUDIED_BATCH;
        let toy = self.uses_pcg() && self.prep.pcg.batch() < smallest;
        Vec::from_iter(toy.then(|| format!("toy parameters: a batch below {smallest}")))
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
    type State = Outputs<Stock>;

    fn setup(&self, env: &mut Env, keys: &Outputs<KeyShare>) -> (Option<Self::State>, Endings<()>) {
        let prep = prep::realize(env, &self.issuance.settings, self.prep);
        prep::prepare(env, &*prep, &self.prep, keys)
    }

    async fn sign(
        &self,
        ctx: &Ctx,
        public: &Public,
        stocks: &Self::State,
        order: &Order,
    ) -> Result<Done, Abort> {
        if ctx.me() == PartyId::CLIENT {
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
