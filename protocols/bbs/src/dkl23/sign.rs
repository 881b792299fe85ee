//! Signing in Protocol 4.1: four rounds, of which the middle two are among the signers.

use blstrs::Scalar;
use ff::Field;
use uclab_blocks::commit::{Commit, Committed};
use uclab_blocks::wire;
use uclab_runtime::{Abort, Bytes, Ctx, Pending, codec};

use super::inversion::{self, OutputShare};
use super::links::PairwiseSetup;
use crate::WireScalar;
use crate::request::public::{Credential, Public};
use crate::request::{Job, SignInput};

/// e and s, or one signer's shares of them. The lean variant tosses an s too, and ignores it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Nonces {
    pub(crate) e: Scalar,
    pub(crate) s: Scalar,
}

impl Nonces {
    pub(crate) fn encode(self) -> Bytes {
        Bytes(codec::encode(&[self.e, self.s].map(wire::Scalar)))
    }

    pub(crate) fn from_wire([e, s]: [WireScalar; 2]) -> Self {
        Self { e: e.0, s: s.0 }
    }

    pub(crate) fn plus(self, other: Self) -> Self {
        Self { e: self.e + other.e, s: self.s + other.s }
    }
}

/// The client's side: steps 9 and 13.
pub(super) async fn request(
    ctx: &Ctx,
    public: &Public,
    order: &SignInput,
    offset: Option<(&PairwiseSetup, Scalar)>,
) -> Result<Credential, Abort> {
    let unblinding = order.send(ctx, public).await?;
    public.accept(ctx, unblinding, inversion::collect(ctx, &order.servers(), offset).await?).await
}

/// The toss of e and s, after this signer has committed to its shares.
pub(super) struct Toss<'a> {
    own: Nonces,
    commitments: Pending<'a, Committed<'a, Bytes>>,
}

impl<'a> Toss<'a> {
    /// Step 10
    pub(super) fn commit(ctx: &Ctx, commit: &'a dyn Commit) -> Result<Self, Abort> {
        let rng = &mut ctx.rng();
        let own = Nonces { e: Scalar::random(rng), s: Scalar::random(rng) };
        Ok(Self { own, commitments: commit.commit(ctx.child("nonces"), own.encode())? })
    }

    /// Step 11. Every Bob's input must be fixed before e is opened, or it could steer the sum x + e.
    /// Returns e, and s if the variant has one.
    pub(super) async fn open(
        self,
        ctx: &Ctx,
        public: &Public,
    ) -> Result<(Scalar, Option<Scalar>), Abort> {
        let opened = self.commitments.await?.take(())?.await?;
        // Departure: the sums run over the signers, not over all servers.
        let add = |sum: Nonces, (from, value): &(_, Bytes)| {
            Ok(sum.plus(Nonces::from_wire(ctx.decode(*from, value)?)))
        };
        let Nonces { e, s } = ctx.choose(opened.iter().try_fold(self.own, add)?).await;
        Ok((e, public.scheme.variant().has_s().then_some(s)))
    }
}

/// The signer's side, once it has accepted `job`.
pub(super) async fn with_the_others(
    outer: &Ctx,
    public: &Public,
    links: &PairwiseSetup,
    commit: &dyn Commit,
    job: &Job,
) -> Result<OutputShare, Abort> {
    let ctx = &inversion::session(outer, job);
    let job = ctx.choose(job.clone()).await;
    // Step 10
    let toss = Toss::commit(ctx, commit)?;
    let started = inversion::start(ctx, links, &job.signers).await?;
    // This part of B needs no nonce, so it is done while the messages travel.
    let mut base = ctx.span("sign", || job.base(public));
    // Step 11
    let answered = started.answer(ctx, outer, 1).await?;
    let (e, s) = toss.open(ctx, public).await?;
    // Step 12
    if let Some(s) = &s {
        base += ctx.span("sign", || public.scheme.times_h0(s));
    }
    answered.finish(ctx, &base, e, s).await
}
