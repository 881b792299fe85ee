//! F_ZK: one prover convinces some verifiers that it can write a point in given bases.

use std::rc::Rc;

use serde::{Deserialize, Serialize};
use uclab_primitives::fischlin::Statement;
use uclab_runtime::adversary::Packet;
use uclab_runtime::registry::{Factory, Invalid, Realization, Settings, Spec};
use uclab_runtime::{Abort, Ctx, PartyId, Pending, Trusted};

use super::fischlin::Proof;
use super::interface::{DirectProof, FZk, PROOF_VERIFIES};
use crate::wire::{self, Curve, Point, Scalar};

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
struct WitnessCall<G: Curve> {
    witness: Vec<Scalar<G::Scalar>>,
}

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
struct VerifyCall<G: Curve> {
    bases: Vec<Point<G>>,
    point: Point<G>,
}

#[derive(Serialize, Deserialize)]
struct Holds(bool);

uclab_runtime::messages!(Proof<G: Curve> = "proof", WitnessCall<G: Curve> = "witness-call");
uclab_runtime::messages!(VerifyCall<G: Curve> = "verify-call", Holds = "verdict");

/// For a simulator that hosts the ideal F_ZK: the witness in `packet`, if it is a prover's call.
pub fn hosted_witness<G: Curve>(packet: &Packet) -> Option<Vec<G::Scalar>> {
    packet.read::<WitnessCall<G>>().map(|call| wire::values(&call.witness))
}

pub(super) struct Fischlin;

impl<G: Curve> Realization<FZk<G>> for Fischlin {
    fn summary(&self) -> &'static str {
        "Schnorr's under Fischlin's transform"
    }

    fn declare(&self, spec: Spec) -> Spec {
        spec.message::<Proof<G>>()
    }

    fn plan(&self, _: &mut Settings, (): &()) -> Result<Factory<FZk<G>>, Invalid> {
        Ok(Factory::<FZk<G>>::new(|_| Rc::new(Self)))
    }
}

impl<G: Curve> DirectProof<G> for Fischlin {
    fn prove(&self, ctx: Ctx, bases: &[G], point: G, witness: &[G::Scalar]) -> Result<(), Abort> {
        ctx.send_all(&ctx.others(), &Proof::new(&ctx, Statement::new(bases, &point), witness))
    }

    fn verify<'a>(&'a self, ctx: Ctx, bases: &'a [G], point: G) -> Pending<'a, ()> {
        Box::pin(async move {
            let prover = ctx.members()[0];
            ctx.recv::<Proof<G>>(prover).await?.check(&ctx, prover, Statement::new(bases, &point))
        })
    }
}

pub(super) struct Ideal;

impl<G: Curve> Realization<FZk<G>> for Ideal {
    fn summary(&self) -> &'static str {
        "a trusted party does it"
    }

    fn declare(&self, spec: Spec) -> Spec {
        spec.message::<WitnessCall<G>>().message::<VerifyCall<G>>()
    }

    fn plan(&self, settings: &mut Settings, (): &()) -> Result<Factory<FZk<G>>, Invalid> {
        settings.ideal::<FZk<G>>();
        Ok(Factory::<FZk<G>>::new(|env| Rc::new(IdealDirect(env.trusted("zk", serve::<G>)))))
    }
}

struct IdealDirect(PartyId);

/// The verifiers name the statement, as they do in the real protocol.
async fn serve<G: Curve>(f: &Trusted) -> Result<(), Abort> {
    let witness = wire::values(&f.recv::<WitnessCall<G>>(f.members()[0]).await?.witness);
    let answer = async |f: &Ctx, &verifier| {
        // One verifier's bad call must not cost the others their answers.
        let Ok(call) = f.recv::<VerifyCall<G>>(verifier).await else { return Ok(()) };
        let bases = Vec::from_iter(call.bases.iter().map(|base| base.0));
        f.send(verifier, &Holds(Statement::new(&bases, &call.point.0).holds_for(&witness)))
    };
    f.join(&f.members()[1..], answer).await.map(drop)
}

impl<G: Curve> DirectProof<G> for IdealDirect {
    fn prove(&self, ctx: Ctx, _: &[G], _: G, witness: &[G::Scalar]) -> Result<(), Abort> {
        ctx.send(self.0, &WitnessCall::<G> { witness: wire::scalars(witness) })
    }

    fn verify<'a>(&'a self, ctx: Ctx, bases: &'a [G], point: G) -> Pending<'a, ()> {
        Box::pin(async move {
            let call = VerifyCall {
                bases: bases.iter().copied().map(Point).collect(),
                point: Point(point),
            };
            let Holds(holds) = ctx.call(self.0, &call).await?;
            ctx.check(&PROOF_VERIFIES, holds, ctx.members()[0])
        })
    }
}
