//! Section 5.2: the Dodis-Yampolskiy VRF, evaluated obliviously. The proof for the input m is
//! `g1 / (x + m)`, and the value is its pairing with g2.
//!
//! Departure: it is strongly blind signing with no messages and with the servers' e fixed at 0, so
//! that the client's offset is the input. That hands out signatures with a chosen e, so the key is
//! the VRF's own and never a BBS+ key.

mod deployment;
mod evaluation;
#[cfg(test)]
mod tests;

use uclab_blocks::{keygen, mul};
use uclab_primitives::bbs::{Scheme, Variant};
use uclab_runtime::load::{RequestCost, ignore_refills};
use uclab_runtime::registry::{Experiment, Invalid, Parameter, Protocol, Settings, Spec};
use uclab_runtime::{Env, Outputs, PartyId};

use self::deployment::{Evaluators, INVALID_PROOF, Judge};
use super::{inversion, links};
use crate::KeyShare;
use crate::committee::{self, Committee};
use crate::issuance::artifacts;
use crate::public::Public;
use crate::request;

/// The protocol `vrf`.
pub struct Vrf;

struct Run {
    committee: Committee,
    evaluations: u64,
    settings: Settings,
}

impl Protocol for Vrf {
    fn spec(&self) -> Spec {
        let evaluations = "Random inputs per run, one after another";
        Spec::new(
            "vrf",
            "The threshold Dodis-Yampolskiy VRF, on an input that the servers do not see",
        )
        .with(committee::declare::<blstrs::G2Projective>)
        .parameter(Parameter::integer("evaluations", 0..=1 << 24, 1, evaluations))
        .with(request::declare)
        .with(links::declare)
        .with(inversion::declare)
        .with(evaluation::declare)
        .finding(INVALID_PROOF)
        .phase("evaluate")
        .deployment()
    }

    fn plan(&self, settings: &mut Settings) -> Result<Box<dyn Experiment>, Invalid> {
        links::plan(settings);
        ignore_refills(settings);
        let committee = Committee::plan(settings)?;
        let evaluations = committee.plan_requests(settings, "params.evaluations");
        Ok(Box::new(Run { committee, evaluations, settings: settings.for_the_run() }))
    }
}

impl Experiment for Run {
    fn parties(&self) -> Vec<PartyId> {
        [self.committee.servers(), vec![PartyId::CLIENT]].concat()
    }

    fn memory(&self) -> u64 {
        self.committee.memory() + links::memory(&self.committee, &self.settings)
    }

    fn report_memory(&self) -> u64 {
        self.evaluations * (3000 + 400 * u64::from(self.committee.t))
    }

    fn messages(&self) -> u64 {
        self.committee.messages(self.evaluations, links::MESSAGES_PER_PAIR)
    }

    fn caveats(&self) -> Vec<String> {
        mul::caveats(&self.settings)
    }

    fn admit_live(&self) -> Result<(), Invalid> {
        mul::admit_live(&self.settings)
    }

    fn request_cost(&self) -> RequestCost {
        let t = u64::from(self.committee.t);
        let mut cost = RequestCost::among(t);
        cost.computation += 250_000;
        cost.artifact = 2000;
        // Each signer has a product with every other, and two with the client.
        mul::add_request_cost(&self.settings, t * (t + 1), &mut cost);
        cost
    }

    fn tolerates(&self, corrupt: &[PartyId]) -> bool {
        self.committee.tolerates(corrupt)
    }

    fn run(&self, env: &mut Env) {
        let keys = self.committee.generate_key(env, &self.settings);
        self.evaluate_all(env, &keys);
        keygen::referee(env, &keys, self.committee.t);
    }
}

impl Run {
    fn evaluate_all(&self, env: &mut Env, keys: &Outputs<KeyShare>) {
        let Some(key) = keygen::public_key(env, keys) else { return };
        let public = Public::new(env, &self.committee, Scheme::new(Variant::Lean, 0), key);
        env.publish("public_key", artifacts::point(&key));
        let links = links::set_up(env, &self.settings, &self.committee, keys, true);
        if !links.complete() {
            return;
        }
        let Self { committee, evaluations, settings } = self;
        let evaluators =
            Evaluators { committee, settings, evaluations: *evaluations, public: &public };
        let mut judge = Judge { public: &public, artifacts: Vec::new() };
        env.drive(&evaluators, links, &mut judge);
        env.publish("evaluations", judge.artifacts.into());
    }
}
