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

use uclab_blocks::keygen;
use uclab_primitives::bbs::{Scheme, Variant};
use uclab_runtime::load::{RequestCost, ignore_refills};
use uclab_runtime::registry::{Experiment, Invalid, Key, Protocol, Settings, Spec};
use uclab_runtime::{Env, Outputs, PartyId};

use self::deployment::{Evaluators, INVALID_PROOF, Judge};
use super::{inversion, links};
use crate::Committee;
use crate::KeyShare;
use crate::committee;
use crate::issuance::artifacts;
use crate::request;
use crate::request::public::Public;

const EVALUATIONS: Key<u64> =
    Key::integer("evaluations", 0..=1 << 24, 1).doc("Random inputs per run, one after another");

/// The protocol `vrf`.
pub struct Vrf;

struct Run {
    committee: Committee,
    evaluations: u64,
    links: links::Realizations,
}

impl Protocol for Vrf {
    fn spec(&self) -> Spec {
        Spec::new(
            "vrf",
            "The threshold Dodis-Yampolskiy VRF, on an input that the servers do not see",
        )
        .with(committee::declare::<blstrs::G2Projective>)
        .key(&EVALUATIONS)
        .with(request::declare)
        .with(links::declare)
        .with(inversion::declare)
        .with(evaluation::declare)
        .finding(INVALID_PROOF)
        .phase("evaluate")
        .deployment()
    }

    fn plan(&self, settings: &mut Settings) -> Result<Box<dyn Experiment>, Invalid> {
        ignore_refills(settings);
        let committee = Committee::plan(settings)?;
        let evaluations = committee.plan_requests(settings, &EVALUATIONS);
        // Each signer has a product with every other, and two with the client.
        let t = u64::from(committee.t);
        let links = links::Realizations::plan(settings, &committee, t * (t + 1))?;
        Ok(Box::new(Run { committee, evaluations, links }))
    }
}

impl Experiment for Run {
    fn parties(&self) -> Vec<PartyId> {
        [self.committee.servers(), vec![PartyId::CLIENT]].concat()
    }

    fn report_memory(&self) -> u64 {
        self.evaluations * (3000 + 400 * u64::from(self.committee.t))
    }

    fn messages(&self) -> u64 {
        self.committee.messages(self.evaluations, links::MESSAGES_PER_PAIR)
    }

    fn request_cost(&self) -> RequestCost {
        let t = u64::from(self.committee.t);
        let mut cost = RequestCost::among(t);
        cost.computation += 250_000;
        cost.artifact = 2000;
        cost
    }

    fn tolerates(&self, corrupt: &[PartyId]) -> bool {
        self.committee.tolerates(corrupt)
    }

    fn run(&self, env: &mut Env) {
        let keys = self.committee.generate_key(env);
        self.evaluate_all(env, &keys);
        keygen::referee(env, &keys, self.committee.t);
    }
}

impl Run {
    fn evaluate_all(&self, env: &mut Env, keys: &Outputs<KeyShare>) {
        let Some(key) = keygen::public_key(env, keys) else { return };
        let public = Public::new(env, &self.committee, Scheme::new(Variant::Lean, 0), key);
        env.publish("public_key", artifacts::point(&key));
        let links = links::set_up(env, &self.links, &self.committee, keys, true);
        if !links.complete() {
            return;
        }
        let Self { committee, evaluations, links: realizations } = self;
        let evaluators =
            Evaluators { committee, realizations, evaluations: *evaluations, public: &public };
        let mut judge = Judge { public: &public, artifacts: Vec::new() };
        env.drive(&evaluators, links, &mut judge);
        env.publish("evaluations", judge.artifacts.into());
    }
}
