//! The course of a run, from key generation to artifacts.

use blstrs::G2Projective;
use serde_json::Value;
use uclab_blocks::keygen;
use uclab_runtime::deployment::{Referee, Request};
use uclab_runtime::{Env, Outputs};

use super::deployment::{Input, Issuer, Output};
use super::plan::{Issuance, scheme};
use super::referee::Judge;
use super::signing::{SetUp, SigningCode};
use super::{artifacts, attributes, show};
use crate::KeyShare;
use crate::request::blind::Blind;
use crate::request::public::Public;

/// Sees how each request ends.
struct Witness<'a> {
    issuance: &'a Issuance,
    judge: Judge<'a>,
    credentials: Vec<Value>,
    presentations: Vec<Value>,
}

impl Issuance {
    pub(crate) fn public(&self, env: &mut Env, key: G2Projective) -> Public {
        let blind = self.policy.clone().zip(self.proofs.as_ref());
        let blind = blind.map(|(policy, proofs)| Blind { policy, proofs: proofs.build(env) });
        let standard = attributes::standard(&self.settings, key);
        let scheme =
            standard.as_ref().map_or_else(|| scheme(&self.settings), |own| own.scheme().clone());
        Public { blind, standard, ..Public::new(env, &self.committee, scheme, key) }
    }

    /// A whole run.
    pub(crate) fn run(&self, env: &mut Env, code: &impl SigningCode) {
        let keys = self.committee.generate_key(env);
        self.run_with(env, code, &keys);
        keygen::referee(env, &keys, self.committee.t);
    }

    /// All that follows key generation.
    pub(crate) fn run_with(
        &self,
        env: &mut Env,
        code: &impl SigningCode,
        keys: &Outputs<KeyShare>,
    ) {
        let Some(key) = keygen::public_key(env, keys) else { return };
        let public = self.public(env, key);
        let mut witness = Witness {
            issuance: self,
            judge: Judge::new(env, &public),
            credentials: Vec::new(),
            presentations: Vec::new(),
        };
        if let SetUp { states: Some(states), batch, public_shares, .. } = code.set_up(env, keys, 0)
        {
            public.public_shares.replace(public_shares);
            env.drive(
                &Issuer { issuance: self, code, public: &public, batch },
                states,
                &mut witness,
            );
        }
        witness.judge.finish(env);
        artifacts::publish(env, &public, witness.credentials);
        if self.show.is_some() {
            env.publish("presentations", witness.presentations.into());
        }
    }
}

impl<Code: SigningCode> Referee<Issuer<'_, Code>> for Witness<'_> {
    fn watch(&mut self, env: &mut Env, request: &Request<Input>, outputs: &Outputs<Output>) {
        if let Some((_, Input::Show(holder))) = request.inputs.last() {
            let shown = outputs.select(&[show::VERIFIER], |output| match output {
                Output::Shown(shown) => shown.clone(),
                _ => None,
            });
            let artifact = holder.judge(env, &shown);
            return self.presentations.extend(artifact.filter(|_| env.keeps_artifacts()));
        }
        self.judge.watch(env, request, outputs);
        if env.keeps_artifacts() {
            self.credentials.extend(issued(self.issuance, request, outputs));
        }
    }
}

/// The signature that a request gave. What a cheating signer keeps for itself does not count.
fn issued(
    issuance: &Issuance,
    request: &Request<Input>,
    outputs: &Outputs<Output>,
) -> Option<Value> {
    let orders = Vec::from_iter(request.inputs.iter().filter_map(|(_, input)| input.order()));
    let all_corrupt = request.members().iter().all(|&party| !outputs.is_honest(party));
    let counts = |party| issuance.with_client || all_corrupt || outputs.is_honest(party);
    let mut counted = outputs.iter().filter(|&(party, _)| counts(party));
    let credential = counted.find_map(|(_, output)| output.signed()?.credential())?;
    Some(artifacts::credential(&issuance.settings, &orders, credential))
}
