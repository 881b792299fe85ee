use std::rc::Rc;

use serde::{Deserialize, Serialize};
use uclab_runtime::registry::{Factory, Invalid, Realization, Settings, Spec};
use uclab_runtime::{Abort, Ctx, PartyId, Pending, Trusted};

use super::interface::{FZero, ZeroShares, ZeroSharing};
use crate::wire::{Scalar, WireField};

/// F_Zero consults the adversary with this for each corrupt member, if any member is honest.
#[non_exhaustive]
pub struct CorruptZeroShares<F> {
    /// The member.
    pub party: PartyId,
    /// Its shares.
    pub shares: [F; 2],
}

#[derive(Serialize, Deserialize)]
pub(super) struct SampleCall;

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
struct Shares<F: WireField>([Scalar<F>; 2]);

uclab_runtime::messages!(SampleCall = "zero-call", Shares<F: WireField> = "zero-shares");

pub(super) struct Ideal;

impl<F: WireField> Realization<FZero<F>> for Ideal {
    fn summary(&self) -> &'static str {
        "a trusted party does it"
    }

    fn declare(&self, spec: Spec) -> Spec {
        spec.message::<SampleCall>()
    }

    fn plan(&self, settings: &mut Settings, (): &()) -> Result<Factory<FZero<F>>, Invalid> {
        settings.ideal::<FZero<F>>();
        Ok(Factory::<FZero<F>>::new(|env| Rc::new(IdealZero(env.trusted("zero", serve::<F>)))))
    }
}

pub(super) async fn serve<F: WireField>(f: &Trusted) -> Result<(), Abort> {
    f.gather::<SampleCall>(f.members()).await?;
    // The last to be served, an honest member if there is one, gets what makes the sums zero.
    let mut members = f.members().to_vec();
    members.sort_by_key(|&party| !f.is_corrupt(party));
    let (mut rng, mut rest) = (f.rng(), [F::ZERO; 2]);
    let mut outputs = Vec::new();
    for &party in &members[..members.len() - 1] {
        let mut shares = [F::random(&mut rng), F::random(&mut rng)];
        if f.is_corrupt(party) {
            shares = f.consult(CorruptZeroShares { party, shares })?.shares;
        }
        rest = [rest[0] - shares[0], rest[1] - shares[1]];
        outputs.push(shares);
    }
    outputs.push(rest);
    members
        .iter()
        .zip(outputs)
        .try_for_each(|(&party, shares)| f.send(party, &Shares(shares.map(Scalar))))
}

#[derive(Clone, Copy)]
pub(super) struct IdealZero(pub(super) PartyId);

impl<F: WireField> ZeroSharing<F> for IdealZero {
    fn setup(&self, _: Ctx) -> Pending<'_, Box<dyn ZeroShares<F>>> {
        Box::pin(async { Ok(Box::new(*self) as _) })
    }
}

impl<F: WireField> ZeroShares<F> for IdealZero {
    fn sample(&self, ctx: Ctx) -> Pending<'_, [F; 2]> {
        Box::pin(async move {
            let Shares(shares) = ctx.call(self.0, &SampleCall).await?;
            Ok(shares.map(|share| share.0))
        })
    }
}
