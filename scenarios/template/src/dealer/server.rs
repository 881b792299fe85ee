//! What one server does.

use std::rc::Rc;

use serde::{Deserialize, Serialize};
use uclab::blocks::broadcast::Broadcast;
use uclab::blocks::keygen::{KeyGen, KeyShare, Sharing, number};
use uclab::blocks::wire::{Curve, Point, Scalar};
use uclab::primitives::sharing::{Polynomial, interpolate_public};
use uclab::runtime::{Abort, Bytes, Ctx, PartyId, Pending, Requirement, codec, messages};

pub const DEALER: PartyId = PartyId::server(1);

pub const DEALING_FITS: Requirement = Requirement::new(
    "dealing-fits",
    "The public shares lie on one polynomial, and a server's own is that of its secret share",
);

#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Share<G: Curve> {
    pub share: Scalar<G::Scalar>,
}

messages!(Share<G: Curve> = "dealt-share");

/// The public shares as the dealer broadcasts them.
pub fn encode<G: Curve>(public_shares: &[G]) -> Bytes {
    let points: Vec<Point<G>> = public_shares.iter().copied().map(Point).collect();
    Bytes(codec::encode(&points))
}

pub struct Server {
    pub broadcast: Rc<dyn Broadcast>,
    pub sharing: Sharing,
}

impl<G: Curve> KeyGen<G> for Server {
    fn generate(&self, ctx: Ctx) -> Pending<'_, KeyShare<G>> {
        Box::pin(async move {
            if ctx.me() == DEALER {
                self.deal(&ctx).await
            } else {
                self.receive(&ctx).await
            }
        })
    }
}

impl Server {
    async fn deal<G: Curve>(&self, ctx: &Ctx) -> Result<KeyShare<G>, Abort> {
        // Step 1: each server gets its share in private.
        let polynomial = Polynomial::random(self.sharing.t.into(), &mut ctx.rng());
        for server in ctx.others() {
            let share = Scalar(polynomial.at(number(server)));
            ctx.send(server, &Share::<G> { share })?;
        }
        // Step 2: all get the same public shares.
        let public = |x| G::generator() * polynomial.at(x);
        let public_shares: Vec<G> = (1..=self.sharing.n).map(public).collect();
        self.exchange(ctx, encode(&public_shares)).await?;
        Ok(KeyShare::new(1, polynomial.at(1), public(0), public_shares))
    }

    async fn receive<G: Curve>(&self, ctx: &Ctx) -> Result<KeyShare<G>, Abort> {
        let Share::<G> { share } = ctx.recv(DEALER).await?;
        let broadcasts = self.exchange(ctx, Bytes::default()).await?;
        let (_, from_dealer) = &broadcasts[0];
        let points: Vec<Point<G>> = ctx.decode(DEALER, from_dealer)?;
        let public_shares: Vec<G> = points.iter().map(|point| point.0).collect();

        // Step 3: the dealer cannot hand out shares that would not sign together.
        let me = number(ctx.me());
        let (public_key, on_polynomial) = interpolate_public(&public_shares, self.sharing.t.into());
        let fits = public_shares.len() == usize::from(self.sharing.n)
            && on_polynomial
            && public_shares[usize::from(me) - 1] == G::generator() * share.0;
        let key = fits.then(|| KeyShare::new(me, share.0, public_key, public_shares));
        ctx.require(&DEALING_FITS, key, DEALER)
    }

    /// Broadcasts `own`, and returns the others' values in rising order of servers.
    async fn exchange(&self, ctx: &Ctx, own: Bytes) -> Result<Vec<(PartyId, Bytes)>, Abort> {
        let sent = self.broadcast.broadcast(ctx.child("broadcast"), own)?;
        let received = sent.await?;
        received.confirmation.await?;
        Ok(received.values)
    }
}
