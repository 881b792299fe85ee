//! The simulator runs the honest parties on a dummy key x', and shows the adversary the functionality's public
//! key. By the time that the last honest signer opens its nonces, the hosted multipliers have shown
//! by how much the adversary's inputs shift the key: by d. The simulator then asks for a signature
//! (A, e, s) and opens to e - d and s. An honest client's verdict is the same under either key. For
//! a corrupt one, the last honest share of R is moved so that the quotient comes out as A.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use blstrs::{G1Projective, G2Projective, Scalar};
use ff::Field;
use group::Group;
use uclab_blocks::commit::hosted as f_com;
use uclab_blocks::keygen::hosted::ProgrammedKey;
use uclab_blocks::mul::hosted_inputs;
use uclab_primitives::bbs::{PublicKey, Scheme};
use uclab_runtime::adversary::{Decision, Packet};
use uclab_runtime::uc::{Ending, Endings, Failure, Hooks, Simulator, World};
use uclab_runtime::{Env, PartyId, codec};

use super::functionality::{FBbs, Leakage};
use crate::dkl23::Run;
use crate::dkl23::inversion::{Masked, OutputShare};
use crate::dkl23::sign::Nonces;
use crate::issuance::SignOutcome;
use crate::request::Job;
use crate::worlds::{Input, Output, RealWorld};

/// The inputs of one kind to the multipliers: each honest signer's, and each corrupt signer's
/// towards each honest one.
#[derive(Default)]
struct Inputs {
    honest: BTreeMap<PartyId, Scalar>,
    corrupt: BTreeMap<(PartyId, PartyId), Scalar>,
}

impl Inputs {
    /// Their sum, if it is the same from the point of view of every honest signer.
    fn sum(&self) -> Option<Scalar> {
        let towards =
            |honest| self.corrupt.iter().filter(|((_, to), _)| to == honest).map(|(_, x)| x).sum();
        let sums: BTreeSet<Scalar> = self.honest.keys().map(towards).collect();
        Some(sums.first().filter(|_| sums.len() == 1)? + self.honest.values().sum::<Scalar>())
    }
}

/// What the simulator has seen of the request under way.
#[derive(Default)]
struct Request {
    job: Option<Job>,
    keys: Inputs,
    rs: Inputs,
    nonces: BTreeMap<PartyId, Option<Nonces>>,
    opened: usize,
    answered: usize,
    programmed: Option<Programmed>,
}

struct Programmed {
    last_opener: PartyId,
    its_share: Nonces,
    sum: Nonces,
    leakage: Leakage,
}

struct Tap {
    f: FBbs,
    key: ProgrammedKey<G2Projective>,
    scheme: Scheme,
    corrupt: Vec<PartyId>,
    request: Request,
}

impl Tap {
    fn honest_signers(&self) -> Option<usize> {
        let signers = self.request.job.as_ref()?.signers.parties().iter();
        Some(signers.filter(|&&signer| !self.corrupt.contains(&PartyId::server(signer))).count())
    }

    /// `None` if the adversary has spoilt the request, and the dummy run can stand as it is.
    fn program_nonces(&self, last_opener: PartyId) -> Option<Programmed> {
        let Request { job, keys, nonces, .. } = &self.request;
        let shift = keys.sum()? - self.key.dummy_secret();
        let (own, zero) = (nonces[&last_opener]?, Nonces { e: Scalar::ZERO, s: Scalar::ZERO });
        let dummy = nonces.values().try_fold(zero, |sum, share| Some(sum.plus((*share)?)))?;
        let leakage = self.f.sign(job.as_ref()?)?;
        let sum = Nonces { e: leakage.e - shift, s: leakage.s.unwrap_or(dummy.s) };
        let its_share = own.plus(Nonces { e: sum.e - dummy.e, s: sum.s - dummy.s });
        Some(Programmed { last_opener, its_share, sum, leakage })
    }

    /// The shares add up to `r * B` and `r * (x' + e)`. This moves the first to the second times A.
    fn correction(&self) -> Option<G1Projective> {
        let Leakage { a, e, s } = self.request.programmed.as_ref()?.leakage;
        let base = self.scheme.base(&self.request.job.as_ref()?.messages, s);
        Some((a? * (self.key.dummy_secret() + e) - base) * self.request.rs.sum()?)
    }
}

impl Hooks for Tap {
    fn packet(&mut self, packet: Packet) -> Packet {
        let (from, request) = (packet.header().from, &mut self.request);
        let honest = !self.corrupt.contains(&from);
        if let (Some(input), &[alice, bob], false) = (
            hosted_inputs::<Scalar>(&packet).and_then(|mut inputs| inputs.pop()),
            packet.members(),
            honest,
        ) {
            let (inputs, to) =
                if from == bob { (&mut request.keys, alice) } else { (&mut request.rs, bob) };
            inputs.corrupt.entry((from, to)).or_insert(input);
        }
        if let Some(value) = f_com::committed_value(&packet) {
            request.nonces.entry(from).or_insert(codec::decode(&value).map(Nonces::from_wire));
        }
        if honest && f_com::is_opening(&packet) {
            request.opened += 1;
            if Some(self.request.opened) == self.honest_signers() {
                self.request.programmed = self.program_nonces(from);
            }
        }
        let packet = match &self.request.programmed {
            Some(opened) => {
                f_com::equivocate(packet, opened.last_opener, &opened.its_share.encode())
            }
            None => self.key.packet(packet),
        };
        packet.edit(|share: &mut OutputShare| {
            self.request.answered += usize::from(honest);
            if honest && Some(self.request.answered) == self.honest_signers() {
                share.r = share.r.plus(self.correction().unwrap_or_else(G1Projective::identity));
            }
        })
    }

    fn decide(&mut self, decision: &mut Decision) {
        self.key.decide(decision);
        let (party, request) = (decision.party(), &mut self.request);
        if let Some(job) = decision.value::<Job>() {
            self.f.accept(party, job);
            request.job = Some(job.clone());
        }
        if let Some(Masked { r, key }) = decision.value() {
            request.rs.honest.insert(party, **r);
            request.keys.honest.insert(party, **key);
        }
        if let (Some(nonces), Some(programmed)) = (decision.value::<Nonces>(), &request.programmed)
        {
            *nonces = programmed.sum;
        }
    }
}

pub(super) struct BbsSimulator<'a> {
    hosted: RealWorld<'a, Run>,
    tap: Rc<RefCell<Tap>>,
}

impl<'a> BbsSimulator<'a> {
    pub(super) fn new(env: &mut Env, hosted: RealWorld<'a, Run>, f: &FBbs, scheme: Scheme) -> Self {
        let corrupt = env.corrupt();
        let key = ProgrammedKey::new(f.public_key(), &corrupt);
        let tap = env.host(Tap { f: f.clone(), key, scheme, corrupt, request: Request::default() });
        Self { hosted, tap }
    }
}

impl Simulator<FBbs> for BbsSimulator<'_> {
    fn simulate(
        &mut self,
        env: &mut Env,
        (input, f): (Input, FBbs),
    ) -> Result<Endings<Output>, Failure> {
        if let Input::Verify(_) = input {
            return Ok(Endings::new());
        }
        self.tap.borrow_mut().request = Request::default();
        let endings = self.hosted.activate(env, &input)?;
        for (&party, ending) in &endings {
            // The hosted client checks under the dummy key, even if the protocol's own check is off.
            let rejected = match (ending.output(), &self.hosted.deployed) {
                (Some(Output::Signed(SignOutcome::Credential(own))), Some((public, _))) => {
                    !public.verifies(own)
                }
                _ => false,
            };
            f.deliver(party, if rejected { &Ending::Abort } else { ending });
        }
        // A corrupt client knows only the key that it was shown.
        if let Some((public, _)) =
            self.hosted.deployed.as_mut().filter(|_| env.is_corrupt(PartyId::CLIENT))
        {
            public.key = PublicKey::new(f.public_key());
        }
        Ok(endings)
    }
}
