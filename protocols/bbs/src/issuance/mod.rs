//! What all BBS+ protocols have in common: the course of a run from key generation to artifacts.

pub(crate) mod artifacts;
pub(crate) mod attributes;
mod load;
mod referee;
mod script;
mod show;

use attributes::{Source, variant};
use blstrs::G2Projective;
pub use referee::Forgery;
use referee::Referee;
use script::Script;
use serde_json::Value;
use show::Show;
use uclab_blocks::{keygen, zk};
use uclab_primitives::bbs::{Scheme, Variant};
use uclab_runtime::registry::{Invalid, Parameter, Settings, Spec};
use uclab_runtime::uc::Endings;
use uclab_runtime::{Abort, Ctx, Env, Outputs, PartyId, Phase};

use crate::KeyShare;
use crate::committee::{self, Committee};
use crate::public::{Credential, Public};
use crate::request::blind::{Blind, Policy};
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
        let (variant, settings) = (variant(settings), settings.clone());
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
        let [signatures, attributes]: [u64; 2] =
            ["params.signatures", "params.attributes"].map(|key| self.settings.integer(key));
        signatures * (1500 + 300 * attributes + 400 * u64::from(self.committee.t))
    }

    pub(crate) fn public(&self, env: &mut Env, key: G2Projective) -> Public {
        let blind = self
            .policy
            .clone()
            .map(|policy| Blind { policy, proofs: zk::realize_direct(env, &self.settings) });
        let standard = attributes::standard(&self.settings, key);
        let scheme =
            standard.as_ref().map_or_else(|| scheme(&self.settings), |own| own.scheme().clone());
        let clients = env.workload().map_or(1, |workload| workload.clients.len() as u64);
        Public { blind, standard, clients, ..Public::new(&self.committee, scheme, key) }
    }

    /// One `sign` phase per order, all at the same time.
    pub(crate) fn sign_phases(
        &self,
        env: &mut Env,
        orders: &[Order],
        code: impl AsyncFn(&Ctx, &Order) -> Result<Done, Abort>,
    ) -> Vec<Outputs<Done>> {
        let phase = |order: &Order| {
            Phase::new("sign", &self.and_client(order.servers())).after(order.offset)
        };
        env.phases(&Vec::from_iter(orders.iter().map(phase)), async |ctx, k| {
            code(ctx, &orders[k]).await
        })
    }

    /// A whole run.
    pub(crate) fn run(&self, env: &mut Env, protocol: &impl Signing) {
        let keys = self.committee.generate_key(env, &self.settings);
        self.run_with(env, protocol, &keys);
        keygen::referee(env, &keys, self.committee.t);
    }

    /// All that follows key generation.
    pub(crate) fn run_with(
        &self,
        env: &mut Env,
        protocol: &impl Signing,
        keys: &Outputs<KeyShare>,
    ) {
        let Some(key) = keygen::public_key(env, keys) else { return };
        let public = self.public(env, key);
        let (mut referee, mut credentials) =
            (Referee::new(env, &public, self.with_client), Vec::new());
        let (mut state, mut presentations) = (protocol.setup(env, keys).0, Vec::new());
        if let Some(state) = state.take_if(|_| env.workload().is_some()) {
            let (referee, credentials) =
                ((&mut referee).into(), env.keeps_artifacts().then(|| (&mut credentials).into()));
            env.serve(&load::Issuer {
                issuance: self,
                protocol,
                public: &public,
                state: &state,
                referee,
                credentials,
            });
        }
        let (mut refreshed, mut signed) = (None, [0, 0]);
        for orders in self.script.groups(env.rng("messages")) {
            if state.is_some()
                && let Some(new) = self.committee.refresh(
                    env,
                    &self.settings,
                    refreshed.as_ref().unwrap_or(keys),
                    signed,
                )
            {
                state = new.complete().then(|| protocol.setup(env, &new).0).flatten();
                refreshed = Some(new);
            }
            let Some(state) = &state else { break };
            let sign =
                async |ctx: &Ctx, order: &Order| protocol.sign(ctx, &public, state, order).await;
            for (order, outputs) in orders.iter().zip(self.sign_phases(env, &orders, sign)) {
                referee.watch(env, order, &outputs);
                credentials.extend(self.issued(env, order, &outputs));
                let show =
                    self.show.as_ref().zip(public.standard.as_ref()).filter(|_| outputs.complete());
                presentations.extend(
                    show.and_then(|(show, standard)| show.run(env, standard, order, &outputs)),
                );
            }
            signed = [signed[1], signed[1] + orders.len() as u64];
        }
        referee.judge(env);
        artifacts::publish(env, &public, credentials);
        if self.show.is_some() {
            env.publish("presentations", presentations.into());
        }
    }

    /// The signature that a phase gave. What a cheating signer keeps for itself does not count.
    fn issued(&self, env: &mut Env, order: &Order, outputs: &Outputs<Done>) -> Option<Value> {
        let artifact = |done: &Done| {
            done.credential().map(|c| artifacts::credential(&self.settings, order, c).to_string())
        };
        let artifacts = env.collect(outputs, artifact);
        let all_corrupt = order.servers().iter().all(|&party| env.is_corrupt(party));
        let counts = |party| party == PartyId::CLIENT || all_corrupt || !env.is_corrupt(party);
        artifacts
            .iter()
            .filter(|&(party, _)| counts(party))
            .find_map(|(_, text)| text.as_ref()?.parse().ok())
    }
}

impl Done {
    pub(crate) fn credential(&self) -> Option<&Credential> {
        if let Self::Holds(credential) = self { Some(credential) } else { None }
    }
}
