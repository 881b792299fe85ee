//! Judges the signatures that honest parties accept, and keeps them for the artifacts.

use k256::ProjectivePoint;
use k256::ecdsa::Signature;
use serde_json::{Value, json};
use uclab_blocks::keygen::DISAGREEMENT;
use uclab_runtime::deployment::{Referee, Request};
use uclab_runtime::registry::{Finding, Spec};
use uclab_runtime::{Env, Outputs};

use crate::deployment::{Input, Signers};
use crate::sign::verifies;

const INVALID_SIGNATURE: Finding =
    Finding::damage("invalid-signature", "An honest party accepted a signature that is not valid");

pub(crate) fn declare(spec: Spec) -> Spec {
    spec.finding(INVALID_SIGNATURE)
}

pub(crate) struct Judge {
    pub(crate) public_key: ProjectivePoint,
    pub(crate) artifacts: Vec<Value>,
}

impl Referee<Signers<'_>> for Judge {
    fn watch(
        &mut self,
        env: &mut Env,
        request: &Request<Input>,
        outputs: &Outputs<Option<Signature>>,
    ) {
        let message = request.inputs.iter().find_map(|(_, input)| match input {
            Input::Sign { message, .. } | Input::Ask(message) => Some(message),
            _ => None,
        });
        let Some(message) = message else { return };
        let accepted = Vec::from_iter(outputs.honest().filter_map(|(_, signature)| *signature));
        judge(env, &self.public_key, message, &accepted);
        if let Some(signature) = accepted.first().filter(|_| env.keeps_artifacts()) {
            self.artifacts.push(
                json!({ "message": hex::encode(message), "der": hex::encode(signature.to_der()) }),
            );
        }
    }
}

/// Judges what honest parties have accepted as signatures on `message`.
pub(crate) fn judge(
    env: &mut Env,
    public_key: &ProjectivePoint,
    message: &[u8],
    accepted: &[Signature],
) {
    if accepted.iter().any(|signature| !verifies(public_key, message, signature)) {
        env.confirm(INVALID_SIGNATURE);
    }
    if accepted.windows(2).any(|pair| pair[0] != pair[1]) {
        env.confirm(DISAGREEMENT);
    }
}
