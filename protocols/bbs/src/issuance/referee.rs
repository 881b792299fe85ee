use blstrs::Scalar;
use uclab_blocks::keygen::DISAGREEMENT;
use uclab_primitives::bbs::Signature;
use uclab_runtime::registry::{Finding, Spec};
use uclab_runtime::{Env, Outputs, PartyId};

use super::Done;
use crate::public::{Credential, Public};
use crate::request::{Job, Order, Records};

const FORGERY: Finding = Finding::win(
    "forgery",
    "The adversary has a valid signature on messages that no honest server agreed to sign",
);
const INVALID_SIGNATURE: Finding =
    Finding::damage("invalid-signature", "An honest party accepted a signature that is not valid");

/// An attack's claim to have forged a signature.
pub struct Forgery(pub(crate) Credential);

impl Forgery {
    /// The claim that `signature` is valid for `messages`, which no honest server agreed to sign.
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
    /// `None` if there is nothing to referee.
    corrupt: Option<Vec<PartyId>>,
    /// For each request that an honest server took on, the attributes that it knew.
    agreed: Vec<Records>,
    saw_invalid: bool,
}

impl<'a> Referee<'a> {
    pub(super) fn new(env: &Env, public: &'a Public, with_client: bool) -> Self {
        let corrupt = env.has_adversary().then(|| env.corrupt());
        Self { public, with_client, corrupt, agreed: Vec::new(), saw_invalid: false }
    }

    /// How one party's part in a request ended.
    pub(super) fn note(&mut self, party: PartyId, order: &Order, done: Option<&Done>) {
        if self.corrupt.as_ref().is_none_or(|corrupt| corrupt.contains(&party)) {
            return;
        }
        self.saw_invalid |=
            done.and_then(Done::credential).is_some_and(|own| !self.public.verifies(own));
        let messages = match done {
            Some(Done::Served(job)) => &job.messages,
            // Without a client, a signer gives its share before it knows how the phase ends.
            _ if !self.with_client => &order.at(party).messages,
            _ => return,
        };
        let clear = (Job::first_in_the_clear(self.public)..).zip(messages.iter().copied());
        let policy = self.public.blind.iter().map(|blind| &blind.policy);
        let vouched = policy.flat_map(|policy| policy.records(party, &order.messages));
        self.agreed.push(clear.chain(vouched).collect());
    }

    pub(super) fn watch(&mut self, env: &mut Env, order: &Order, outputs: &Outputs<Done>) {
        outputs
            .endings(|_| ())
            .into_keys()
            .for_each(|party| self.note(party, order, outputs.get(party)));
        let accepted = Vec::from_iter(outputs.honest().filter_map(|(_, done)| done.credential()));
        if env.has_adversary() && accepted.windows(2).any(|pair| pair[0] != pair[1]) {
            env.confirm(DISAGREEMENT);
        }
    }

    pub(super) fn judge(&self, env: &mut Env) {
        if self.saw_invalid {
            env.confirm(INVALID_SIGNATURE);
        }
        let is_forged = |Forgery(claim): &Forgery| {
            let covers =
                |known: &Records| known.iter().all(|(k, value)| claim.messages[*k] == *value);
            self.public.verifies(claim) && !self.agreed.iter().any(covers)
        };
        if env.claims().iter().any(is_forged) {
            env.confirm(FORGERY);
        }
    }
}
