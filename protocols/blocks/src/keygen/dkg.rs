//! Key generation of Protocol 4.1 in Doerner et al., "Threshold BBS+ Signatures for Distributed
//! Anonymous Credential Issuance", in three rounds.

use std::rc::Rc;

use ff::Field;
use serde::{Deserialize, Serialize};
use uclab_primitives::sharing::{Polynomial, interpolate_public};
use uclab_runtime::registry::{Factory, Invalid, Realization, Settings, Spec};
use uclab_runtime::{Abort, Check, Ctx, Pending, Requirement};
use zeroize::Zeroizing;

use super::interface::{FKeyGen, KeyGen, KeyShare, Sharing, number};
use super::{simulator, worlds};
use crate::wire::{Curve, Scalar};
use crate::zk::{self, CommittedProof, FComZk};

const SHARES_ON_POLYNOMIAL: Check =
    Check::new("shares-on-polynomial", "All public key shares lie on one polynomial of degree t-1");
const KEY_UNCHANGED: Check =
    Check::new("key-unchanged", "Refreshed shares are shares of the same key");
const KEY_NOT_IDENTITY: Requirement =
    Requirement::new("key-not-identity", "The public key is not the identity");

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub(crate) struct DealtShare<G: Curve> {
    pub(crate) share: Scalar<G::Scalar>,
}

uclab_runtime::messages!(DealtShare<G: Curve> = "key-share");

pub(super) struct OverProofs;

impl<G: Curve> Realization<FKeyGen<G>> for OverProofs {
    fn summary(&self) -> &'static str {
        "that of DKL+23's Protocol 4.1"
    }

    fn declare(&self, spec: Spec) -> Spec {
        spec.message::<DealtShare<G>>()
            .check(&SHARES_ON_POLYNOMIAL)
            .requirement(&KEY_NOT_IDENTITY)
            .check(&KEY_UNCHANGED)
            .with(zk::declare::<G>)
            .lower_layer(simulator::LAYER)
    }

    fn plan(
        &self,
        settings: &mut Settings,
        sharing: &Sharing,
    ) -> Result<Factory<FKeyGen<G>>, Invalid> {
        let (proofs, threshold) = (settings.resolve::<FComZk<G>>(&())?, sharing.t.into());
        let factory = Factory::<FKeyGen<G>>::new(move |env| {
            Rc::new(Dkg { proofs: proofs.build(env), threshold })
        });
        settings.compare(
            &simulator::LAYER,
            worlds::comparison(sharing, &factory, simulator::DkgSimulator),
        );
        Ok(factory)
    }
}

pub(crate) struct Dkg<G> {
    pub(crate) proofs: Rc<dyn CommittedProof<G>>,
    pub(crate) threshold: usize,
}

impl<G: Curve> KeyGen<G> for Dkg<G> {
    fn generate(&self, ctx: Ctx) -> Pending<'_, KeyShare<G>> {
        Box::pin(self.run(ctx, None))
    }
}

impl<G: Curve> Dkg<G> {
    /// With an `old` share it is the refresh of Herzberg, Jarecki, Krawczyk and Yung: everyone
    /// deals zero, and adds what it gets.
    pub(crate) async fn run(
        &self,
        ctx: Ctx,
        old: Option<&KeyShare<G>>,
    ) -> Result<KeyShare<G>, Abort> {
        let (me, others) = (number(ctx.me()), ctx.others());
        // Step 1
        let zero = Vec::from_iter(old.map(|_| (0, G::Scalar::ZERO)));
        let polynomial = Polynomial::random(self.threshold, &mut ctx.rng()).through(&zero);
        let polynomial: Polynomial<G::Scalar> =
            ctx.choose(polynomial.expect("t is at least 1")).await;
        let own = polynomial.at(me) + old.map_or(G::Scalar::ZERO, |old| *old.secret);
        for &party in &others {
            ctx.send(party, &DealtShare::<G> { share: Scalar(polynomial.at(number(party))) })?;
        }
        // Step 2
        let dealt = ctx.gather::<DealtShare<G>>(&others).await?;
        let secret = Zeroizing::new(dealt.iter().fold(own, |sum, (_, d)| sum + d.share.0));
        // Step 3. Departure: step 4 is left out, as the generators are hashed to the curve.
        let own_point = G::generator() * *secret;
        let committed = self.proofs.commit(ctx.child("zk"), own_point, &secret)?.await?;
        // Steps 5 and 6
        let opened = committed.take(())?.await?;
        let mut public_shares: Vec<G> = opened.into_iter().map(|(_, point)| point).collect();
        public_shares.insert(usize::from(me) - 1, own_point);
        // Step 7. Departure: every share is checked against one polynomial. Subsets that merely
        // cover all parties, as footnote 4 has it, can agree at 0 on different polynomials.
        let (public_key, consistent) = interpolate_public(&public_shares, self.threshold);
        ctx.check(&SHARES_ON_POLYNOMIAL, consistent, None)?;
        ctx.check(&KEY_UNCHANGED, old.is_none_or(|old| old.public_key == public_key), None)?;
        // Step 8
        let usable = (!bool::from(public_key.is_identity())).then_some(public_key);
        let public_key = ctx.require(&KEY_NOT_IDENTITY, usable, None)?;
        Ok(ctx.choose(KeyShare { number: me, secret, public_key, public_shares }).await)
    }
}
