//! The protocol's declarations, and the course of a run.

use group::GroupEncoding;
use k256::{ProjectivePoint, Scalar};
use serde_json::Value;
use uclab_blocks::committee::{self, Committee};
use uclab_blocks::{commit, keygen, mul};
use uclab_runtime::load::{RequestCost, ignore_refills};
use uclab_runtime::registry::{Experiment, Invalid, Parameter, Protocol, Settings, Spec};
use uclab_runtime::uc::Comparison;
use uclab_runtime::{Env, PartyId};

use crate::deployment::{self, Plan, Signers};
use crate::referee::{self, Judge};
use crate::{attacks, client, inverse, presign, sign, worlds};

/// The protocol `dkls19`.
pub struct Dkls19;

impl Protocol for Dkls19 {
    fn spec(&self) -> Spec {
        let signatures = "Signatures per run, one after another, on random messages";
        let presign = "`ahead` does all but the last round in a phase of its own, before the message is known";
        Spec::new("dkls19", "Threshold ECDSA on secp256k1 (Doerner, Kondi, Lee and shelat)")
            .with(committee::declare::<ProjectivePoint>)
            .parameter(Parameter::integer("signatures", 0..=1 << 24, 1, signatures))
            .parameter(Parameter::choice("presign", &["none", "ahead"], presign))
            .with(mul::declare_batched::<Scalar>)
            .with(inverse::declare)
            .with(commit::declare)
            .with(presign::declare)
            .with(sign::declare)
            .with(client::declare)
            .with(attacks::declare)
            .with(deployment::declare)
            .with(referee::declare)
            .layer(worlds::LAYER)
            .layer(keygen::LAYER)
            .layer(commit::LAYER)
            .phase("setup")
            .phase("presign")
            .phase("sign")
            .deployment()
    }

    fn plan(&self, settings: &mut Settings) -> Result<Box<dyn Experiment>, Invalid> {
        Ok(Box::new(plan(settings)?))
    }
}

pub(crate) fn plan(settings: &mut Settings) -> Result<Plan, Invalid> {
    let committee = Committee::plan(settings)?;
    let signatures = committee.plan_requests(settings, "params.signatures");
    mul::plan(settings);
    commit::plan(settings);
    settings.will_read("realize.inv");
    settings.will_read("params.presign");
    ignore_refills(settings);
    Ok(Plan { committee, signatures, settings: settings.for_the_run() })
}

impl Experiment for Plan {
    fn parties(&self) -> Vec<PartyId> {
        self.committee.servers()
    }

    fn memory(&self) -> u64 {
        let [n, t] = [self.committee.n, self.committee.t].map(u64::from);
        self.committee.memory() + mul::memory(&self.settings, n * n / 2, 2 * t * t)
    }

    fn report_memory(&self) -> u64 {
        self.signatures * (3000 + 800 * u64::from(self.committee.t))
    }

    fn caveats(&self) -> Vec<String> {
        let mut caveats = mul::caveats(&self.settings);
        if self.presigns_ahead() {
            caveats.push(
                "presigning shows R before the message, which the paper's proof does not cover"
                    .into(),
            );
        }
        if self.presigns_ahead() && self.settings.has_workload() {
            caveats.push(
                "only the usual signers presign ahead; any others do it for each request".into(),
            );
        }
        caveats
    }

    fn admit_live(&self) -> Result<(), Invalid> {
        mul::admit_live(&self.settings)
    }

    fn messages(&self) -> u64 {
        const MESSAGES_PER_PAIR: u64 = 14;
        self.committee.messages(self.signatures, MESSAGES_PER_PAIR)
    }

    fn request_cost(&self) -> RequestCost {
        let t = u64::from(self.committee.t);
        let mut cost = RequestCost::among(t);
        cost.computation += 1_000_000;
        cost.artifact = 700;
        // Each pair of signers has four products.
        mul::add_request_cost(&self.settings, 2 * t * (t - 1), &mut cost);
        cost
    }

    fn tolerates(&self, corrupt: &[PartyId]) -> bool {
        self.committee.tolerates(corrupt)
    }

    fn comparison(&self, layer: &str) -> Result<Box<dyn Comparison + '_>, Invalid> {
        Ok(match layer {
            "ecdsa" => Box::new(worlds::Worlds(self)),
            _ => self.committee.comparison::<ProjectivePoint>(layer, &self.settings),
        })
    }

    fn run(&self, env: &mut Env) {
        let keys = self.committee.generate_key(env, &self.settings);
        let Some(public_key) = keygen::public_key(env, &keys) else {
            return keygen::referee(env, &keys, self.committee.t);
        };
        let servers = self.set_up(env, &keys);
        let mut judge = Judge { public_key, artifacts: Vec::new() };
        env.drive(&Signers { plan: self, public_key }, servers, &mut judge);
        keygen::referee(env, &keys, self.committee.t);
        env.publish("public_key", hex::encode(public_key.to_bytes()).into());
        env.publish("signatures", Value::Array(judge.artifacts));
    }
}
