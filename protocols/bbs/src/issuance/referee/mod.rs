//! Judges what the parties of a run end with, and what an attack claims.

mod grants;
#[cfg(test)]
mod tests;

use blstrs::Scalar;
use uclab_blocks::keygen::DISAGREEMENT;
use uclab_primitives::bbs::Signature;
use uclab_runtime::deployment::Request;
use uclab_runtime::registry::{Finding, Spec};
use uclab_runtime::{Env, Outputs};

use self::grants::Grants;
use super::deployment::{Input, Output};
use super::signing::{Part, SignOutcome};
use crate::request::public::{Credential, Public};
use crate::request::{Job, Records};

const FORGERY: Finding = Finding::win(
    "forgery",
    "There is a valid signature beyond the one that honest servers gave for each request",
);
const INVALID_SIGNATURE: Finding =
    Finding::damage("invalid-signature", "An honest party accepted a signature that is not valid");

/// An attack's claim to have forged a signature.
pub struct Forgery(pub(crate) Credential);

impl Forgery {
    /// The claim that `signature` is valid for `messages`, and was not issued for any request.
    pub fn new(messages: Vec<Scalar>, signature: Signature) -> Self {
        Self(Credential { messages, signature })
    }
}

pub(super) fn declare(spec: Spec) -> Spec {
    spec.finding(FORGERY).finding(DISAGREEMENT).finding(INVALID_SIGNATURE)
}

pub(super) struct Judge<'a> {
    public: &'a Public,
    /// Without an adversary, every signature is an honest party's output for its own request.
    /// Then nothing has to be kept, and a long workload needs no memory for it.
    counts_signatures: bool,
    grants: Grants,
    /// The valid signatures that any party has ended with.
    signatures: Vec<Credential>,
    /// The requests so far.
    requests: u64,
}

impl<'a> Judge<'a> {
    pub(super) fn new(env: &Env, public: &'a Public) -> Self {
        Self {
            public,
            counts_signatures: env.has_adversary(),
            grants: Grants::default(),
            signatures: Vec::new(),
            requests: 0,
        }
    }

    /// Takes note of how a request for a signature has ended for all of its parties.
    pub(super) fn watch(
        &mut self,
        env: &mut Env,
        request: &Request<Input>,
        outputs: &Outputs<Output>,
    ) {
        let credential = |output| Output::signed(output)?.credential();
        for (party, output) in outputs.iter() {
            let Some(credential) = credential(output) else { continue };
            let is_valid = self.public.verifies(credential);
            if !is_valid && outputs.is_honest(party) {
                env.confirm(INVALID_SIGNATURE);
            } else if is_valid && self.counts_signatures {
                self.signatures.push(credential.clone());
            }
        }
        let accepted =
            Vec::from_iter(outputs.honest().filter_map(|(_, output)| credential(output)));
        if accepted.windows(2).any(|pair| pair[0] != pair[1]) {
            env.confirm(DISAGREEMENT);
        }
        if self.counts_signatures {
            self.requests += 1;
            self.grant(request, outputs);
        }
    }

    /// Notes what the signers of `request` have agreed to sign.
    fn grant(&mut self, request: &Request<Input>, outputs: &Outputs<Output>) {
        let signers = || request.inputs.iter().filter(|(party, _)| party.number().is_some());
        let clients_order = request.inputs.last().and_then(|(_, input)| input.order());
        let all_corrupt = signers().all(|(signer, _)| !outputs.is_honest(*signer));
        for (signer, input) in signers() {
            let Some(order) = input.order().or(clients_order.map(|order| order.at(*signer))) else {
                continue;
            };
            let records =
                if let Input::Sign(Part::Server(records)) = input { &records[..] } else { &[] };
            let job = match outputs.get(*signer).and_then(Output::signed) {
                // Corrupt signers who only do as they are asked have forged nothing.
                _ if all_corrupt => order.job_behind(self.public, None),
                _ if !outputs.is_honest(*signer) => continue,
                Some(SignOutcome::Served(job)) => job.clone(),
                // Without a client, a signer gives its share before it knows how the phase ends.
                // And one that a fault has stopped may have sent its answer just before.
                _ if input.order().is_some() || outputs.was_interrupted(*signer) => {
                    order.job_behind(self.public, None)
                }
                _ => continue,
            };
            let clear = (Job::first_in_the_clear(self.public)..).zip(job.messages.iter().copied());
            let known: Records = clear.chain(records.iter().copied()).collect();
            self.grants.add(self.requests, job, known);
        }
    }

    pub(super) fn finish(mut self, env: &mut Env) {
        let claims = env.claims().into_iter().map(|Forgery(claim)| claim);
        self.signatures.extend(claims.filter(|claim| self.public.verifies(claim)));
        if !self.grants.cover(&self.signatures) {
            env.confirm(FORGERY);
        }
    }
}
