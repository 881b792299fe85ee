//! Section 5.2: the Dodis-Yampolskiy VRF, evaluated obliviously. The proof for the input m is
//! `g1 / (x + m)`, and the value is its pairing with g2.
//!
//! Departure: it is strongly blind signing with no messages and with the servers' e fixed at 0, so
//! that the client's offset is the input. That hands out signatures with a chosen e, so the key is
//! the VRF's own and never a BBS+ key.

mod evaluation;
#[cfg(test)]
mod tests;

use blstrs::{Compress, G1Projective, Gt, Scalar};
use ff::Field;
use group::Group;
use serde_json::json;
use uclab_blocks::keygen;
use uclab_blocks::wire;
use uclab_primitives::bbs::{Scheme, Variant};
use uclab_runtime::registry::{Experiment, Finding, Invalid, Parameter, Protocol, Settings, Spec};
use uclab_runtime::{Env, Outputs, PartyId};

use self::evaluation::{evaluate, serve};
use super::{inversion, links};
use crate::KeyShare;
use crate::committee::{self, Committee};
use crate::issuance::artifacts;
use crate::public::Public;
use crate::request::{self, Order};

const INVALID_PROOF: Finding =
    Finding::damage("invalid-proof", "An honest client accepted a proof that is not valid");

/// The protocol `vrf`.
pub struct Vrf;

struct Run {
    committee: Committee,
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
    }

    fn plan(&self, settings: &mut Settings) -> Result<Box<dyn Experiment>, Invalid> {
        if settings.integer::<u64>("params.refresh") > 0 {
            return Err(Invalid::new("params.refresh", "the VRF has no refresh", "remove it"));
        }
        links::plan(settings);
        settings.will_read("params.evaluations");
        let committee = Committee::plan(settings)?;
        Ok(Box::new(Run { committee, settings: settings.for_the_run() }))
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
        self.evaluations() * (3000 + 400 * u64::from(self.committee.t))
    }

    fn messages(&self) -> u64 {
        self.committee.messages(self.evaluations(), links::MESSAGES_PER_PAIR)
    }

    fn caveats(&self) -> Vec<String> {
        uclab_blocks::mul::caveats(&self.settings)
    }

    fn admit_live(&self) -> Result<(), Invalid> {
        uclab_blocks::mul::admit_live(&self.settings)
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
    fn evaluations(&self) -> u64 {
        self.settings.integer("params.evaluations")
    }

    fn evaluate_all(&self, env: &mut Env, keys: &Outputs<KeyShare>) {
        let Some(key) = keygen::public_key(env, keys) else { return };
        let public = Public::new(&self.committee, Scheme::new(Variant::Lean, 0), key);
        env.publish("public_key", artifacts::point(&key));
        let links = links::set_up(env, &self.settings, &self.committee, keys, true);
        if !links.complete() {
            return;
        }
        let (mut rng, mut evaluations) = (env.rng("inputs"), Vec::new());
        for index in 0..self.evaluations() {
            let (order, input) = (
                Order::new(index, self.committee.signers.clone(), Vec::new()),
                Scalar::random(&mut rng),
            );
            let members = [order.servers(), vec![PartyId::CLIENT]].concat();
            let outputs = env.phase("evaluate", &members, async |ctx| match ctx.me() {
                PartyId::CLIENT => {
                    evaluate(ctx, &public, links.own(ctx)?, &order, input).await.map(Some)
                }
                _ => serve(ctx, &public, links.own(ctx)?).await.map(|()| None),
            });
            if let Some(Some((proof, _))) = outputs.get(PartyId::CLIENT)
                && env.can_referee()
                && !env.is_corrupt(PartyId::CLIENT)
                && !public.key.divides(&G1Projective::generator(), proof, &input)
            {
                env.confirm(INVALID_PROOF);
            }
            let public_part =
                |(proof, value): &(G1Projective, Gt)| (wire::Point(*proof), compressed(value));
            let outputs = env.collect(&outputs, |output| output.as_ref().map(public_part));
            let Some(Some((proof, value))) = outputs.get(PartyId::CLIENT) else { continue };
            let (input, proof) = (artifacts::scalar(&input), artifacts::point(&proof.0));
            evaluations.push(json!({ "input": input, "proof": proof, "value": value }));
        }
        env.publish("evaluations", evaluations.into());
    }
}

/// The identity, which no valid proof gives, has no compressed form.
fn compressed(value: &Gt) -> String {
    let mut bytes = Vec::new();
    if !bool::from(value.is_identity()) {
        value.write_compressed(&mut bytes).expect("a vector takes any bytes");
    }
    hex::encode(bytes)
}
