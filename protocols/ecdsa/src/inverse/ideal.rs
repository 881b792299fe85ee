use std::rc::Rc;

use ff::Field;
use k256::{ProjectivePoint, Scalar};
use serde::{Deserialize, Serialize};
use uclab_blocks::wire::{self, Point};
use uclab_runtime::registry::{Factory, Invalid, Realization, Settings, Spec};
use uclab_runtime::{Abort, Ctx, PartyId, Pending, Step, Trusted, messages};

use super::interface::{FInv, Inverse, SPARE_PRODUCTS, Sampled};
use crate::links::Multipliers;
use crate::{WirePoint, WireScalar};

/// F_Inv consults the adversary with this for each corrupt party's shares.
#[non_exhaustive]
pub struct CorruptInverse {
    /// Of k.
    pub u: Scalar,
    /// Of its inverse.
    pub v: Scalar,
}

#[derive(Serialize, Deserialize)]
struct InverseCall;

#[derive(Serialize, Deserialize)]
pub(crate) struct InverseOutput {
    pub(crate) u: WireScalar,
    pub(crate) v: WireScalar,
    pub(crate) nonce: WirePoint,
}

messages!(InverseCall = "inverse-call", InverseOutput = "inverse-output");

pub(super) struct Ideal;

impl Realization<FInv> for Ideal {
    fn summary(&self) -> &'static str {
        "a trusted party does it"
    }

    fn declare(&self, spec: Spec) -> Spec {
        spec.message::<InverseCall>()
    }

    fn plan(&self, settings: &mut Settings, (): &()) -> Result<Factory<FInv>, Invalid> {
        settings.ideal::<FInv>();
        Ok(Factory::<FInv>::new(|env| Rc::new(IdealInverse(env.trusted("inv", serve)))))
    }
}

pub(super) async fn serve(f: &Trusted) -> Result<(), Abort> {
    f.gather::<InverseCall>(f.members()).await?;
    let mut rng = f.rng();
    let draw = |&member: &PartyId| {
        let shares = CorruptInverse { u: Scalar::random(&mut rng), v: Scalar::random(&mut rng) };
        if f.is_corrupt(member) { f.consult(shares) } else { Ok(shares) }
    };
    let mut shares: Vec<CorruptInverse> = f.members().iter().map(draw).collect::<Result<_, _>>()?;
    let (k, v): (Scalar, Scalar) =
        (shares.iter().map(|s| s.u).sum(), shares.iter().map(|s| s.v).sum());
    let last_word = f.members().iter().position(|&member| !f.is_corrupt(member)).unwrap_or(0);
    shares[last_word].v += k.invert().into_option().ok_or(f.stopped())? - v;
    let nonce = Point(ProjectivePoint::mul_by_generator(&k));
    f.members().iter().zip(shares).try_for_each(|(&member, CorruptInverse { u, v })| {
        f.send(member, &InverseOutput { u: wire::Scalar(u), v: wire::Scalar(v), nonce })
    })
}

pub(super) struct IdealInverse(pub(super) PartyId);

impl Inverse for IdealInverse {
    fn sample<'a>(&'a self, ctx: Ctx, links: &'a Multipliers) -> Pending<'a, Sampled<'a>> {
        Box::pin(async move {
            let InverseOutput { v, nonce, .. } = ctx.call(self.0, &InverseCall).await?;
            let prepare = async |ctx: &Ctx, peer| {
                Ok((peer, links.prepare(ctx, peer, Vec::new(), SPARE_PRODUCTS).await?.1))
            };
            Ok(Sampled {
                inverse: v.0.into(),
                batches: ctx.join(ctx.others(), prepare).await?,
                nonce: Box::pin(async move { Ok(nonce.0) }),
                pad: Step::new(|()| Ok(Box::pin(async { Ok(Scalar::ONE) }) as Pending<_>)),
            })
        })
    }
}
