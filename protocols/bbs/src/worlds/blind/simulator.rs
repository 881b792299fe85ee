//! The simulator runs an honest client on zeros for what is hidden, since its commitment is uniform
//! whatever is in it. A corrupt client has to tell F_ZK what it has hidden.

use std::cell::RefCell;
use std::rc::Rc;

use blstrs::{G1Projective, G2Projective, Scalar};
use group::Group;
use uclab_blocks::keygen::hosted::ProgrammedKey;
use uclab_blocks::zk::hosted_witness;
use uclab_runtime::adversary::Packet;
use uclab_runtime::uc::{Ending, Endings, Failure, Hooks, Simulator, World};
use uclab_runtime::{Env, PartyId};

use super::functionality::FBlind;
use crate::issuance::{SignOutcome, SigningCode};
use crate::request::public::Public;
use crate::request::{Job, SignInput};
use crate::worlds::environment::{Input, Output, RealWorld};

struct Tap {
    /// It has nobody to show another key to, and so only collects the shares.
    key: ProgrammedKey<G2Projective>,
    /// Those of the request under way.
    witnesses: Vec<Vec<Scalar>>,
}

impl Hooks for Tap {
    fn packet(&mut self, packet: Packet) -> Packet {
        self.witnesses.extend(hosted_witness::<G1Projective>(&packet));
        self.key.packet(packet)
    }
}

impl Tap {
    /// What the commitment of `job` hides, as `server` was convinced of it.
    fn opening(
        &self,
        public: &Public,
        order: &SignInput,
        server: PartyId,
        job: &Job,
    ) -> Option<Vec<Scalar>> {
        let (blind, records) = (public.blind.as_ref()?, public.records(server, order));
        self.witnesses
            .iter()
            .find_map(|witness| blind.opening(&public.scheme, job, &records, witness))
    }
}

pub(super) struct BlindSimulator<'a, Code: SigningCode> {
    hosted: RealWorld<'a, Code>,
    tap: Rc<RefCell<Tap>>,
}

impl<'a, Code: SigningCode> BlindSimulator<'a, Code> {
    pub(super) fn new(env: &mut Env, hosted: RealWorld<'a, Code>) -> Self {
        let key = ProgrammedKey::new(G2Projective::identity(), &[]);
        Self { hosted, tap: env.host(Tap { key, witnesses: Vec::new() }) }
    }
}

impl<Code: SigningCode> Simulator<FBlind> for BlindSimulator<'_, Code> {
    fn simulate(
        &mut self,
        env: &mut Env,
        (input, f): (Option<Input>, FBlind),
    ) -> Result<Endings<Output>, Failure> {
        let Some(input) = input else { return Ok(Endings::new()) };
        self.tap.borrow_mut().witnesses.clear();
        let endings = self.hosted.activate(env, &input)?;
        let (tap, mut served, mut obtained) = (self.tap.borrow(), Vec::new(), None);
        for (&party, ending) in endings.iter().filter(|(party, _)| !env.is_corrupt(**party)) {
            match ending.output() {
                Some(Output::Signed(SignOutcome::Served(job))) => {
                    f.serve(party, job);
                    served.push((party, job));
                }
                Some(Output::Signed(SignOutcome::Credential(own))) => {
                    f.end(party, Ending::Abort);
                    obtained = Some(own);
                }
                _ => f.end(party, ending.view(|_| tap.key.dummy_secret())),
            }
        }
        let (Input::Sign(order), Some((public, _))) = (&input, &self.hosted.deployed) else {
            return Ok(endings);
        };
        for (server, job) in served {
            if let Some(credential) = obtained.take().filter(|own| public.verifies(own)) {
                f.sign(job, credential.signature.e);
            } else if env.is_corrupt(PartyId::CLIENT) {
                tap.opening(public, order, server, job)
                    .iter()
                    .for_each(|opening| f.grant(job, opening));
            }
        }
        Ok(endings)
    }
}
