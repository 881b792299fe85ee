//! The functionality. As in F_tsig, the key is the simulator's to make. What it guarantees is that
//! the adversary learns nothing of an honest client's hidden attributes, and that each request of a
//! corrupt one gives one signature, on the attributes that the honest servers have vouched for.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use blstrs::{G2Projective, Scalar};
use ff::Field;
use group::Group;
use uclab_primitives::bbs::{PublicKey, Scheme, Signature};
use uclab_runtime::uc::{Ending, Endings, Functionality};
use uclab_runtime::{Env, PartyId, Rng};

use crate::committee;
use crate::issuance::{self, Issuance, SignOutcome};
use crate::request::policy::Policy;
use crate::request::public::Credential;
use crate::request::{Job, SignInput};
use crate::worlds::environment::{Input, Output, VERIFIER};

struct State {
    scheme: Scheme,
    policy: Policy,
    /// Whether the servers do not even see e.
    is_strong: bool,
    corrupt: Vec<PartyId>,
    rng: Rng,
    secret: Scalar,
    order: Option<SignInput>,
    /// Each honest server's indices so far.
    used: BTreeSet<(PartyId, u64)>,
    /// The honest servers that have agreed in this activation, and whose word is not used up.
    agreed: BTreeMap<PartyId, Job>,
    /// The attributes on which a corrupt client is owed a signature that it has not shown yet.
    owed: Vec<Vec<Scalar>>,
    signed: Vec<Credential>,
    endings: Endings<Output>,
}

/// The functionality, and the simulator's handle on it.
#[derive(Clone)]
pub(super) struct FBlind(Rc<RefCell<State>>);

impl State {
    /// Whether all honest signers have agreed to `job`. That is good for one signature.
    fn use_agreement(&mut self, job: &Job) -> bool {
        let signers = committee::parties(&job.signers);
        let honest = Vec::from_iter(signers.iter().filter(|signer| !self.corrupt.contains(signer)));
        let all_agree = honest.iter().all(|signer| self.agreed.get(signer) == Some(job));
        self.agreed.retain(|_, own| own != job);
        all_agree
    }

    fn verifies(&mut self, credential: &Credential) -> bool {
        let (Credential { messages, signature }, key) =
            (credential, PublicKey::new(G2Projective::generator() * self.secret));
        if !self.signed.contains(credential)
            && self.scheme.verify(&key, messages, signature)
            && let Some(position) = self.owed.iter().position(|owed| owed == messages)
        {
            self.owed.swap_remove(position);
            self.signed.push(credential.clone());
        }
        self.signed.contains(credential)
    }

    /// What the adversary sees of an honest client's `order`.
    fn hide(&self, order: &SignInput) -> SignInput {
        let mut seen = SignInput { octets: Vec::new(), ..order.clone() };
        seen.messages[..self.policy.hidden].fill(Scalar::ZERO);
        let vouched = self.corrupt.iter().filter(|party| party.number().is_some());
        for (position, value) in
            vouched.flat_map(|&server| self.policy.records(server, &order.messages))
        {
            seen.messages[position] = value;
        }
        seen
    }
}

impl FBlind {
    pub(super) fn new(env: &Env, issuance: &Issuance, policy: Policy) -> Self {
        Self(Rc::new(RefCell::new(State {
            scheme: issuance::scheme(&issuance.settings),
            policy,
            is_strong: issuance.settings.choice("params.blind") == "strong",
            corrupt: env.corrupt(),
            rng: env.rng("F_Blind"),
            secret: Scalar::ZERO,
            order: None,
            used: BTreeSet::new(),
            agreed: BTreeMap::new(),
            owed: Vec::new(),
            signed: Vec::new(),
            endings: Endings::new(),
        })))
    }

    /// Ends an honest party without an output, or with the key that has this `secret`.
    pub(super) fn end(&self, party: PartyId, secret: Ending<Scalar>) {
        let state = &mut *self.0.borrow_mut();
        let ending = secret.map(|secret| {
            state.secret = secret;
            Output::Key(G2Projective::generator() * secret)
        });
        state.endings.insert(party, ending);
    }

    /// An honest server takes on `job`. Only a corrupt client can make that differ from the
    /// environment's order, and no index is taken twice.
    pub(super) fn serve(&self, server: PartyId, job: &Job) {
        let state = &mut *self.0.borrow_mut();
        let is_ordered = state.order.as_ref().is_some_and(|order| {
            (order.index, &order.signers) == (job.index, &job.signers)
                && order.messages[state.policy.hidden..] == job.messages
        });
        let mut ending = Ending::Abort;
        if (is_ordered || state.corrupt.contains(&PartyId::CLIENT))
            && state.used.insert((server, job.index))
        {
            state.agreed.insert(server, job.clone());
            ending = Ending::Output(Output::Signed(SignOutcome::Served(job.clone())));
        }
        state.endings.insert(server, ending);
    }

    /// Gives an honest client its signature for `job`, with the `e` that the servers have seen, if they have.
    pub(super) fn sign(&self, job: &Job, e: Scalar) {
        let state = &mut *self.0.borrow_mut();
        let order = state.order.clone().filter(|_| state.use_agreement(job));
        let [own_e, blinding] = [(); 2].map(|()| Scalar::random(&mut state.rng));
        let e = if state.is_strong { own_e } else { e };
        let inverse = (state.secret + e).invert().into_option();
        let ending = order.zip(inverse).map_or(
            Ending::Abort,
            |(SignInput { mut messages, .. }, inverse)| {
                // The lean variant has no s, and signs the blinding as one more attribute.
                let s = state.scheme.variant().has_s().then_some(blinding);
                messages.extend(s.is_none().then_some(blinding));
                let signature = Signature { a: state.scheme.base(&messages, s) * inverse, e, s };
                let credential = Credential { messages, signature };
                state.signed.push(credential.clone());
                Ending::Output(Output::Signed(SignOutcome::Credential(credential)))
            },
        );
        state.endings.insert(PartyId::CLIENT, ending);
    }

    /// A corrupt client says what it has hidden in `job`: the attributes, and then the blinding.
    pub(super) fn grant(&self, job: &Job, opening: &[Scalar]) {
        let state = &mut *self.0.borrow_mut();
        let (Some(order), Some((blinding, hidden))) = (&state.order, opening.split_last()) else {
            return;
        };
        let honest = state.policy.authorities().filter(|server| !state.corrupt.contains(server));
        let is_on_record = honest
            .flat_map(|server| state.policy.records(server, &order.messages))
            .all(|(position, value)| hidden.get(position) == Some(&value));
        if is_on_record && state.use_agreement(job) {
            let blinding = (!state.scheme.variant().has_s()).then_some(*blinding);
            state.owed.push([hidden, &job.messages, blinding.as_slice()].concat());
        }
    }
}

impl Functionality for FBlind {
    type Input = Input;
    type Output = Output;
    /// `None` for a verification, which is the functionality's alone.
    type Leak = (Option<Input>, Self);

    fn activate(&mut self, input: &Input) -> Self::Leak {
        let state = &mut *self.0.borrow_mut();
        let leak = match input {
            Input::KeyGen => Some(Input::KeyGen),
            Input::Sign(order) => {
                (state.order, state.agreed) = (Some(order.clone()), BTreeMap::new());
                let is_own = state.corrupt.contains(&PartyId::CLIENT);
                Some(Input::Sign(if is_own { order.clone() } else { state.hide(order) }))
            }
            Input::Verify(credential) => {
                let verdict = Output::Valid(state.verifies(credential));
                state.endings.insert(VERIFIER, Ending::Output(verdict));
                None
            }
        };
        (leak, self.clone())
    }

    fn endings(&mut self) -> Endings<Output> {
        std::mem::take(&mut self.0.borrow_mut().endings)
    }
}
