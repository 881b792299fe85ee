//! What all BBS+ protocols have in common: their scenario keys, and what a run is to do.

pub(crate) mod artifacts;
pub(crate) mod attributes;
mod load;
mod referee;
mod run;
mod script;
mod show;

use attributes::{Source, variant};
pub use referee::Forgery;
use script::Script;
use show::Show;
use uclab_primitives::bbs::{Scheme, Variant};
use uclab_runtime::load::RequestCost;
use uclab_runtime::registry::{Invalid, Parameter, Settings, Spec};
use uclab_runtime::uc::Endings;
use uclab_runtime::{Abort, Ctx, Env, Outputs, PartyId};

use crate::KeyShare;
use crate::committee::{self, Committee};
use crate::public::{Credential, Public};
use crate::request::policy::Policy;
use crate::request::{self, Job, Order};

/// Who signs what.
pub(crate) struct Issuance {
    pub(crate) committee: Committee,
    pub(crate) variant: Variant,
    pub(crate) with_client: bool,
    pub(crate) script: Script,
    pub(crate) settings: Settings,
    pub(crate) policy: Option<Policy>,
    show: Option<Show>,
}

/// How a party's part in a `sign` phase ends.
#[derive(Clone, PartialEq)]
pub(crate) enum Done {
    /// A server has answered this request.
    Served(Job),
    Holds(Credential),
}

/// What sets one protocol apart.
pub(crate) trait Signing {
    /// The parties' state after the setup.
    type State;

    /// The phases between `keygen` and `sign`, and how they end. There is a state only if every
    /// honest party got through.
    fn setup(&self, env: &mut Env, keys: &Outputs<KeyShare>) -> (Option<Self::State>, Endings<()>);

    /// One party's code for a `sign` phase. It takes from `order` only what is its own input.
    async fn sign(
        &self,
        ctx: &Ctx,
        public: &Public,
        state: &Self::State,
        order: &Order,
    ) -> Result<Done, Abort>;

    /// See [`uclab_runtime::load::Service::batch`].
    fn batch(&self) -> Option<u64> {
        None
    }

    /// See [`uclab_runtime::load::Service::refill`].
    async fn refill(
        &self,
        _: &Ctx,
        _: &Self::State,
        _number: u64,
        _needed: u64,
    ) -> Result<(), Abort> {
        Ok(())
    }
}

pub(crate) fn declare(spec: Spec) -> Spec {
    let signatures = "Requests per run, one after another";
    spec.with(attributes::declare)
        .parameter(Parameter::integer("signatures", 0..=1 << 24, 1, signatures))
        .with(show::declare)
        .with(request::declare)
        .with(referee::declare)
}

pub(crate) fn declare_threshold(spec: Spec) -> Spec {
    spec.with(committee::declare::<blstrs::G2Projective>)
        .with(declare)
        .with(script::declare)
        .with(crate::attacks::declare)
}

/// A blind lean signature has one more attribute, the blinding.
pub(crate) fn scheme(settings: &Settings) -> Scheme {
    let (variant, attributes) = (variant(settings), settings.integer::<usize>("params.attributes"));
    let blind = settings.get("params.blind").is_some_and(|blind| blind != "none");
    Scheme::new(variant, attributes + usize::from(blind && !variant.has_s()))
}

impl Issuance {
    pub(crate) fn plan(settings: &mut Settings, with_client: bool) -> Result<Self, Invalid> {
        let committee = Committee::plan(settings)?;
        Self::plan_for(committee, settings, with_client)
    }

    pub(crate) fn plan_for(
        committee: Committee,
        settings: &mut Settings,
        with_client: bool,
    ) -> Result<Self, Invalid> {
        let source = Source::plan(settings)?;
        let show = Show::plan(settings, with_client)?;
        let policy = Policy::plan(settings, &committee)?;
        if policy.is_some() && !with_client {
            let cause = "blind issuance needs a client to hide the attributes";
            return Err(Invalid::new("params.blind", cause, r#"set receiver = "client""#));
        }
        let script = Script::plan(settings, &committee, policy.as_ref(), source)?;
        let (variant, settings) = (variant(settings), settings.for_the_run());
        Ok(Self { committee, variant, with_client, script, settings, policy, show })
    }

    pub(crate) fn admit_workload(&self) -> Result<(), Invalid> {
        let is_strong = self.settings.get("params.blind").is_some_and(|blind| blind == "strong");
        let has_authorities = self.policy.as_ref().is_some_and(Policy::has_authorities);
        let obstacles = [
            (!self.with_client, "params.receiver", "its requests come from clients"),
            (self.script.is_scripted(), "request.1.index", "it makes the requests itself"),
            (self.show.is_some(), "params.disclose", "it has no phase after a request"),
            (is_strong, "params.blind", "its clients have no OT setup"),
            (has_authorities, "params.authorities", "any t servers must be able to sign"),
        ];
        match obstacles.into_iter().find(|(applies, ..)| *applies) {
            Some((_, key, why)) => Err(Invalid::new(
                key,
                format!("this does not go with a workload: {why}"),
                "remove one of the two",
            )),
            None => self.committee.admit_workload(),
        }
    }

    pub(crate) fn parties(&self) -> Vec<PartyId> {
        self.and_client(self.committee.servers())
    }

    pub(crate) fn and_client(&self, mut servers: Vec<PartyId>) -> Vec<PartyId> {
        servers.extend(self.with_client.then_some(PartyId::CLIENT));
        servers
    }

    /// Roughly what key generation and one request take up.
    pub(crate) fn memory(&self) -> u64 {
        let attributes: u64 = self.settings.integer("params.attributes");
        1000 * attributes * u64::from(self.committee.t) + self.committee.memory()
    }

    pub(crate) fn report_memory(&self) -> u64 {
        let per_phase = 1400 + 400 * u64::from(self.committee.t);
        self.script.count() * (per_phase + self.request_cost().artifact)
    }

    /// `rounds` are those among the signers of a request.
    pub(crate) fn messages(&self, rounds: u64) -> u64 {
        self.committee.messages(self.script.count(), rounds)
    }

    /// Without anything that signers say to each other.
    pub(crate) fn request_cost(&self) -> RequestCost {
        let attributes: u64 = self.settings.integer("params.attributes");
        let t = u64::from(self.committee.t);
        let mut cost = RequestCost::among(t);
        cost.memory += (t + 1) * (1300 + 64 * attributes);
        cost.traffic += t * (150 + 32 * attributes);
        cost.computation += 250_000 + 50_000 * attributes;
        cost.artifact = 1700 + 300 * attributes;
        cost
    }
}

impl Done {
    pub(crate) fn credential(&self) -> Option<&Credential> {
        if let Self::Holds(credential) = self { Some(credential) } else { None }
    }
}
