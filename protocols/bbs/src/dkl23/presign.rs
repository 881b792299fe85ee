//! Protocol 4.1 with all that does not depend on the message done ahead. Two rounds remain.
//!
//! Departure: the paper does not presign. Here the signers know e and s before the client chooses
//! its message, which its functionality does not allow.

use blstrs::{G1Affine, G1Projective, Scalar};
use uclab_blocks::commit::Commit;
use uclab_primitives::sharing::Quorum;
use uclab_runtime::registry::{Invalid, Key, Settings, Spec};
use uclab_runtime::{Abort, Ctx};
use zeroize::Zeroizing;

use super::inversion::{self, OutputShare};
use super::links::PairwiseSetup;
use super::sign::Toss;
use crate::request::Job;
use crate::request::public::Public;

pub(super) const PRESIGN: Key<&str> = Key::choice("presign", &["none", "ahead"])
    .doc("`ahead` does the rounds among the signers in a phase of their own, before the request");

pub(super) fn declare(spec: Spec) -> Spec {
    spec.key(&PRESIGN).phase("presign")
}

/// Whether the usual signers presign.
pub(super) fn plan(settings: &Settings, strongly_blind: bool) -> Result<bool, Invalid> {
    if settings.read(&PRESIGN) != "ahead" {
        return Ok(false);
    }
    if strongly_blind {
        let cause = "strongly blind issuance multiplies with the client, who is not there yet";
        return Err(PRESIGN.invalid(cause, r#"set blind = "partial""#));
    }
    settings.caveat(
        "presigning fixes e and s before the message, which the paper's proof does not cover",
    );
    if settings.has_workload() {
        settings.caveat("only the usual signers presign ahead; any others do it for each request");
    }
    Ok(true)
}

/// One signer's. Signing consumes it: two signatures with one e give a forgery.
pub(super) struct Presignature {
    r: Zeroizing<Scalar>,
    u: Zeroizing<Scalar>,
    e: Scalar,
    s: Option<Scalar>,
    s_times_h0: G1Projective,
}

impl Presignature {
    /// Steps 10 to 12 among `signers`, but for the point.
    pub(super) async fn new(
        ctx: &Ctx,
        public: &Public,
        links: &PairwiseSetup,
        commit: &dyn Commit,
        signers: &Quorum,
    ) -> Result<Self, Abort> {
        let toss = Toss::commit(ctx, commit)?;
        let answered = inversion::start(ctx, links, signers).await?.answer(ctx, ctx, 0).await?;
        let (e, s) = toss.open(ctx, public).await?;
        let s_times_h0 = ctx.span("sign", || public.scheme.times_h0(&s.unwrap_or_default()));
        let (r, u) = answered.into_shares(ctx, e).await?;
        ctx.stored(4 * size_of::<Scalar>() + G1Affine::compressed_size());
        Ok(Self { r, u: u.into(), e, s, s_times_h0 })
    }

    pub(super) fn sign(self, public: &Public, job: &Job) -> OutputShare {
        OutputShare::new((job.base(public) + self.s_times_h0) * *self.r, *self.u, self.e, self.s)
    }
}
