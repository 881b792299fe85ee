use std::rc::Rc;

use serde::{Deserialize, Serialize};
use uclab_primitives::Transcript;
use uclab_primitives::fischlin::{Repetition, Statement};
use uclab_runtime::registry::{Factory, Invalid, Realization, Settings, Spec};
use uclab_runtime::{Abort, Bytes, Ctx, PartyId, Pending, Step, codec};

use super::interface::{CommittedProof, FComZk, PROOF_VERIFIES};
use crate::commit::{self, Commit, Committed, FCom};
use crate::wire::{self, Curve, Point, Scalar};

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub(crate) struct Proof<G: Curve> {
    repetitions: Vec<WireRepetition<G>>,
}

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
struct WireRepetition<G: Curve> {
    challenge: [u8; 16],
    responses: Vec<Scalar<G::Scalar>>,
}

/// A proof is worthless in another session, or from another prover.
fn context(ctx: &Ctx, prover: PartyId) -> Transcript {
    Transcript::new("proof of knowledge").bytes(ctx.session_id()).number(prover.code())
}

impl<G: Curve> Proof<G> {
    pub(super) fn new(ctx: &Ctx, statement: Statement<G>, witness: &[G::Scalar]) -> Self {
        let proof = statement.prove(&context(ctx, ctx.me()), witness, &mut ctx.rng());
        let wire = proof.into_iter().map(|Repetition { challenge, responses }| WireRepetition {
            challenge: challenge.to_le_bytes(),
            responses: wire::scalars(&responses),
        });
        Self { repetitions: wire.collect() }
    }

    pub(super) fn check(
        &self,
        ctx: &Ctx,
        prover: PartyId,
        statement: Statement<G>,
    ) -> Result<(), Abort> {
        let proof = self.repetitions.iter().map(|repetition| Repetition {
            challenge: u128::from_le_bytes(repetition.challenge),
            responses: wire::values(&repetition.responses),
        });
        let holds = statement.verify(&context(ctx, prover), &proof.collect::<Vec<_>>());
        ctx.check(&PROOF_VERIFIES, holds, prover)
    }
}

/// What is committed to.
#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub(crate) struct ProvenPoint<G: Curve> {
    pub(crate) point: Point<G>,
    proof: Proof<G>,
}

pub(super) struct OverCommitments;

impl<G: Curve> Realization<FComZk<G>> for OverCommitments {
    fn summary(&self) -> &'static str {
        "Schnorr's under Fischlin's transform"
    }

    fn declare(&self, spec: Spec) -> Spec {
        spec.with(commit::declare)
    }

    fn plan(&self, settings: &mut Settings, (): &()) -> Result<Factory<FComZk<G>>, Invalid> {
        let commit = settings.resolve::<FCom>(&())?;
        Ok(Factory::<FComZk<G>>::new(move |env| Rc::new(CommittedFischlin(commit.build(env)))))
    }
}

pub(super) struct CommittedFischlin(pub(super) Rc<dyn Commit>);

impl<G: Curve> CommittedProof<G> for CommittedFischlin {
    fn commit(
        &self,
        ctx: Ctx,
        point: G,
        witness: &G::Scalar,
    ) -> Result<Pending<'_, Committed<'_, G>>, Abort> {
        let proof = Proof::new(&ctx, Statement::new(&[G::generator()], &point), &[*witness]);
        let value = Bytes(codec::encode(&ProvenPoint { point: Point(point), proof }));
        let committed = self.0.commit(ctx.child("commit"), value)?;
        Ok(Box::pin(async move {
            let committed = committed.await?;
            Ok(Step::new(move |()| {
                let opened = committed.take(())?;
                Ok(Box::pin(async move {
                    let opened = opened.await?.into_iter();
                    Abort::collect(
                        opened.map(|(from, value)| Ok((from, accept::<G>(&ctx, from, &value)?))),
                    )
                }) as Pending<_>)
            }))
        }))
    }
}

fn accept<G: Curve>(ctx: &Ctx, prover: PartyId, value: &[u8]) -> Result<G, Abort> {
    let ProvenPoint { point: Point(point), proof } = ctx.decode(prover, value)?;
    proof.check(ctx, prover, Statement::new(&[G::generator()], &point))?;
    Ok(point)
}
