//! Signing in Protocol 4.1: four rounds, of which the middle two are among the signers.

use blstrs::Scalar;
use ff::Field;
use uclab_blocks::commit::Commit;
use uclab_blocks::wire;
use uclab_runtime::{Abort, Bytes, Ctx, codec};

use super::inversion;
use super::links::PairwiseSetup;
use crate::WireScalar;
use crate::request::public::{Credential, Public};
use crate::request::{Job, Records, SignInput};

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

/// The signer's side.
pub(super) async fn serve(
    outer: &Ctx,
    public: &Public,
    links: &PairwiseSetup,
    commit: &dyn Commit,
    records: &Records,
) -> Result<Job, Abort> {
    let job = Job::receive(outer, public, records).await?;
    let ctx = &inversion::session(outer, &job)?;
    let job = ctx.choose(job).await;
    // Step 10
    let rng = &mut ctx.rng();
    let own = Nonces { e: Scalar::random(rng), s: Scalar::random(rng) };
    let commitments = commit.commit(ctx.child("nonces"), own.encode())?;
    let started = inversion::start(ctx, links, &job).await?;
    // This part of B needs no nonce, so it is done while the messages travel.
    let mut base = ctx.span("sign", || job.base(public));
    // Step 11. Every Bob's input is fixed before e is opened, or it could steer the sum x + e.
    let answered = started.answer(ctx, outer, 1).await?;
    let opened = commitments.await?.take(())?.await?;
    // Step 12. Departure: the sums run over the signers, not over all servers.
    let add = |sum: Nonces, (from, value): &(_, Bytes)| {
        Ok(sum.plus(Nonces::from_wire(ctx.decode(*from, value)?)))
    };
    let Nonces { e, s } = ctx.choose(opened.iter().try_fold(own, add)?).await;
    let s = public.scheme.variant().has_s().then_some(s);
    if let Some(s) = &s {
        base += ctx.span("sign", || public.scheme.times_h0(s));
    }
    let share = answered.finish(ctx, &base, e, s).await?;
    outer.send(outer.client(), &share).map(|()| job)
}
