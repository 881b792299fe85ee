//! The protocol's declarations, and the course of a run.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use group::GroupEncoding;
use k256::ecdsa::Signature;
use k256::{ProjectivePoint, Scalar};
use rand_core::Rng;
use serde_json::{Value, json};
use uclab_blocks::commit::{self, Commit};
use uclab_blocks::committee::{self, Committee};
use uclab_blocks::{keygen, mul};
use uclab_primitives::sharing::Quorum;
use uclab_runtime::load::{RequestCost, ignore_refills};
use uclab_runtime::registry::{Experiment, Finding, Invalid, Parameter, Protocol, Settings, Spec};
use uclab_runtime::uc::Comparison;
use uclab_runtime::{Abort, Ctx, Env, Outputs, PartyId, Requirement};

use crate::inverse::{self, Inverse};
use crate::links::Links;
use crate::presign::Presignature;
use crate::{KeyShare, attacks, load, presign, sign, worlds};

const INVALID_SIGNATURE: Finding =
    Finding::damage("invalid-signature", "An honest party accepted a signature that is not valid");

const PRESIGNATURE_HELD: Requirement =
    Requirement::new("presignature-held", "A signer has not used its presignature yet");

/// The protocol `dkls19`.
pub struct Dkls19;

pub(crate) struct Run {
    pub(crate) committee: Committee,
    /// How many a run makes one after another.
    signatures: u64,
    pub(crate) settings: Settings,
}

/// The servers after the setup.
pub(crate) struct Deployment {
    pub(crate) keys: Outputs<KeyShare>,
    pub(crate) links: Outputs<Links>,
    inverse: Box<dyn Inverse>,
    commit: Rc<dyn Commit>,
}

impl Deployment {
    pub(crate) async fn presign(&self, ctx: &Ctx, signers: &Quorum) -> Result<Presignature, Abort> {
        presign::presign(
            ctx,
            self.keys.own(ctx)?,
            self.links.own(ctx)?,
            signers,
            &*self.inverse,
            &*self.commit,
        )
        .await
    }
}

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
            .with(load::declare)
            .with(attacks::declare)
            .requirement(&PRESIGNATURE_HELD)
            .finding(INVALID_SIGNATURE)
            .layer(worlds::LAYER)
            .layer(keygen::LAYER)
            .layer(commit::LAYER)
            .phase("setup")
            .phase("presign")
            .phase("sign")
    }

    fn plan(&self, settings: &mut Settings) -> Result<Box<dyn Experiment>, Invalid> {
        Ok(Box::new(Run::plan(settings)?))
    }
}

impl Run {
    pub(crate) fn plan(settings: &mut Settings) -> Result<Self, Invalid> {
        let committee = Committee::plan(settings)?;
        let signatures = committee.plan_requests(settings, "params.signatures");
        mul::plan(settings);
        commit::plan(settings);
        settings.will_read("realize.inv");
        settings.will_read("params.presign");
        ignore_refills(settings);
        Ok(Self { committee, signatures, settings: settings.for_the_run() })
    }

    pub(crate) fn signers(&self) -> Vec<PartyId> {
        committee::parties(&self.committee.signers)
    }

    pub(crate) fn messages(&self, env: &Env) -> impl Iterator<Item = [u8; 32]> + use<> {
        let mut rng = env.rng("messages");
        (0..self.signatures).map(move |_| {
            let mut message = [0; 32];
            rng.fill_bytes(&mut message);
            message
        })
    }

    /// The `setup` phase.
    pub(crate) fn deploy(&self, env: &mut Env, keys: Outputs<KeyShare>) -> Deployment {
        let multiplier = mul::realize(env, &self.settings);
        let links = env.phase("setup", &self.committee.servers(), async |ctx| {
            Links::set_up(ctx, &*multiplier).await
        });
        let commit = commit::realize(env, &self.settings);
        Deployment {
            keys,
            links,
            inverse: inverse::realize(env, &self.settings, commit.clone()),
            commit,
        }
    }

    pub(crate) fn sign(
        &self,
        env: &mut Env,
        servers: &Deployment,
        message: &[u8],
    ) -> Outputs<Signature> {
        let presign = async |ctx: &Ctx| servers.presign(ctx, &self.committee.signers).await;
        if self.settings.choice("params.presign") == "none" {
            return env.phase("sign", &self.signers(), async |ctx| {
                sign::sign(ctx, presign(ctx).await?, message).await
            });
        }
        let ready = env.phase("presign", &self.signers(), async |ctx| {
            let presignature = presign(ctx).await?;
            ctx.stored(3 * size_of::<Scalar>());
            Ok(Cell::new(Some(presignature)))
        });
        env.phase("sign", &self.signers(), async |ctx| {
            // Of an equivocator's two copies, only the first finds it.
            let presignature = ctx.require(&PRESIGNATURE_HELD, ready.own(ctx)?.take(), None)?;
            sign::sign(ctx, presignature, message).await
        })
    }

    /// Signs the messages one after another, with any refreshes between them. Returns the artifacts.
    fn sign_all(
        &self,
        env: &mut Env,
        servers: &mut Deployment,
        public_key: ProjectivePoint,
    ) -> Vec<Value> {
        let mut artifacts = Vec::new();
        for (done, message) in (0u64..).zip(self.messages(env)) {
            let counts = [done.saturating_sub(1), done];
            match self.committee.refresh(env, &self.settings, &servers.keys, counts) {
                Some(keys) if keys.complete() => *servers = self.deploy(env, keys),
                Some(_) => break,
                None => {}
            }
            if !servers.links.complete() {
                break;
            }
            let outputs = self.sign(env, servers, &message);
            let accepted = Vec::from_iter(outputs.honest().map(|(_, signature)| *signature));
            referee(env, &public_key, &message, &accepted);
            let encoded = env.collect(&outputs, |signature| hex::encode(signature.to_der()));
            artifacts.extend(encoded.honest().next().map(|(_, der)| artifact(&message, der)));
        }
        artifacts
    }

    /// The same for a workload.
    fn serve(
        &self,
        env: &mut Env,
        servers: &Deployment,
        public_key: ProjectivePoint,
    ) -> Vec<Value> {
        if !servers.links.complete() {
            return Vec::new();
        }
        let signers = load::Signers {
            run: self,
            servers,
            public_key,
            corrupt: env.corrupt(),
            saw_invalid: Cell::new(false),
            artifacts: env.keeps_artifacts().then(RefCell::default),
        };
        env.serve(&signers);
        if signers.saw_invalid.get() {
            env.confirm(INVALID_SIGNATURE);
        }
        signers.artifacts.unwrap_or_default().into_inner()
    }
}

pub(crate) fn artifact(message: &[u8], der: &str) -> Value {
    json!({ "message": hex::encode(message), "der": der })
}

/// Judges what honest parties have accepted as signatures on `message`.
pub(crate) fn referee(
    env: &mut Env,
    public_key: &ProjectivePoint,
    message: &[u8],
    accepted: &[Signature],
) {
    if !env.can_referee() {
        return;
    }
    if accepted.iter().any(|signature| !sign::verifies(public_key, message, signature)) {
        env.confirm(INVALID_SIGNATURE);
    }
    if accepted.windows(2).any(|pair| pair[0] != pair[1]) {
        env.confirm(keygen::DISAGREEMENT);
    }
}

impl Experiment for Run {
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
        let ahead = self.settings.choice("params.presign") == "ahead";
        let presigning = ahead.then(|| {
            "presigning shows R before the message, which the paper's proof does not cover".into()
        });
        mul::caveats(&self.settings).into_iter().chain(presigning).collect()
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

    fn admit_workload(&self) -> Result<(), Invalid> {
        if self.settings.choice("params.presign") != "none" {
            let cause =
                "a presignature is tied to one signer set, and a workload's clients choose theirs";
            return Err(Invalid::new("params.presign", cause, "remove one of the two"));
        }
        self.committee.admit_workload()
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
        let mut servers = self.deploy(env, keys);
        let signatures = match env.workload() {
            Some(_) => self.serve(env, &servers, public_key),
            None => self.sign_all(env, &mut servers, public_key),
        };
        keygen::referee(env, &servers.keys, self.committee.t);
        env.publish("public_key", hex::encode(public_key.to_bytes()).into());
        env.publish("signatures", Value::Array(signatures));
    }
}
