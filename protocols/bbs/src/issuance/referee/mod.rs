//! Judges what the parties of a run end with, and what an attack claims.

mod grants;
#[cfg(test)]
mod tests;

use blstrs::Scalar;
use uclab_blocks::keygen::DISAGREEMENT;
use uclab_primitives::bbs::Signature;
use uclab_runtime::registry::{Finding, Spec};
use uclab_runtime::{Env, Outputs, PartyId};

use self::grants::Grants;
use super::Done;
use crate::public::{Credential, Public};
use crate::request::{Job, Order, Records};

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

pub(super) struct Referee<'a> {
    public: &'a Public,
    with_client: bool,
    corrupt: Vec<PartyId>,
    /// Without an adversary, every signature is an honest party's output for its own request.
    /// Then nothing has to be kept, and a long workload needs no memory for it.
    counts_signatures: bool,
    grants: Grants,
    /// The valid signatures that any party has ended with.
    signatures: Vec<Credential>,
    /// The scripted requests so far.
    requests: u64,
    saw_invalid: bool,
}

impl<'a> Referee<'a> {
    /// `None` if the run cannot be refereed.
    pub(super) fn new(env: &Env, public: &'a Public, with_client: bool) -> Option<Self> {
        env.can_referee().then(|| Self {
            public,
            with_client,
            corrupt: env.corrupt(),
            counts_signatures: env.has_adversary(),
            grants: Grants::default(),
            signatures: Vec::new(),
            requests: 0,
            saw_invalid: false,
        })
    }

    /// Takes note of how the part of `party` has ended in the request with the number `request`.
    pub(super) fn note(
        &mut self,
        request: u64,
        party: PartyId,
        order: &Order,
        done: Option<&Done>,
    ) {
        let is_honest = !self.corrupt.contains(&party);
        if let Some(credential) = done.and_then(Done::credential) {
            if !self.public.verifies(credential) {
                self.saw_invalid |= is_honest;
            } else if self.counts_signatures {
                self.signatures.push(credential.clone());
            }
        }
        if !self.counts_signatures {
            return;
        }
        let asked = |order: &Order| Job {
            index: order.index,
            signers: order.signers.clone(),
            messages: order.messages.clone(),
            commitment: None,
        };
        if order.servers().iter().all(|server| self.corrupt.contains(server)) {
            // Corrupt signers who only do as they are asked have forged nothing.
            let records = order.messages.iter().copied().enumerate().collect();
            return self.grants.add(request, asked(order), records);
        }
        let job = match done {
            _ if !is_honest => return,
            Some(Done::Served(job)) => job.clone(),
            // Without a client, a signer gives its share before it knows how the phase ends.
            _ if !self.with_client => asked(order.at(party)),
            _ => return,
        };
        let records = self.known_to(party, &job, order);
        self.grants.add(request, job, records);
    }

    /// The attributes that `server` has seen in `job`, or has checked against its own records.
    fn known_to(&self, server: PartyId, job: &Job, order: &Order) -> Records {
        let clear = (Job::first_in_the_clear(self.public)..).zip(job.messages.iter().copied());
        let policy = self.public.blind.iter().map(|blind| &blind.policy);
        let vouched = policy.flat_map(|policy| policy.records(server, &order.messages));
        clear.chain(vouched).collect()
    }

    /// Takes note of how a scripted request has ended for all of its parties.
    pub(super) fn watch(&mut self, env: &mut Env, order: &Order, outputs: &Outputs<Done>) {
        self.requests += 1;
        for party in outputs.endings(|_| ()).into_keys() {
            self.note(self.requests, party, order, outputs.get(party));
        }
        let accepted = Vec::from_iter(outputs.honest().filter_map(|(_, done)| done.credential()));
        if accepted.windows(2).any(|pair| pair[0] != pair[1]) {
            env.confirm(DISAGREEMENT);
        }
    }

    pub(super) fn judge(mut self, env: &mut Env) {
        if self.saw_invalid {
            env.confirm(INVALID_SIGNATURE);
        }
        let claims = env.claims().into_iter().map(|Forgery(claim)| claim);
        self.signatures.extend(claims.filter(|claim| self.public.verifies(claim)));
        if !self.grants.cover(&self.signatures) {
            env.confirm(FORGERY);
        }
    }
}
