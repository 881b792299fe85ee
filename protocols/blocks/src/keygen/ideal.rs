//! F_KG of Faust et al., section 5.

use std::rc::Rc;

use serde::{Deserialize, Serialize};
use uclab_primitives::sharing::Polynomial;
use uclab_runtime::registry::{Factory, Invalid, Realization, Settings, Spec};
use uclab_runtime::{Abort, Ctx, Env, PartyId, Pending, Trusted};
use zeroize::Zeroizing;

use super::interface::{FKeyGen, KeyGen, KeyShare, Sharing, number};
use crate::wire::{Curve, Point, Scalar};

/// F_KG consults the adversary with this: the corrupt servers' shares, in rising order of servers.
/// At most t of them can be chosen.
#[non_exhaustive]
pub struct CorruptShares<F> {
    /// The shares.
    pub shares: Vec<F>,
}

/// F_KG consults the adversary with this once the key is fixed.
///
/// Departure: the paper's box always delivers, which no protocol with a dishonest majority can.
#[non_exhaustive]
pub struct Delivery<G> {
    /// The public key.
    pub public_key: G,
    /// The servers that get an abort instead of their share.
    pub withheld: Vec<PartyId>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct KeygenCall;

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub(super) struct KeygenOutput<G: Curve> {
    pub(super) secret: Scalar<G::Scalar>,
    pub(super) public_key: Point<G>,
    pub(super) public_shares: Vec<Point<G>>,
}

uclab_runtime::messages!(KeygenCall = "keygen-call", KeygenOutput<G: Curve> = "keygen-output");

pub(super) struct Ideal;

impl<G: Curve> Realization<FKeyGen<G>> for Ideal {
    fn summary(&self) -> &'static str {
        "a trusted party does it"
    }

    fn declare(&self, spec: Spec) -> Spec {
        spec.message::<KeygenCall>()
    }

    fn plan(
        &self,
        settings: &mut Settings,
        sharing: &Sharing,
    ) -> Result<Factory<FKeyGen<G>>, Invalid> {
        settings.ideal::<FKeyGen<G>>();
        let threshold = sharing.t.into();
        Ok(Factory::<FKeyGen<G>>::new(move |env| Rc::new(IdealKeyGen::new::<G>(env, threshold))))
    }
}

pub(super) struct IdealKeyGen(PartyId);

impl IdealKeyGen {
    pub(super) fn new<G: Curve>(env: &mut Env, threshold: usize) -> Self {
        Self(env.trusted("keygen", async move |f| serve::<G>(f, threshold).await))
    }
}

async fn serve<G: Curve>(f: &Trusted, threshold: usize) -> Result<(), Abort> {
    let servers = f.members();
    f.gather::<KeygenCall>(servers).await?;
    // Step 1
    let corrupt = servers.iter().filter(|&&party| f.is_corrupt(party)).map(|&party| number(party));
    let corrupt: Vec<u16> = corrupt.take(threshold).collect();
    let benign = Polynomial::<G::Scalar>::random(threshold, &mut f.rng());
    let shares = corrupt.iter().map(|&server| benign.at(server)).collect();
    let chosen = f.consult(CorruptShares { shares })?;
    let points: Vec<_> = corrupt.into_iter().zip(chosen.shares).collect();
    let polynomial = Polynomial::random(threshold, &mut f.rng()).through(&points);
    let polynomial = polynomial.expect("at most t points, at distinct servers");
    // Step 2
    let public = |x| Point(G::generator() * polynomial.at(x));
    let public_shares = servers.iter().map(|&party| public(number(party))).collect();
    let mut output =
        KeygenOutput { secret: Scalar(ff::Field::ZERO), public_key: public(0), public_shares };
    // Step 3
    let delivery = f.consult(Delivery { public_key: output.public_key.0, withheld: Vec::new() })?;
    for &party in servers.iter().filter(|party| !delivery.withheld.contains(party)) {
        output.secret = Scalar(polynomial.at(number(party)));
        f.send(party, &output)?;
    }
    if delivery.withheld.is_empty() { Ok(()) } else { Err(f.stopped()) }
}

impl<G: Curve> KeyGen<G> for IdealKeyGen {
    fn generate(&self, ctx: Ctx) -> Pending<'_, KeyShare<G>> {
        Box::pin(async move {
            let output: KeygenOutput<G> = ctx.call(self.0, &KeygenCall).await?;
            let share = KeyShare {
                number: number(ctx.me()),
                secret: Zeroizing::new(output.secret.0),
                public_key: output.public_key.0,
                public_shares: output.public_shares.iter().map(|point| point.0).collect(),
            };
            Ok(ctx.choose(share).await)
        })
    }
}
