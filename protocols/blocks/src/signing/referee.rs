//! Judges the signatures that clients accept, and those that an attack comes up with.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use uclab_runtime::deployment::{Referee, Request};
use uclab_runtime::registry::{Finding, Spec};
use uclab_runtime::{Env, Outputs, codec};

use super::deployment::{Outcome, Signers, Wanted};
use super::scheme::Scheme;

const FORGERY: Finding = Finding::win(
    "forgery",
    "The adversary has a valid signature on a message that was never asked for",
);
const INVALID_SIGNATURE: Finding =
    Finding::damage("invalid-signature", "An honest client accepted a signature that is not valid");

/// An attack's claim to have a signature on a message that was never asked for.
pub struct Forgery<Signature> {
    /// The message.
    pub message: Vec<u8>,
    /// The signature on it.
    pub signature: Signature,
}

pub(super) fn declare(spec: Spec) -> Spec {
    spec.finding(FORGERY).finding(INVALID_SIGNATURE)
}

pub(super) struct Judge<'a, S: Scheme> {
    scheme: &'a S,
    key: S::Group,
    /// If there is an adversary, the messages that clients wanted or honest servers were told.
    asked_for: BTreeSet<Vec<u8>>,
    artifacts: Vec<Value>,
}

impl<'a, S: Scheme> Judge<'a, S> {
    pub(super) fn new(scheme: &'a S, key: S::Group) -> Self {
        Self { scheme, key, asked_for: BTreeSet::new(), artifacts: Vec::new() }
    }

    /// Judges the attack's claims, and publishes the signatures.
    pub(super) fn finish(self, env: &mut Env) {
        for Forgery { message, signature } in env.claims::<Forgery<S::Signature>>() {
            if !self.asked_for.contains(&message)
                && self.scheme.verifies(&self.key, &message, &signature)
            {
                env.confirm(FORGERY);
            }
        }
        env.publish("public_key", hex::encode(group::GroupEncoding::to_bytes(&self.key)).into());
        env.publish("signatures", self.artifacts.into());
    }
}

impl<S: Scheme> Referee<Signers<'_, S>> for Judge<'_, S> {
    fn watch(
        &mut self,
        env: &mut Env,
        request: &Request<Option<Wanted>>,
        outputs: &Outputs<Outcome<S::Signature>>,
    ) {
        let Some((client, Some(Wanted { message, .. }))) = request.inputs.last() else { return };
        if env.has_adversary() {
            self.asked_for.insert(message.clone());
            for (_, outcome) in outputs.honest() {
                if let Outcome::Served(message) = outcome {
                    self.asked_for.insert(message.clone());
                }
            }
        }
        let Some(Outcome::Signed(signature)) = outputs.get(*client) else { return };
        if outputs.is_honest(*client) && !self.scheme.verifies(&self.key, message, signature) {
            env.confirm(INVALID_SIGNATURE);
        }
        if env.keeps_artifacts() {
            let signature = hex::encode(codec::encode(signature));
            self.artifacts.push(json!({ "message": hex::encode(message), "signature": signature }));
        }
    }
}
