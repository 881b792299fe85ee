use std::rc::Rc;

use serde::{Deserialize, Serialize};
use uclab_runtime::adversary::Packet;
use uclab_runtime::registry::{Factory, Invalid, Realization, Settings, Spec};
use uclab_runtime::{Abort, Ctx, PartyId, Pending, Trusted};

use super::batch::{Batch, MUL_WELL_FORMED, Prepared};
use super::interface::{Alice, Bob, BobPending, Demand, FMul, Multiplier, said_all};
use super::profile::Costs;
use crate::wire::{self, Scalar, WireField};

/// F_Mul2P consults the adversary with this for each of a corrupt Alice's shares.
#[non_exhaustive]
pub struct CorruptShare<F> {
    /// Her share.
    pub share: F,
}

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub(crate) struct InputCall<F: WireField> {
    pub(crate) input: Vec<Scalar<F>>,
}

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub(crate) struct Share<F: WireField>(pub(crate) Vec<Scalar<F>>);

uclab_runtime::messages!(InputCall<F: WireField> = "mul-call", Share<F: WireField> = "mul-share");

/// For a simulator that hosts F_Mul2P: the inputs in `packet`, if it is a party's call.
pub fn hosted_inputs<F: WireField>(packet: &Packet) -> Option<Vec<F>> {
    packet.read::<InputCall<F>>().map(|call| wire::values(&call.input))
}

pub(super) struct Ideal;

impl<F: WireField> Realization<FMul<F>> for Ideal {
    fn summary(&self) -> &'static str {
        "a trusted party does it"
    }

    fn declare(&self, spec: Spec) -> Spec {
        spec.message::<InputCall<F>>()
    }

    fn plan(&self, settings: &mut Settings, demand: &Demand) -> Result<Factory<FMul<F>>, Invalid> {
        settings.ideal::<FMul<F>>();
        let costs = Costs {
            bytes_per_setup: 70_000,
            bytes_per_product: 20_000,
            bytes_per_waiting_product: 10_000,
            traffic_per_product: 0,
            nanos_per_product: 0,
        };
        costs.report(settings, demand);
        Ok(Factory::<FMul<F>>::new(|env| Rc::new(IdealMul(env.trusted("mul", serve::<F>)))))
    }
}

pub(super) async fn serve<F: WireField>(f: &Trusted) -> Result<(), Abort> {
    let (alice, bob) = (f.members()[0], f.members()[1]);
    let b = f.recv::<InputCall<F>>(bob).await?.input;
    let draw = |_| {
        let share = F::random(&mut f.rng());
        Ok(if f.is_corrupt(alice) { f.consult(CorruptShare { share })?.share } else { share })
    };
    let shares: Vec<F> = b.iter().map(draw).collect::<Result<_, Abort>>()?;
    f.send(alice, &Share(wire::scalars(&shares)))?;
    let a = f.recv::<InputCall<F>>(alice).await?.input;
    f.send(
        bob,
        &Share(
            a.iter().zip(b).zip(shares).map(|((a, b), share)| Scalar(a.0 * b.0 - share)).collect(),
        ),
    )
}

#[derive(Clone, Copy)]
pub(super) struct IdealMul(pub(super) PartyId);

impl<F: WireField> Multiplier<F> for IdealMul {
    fn alice(&self, _: Ctx) -> Pending<'_, Box<dyn Alice<F>>> {
        Box::pin(async { Ok(Box::new(*self) as _) })
    }

    fn bob(&self, _: Ctx) -> Pending<'_, Box<dyn Bob<F>>> {
        Box::pin(async { Ok(Box::new(*self) as _) })
    }
}

impl IdealMul {
    /// A wrong count is the peer's doing.
    async fn shares<F: WireField>(self, ctx: &Ctx, count: usize) -> Result<Vec<F>, Abort> {
        let Share(shares) = ctx.recv(self.0).await?;
        ctx.require(
            &MUL_WELL_FORMED,
            (shares.len() == count).then(|| wire::values(&shares)),
            ctx.others()[0],
        )
    }

    async fn products<F: WireField>(self, ctx: Ctx, inputs: Vec<F>) -> Result<Vec<F>, Abort> {
        match ctx.members()[0] == ctx.me() {
            _ if inputs.is_empty() => Ok(inputs),
            true => Alice::multiply(&self, ctx, inputs).await,
            false => self.input(ctx, inputs).await?.await?.await,
        }
    }

    /// There is nothing to prepare.
    fn batch<F: WireField>(self, ctx: Ctx, first: Vec<F>) -> Pending<'static, Prepared<F>> {
        Box::pin(async move { Ok((self.products(ctx, first).await?, Box::new(self) as _)) })
    }
}

impl<F: WireField> Alice<F> for IdealMul {
    fn multiply(&self, ctx: Ctx, a: Vec<F>) -> Pending<'_, Vec<F>> {
        Box::pin(async move {
            let shares = self.shares(&ctx, a.len()).await?;
            ctx.send(self.0, &InputCall { input: wire::scalars(&a) }).map(|()| shares)
        })
    }

    fn prepare(&self, ctx: Ctx, first: Vec<F>, _: usize) -> Pending<'_, Prepared<F>> {
        self.batch(ctx, first)
    }
}

impl<F: WireField> Bob<F> for IdealMul {
    fn input(&self, ctx: Ctx, b: Vec<F>) -> Pending<'_, BobPending<'_, F>> {
        Box::pin(async move {
            ctx.send(self.0, &InputCall { input: wire::scalars(&b) })?;
            Ok(said_all(async move { self.shares(&ctx, b.len()).await }))
        })
    }

    fn prepare(&self, ctx: Ctx, first: Vec<F>, _: usize) -> Pending<'_, Prepared<F>> {
        self.batch(ctx, first)
    }
}

impl<F: WireField> Batch<F> for IdealMul {
    fn multiply(&mut self, ctx: Ctx, inputs: Vec<F>) -> Pending<'_, Vec<F>> {
        Box::pin(self.products(ctx, inputs))
    }
}
