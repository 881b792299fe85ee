//! Partially blind issuance: Appendix C of Faust et al., and steps 14 to 16 of DKL+23.
//!
//! The client commits to its hidden attributes, and proves to each server that it can open the
//! commitment, with that server's own records in the places that the server vouches for.

use std::rc::Rc;

use blstrs::{G1Projective, Scalar};
use ff::Field;
use serde::{Deserialize, Serialize};
use uclab_blocks::wire;
use uclab_blocks::zk::{self, DirectProof};
use uclab_primitives::bbs::Scheme;
use uclab_runtime::registry::Spec;
use uclab_runtime::{Abort, Ctx, PartyId, messages};
use zeroize::Zeroizing;

use super::policy::{self, Policy};
use super::{Job, Records, SignInput, SignRequest, UnblindingState};
use crate::request::public::Public;
use crate::{WirePoint, WireScalar};

#[derive(Serialize, Deserialize)]
struct BlindRequest {
    index: u64,
    signers: Vec<u16>,
    messages: Vec<WireScalar>,
    commitment: WirePoint,
}

messages!(BlindRequest = "blind-request");

/// The client's commitment, before it proves anything about it.
pub(crate) struct Commitment(pub(crate) G1Projective);

pub(crate) fn declare(spec: Spec, modes: &'static [&str]) -> Spec {
    policy::declare(spec, modes).message::<BlindRequest>().with(zk::declare_direct::<G1Projective>)
}

pub(crate) struct Blind {
    pub(crate) policy: Policy,
    pub(crate) proofs: Rc<dyn DirectProof<G1Projective>>,
}

/// The proof is bound to the whole request, so that it cannot be moved to another.
fn proof_session(ctx: &Ctx, job: &Job, audience: &[PartyId]) -> Ctx {
    let members = [&[ctx.client()], audience].concat();
    ctx.among(format_args!("proof-{}", audience[0]), &members).bound_to(&job.digest())
}

fn is_open_to_the_client(records: &Records, position: usize) -> bool {
    records.iter().all(|(vouched, _)| *vouched != position)
}

impl Blind {
    /// The hidden attributes' generators, and then the blinding's.
    fn bases(&self, scheme: &Scheme) -> Vec<G1Projective> {
        let generators = scheme.attribute_generators();
        let blinder = scheme.h0().or(generators.last());
        generators[..self.policy.hidden].iter().chain(blinder).copied().collect()
    }

    /// What remains to be proved once `records` are taken out of the commitment.
    fn statement(
        &self,
        scheme: &Scheme,
        commitment: G1Projective,
        records: &Records,
    ) -> (Vec<G1Projective>, G1Projective) {
        let bases = self.bases(scheme);
        let point = records.iter().fold(commitment, |rest, (k, value)| rest - bases[*k] * value);
        let open =
            bases.into_iter().enumerate().filter(|(k, _)| is_open_to_the_client(records, *k));
        (open.map(|(_, base)| base).collect(), point)
    }

    /// For a simulator: the hidden attributes and the blinding, if `witness` opens the commitment of
    /// `job` together with a server's `records`.
    pub(crate) fn opening(
        &self,
        scheme: &Scheme,
        job: &Job,
        records: &Records,
        witness: &[Scalar],
    ) -> Option<Vec<Scalar>> {
        let (bases, mut witness) = (self.bases(scheme), witness.iter().copied());
        let on_record =
            |k| records.iter().find(|(vouched, _)| *vouched == k).map(|(_, value)| *value);
        let opening: Vec<Scalar> = (0..bases.len())
            .map(|k| on_record(k).or_else(|| witness.next()))
            .collect::<Option<_>>()?;
        let commitment = bases.iter().zip(&opening).map(|(base, x)| base * x).sum();
        (job.commitment == Some(commitment)).then_some(opening)
    }

    /// Step 14.
    pub(super) async fn send(
        &self,
        ctx: &Ctx,
        scheme: &Scheme,
        order: &SignInput,
    ) -> Result<UnblindingState, Abort> {
        let (hidden, clear) = order.messages.split_at(self.policy.hidden);
        let blinding = Zeroizing::new(Scalar::random(&mut ctx.rng()));
        let opening = Zeroizing::new([hidden, &[*blinding]].concat());
        let commit =
            || self.bases(scheme).iter().zip(opening.iter()).map(|(base, x)| base * x).sum();
        let Commitment(commitment) = ctx.choose(Commitment(ctx.span("blind", commit))).await;

        let job = Job { messages: clear.to_vec(), commitment: Some(commitment), ..order.job() };
        let SignRequest { index, signers, messages } = job.request();
        let request =
            BlindRequest { index, signers, messages, commitment: wire::Point(commitment) };
        ctx.send_all(&order.servers(), &request)?;
        for audience in self.policy.audiences(&order.signers) {
            ctx.span("blind", || {
                let records = self.policy.records(audience[0], hidden);
                let (bases, point) = self.statement(scheme, commitment, &records);
                let open = (0..opening.len()).filter(|&k| is_open_to_the_client(&records, k));
                let witness = Zeroizing::new(Vec::from_iter(open.map(|k| opening[k])));
                self.proofs.prove(proof_session(ctx, &job, &audience), &bases, point, &witness)
            })?;
        }
        let messages = order.messages.clone();
        Ok(UnblindingState { messages, blinding: Some(blinding), commitment: Some(commitment) })
    }

    /// The first half of step 15.
    pub(super) async fn receive(
        &self,
        ctx: &Ctx,
        public: &Public,
        records: &Records,
    ) -> Result<Job, Abort> {
        let BlindRequest { index, signers, messages, commitment } = ctx.recv(ctx.client()).await?;
        let job = Job::validate(
            ctx,
            public,
            SignRequest { index, signers, messages },
            Some(commitment.0),
        )?;
        let (bases, point) = self.statement(&public.scheme, commitment.0, records);
        for audience in self.policy.audiences(&job.signers).iter().filter(|a| a.contains(&ctx.me()))
        {
            self.proofs.verify(proof_session(ctx, &job, audience), &bases, point).await?;
        }
        Ok(job)
    }
}
