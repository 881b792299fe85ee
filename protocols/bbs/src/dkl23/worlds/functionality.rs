//! Functionality 3.1.

use std::cell::RefCell;
use std::rc::Rc;

use blstrs::{G1Projective, G2Projective, Scalar};
use ff::Field;
use group::Group;
use uclab_primitives::bbs::{PublicKey, Scheme};
use uclab_runtime::uc::{Ending, Endings, Functionality};
use uclab_runtime::{Env, PartyId, Rng};

use crate::request::Job;
use crate::request::public::Credential;
use crate::worlds::dummies::Dummies;
use crate::worlds::{Input, Output};

struct State {
    dummies: Dummies,
    scheme: Scheme,
    secret: Scalar,
    rng: Rng,
}

/// Functionality 3.1, and the simulator's handle on it.
#[derive(Clone)]
pub(super) struct FBbs(Rc<RefCell<State>>);

/// What the adversary learns of a signature: A only if the client is corrupt.
#[derive(Clone, Copy)]
pub(super) struct Leakage {
    pub(super) a: Option<G1Projective>,
    pub(super) e: Scalar,
    pub(super) s: Option<Scalar>,
}

impl FBbs {
    pub(super) fn new(env: &Env, scheme: Scheme) -> Self {
        let mut rng = env.rng("F_BBS+");
        let (dummies, secret) = (Dummies::new(env.corrupt(), true), Scalar::random(&mut rng));
        Self(Rc::new(RefCell::new(State { dummies, scheme, secret, rng })))
    }

    pub(super) fn public_key(&self) -> G2Projective {
        G2Projective::generator() * self.0.borrow().secret
    }

    pub(super) fn accept(&self, server: PartyId, job: &Job) {
        self.0.borrow_mut().dummies.agree(server, job);
    }

    /// Signs, if every honest signer has accepted.
    pub(super) fn sign(&self, job: &Job) -> Option<Leakage> {
        let State { dummies, scheme, secret, rng } = &mut *self.0.borrow_mut();
        let signature = dummies.may_sign(job).then(|| scheme.sign(secret, &job.messages, rng))?;
        dummies.record(Credential { messages: job.messages.clone(), signature });
        let a = dummies.is_corrupt(PartyId::CLIENT).then_some(signature.a);
        Some(Leakage { a, e: signature.e, s: signature.s })
    }

    pub(super) fn deliver(&self, party: PartyId, wanted: &Ending<Output>) {
        let key = self.public_key();
        self.0.borrow_mut().dummies.deliver(party, wanted, key);
    }
}

impl Functionality for FBbs {
    type Input = Input;
    type Output = Output;
    type Leak = (Input, Self);

    fn activate(&mut self, input: &Input) -> Self::Leak {
        let key = self.public_key();
        let state = &mut *self.0.borrow_mut();
        state.dummies.activate(input);
        if let Input::Verify(Credential { messages, signature }) = input {
            state.dummies.verdict(state.scheme.verify(&PublicKey::new(key), messages, signature));
        }
        (input.clone(), self.clone())
    }

    fn endings(&mut self) -> Endings<Output> {
        self.0.borrow_mut().dummies.endings()
    }
}
