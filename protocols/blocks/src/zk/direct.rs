//! F_ZK: one prover convinces some verifiers that it can write a point in given bases.

use std::rc::Rc;

use serde::{Deserialize, Serialize};
use uclab_primitives::fischlin::Statement;
use uclab_runtime::registry::{Settings, Spec};
use uclab_runtime::{Abort, Ctx, Env, PartyId, Pending, Trusted};

use super::fischlin::Proof;
use super::{PROOF_VERIFIES, declare_choice};
use crate::wire::{self, Curve, Point, Scalar};

/// The party's side of the functionality. The session's first member is the prover.
pub trait DirectProof<G: Curve> {
    /// Proves to all other members that `point` is the sum of `witness[k] * bases[k]`.
    fn prove(&self, ctx: Ctx, bases: &[G], point: G, witness: &[G::Scalar]) -> Result<(), Abort>;

    /// Aborts, blaming the prover, unless it has proved that for this `point` and these `bases`.
    fn verify<'a>(&'a self, ctx: Ctx, bases: &'a [G], point: G) -> Pending<'a, ()>;
}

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

/// Declares `realize.zk`, for proofs that are not committed to.
pub fn declare_direct<G: Curve>(spec: Spec) -> Spec {
    let spec = spec.with(declare_choice::<G>);
    spec.message::<Proof<G>>().message::<WitnessCall<G>>().message::<VerifyCall<G>>()
}

/// Builds the chosen implementation of proofs that are not committed to.
pub fn realize_direct<G: Curve>(env: &mut Env, settings: &Settings) -> Rc<dyn DirectProof<G>> {
    match settings.choice("realize.zk") {
        "ideal" => Rc::new(IdealDirect(env.trusted("zk", serve::<G>))),
        _ => Rc::new(Fischlin),
    }
}

struct Fischlin;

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
