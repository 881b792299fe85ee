//! The core of Protocol 4.1, Bar-Ilan and Beaver's inversion: the signers hand the client shares of
//! `r * B` and of `r * (x + e)` for a random r, whose quotient is `B / (x + e)`.

use blstrs::{G1Projective, Scalar};
use ff::Field;
use serde::{Deserialize, Serialize};
use uclab_blocks::mul::BobPending;
use uclab_blocks::wire;
use uclab_primitives::bbs::Signature;
use uclab_primitives::sharing::Quorum;
use uclab_runtime::registry::Spec;
use uclab_runtime::{Abort, Check, Ctx, PartyId, Pending, Requirement, messages};
use zeroize::Zeroizing;

use super::links::{PairwiseSetup, pair};
use crate::request::Job;
use crate::summand::{self, Summand};
use crate::{WireScalar, committee};

const SIGNATURE_ID_FRESH: Requirement =
    Requirement::new("signature-id-fresh", "No request has the index of an earlier one");
const NONCES_AGREE: Check = Check::new("nonces-agree", "All signers report the same e and s");
const U_INVERTIBLE: Requirement =
    Requirement::new("u-invertible", "The signers' values u do not add up to zero");

/// Departure: it leaves out the public key and the signer set, which the client knows.
#[derive(Serialize, Deserialize)]
pub(crate) struct OutputShare {
    pub(crate) e: WireScalar,
    pub(crate) s: Option<WireScalar>,
    pub(crate) r: Summand,
    pub(crate) u: WireScalar,
}

messages!(OutputShare = "output-share");

impl OutputShare {
    pub(super) fn new(r_times_base: G1Projective, u: Scalar, e: Scalar, s: Option<Scalar>) -> Self {
        let r = Summand::new(r_times_base);
        Self { e: wire::Scalar(e), s: s.map(wire::Scalar), r, u: wire::Scalar(u) }
    }
}

pub(super) fn declare(spec: Spec) -> Spec {
    spec.message::<OutputShare>()
        .requirement(&SIGNATURE_ID_FRESH)
        .check(&NONCES_AGREE)
        .requirement(&U_INVERTIBLE)
}

/// Durably marks the index of `job` as used, and aborts if it was.
pub(super) fn spend_index(ctx: &Ctx, job: &Job) -> Result<(), Abort> {
    let fresh = ctx.store().mark("signature ids", job.index);
    ctx.require(&SIGNATURE_ID_FRESH, fresh.then_some(()), None)?;
    ctx.note_use("signature ids", job.index);
    Ok(())
}

/// The signers' session for `job`. Signers that were asked for different things are not in one.
pub(super) fn session(ctx: &Ctx, job: &Job) -> Ctx {
    ctx.among("signers", &committee::parties(&job.signers)).bound_to(&job.digest())
}

/// A signer's inputs to the multipliers: its shares of r and of the key, each plus a share of zero.
pub(super) struct Masked {
    pub(super) r: Zeroizing<Scalar>,
    pub(super) key: Zeroizing<Scalar>,
}

/// A signer that has put its key share into the multipliers.
pub(super) struct Started<'a> {
    links: &'a PairwiseSetup,
    r: Zeroizing<Scalar>,
    masked: Masked,
    as_bob: Vec<BobPending<'a, Scalar>>,
}

/// A signer for whom the inputs of all Bobs are fixed.
pub(super) struct Answered<'a> {
    r: Zeroizing<Scalar>,
    masked: Masked,
    as_bob: Vec<Pending<'a, Vec<Scalar>>>,
    as_alice: Zeroizing<Scalar>,
    /// Its share of each product with the client. They are also in `as_alice`.
    pub(super) with_client: Zeroizing<Vec<Scalar>>,
}

/// What a signer puts into its products with the client: its masked share of r.
pub(super) struct FactorForClient(pub(super) Scalar);

/// Step 10, in the signers' session.
pub(super) async fn start<'a>(
    ctx: &Ctx,
    links: &'a PairwiseSetup,
    signers: &Quorum,
) -> Result<Started<'a>, Abort> {
    let (key, zero) = links.key.as_ref().zip(links.zero.as_ref()).expect("a server's links");
    let position = signers.position(key.number).expect("a valid request names its receiver");
    let [alpha, beta] = zero.sample(ctx.child("zero")).await?;
    let r = Zeroizing::new(Scalar::random(&mut ctx.rng()));
    // Departure: r is masked like the key, so that a cheater who gives two honest signers
    // different inputs gets an offset that depends on no secret.
    let key = signers.coefficient::<Scalar>(position) * *key.secret + alpha;
    let masked = ctx.choose(Masked { r: (*r + beta).into(), key: key.into() }).await;
    let mut as_bob = Vec::new();
    for peer in ctx.others() {
        as_bob.push(links.bob[&peer].input(pair(ctx, peer, ctx.me()), vec![*masked.key]).await?);
    }
    Ok(Started { links, r, masked, as_bob })
}

impl<'a> Started<'a> {
    /// The multiplications of step 11, each as soon as its Bob has sent his input. A client that has links
    /// is one more Bob, with `client_products` inputs in the request's session `outer`.
    pub(super) async fn answer(
        self,
        ctx: &Ctx,
        outer: &Ctx,
        client_products: usize,
    ) -> Result<Answered<'a>, Abort> {
        let Self { links, r, masked, as_bob } = self;
        let multiply =
            |ctx: &Ctx, bob, inputs| links.alice[&bob].multiply(pair(ctx, ctx.me(), bob), inputs);
        // A multiplier of three messages needs both roles to move at once.
        let both = ctx.join(ctx.others().into_iter().zip(as_bob), async |ctx, (peer, pending)| {
            ctx.both(
                async |ctx| multiply(ctx, peer, vec![*masked.r]).await,
                async |_| pending.await,
            )
            .await
        });
        let (shares, as_bob): (Vec<_>, Vec<_>) = both.await?.into_iter().unzip();
        let mut with_client = Zeroizing::new(Vec::new());
        if links.alice.contains_key(&outer.client()) {
            let FactorForClient(factor) = outer.choose(FactorForClient(*masked.r)).await;
            *with_client = multiply(outer, outer.client(), vec![factor; client_products]).await?;
        }
        let as_alice = Zeroizing::new(shares.iter().flatten().chain(with_client.iter()).sum());
        Ok(Answered { r, masked, as_bob, as_alice, with_client })
    }
}

impl Answered<'_> {
    /// Step 12, where `base` is B.
    pub(super) async fn finish(
        self,
        ctx: &Ctx,
        base: &G1Projective,
        e: Scalar,
        s: Option<Scalar>,
    ) -> Result<OutputShare, Abort> {
        // The point needs nothing from the multipliers, so it is made while their messages travel.
        let point = ctx.span("sign", || base * *self.r);
        let (_, u) = self.into_shares(ctx, e).await?;
        Ok(OutputShare::new(point, u, e, s))
    }

    /// The signer's shares of r and of `r * (x + e)`.
    pub(super) async fn into_shares(
        self,
        ctx: &Ctx,
        e: Scalar,
    ) -> Result<(Zeroizing<Scalar>, Scalar), Abort> {
        let Self { r, masked, as_bob, as_alice, .. } = self;
        let as_bob = ctx.join(as_bob, async |_, share| share.await).await?;
        // Departure: the mask is inside the product, as it is in the multipliers. The paper's box
        // adds it outside, and no signature would verify.
        let u = *masked.r * (e + *masked.key) + *as_alice + as_bob.iter().flatten().sum::<Scalar>();
        Ok((r, u))
    }
}

/// The client's side of its products with the signers. For each input, it returns the client's
/// share of that input times r.
pub(super) async fn multiply_by_r<const N: usize>(
    ctx: &Ctx,
    links: &PairwiseSetup,
    signers: &[PartyId],
    inputs: [Scalar; N],
) -> Result<[Scalar; N], Abort> {
    let mut as_bob = Vec::new();
    for &signer in signers {
        as_bob.push(links.bob[&signer].input(pair(ctx, signer, ctx.me()), inputs.to_vec()).await?);
    }
    let shares = ctx.join(as_bob, async |_, pending| pending.await?.await).await?;
    Ok(std::array::from_fn(|input| shares.iter().map(|shares| shares[input]).sum()))
}

/// The signers' answers, as the client has them in step 13.
pub(super) struct Answers {
    shares: Vec<(PartyId, OutputShare)>,
    /// The sum of their points, `r * B`.
    pub(super) r_times_base: G1Projective,
}

impl Answers {
    pub(super) async fn gather(ctx: &Ctx, signers: &[PartyId]) -> Result<Self, Abort> {
        let shares = ctx.gather::<OutputShare>(signers).await?;
        let points = shares.iter().map(|(from, share)| (*from, share.r));
        let r_times_base = ctx.span("reconstruct", || summand::sum(ctx, points))?;
        Ok(Self { shares, r_times_base })
    }

    /// Step 13 up to the verification, where `own` is the client's share of `r * (x + e)`.
    ///
    /// Departure: the client adds its own shares of the products, not the servers'.
    pub(super) fn combine(&self, ctx: &Ctx, own: Scalar) -> Result<Signature, Abort> {
        let OutputShare { e, s, .. } = self.shares[0].1;
        let a = ctx.span("reconstruct", || {
            let agree = self.shares.iter().all(|(_, share)| (share.e, share.s) == (e, s));
            ctx.check(&NONCES_AGREE, agree, None)?;
            let u = self.shares.iter().fold(own, |sum, (_, share)| sum + share.u.0);
            Ok(self.r_times_base * ctx.require(&U_INVERTIBLE, u.invert().into_option(), None)?)
        })?;
        Ok(Signature { a, e: e.0, s: s.map(|s| s.0) })
    }
}

/// Step 13 up to the verification. With an `offset`, the client adds that to e unseen.
pub(super) async fn collect(
    ctx: &Ctx,
    signers: &[PartyId],
    offset: Option<(&PairwiseSetup, Scalar)>,
) -> Result<Signature, Abort> {
    let Some((links, offset)) = offset else {
        return Answers::gather(ctx, signers).await?.combine(ctx, Scalar::ZERO);
    };
    let [own] = multiply_by_r(ctx, links, signers, [offset]).await?;
    let signature = Answers::gather(ctx, signers).await?.combine(ctx, own)?;
    Ok(Signature { e: signature.e + offset, ..signature })
}
