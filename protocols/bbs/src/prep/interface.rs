//! What the code above sees of the functionality, whatever realizes it.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use blstrs::{G2Projective, Scalar};
use uclab_blocks::wire;
use uclab_primitives::bbs::Variant;
use uclab_primitives::pcg::Params;
use uclab_primitives::sharing::Quorum;
use uclab_runtime::registry::{Interface, Invalid, Key, Settings, Spec};
use uclab_runtime::{Abort, Ctx, Env, Outputs, PartyId, Pending, Rng};
use zeroize::{Zeroize, Zeroizing};

use crate::KeyShare;

pub(crate) const BATCH: Key<usize> = Key::integer("batch", 1..=Params::MAX_BATCH as u64, 2048)
    .doc("Presignatures per batch: a power of two from 16 on, and a toy below 2048");

/// F_Prep, for `Settings::resolve` and `Registry::with_realization`.
pub struct FPrep;

impl Interface for FPrep {
    const KEY: &'static str = "prep";
    const SUMMARY: &'static str = "Presignatures";
    type Handle = dyn Prep;
    type Args = Presigning;

    fn declare(spec: Spec) -> Spec {
        spec.with(wire::declare::<G2Projective>).key(&BATCH)
    }
}

/// What the presignatures are for.
#[derive(Clone)]
#[non_exhaustive]
pub struct Presigning {
    /// The number of servers.
    pub n: u16,
    /// The number of signers.
    pub t: u16,
    /// Whether signatures have an s.
    pub variant: Variant,
    /// How many the run uses before anything could refill them.
    pub(crate) needed: u64,
    pub(crate) inputs: Arc<dyn Inputs>,
    pub(crate) has_cross_terms: Arc<AtomicBool>,
}

/// What the environment of F_Prep takes from the protocol above it.
pub(crate) trait Inputs: Send + Sync {
    /// Runs the phase that gives each server its key share.
    fn generate_key(&self, env: &mut Env) -> Outputs<KeyShare>;

    /// Request by request, what each signer is asked for.
    fn asks(&self, rng: Rng) -> Box<dyn Iterator<Item = BTreeMap<PartyId, Ask>> + '_>;
}

/// The presignature that one server is asked for.
#[derive(Clone)]
#[non_exhaustive]
pub struct Ask {
    /// Its index.
    pub index: u64,
    /// The signer set that this server is told.
    pub signers: Quorum,
}

impl Presigning {
    /// For a realization whose presignatures all come from [`adapt`](super::adapt()), and so have
    /// their cross terms. If t < n, the client then finds out who has spoilt a signature. Without
    /// this call a bad signature names nobody, and `params.blame = true` is refused.
    pub fn allow_blame(&self) {
        self.has_cross_terms.store(true, Relaxed);
    }

    pub(crate) fn allows_blame(&self) -> bool {
        self.has_cross_terms.load(Relaxed)
    }

    /// For a realization that works in batches: the size that the scenario has chosen with
    /// `params.batch`. It is a power of two, and large enough for the scenario's requests.
    pub fn batch(&self, settings: &Settings) -> Result<usize, Invalid> {
        let (batch, needed) = (settings.read(&BATCH), self.needed);
        let help = |count: usize| {
            format!("use batch = {}", count.next_power_of_two().max(Params::MIN_BATCH))
        };
        if !batch.is_power_of_two() {
            return Err(
                BATCH.invalid(format!("a batch of {batch} is not a power of two"), help(batch))
            );
        }
        if batch < Params::MIN_BATCH {
            let cause = format!("a batch of {batch} is below the smallest, {}", Params::MIN_BATCH);
            return Err(BATCH.invalid(cause, help(batch)));
        }
        if needed > batch as u64 {
            let cause = format!("{needed} signatures need more than a batch of {batch}");
            let error = Invalid::new("params.signatures", cause, help(needed as usize));
            return Err(error.or_at("warmup").or_at(&BATCH.path()));
        }
        Ok(batch)
    }
}

/// One signer's additive shares of a, e, s, `delta = a * (sk + e)` and `alpha = a * s`.
/// The lean variant leaves `s` and `alpha` at zero. Signing consumes it.
#[derive(Default)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the paper's symbols, explained above")]
pub struct Presignature {
    pub a: Scalar,
    pub e: Scalar,
    pub s: Scalar,
    pub delta: Scalar,
    pub alpha: Scalar,
    /// What each other signer accounts for in delta and in alpha, in rising order of signers.
    pub(crate) cross_terms: Zeroizing<Vec<[Scalar; 2]>>,
}

impl Presignature {
    /// a, e, s, delta and alpha.
    pub fn to_array(&self) -> [Scalar; 5] {
        [self.a, self.e, self.s, self.delta, self.alpha]
    }

    /// Clears what the lean variant does not have.
    #[must_use]
    pub fn for_variant(mut self, variant: Variant) -> Self {
        if !variant.has_s() {
            (self.s, self.alpha) = Default::default();
        }
        self
    }

    /// The presignature with these shares of a, e, s, delta and alpha.
    pub fn from_array([a, e, s, delta, alpha]: [Scalar; 5]) -> Self {
        Self { a, e, s, delta, alpha, cross_terms: Zeroizing::default() }
    }
}

impl Drop for Presignature {
    fn drop(&mut self) {
        let Self { a, e, s, delta, alpha, .. } = self;
        [a, e, s, delta, alpha].into_iter().for_each(Zeroize::zeroize);
    }
}

/// The party's side of the functionality: the first of its three stages.
pub trait Prep {
    /// How many presignatures one [`Self::setup`] gives, or `None` if they never run out.
    fn batch(&self) -> Option<u64>;

    /// The interactive part, among servers `1..=n`. It is the phase `setup`, and runs again in a
    /// new session for each refill.
    fn setup<'a>(&'a self, ctx: Ctx, key: &'a KeyShare) -> Pending<'a, Box<dyn Seeds>>;
}

/// What a server has after the interactive part.
pub trait Seeds {
    /// The local part, which is the phase `expand`. It sends nothing. Tell [`Ctx::stored`] the size of
    /// what it returns, or the results will leave that out.
    fn expand(&self, ctx: &Ctx) -> Result<Box<dyn Tuples>, Abort>;
}

/// One batch of a server's presignatures.
pub trait Tuples {
    /// This server's presignature for `index`, and for t `signers` that include it. It sends nothing
    /// to another party. The caller sees to it that no index is used twice.
    ///
    /// Indices run on through the batches, so the position in this one is `index % batch`. Over the
    /// signers, the shares must add up to uniform a, e and s, to `delta = a * (sk + e)` and to
    /// `alpha = a * s`. Shares that were given out for different signer sets must be independent.
    fn tuple<'a>(
        &'a self,
        ctx: &'a Ctx,
        index: u64,
        signers: &'a Quorum,
    ) -> Pending<'a, Presignature>;

    /// The same presignature, if the realization claims that those of all servers that got through
    /// the setup fit each other, whatever was done to a cheater's messages. The referee then reports
    /// `spoilt-batch` where they do not.
    fn for_the_referee(&self, _index: u64, _signers: &Quorum) -> Option<Presignature> {
        None
    }
}
