//! Doerner, Kondi, Lee, shelat and Tyner, "Threshold BBS+ Signatures for Distributed Anonymous
//! Credential Issuance".

mod attacks;
mod inversion;
mod links;
mod sign;
mod vrf;
mod worlds;

use std::rc::Rc;

use blstrs::Scalar;
use ff::Field;
use links::Links;
use uclab_blocks::commit::{self, Commit};
use uclab_blocks::keygen;
use uclab_runtime::load::{RequestCost, ignore_refills};
use uclab_runtime::registry::{Experiment, Invalid, Protocol, Settings, Spec};
use uclab_runtime::uc::{Comparison, Endings};
use uclab_runtime::{Abort, Ctx, Env, Outputs, PartyId};
pub use vrf::Vrf;

use crate::KeyShare;
use crate::issuance::{self, Done, Issuance, Signing};
use crate::public::Public;
use crate::request::{Order, blind};

/// The protocol `dkl23`.
pub struct Dkl23;

pub(crate) struct Run {
    pub(crate) issuance: Issuance,
    strongly_blind: bool,
}

impl Protocol for Dkl23 {
    fn spec(&self) -> Spec {
        Spec::new("dkl23", "Interactive threshold BBS+ from OT multiplication (Doerner et al.)")
            .with(issuance::declare_threshold)
            .with(|spec| blind::declare(spec, &["none", "partial", "strong"]))
            .with(links::declare)
            .with(inversion::declare)
            .with(commit::declare)
            .with(attacks::declare)
            .layer(worlds::LAYER)
            .layer(keygen::LAYER)
            .layer(commit::LAYER)
            .phase("sign")
            .phase("show")
            .phase("load")
    }

    fn plan(&self, settings: &mut Settings) -> Result<Box<dyn Experiment>, Invalid> {
        links::plan(settings);
        commit::plan(settings);
        ignore_refills(settings);
        let strongly_blind = settings.choice("params.blind") == "strong";
        Ok(Box::new(Run { issuance: Issuance::plan(settings, true)?, strongly_blind }))
    }
}

impl Experiment for Run {
    fn parties(&self) -> Vec<PartyId> {
        self.issuance.parties()
    }

    fn memory(&self) -> u64 {
        self.issuance.memory() + links::memory(&self.issuance.committee, &self.issuance.settings)
    }

    fn report_memory(&self) -> u64 {
        self.issuance.report_memory()
    }

    fn caveats(&self) -> Vec<String> {
        uclab_blocks::mul::caveats(&self.issuance.settings)
    }

    fn admit_live(&self) -> Result<(), Invalid> {
        uclab_blocks::mul::admit_live(&self.issuance.settings)
    }

    fn messages(&self) -> u64 {
        self.issuance.messages(links::MESSAGES_PER_PAIR)
    }

    fn request_cost(&self) -> RequestCost {
        let mut cost = self.issuance.request_cost();
        let products = cost.signers * (cost.signers - 1);
        uclab_blocks::mul::add_request_cost(&self.issuance.settings, products, &mut cost);
        cost
    }

    fn admit_workload(&self) -> Result<(), Invalid> {
        self.issuance.admit_workload()
    }

    fn tolerates(&self, corrupt: &[PartyId]) -> bool {
        self.issuance.committee.tolerates(corrupt)
    }

    fn comparison(&self, layer: &str) -> Result<Box<dyn Comparison + '_>, Invalid> {
        Ok(match layer {
            "bbs" => Box::new(worlds::Worlds::new(self)?),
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
    type State = (Outputs<Links>, Rc<dyn Commit>);

    fn setup(&self, env: &mut Env, keys: &Outputs<KeyShare>) -> (Option<Self::State>, Endings<()>) {
        let Issuance { committee, settings, .. } = &self.issuance;
        let links = links::set_up(env, settings, committee, keys, self.strongly_blind);
        let endings = links.endings(|_| ());
        (links.complete().then(|| (links, commit::realize(env, settings))), endings)
    }

    async fn sign(
        &self,
        ctx: &Ctx,
        public: &Public,
        (links, commit): &Self::State,
        order: &Order,
    ) -> Result<Done, Abort> {
        if ctx.me() != ctx.client() {
            let records = public.records(ctx, order);
            return sign::serve(ctx, public, links.own(ctx)?, &**commit, &records)
                .await
                .map(Done::Served);
        }
        // Section 5.1: the client masks e with an offset of its own.
        let offset = match self.strongly_blind {
            true => Some((links.own(ctx)?, Scalar::random(&mut ctx.rng()))),
            false => None,
        };
        sign::request(ctx, public, order, offset).await.map(Done::Holds)
    }
}
