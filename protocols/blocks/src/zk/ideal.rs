use std::rc::Rc;

use serde::{Deserialize, Serialize};
use uclab_runtime::registry::{Factory, Invalid, Realization, Settings, Spec};
use uclab_runtime::{Abort, Ctx, Env, PartyId, Pending};

use super::interface::{CommittedProof, FComZk, PROOF_VERIFIES};
use crate::commit::Committed;
use crate::commit::ideal::{OpenCall, deposit, hold_until_opened};
use crate::wire::{Curve, Point, Scalar};

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub(crate) struct ProveCall<G: Curve> {
    pub(crate) point: Point<G>,
    pub(crate) witness: Scalar<G::Scalar>,
}

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub(crate) struct ProofOutcome<G: Curve> {
    pub(crate) point: Point<G>,
    pub(crate) accepted: bool,
}

uclab_runtime::messages!(ProveCall<G: Curve> = "prove-call", ProofOutcome<G: Curve> = "verdict");

pub(super) struct Ideal;

impl<G: Curve> Realization<FComZk<G>> for Ideal {
    fn summary(&self) -> &'static str {
        "a trusted party does it"
    }

    fn declare(&self, spec: Spec) -> Spec {
        spec.message::<OpenCall>().message::<ProveCall<G>>()
    }

    fn plan(&self, settings: &mut Settings, (): &()) -> Result<Factory<FComZk<G>>, Invalid> {
        settings.ideal::<FComZk<G>>();
        Ok(Factory::<FComZk<G>>::new(|env| Rc::new(IdealProof::new::<G>(env))))
    }
}

pub(super) struct IdealProof(PartyId);

impl IdealProof {
    pub(super) fn new<G: Curve>(env: &mut Env) -> Self {
        let decide = |ProveCall { point, witness }: ProveCall<G>| ProofOutcome {
            point,
            accepted: G::generator() * witness.0 == point.0,
        };
        Self(env.trusted("zk", async move |f| hold_until_opened(f, decide).await))
    }
}

impl<G: Curve> CommittedProof<G> for IdealProof {
    fn commit(
        &self,
        ctx: Ctx,
        point: G,
        witness: &G::Scalar,
    ) -> Result<Pending<'_, Committed<'_, G>>, Abort> {
        let call = ProveCall { point: Point(point), witness: Scalar(*witness) };
        deposit(ctx, self.0, &call, |ctx, prover, verdict: ProofOutcome<G>| {
            ctx.check(&PROOF_VERIFIES, verdict.accepted, prover).map(|()| verdict.point.0)
        })
    }
}
