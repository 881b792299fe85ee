//! Who signs what: the scenario keys of all BBS+ protocols.

use uclab_primitives::bbs::{Scheme, Variant};
use uclab_runtime::PartyId;
use uclab_runtime::load::RequestCost;
use uclab_runtime::registry::{Invalid, Parameter, Settings, Spec};

use super::attributes::{self, Source, variant};
use super::referee;
use super::script::{self, Script};
use super::show::{self, Show};
use crate::committee::{self, Committee};
use crate::request;
use crate::request::policy::Policy;

/// Who signs what.
pub(crate) struct Issuance {
    pub(crate) committee: Committee,
    pub(crate) variant: Variant,
    pub(crate) with_client: bool,
    pub(crate) script: Script,
    pub(crate) settings: Settings,
    pub(crate) policy: Option<Policy>,
    pub(super) show: Option<Show>,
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

    pub(crate) fn parties(&self) -> Vec<PartyId> {
        self.committee
            .servers()
            .into_iter()
            .chain(self.with_client.then_some(PartyId::CLIENT))
            .collect()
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
