//! Who signs what: the scenario keys of all BBS+ protocols.

use std::sync::Arc;

use uclab_blocks::zk::FZk;
use uclab_primitives::bbs::{Scheme, Variant};
use uclab_runtime::PartyId;
use uclab_runtime::load::RequestCost;
use uclab_runtime::registry::{Factory, Invalid, Settings, Spec};

use super::attributes::{self, ATTRIBUTES, Source, variant};
use super::referee;
use super::script::{self, Script};
use super::show::{self, Show};
use crate::Committee;
use crate::committee;
use crate::request;
use crate::request::policy::Policy;

/// Who signs what.
pub(crate) struct Issuance {
    pub(crate) committee: Committee,
    pub(crate) variant: Variant,
    pub(crate) with_client: bool,
    pub(crate) script: Arc<Script>,
    pub(crate) settings: Settings,
    pub(crate) policy: Option<Policy>,
    /// Present if issuance is blind.
    pub(super) proofs: Option<Factory<FZk<blstrs::G1Projective>>>,
    pub(super) show: Option<Show>,
}

pub(crate) fn declare(spec: Spec) -> Spec {
    spec.with(attributes::declare)
        .key(&script::SIGNATURES)
        .with(show::declare)
        .with(request::declare)
        .with(referee::declare)
}

pub(crate) fn declare_threshold(spec: Spec) -> Spec {
    spec.with(committee::declare::<blstrs::G2Projective>).with(declare).with(script::declare)
}

/// A blind lean signature has one more attribute, the blinding.
pub(crate) fn scheme(settings: &Settings) -> Scheme {
    let (variant, attributes) = (variant(settings), settings.read(&ATTRIBUTES));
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
        let script = Arc::new(Script::plan(settings, &committee, policy.as_ref(), source)?);
        let proofs = policy.as_ref().map(|_| settings.resolve(&())).transpose()?;
        let (variant, settings) = (variant(settings), settings.for_the_run());
        Ok(Self { committee, variant, with_client, script, settings, policy, proofs, show })
    }

    pub(crate) fn parties(&self) -> Vec<PartyId> {
        self.committee
            .servers()
            .into_iter()
            .chain(self.with_client.then_some(PartyId::CLIENT))
            .collect()
    }

    /// Roughly what the tables of the generators and one request take up.
    pub(crate) fn memory(&self) -> u64 {
        let attributes = self.settings.read(&ATTRIBUTES) as u64;
        // At most 66 points have a table of half a megabyte, and making those takes a few more.
        let tables = (attributes + 2).min(66) * 550_000 + 4_000_000;
        tables + 1000 * attributes * u64::from(self.committee.t)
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
        let attributes = self.settings.read(&ATTRIBUTES) as u64;
        let t = u64::from(self.committee.t);
        let mut cost = RequestCost::among(t);
        cost.memory += (t + 1) * (1300 + 64 * attributes);
        cost.traffic += t * (150 + 32 * attributes);
        cost.computation += 250_000 + 50_000 * attributes;
        cost.artifact = 1700 + 300 * attributes;
        cost
    }
}
