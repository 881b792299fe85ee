//! Doerner, Kondi, Lee, shelat and Tyner, "Threshold BBS+ Signatures for Distributed Anonymous
//! Credential Issuance".

mod attacks;
mod inversion;
mod links;
mod presign;
mod sign;
mod vrf;
mod worlds;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use blstrs::Scalar;
use ff::Field;
use links::PairwiseSetup;
use presign::{PRESIGN, Presignature};
use uclab_blocks::commit::{self, Commit, FCom};
use uclab_runtime::load::{RequestCost, ignore_refills};
use uclab_runtime::registry::{Experiment, Factory, Invalid, Protocol, Settings, Spec};
use uclab_runtime::uc::Comparison;
use uclab_runtime::{Abort, Ctx, Env, Outputs, PartyId};
pub use vrf::Vrf;

use crate::KeyShare;
use crate::issuance::{self, Issuance, Part, SetUp, SignOutcome, SigningCode};
use crate::request::public::Public;
use crate::request::{Job, Records, blind};
use crate::worlds::blind::BlindWorlds;

/// The protocol `dkl23`.
pub struct Dkl23;

pub(crate) struct Run {
    pub(crate) issuance: Issuance,
    strongly_blind: bool,
    presigns: bool,
    links: links::Realizations,
    commit: Factory<FCom>,
}

/// What a party keeps from the setup. Clients have that only if issuance is strongly blind.
pub(crate) struct State {
    links: PairwiseSetup,
    commit: Rc<dyn Commit>,
    /// Those that the usual signers have made ahead, by the index of their request.
    presignatures: RefCell<BTreeMap<u64, Presignature>>,
}

impl Protocol for Dkl23 {
    fn spec(&self) -> Spec {
        Spec::new("dkl23", "Interactive threshold BBS+ from OT multiplication (Doerner et al.)")
            .with(issuance::declare_threshold)
            .with(crate::attacks::declare)
            .with(|spec| blind::declare(spec, &["none", "partial", "strong"]))
            .with(links::declare)
            .with(inversion::declare)
            .with(commit::declare)
            .with(presign::declare)
            .with(attacks::declare)
            .layer(worlds::LAYER)
            .layer(worlds::BLIND_LAYER)
            .phase("sign")
            .phase("show")
            .deployment()
    }

    fn plan(&self, settings: &mut Settings) -> Result<Box<dyn Experiment>, Invalid> {
        ignore_refills(settings);
        let issuance = Issuance::plan(settings, true)?;
        let t = u64::from(issuance.committee.t);
        let strongly_blind = settings.choice("params.blind") == "strong";
        Ok(Box::new(Run {
            strongly_blind,
            presigns: presign::plan(settings, strongly_blind)?,
            links: links::Realizations::plan(settings, &issuance.committee, t * (t - 1))?,
            commit: settings.resolve(&())?,
            issuance,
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
        self.issuance.messages(links::MESSAGES_PER_PAIR)
    }

    fn request_cost(&self) -> RequestCost {
        self.issuance.request_cost()
    }

    fn tolerates(&self, corrupt: &[PartyId]) -> bool {
        self.issuance.committee.tolerates(corrupt)
    }

    fn comparison(&self, layer: &str) -> Result<Box<dyn Comparison + '_>, Invalid> {
        if self.presigns {
            let cause = "the ideal functionality draws e and s after the message";
            return Err(PRESIGN.invalid(cause, r#"set presign = "none""#));
        }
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
    type State = State;

    fn set_up(&self, env: &mut Env, keys: &Outputs<KeyShare>, _: u64) -> SetUp<State> {
        let links =
            links::set_up(env, &self.links, &self.issuance.committee, keys, self.strongly_blind);
        let commit = self.commit.build(env);
        SetUp::of(links.map(|links| State {
            links,
            commit: commit.clone(),
            presignatures: RefCell::default(),
        }))
    }

    fn key(state: &State) -> Option<&KeyShare> {
        state.links.key.as_ref()
    }

    async fn sign(
        &self,
        ctx: &Ctx,
        public: &Public,
        state: Result<&State, Abort>,
        part: &Part,
    ) -> Result<SignOutcome, Abort> {
        let order = match part {
            Part::Client(order) => order,
            Part::Server(records) => {
                return self.serve(ctx, public, state?, records).await.map(SignOutcome::Served);
            }
            Part::Signer(_) => unreachable!("this protocol always has a client"),
        };
        // Section 5.1: the client masks e with an offset of its own.
        let offset = match self.strongly_blind {
            true => Some((&state?.links, Scalar::random(&mut ctx.rng()))),
            false => None,
        };
        sign::request(ctx, public, order, offset).await.map(SignOutcome::Credential)
    }

    fn presigns(&self) -> bool {
        self.presigns
    }

    async fn presign(
        &self,
        ctx: &Ctx,
        public: &Public,
        state: &State,
        index: u64,
    ) -> Result<(), Abort> {
        let signers = &self.issuance.committee.signers;
        let own = Presignature::new(ctx, public, &state.links, &*state.commit, signers).await?;
        state.presignatures.borrow_mut().insert(index, own);
        Ok(())
    }
}

impl Run {
    async fn serve(
        &self,
        ctx: &Ctx,
        public: &Public,
        state: &State,
        records: &Records,
    ) -> Result<Job, Abort> {
        let job = Job::receive(ctx, public, records).await?;
        inversion::spend_index(ctx, &job)?;
        // A presignature is tied to its signers, so any others have to work together now.
        let presignature = state.presignatures.borrow_mut().remove(&job.index);
        let share = match presignature.filter(|_| job.signers == self.issuance.committee.signers) {
            Some(presignature) => ctx.span("sign", || presignature.sign(public, &job)),
            None => sign::with_the_others(ctx, public, &state.links, &*state.commit, &job).await?,
        };
        ctx.send(ctx.client(), &share).map(|()| job)
    }
}
