//! The course of a run, from key generation to artifacts.

use std::cell::RefCell;

use blstrs::G2Projective;
use serde_json::Value;
use uclab_blocks::{keygen, zk};
use uclab_runtime::{Abort, Ctx, Env, Outputs, PartyId, Phase};

use super::referee::Referee;
use super::{Done, Issuance, Signing, artifacts, attributes, load, scheme};
use crate::KeyShare;
use crate::public::Public;
use crate::request::Order;
use crate::request::blind::Blind;

impl Issuance {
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
            let referee = referee.as_mut().map(RefCell::new);
            let credentials = env.keeps_artifacts().then(|| RefCell::new(&mut credentials));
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
                if let Some(referee) = &mut referee {
                    referee.watch(env, order, &outputs);
                }
                credentials.extend(self.issued(env, order, &outputs));
                let show =
                    self.show.as_ref().zip(public.standard.as_ref()).filter(|_| outputs.complete());
                presentations.extend(
                    show.and_then(|(show, standard)| show.run(env, standard, order, &outputs)),
                );
            }
            signed = [signed[1], signed[1] + orders.len() as u64];
        }
        if let Some(referee) = referee {
            referee.judge(env);
        }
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
