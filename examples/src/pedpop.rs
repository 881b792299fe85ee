//! Pedersen's key generation with proofs of possession, as a realization of F_KG. It is Figure 1 of
//! Komlo and Goldberg, "FROST: Flexible Round-Optimized Schnorr Threshold Signatures".
//!
//! A server that waits for the others' commitments can bias the key. So it has the interface of
//! F_KG but no simulator, and every result says so.

use std::rc::Rc;

use serde::{Deserialize, Serialize};
use uclab::blocks::broadcast::{self, Broadcast, FBroadcast};
use uclab::blocks::keygen::{FKeyGen, KeyGen, KeyShare, Sharing, number};
use uclab::blocks::wire::{Curve, Point, Scalar};
use uclab::curves::ff::Field;
use uclab::curves::zeroize::Zeroizing;
use uclab::primitives::Transcript;
use uclab::primitives::sharing::Polynomial;
use uclab::runtime::registry::{Factory, Invalid, Realization, Settings, Spec};
use uclab::runtime::{Abort, Bytes, Check, Ctx, PartyId, Pending, Requirement, codec, messages};

const DEGREE_AGREED: Requirement = Requirement::new(
    "degree-agreed",
    "A server commits to exactly t coefficients, so that none can raise the threshold",
);
const POSSESSION_PROVED: Check = Check::new(
    "possession-proved",
    "A server knows the secret that it contributes to the key",
);
const SHARE_MATCHES: Check = Check::new(
    "share-matches",
    "A share lies on the polynomial that its dealer committed to",
);

pub struct PedPop;

impl<G: Curve> Realization<FKeyGen<G>> for PedPop {
    fn summary(&self) -> &'static str {
        "Pedersen's, with proofs of possession"
    }

    fn declare(&self, spec: Spec) -> Spec {
        spec.with(broadcast::declare)
            .message::<Share<G>>()
            .requirement(&DEGREE_AGREED)
            .check(&POSSESSION_PROVED)
            .check(&SHARE_MATCHES)
    }

    fn plan(
        &self,
        settings: &mut Settings,
        sharing: &Sharing,
    ) -> Result<Factory<FKeyGen<G>>, Invalid> {
        settings.caveat(
            "under PedPoP a server can bias the key, which the proofs over F_KG do not cover",
        );
        let broadcast = settings.resolve::<FBroadcast>(&())?;
        let sharing = *sharing;
        Ok(Factory::<FKeyGen<G>>::new(move |env| {
            Rc::new(Server {
                broadcast: broadcast.build(env),
                sharing,
            })
        }))
    }
}

/// What a server broadcasts: its coefficients times the generator, and a Schnorr proof that it
/// knows the first.
#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
struct Announcement<G: Curve> {
    coefficients: Vec<Point<G>>,
    nonce: Point<G>,
    response: Scalar<G::Scalar>,
}

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
struct Share<G: Curve> {
    share: Scalar<G::Scalar>,
}

messages!(Share<G: Curve> = "pedpop-share");

/// What one server has from one dealer, who may be itself.
struct Dealing<G: Curve> {
    dealer: PartyId,
    coefficients: Vec<G>,
    share: Zeroizing<G::Scalar>,
}

struct Server {
    broadcast: Rc<dyn Broadcast>,
    sharing: Sharing,
}

impl<G: Curve> KeyGen<G> for Server {
    fn generate(&self, ctx: Ctx) -> Pending<'_, KeyShare<G>> {
        Box::pin(async move {
            let dealings = self.exchange::<G>(&ctx).await?;
            // Round 2, step 2
            Abort::collect(dealings.iter().map(|dealing| {
                let expected = evaluate(&dealing.coefficients, number(ctx.me()));
                ctx.check(
                    &SHARE_MATCHES,
                    G::generator() * *dealing.share == expected,
                    dealing.dealer,
                )
            }))?;
            // An attack that has corrupted this server sees its share here.
            Ok(ctx.choose(self.combine(&ctx, &dealings)).await)
        })
    }
}

impl Server {
    /// Deals a polynomial, and returns everyone's dealing to this server.
    async fn exchange<G: Curve>(&self, ctx: &Ctx) -> Result<Vec<Dealing<G>>, Abort> {
        // Round 1, steps 1 to 4
        let polynomial = Polynomial::random(self.sharing.t.into(), &mut ctx.rng());
        let own = Announcement::<G>::new(ctx, &polynomial);
        let sent = self
            .broadcast
            .broadcast(ctx.child("broadcast"), Bytes(codec::encode(&own)))?;
        let announced = sent.await?;
        // Round 1, step 5
        let committed = Abort::collect(announced.values.iter().map(|(dealer, bytes)| {
            let announcement: Announcement<G> = ctx.decode(*dealer, bytes)?;
            announcement.accept(ctx, *dealer, self.sharing.t)
        }))?;
        // Round 2, step 1. The shares travel beside the broadcast's confirmation.
        for peer in ctx.others() {
            let share = Scalar(polynomial.at(number(peer)));
            ctx.send(peer, &Share::<G> { share })?;
        }
        announced.confirmation.await?;
        let received = ctx.gather::<Share<G>>(&ctx.others()).await?;

        let mut dealings = vec![Dealing {
            dealer: ctx.me(),
            coefficients: own.points(),
            share: polynomial.at(number(ctx.me())).into(),
        }];
        for ((dealer, Share { share }), coefficients) in received.into_iter().zip(committed) {
            dealings.push(Dealing {
                dealer,
                coefficients,
                share: share.0.into(),
            });
        }
        Ok(dealings)
    }

    /// Round 2, steps 3 and 4.
    fn combine<G: Curve>(&self, ctx: &Ctx, dealings: &[Dealing<G>]) -> KeyShare<G> {
        let secret = dealings.iter().map(|dealing| *dealing.share).sum();
        let sums: Vec<G> = (0..usize::from(self.sharing.t))
            .map(|degree| {
                dealings
                    .iter()
                    .map(|dealing| dealing.coefficients[degree])
                    .sum()
            })
            .collect();
        let public_shares = (1..=self.sharing.n)
            .map(|server| evaluate(&sums, server))
            .collect();
        KeyShare::new(number(ctx.me()), secret, sums[0], public_shares)
    }
}

/// The value at `x` of a polynomial, in the exponent.
fn evaluate<G: Curve>(coefficients: &[G], x: u16) -> G {
    let x = G::Scalar::from(x.into());
    coefficients
        .iter()
        .rev()
        .fold(G::identity(), |value, coefficient| value * x + coefficient)
}

/// A proof is worthless in another session, or from another server.
fn challenge<G: Curve>(ctx: &Ctx, prover: PartyId, point: &G, nonce: &G) -> G::Scalar {
    Transcript::new("proof of possession")
        .bytes(ctx.session_id())
        .number(prover.code())
        .point(point)
        .point(nonce)
        .challenge()
}

impl<G: Curve> Announcement<G> {
    fn new(ctx: &Ctx, polynomial: &Polynomial<G::Scalar>) -> Self {
        let coefficients: Vec<Point<G>> = polynomial
            .coefficients()
            .iter()
            .map(|coefficient| Point(G::generator() * coefficient))
            .collect();
        let secret_nonce = Zeroizing::new(G::Scalar::random(&mut ctx.rng()));
        let nonce = G::generator() * *secret_nonce;
        let challenge = challenge(ctx, ctx.me(), &coefficients[0].0, &nonce);
        Self {
            coefficients,
            nonce: Point(nonce),
            response: Scalar(*secret_nonce + polynomial.at(0) * challenge),
        }
    }

    fn points(&self) -> Vec<G> {
        self.coefficients.iter().map(|point| point.0).collect()
    }

    /// The committed coefficients, if there are `t` of them and the proof holds.
    fn accept(&self, ctx: &Ctx, dealer: PartyId, t: u16) -> Result<Vec<G>, Abort> {
        let points = Some(self.points()).filter(|points| points.len() == usize::from(t));
        let points = ctx.require(&DEGREE_AGREED, points, dealer)?;
        let challenge = challenge(ctx, dealer, &points[0], &self.nonce.0);
        let holds = G::generator() * self.response.0 == self.nonce.0 + points[0] * challenge;
        ctx.check(&POSSESSION_PROVED, holds, dealer)?;
        Ok(points)
    }
}

#[cfg(test)]
mod tests {
    use uclab::blocks::conformance::{self, Candidate};
    use uclab::curves::blstrs::G2Projective;
    use uclab::curves::k256::ProjectivePoint;

    use super::*;

    #[test]
    fn it_conforms() {
        conformance::keygen::<G2Projective>(&Candidate::new(PedPop));
        conformance::keygen::<ProjectivePoint>(&Candidate::new(PedPop));
    }

    /// A copy that does not check the shares that it is dealt.
    struct Broken;

    struct BrokenServer(Server);

    impl<G: Curve> Realization<FKeyGen<G>> for Broken {
        fn summary(&self) -> &'static str {
            "PedPoP without its last check"
        }

        fn declare(&self, spec: Spec) -> Spec {
            Realization::<FKeyGen<G>>::declare(&PedPop, spec)
        }

        fn plan(
            &self,
            settings: &mut Settings,
            &sharing: &Sharing,
        ) -> Result<Factory<FKeyGen<G>>, Invalid> {
            let broadcast = settings.resolve::<FBroadcast>(&())?;
            Ok(Factory::<FKeyGen<G>>::new(move |env| {
                Rc::new(BrokenServer(Server {
                    broadcast: broadcast.build(env),
                    sharing,
                }))
            }))
        }
    }

    impl<G: Curve> KeyGen<G> for BrokenServer {
        fn generate(&self, ctx: Ctx) -> Pending<'_, KeyShare<G>> {
            Box::pin(async move { Ok(self.0.combine(&ctx, &self.0.exchange(&ctx).await?)) })
        }
    }

    #[test]
    #[should_panic(expected = "changes `share` in `pedpop-share`")]
    fn a_broken_copy_does_not() {
        conformance::keygen::<ProjectivePoint>(&Candidate::new(Broken));
    }
}
