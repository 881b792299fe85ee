//! The protocol's declarations, and the course of a run.

use group::GroupEncoding;
use k256::{ProjectivePoint, Scalar};
use serde_json::Value;
use uclab_blocks::committee::{self, Committee};
use uclab_blocks::{commit, keygen, mul};
use uclab_runtime::load::{RequestCost, ignore_refills};
use uclab_runtime::registry::{Experiment, Invalid, Key, Protocol, Settings, Spec};
use uclab_runtime::uc::Comparison;
use uclab_runtime::{Env, PartyId};

use crate::deployment::{self, Plan, Signers};
use crate::referee::{self, Judge};
use crate::{attacks, client, inverse, presign, sign, worlds};

const SIGNATURES: Key<u64> = Key::integer("signatures", 0..=1 << 24, 1)
    .doc("Signatures per run, one after another, on random messages");
const PRESIGN: Key<&str> = Key::choice("presign", &["none", "ahead"])
    .doc("`ahead` does all but the last round in a phase of its own, before the message is known");

/// The protocol `dkls19`.
pub struct Dkls19;

impl Protocol for Dkls19 {
    fn spec(&self) -> Spec {
        Spec::new("dkls19", "Threshold ECDSA on secp256k1 (Doerner, Kondi, Lee and shelat)")
            .with(committee::declare::<ProjectivePoint>)
            .key(&SIGNATURES)
            .key(&PRESIGN)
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
    ignore_refills(settings);
    let [n, t] = [committee.n, committee.t].map(u64::from);
    // Each pair of signers has four products.
    let demand = mul::Demand {
        setups: n * n / 2,
        open_products: 2 * t * t,
        products_per_request: 2 * t * (t - 1),
    };
    let multiplier = settings.resolve(&demand)?;
    let presigns_ahead = settings.read(&PRESIGN) == "ahead";
    if presigns_ahead {
        settings.caveat(
            "presigning shows R before the message, which the paper's proof does not cover",
        );
    }
    if presigns_ahead && settings.has_workload() {
        settings.caveat("only the usual signers presign ahead; any others do it for each request");
    }
    Ok(Plan {
        signatures: committee.plan_requests(settings, &SIGNATURES),
        committee,
        presigns_ahead,
        multiplier,
        commit: settings.resolve(&())?,
        inverse: settings.resolve(&())?,
    })
}

impl Experiment for Plan {
    fn parties(&self) -> Vec<PartyId> {
        self.committee.servers()
    }

    fn report_memory(&self) -> u64 {
        self.signatures * (3000 + 800 * u64::from(self.committee.t))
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
        cost
    }

    fn tolerates(&self, corrupt: &[PartyId]) -> bool {
        self.committee.tolerates(corrupt)
    }

    fn comparison(&self, _: &str) -> Result<Box<dyn Comparison + '_>, Invalid> {
        Ok(Box::new(worlds::Worlds(self)))
    }

    fn run(&self, env: &mut Env) {
        let keys = self.committee.generate_key(env);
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
