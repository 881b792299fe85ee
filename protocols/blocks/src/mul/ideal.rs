use serde::{Deserialize, Serialize};
use uclab_runtime::adversary::Packet;
use uclab_runtime::registry::Spec;
use uclab_runtime::{Abort, Ctx, PartyId, Pending, Trusted};

use super::{Alice, Bob, Multiplier};
use crate::wire::{Scalar, WireField};

/// F_Mul2P consults the adversary with this for a corrupt Alice's share.
#[non_exhaustive]
pub struct CorruptShare<F> {
    /// Her share.
    pub share: F,
}

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub(crate) struct InputCall<F: WireField> {
    pub(crate) input: Scalar<F>,
}

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub(crate) struct Share<F: WireField>(pub(crate) Scalar<F>);

uclab_runtime::messages!(InputCall<F: WireField> = "mul-call", Share<F: WireField> = "mul-share");

/// For a simulator that hosts F_Mul2P: the input in `packet`, if it is a party's call.
pub fn hosted_input<F: WireField>(packet: &Packet) -> Option<F> {
    packet.read::<InputCall<F>>().map(|call| call.input.0)
}

pub(super) fn declare<F: WireField>(spec: Spec) -> Spec {
    spec.message::<InputCall<F>>()
}

pub(super) async fn serve<F: WireField>(f: &Trusted) -> Result<(), Abort> {
    let (alice, bob) = (f.members()[0], f.members()[1]);
    let b = f.recv::<InputCall<F>>(bob).await?.input.0;
    let mut share = F::random(&mut f.rng());
    if f.is_corrupt(alice) {
        share = f.consult(CorruptShare { share })?.share;
    }
    f.send(alice, &Share(Scalar(share)))?;
    let a = f.recv::<InputCall<F>>(alice).await?.input.0;
    f.send(bob, &Share(Scalar(a * b - share)))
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

impl<F: WireField> Alice<F> for IdealMul {
    fn multiply(&self, ctx: Ctx, a: F) -> Pending<'_, F> {
        Box::pin(async move {
            let Share(Scalar(share)) = ctx.recv(self.0).await?;
            ctx.send(self.0, &InputCall { input: Scalar(a) }).map(|()| share)
        })
    }
}

impl<F: WireField> Bob<F> for IdealMul {
    fn input(&self, ctx: Ctx, b: F) -> Pending<'_, Pending<'_, F>> {
        Box::pin(async move {
            ctx.send(self.0, &InputCall { input: Scalar(b) })?;
            Ok(Box::pin(async move { Ok(ctx.recv::<Share<F>>(self.0).await?.0.0) }) as Pending<_>)
        })
    }
}
