//! Construction 1 over the ideal F_Prep, against F_tsig (Appendix H), with the simulator of
//! Appendix I.
//!
//! Departure: the paper's functionality has no client. Here a client's request stands for the
//! signers' inputs, and the client gets the output.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use blstrs::{G2Projective, Scalar};
use ff::Field;
use uclab_primitives::bbs::Signature;
use uclab_primitives::sharing::Quorum;
use uclab_runtime::adversary::Decision;
use uclab_runtime::registry::{Invalid, Layer};
use uclab_runtime::uc::{
    Comparison, Ending, Endings, Failure, Functionality, Hooks, IdealWorld, Observation, Side,
    Simulator, World,
};
use uclab_runtime::{Env, PartyId};

use super::Run;
use crate::committee;
use crate::issuance::SignOutcome;
use crate::prep::{CorruptTuple, Presignature};
use crate::request::public::{Credential, Public};
use crate::request::{Job, SignInput};
use crate::worlds::dummies::Dummies;
use crate::worlds::{self, Input, Output, RealWorld};

pub(super) const LAYER: Layer = Layer::new(
    "tsig",
    "Online signing against F_tsig, with the simulator of Appendix I",
    &[("realize.keygen", "ideal"), ("realize.prep", "ideal")],
);

pub(super) const BLIND_LAYER: Layer = Layer::new(
    "blind",
    worlds::blind::SUMMARY,
    &[("realize.keygen", "ideal"), ("realize.prep", "ideal"), ("realize.zk", "ideal")],
);

pub(super) struct Worlds<'a>(&'a Run);

impl<'a> Worlds<'a> {
    pub(super) fn new(run: &'a Run) -> Result<Self, Invalid> {
        worlds::admit(&run.issuance).map(|()| Self(run))
    }
}

impl Comparison for Worlds<'_> {
    fn observe(&self, side: Side, env: &mut Env) -> Observation {
        let issuance = &self.0.issuance;
        let mut real = RealWorld::new(issuance, self.0);
        if side == Side::Real {
            return worlds::environment(issuance, &mut real, env);
        }
        let dummies = Dummies::new(env.corrupt(), issuance.with_client);
        let f = FTsig(Rc::new(RefCell::new(State { dummies, signed: Vec::new() })));
        let simulator = TsigSimulator { hosted: real, tuples: env.host(Tuples::default()) };
        worlds::environment(issuance, &mut IdealWorld(f, simulator), env)
    }
}

struct State {
    dummies: Dummies,
    signed: Vec<Credential>,
}

/// F_tsig, and the simulator's handle on it. The key and the signatures are the simulator's to
/// make; what the functionality guarantees is that nothing else verifies.
#[derive(Clone)]
struct FTsig(Rc<RefCell<State>>);

impl FTsig {
    fn agree(&self, server: PartyId, job: &Job) {
        self.0.borrow_mut().dummies.agree(server, job);
    }

    /// Steps 3 and 4 of Signing.
    fn sign(&self, job: &Job, credential: &Credential) {
        let state = &mut *self.0.borrow_mut();
        if state.dummies.may_sign(job) && credential.messages == job.messages {
            state.dummies.record(credential.clone());
            state.signed.push(credential.clone());
        }
    }

    fn deliver(&self, party: PartyId, wanted: &Ending<Output>, key: G2Projective) {
        self.0.borrow_mut().dummies.deliver(party, wanted, key);
    }
}

impl Functionality for FTsig {
    type Input = Input;
    type Output = Output;
    type Leak = (Input, Self);

    fn activate(&mut self, input: &Input) -> Self::Leak {
        let state = &mut *self.0.borrow_mut();
        state.dummies.activate(input);
        if let Input::Verify(credential) = input {
            state.dummies.verdict(state.signed.contains(credential));
        }
        (input.clone(), self.clone())
    }

    fn endings(&mut self) -> Endings<Output> {
        self.0.borrow_mut().dummies.endings()
    }
}

/// What the hosted F_Prep has handed out.
#[derive(Default)]
struct Tuples {
    /// In this activation.
    honest: BTreeMap<PartyId, [Scalar; 5]>,
    corrupt: BTreeMap<(u64, Quorum, PartyId), [Scalar; 5]>,
}

impl Hooks for Tuples {
    fn decide(&mut self, decision: &mut Decision) {
        let party = decision.party();
        self.honest.extend(decision.value::<Presignature>().map(|tuple| (party, tuple.to_array())));
    }

    fn decided(&mut self, decision: &mut Decision) {
        if let Some(CorruptTuple { index, signers, signer, tuple }) = decision.value() {
            self.corrupt
                .insert((*index, signers.clone(), PartyId::server(*signer)), tuple.to_array());
        }
    }
}

impl Tuples {
    /// Step 3: the signature that the signers would make if all were honest.
    fn signature(&self, public: &Public, job: &Job) -> Option<Credential> {
        let mut sums = [Scalar::ZERO; 5];
        for signer in committee::parties(&job.signers) {
            let corrupt = self.corrupt.get(&(job.index, job.signers.clone(), signer));
            let tuple = self.honest.get(&signer).or(corrupt)?;
            sums.iter_mut().zip(tuple).for_each(|(sum, share)| *sum += share);
        }
        let [a, e, s, delta, alpha] = sums;
        let a = (job.base(public) * a + public.scheme.times_h0(&alpha))
            * delta.invert().into_option()?;
        let signature = Signature { a, e, s: public.scheme.variant().has_s().then_some(s) };
        let credential = Credential { messages: job.messages.clone(), signature };
        public.verifies(&credential).then_some(credential)
    }
}

struct TsigSimulator<'a> {
    hosted: RealWorld<'a, Run>,
    tuples: Rc<RefCell<Tuples>>,
}

impl TsigSimulator<'_> {
    /// The requests that the hosted honest signers took a presignature for.
    fn jobs(&self, order: &SignInput, endings: &Endings<Output>) -> Vec<(PartyId, Job)> {
        let job = |&server: &PartyId| match endings[&server].output() {
            Some(Output::Signed(SignOutcome::Served(job))) => (server, job.clone()),
            _ => (server, order.at(server).job()),
        };
        self.tuples.borrow().honest.keys().map(job).collect()
    }
}

impl Simulator<FTsig> for TsigSimulator<'_> {
    fn simulate(
        &mut self,
        env: &mut Env,
        (input, f): (Input, FTsig),
    ) -> Result<Endings<Output>, Failure> {
        self.tuples.borrow_mut().honest.clear();
        let endings = match input {
            Input::Verify(_) => Endings::new(),
            _ => self.hosted.activate(env, &input)?,
        };
        let mut signature = None;
        if let (Input::Sign(order), Some((public, _))) = (&input, &self.hosted.deployed) {
            let jobs = self.jobs(order, &endings);
            jobs.iter().for_each(|(server, job)| f.agree(*server, job));
            for (_, job) in jobs.iter().take(1) {
                signature = self.tuples.borrow().signature(public, job);
                signature.iter().for_each(|signature| f.sign(job, signature));
            }
        }
        for (&party, ending) in endings.iter().filter(|(party, _)| !env.is_corrupt(**party)) {
            match (ending.output(), &self.hosted.deployed) {
                // The set I: those that did not get the honest signature get an abort.
                (Some(Output::Signed(SignOutcome::Credential(own))), Some((public, _)))
                    if Some(own) != signature.as_ref() =>
                {
                    if public.verifies(own) {
                        return Err(Failure("a party obtained another valid signature"));
                    }
                    f.deliver(party, &Ending::Abort, *public.key.point());
                }
                (Some(&Output::Key(key)), _) => f.deliver(party, ending, key),
                _ => f.deliver(party, ending, group::Group::identity()),
            }
        }
        Ok(endings)
    }
}
