//! F_Prep: presignatures for any set of t signers, without interaction.
//!
//! The public items are the interfaces that F_Prep and F_Setup offer the adversary.

mod adapt;
mod dealer;
mod dealt;
pub(crate) mod ideal;
mod pcf;
pub(crate) mod pcg;
mod plan;
#[cfg(test)]
mod tests;
pub(crate) mod worlds;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use blstrs::Scalar;
pub use dealer::Initialized;
pub use ideal::CorruptTuple;
pub(crate) use plan::{caveats, memory, plan};
use uclab_primitives::bbs::Variant;
use uclab_primitives::sharing::Quorum;
use uclab_runtime::registry::{Settings, Spec};
use uclab_runtime::uc::Endings;
use uclab_runtime::{Abort, Check, Ctx, Env, Outputs, PartyId, Pending, Requirement};
use zeroize::Zeroize;

pub use crate::setup::ideal::Dealing;
use crate::{KeyShare, setup};

const INDEX_IN_BATCH: Requirement =
    Requirement::new("index-in-batch", "A request's index is in a batch that the signer has");
pub(crate) const PRESIGNATURE_UNSPENT: Check = Check::new(
    "presignature-unspent",
    "No index is used twice, whatever the messages and the signer set",
);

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
}

impl Presignature {
    pub(crate) fn to_array(&self) -> [Scalar; 5] {
        [self.a, self.e, self.s, self.delta, self.alpha]
    }

    /// Clears what the lean variant does not have.
    pub(crate) fn for_variant(mut self, variant: Variant) -> Self {
        if !variant.has_s() {
            (self.s, self.alpha) = Default::default();
        }
        self
    }

    pub(crate) fn from_array([a, e, s, delta, alpha]: [Scalar; 5]) -> Self {
        Self { a, e, s, delta, alpha }
    }
}

impl Drop for Presignature {
    fn drop(&mut self) {
        let Self { a, e, s, delta, alpha } = self;
        [a, e, s, delta, alpha].into_iter().for_each(Zeroize::zeroize);
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Config {
    pub(crate) n: u16,
    pub(crate) t: u16,
    pub(crate) variant: Variant,
    pub(crate) pcg: uclab_primitives::pcg::Params,
    /// Set if presignatures come on demand, and not in a batch.
    pub(crate) pcf: Option<uclab_primitives::pcf::Params>,
}

/// Where `peer` stands among a server's peers.
fn peer_position(key: &KeyShare, peer: u16) -> usize {
    usize::from(peer) - 1 - usize::from(peer > key.number)
}

impl Config {
    pub(crate) fn batch(&self) -> Option<u64> {
        self.pcf.is_none().then_some(self.pcg.batch() as u64)
    }

    pub(crate) fn has_several_signer_sets(&self) -> bool {
        self.t < self.n
    }

    /// The scalar in a server's VOLE instances: its key share, or in an n-of-n PCG its additive one.
    pub(crate) fn vole_scalar(&self, server: u16, key_share: &Scalar) -> Scalar {
        let everyone = Quorum::new(&Vec::from_iter(1..=self.n), self.t.into(), self.n.into());
        everyone.filter(|_| self.pcf.is_none()).map_or(*key_share, |all| {
            key_share * all.coefficient::<Scalar>(usize::from(server) - 1)
        })
    }
}

/// The party's side of the functionality, in three stages.
pub(crate) trait Prep {
    /// The interactive part, among all servers.
    fn setup<'a>(&'a self, ctx: Ctx, key: &'a KeyShare) -> Pending<'a, Box<dyn Seeds>>;
}

pub(crate) trait Seeds {
    /// The local part.
    fn expand(&self, ctx: &Ctx) -> Box<dyn Tuples>;
}

pub(crate) trait Tuples {
    /// The Tuple phase, for an index within the batch and signers that include this party.
    fn tuple<'a>(
        &'a self,
        ctx: &'a Ctx,
        index: u64,
        signers: &'a Quorum,
    ) -> Pending<'a, Presignature>;
}

/// A server's presignatures, behind the guard that spends each of them once.
pub(crate) struct Stock {
    /// Index i is in the batch with the number i / N.
    batches: RefCell<BTreeMap<u64, Rc<dyn Tuples>>>,
    /// N, or `None` if the first has no end.
    batch: Option<u64>,
}

impl Stock {
    /// One that begins with the batch `number`.
    pub(crate) fn new(number: u64, tuples: Box<dyn Tuples>, config: &Config) -> Self {
        let number = config.batch().map_or(0, |_| number);
        Self { batches: RefCell::new([(number, tuples.into())].into()), batch: config.batch() }
    }

    /// Adds batch `number`, and drops those below `needed`.
    pub(crate) fn add(&self, number: u64, tuples: Box<dyn Tuples>, needed: u64) {
        let mut batches = self.batches.borrow_mut();
        batches.retain(|&number, _| number >= needed);
        batches.insert(number, tuples.into());
    }

    /// Departure: the paper reduces the index mod N but records it unreduced, and keys tuples by
    /// the signer set too. A second use of a, e and s gives away a forgery or the key.
    pub(crate) async fn take(
        &self,
        ctx: &Ctx,
        index: u64,
        signers: &Quorum,
    ) -> Result<Presignature, Abort> {
        let tuples =
            self.batches.borrow().get(&self.batch.map_or(0, |batch| index / batch)).cloned();
        let tuples = ctx.require(&INDEX_IN_BATCH, tuples, None)?;
        ctx.check(&PRESIGNATURE_UNSPENT, ctx.store().mark("spent presignatures", index), None)?;
        ctx.note_use("presignatures", index);
        Ok(ctx.choose(tuples.tuple(ctx, index, signers).await?).await)
    }
}

/// The phases `setup` and `expand`, and how the first ends.
pub(crate) fn prepare(
    env: &mut Env,
    prep: &dyn Prep,
    config: &Config,
    keys: &Outputs<KeyShare>,
) -> (Option<Outputs<Stock>>, Endings<()>) {
    let servers = PartyId::servers(config.n);
    let seeds =
        env.phase("setup", &servers, async |ctx| prep.setup(ctx.clone(), keys.own(ctx)?).await);
    let expand = async |ctx: &Ctx| Ok(Stock::new(0, seeds.own(ctx)?.expand(ctx), config));
    (seeds.complete().then(|| env.phase("expand", &servers, expand)), seeds.endings(|_| ()))
}

pub(crate) fn declare(spec: Spec) -> Spec {
    let summary = "Presignatures; `pcg` is Construction 2, `dealt` has ideal VOLE and OLE values \
        under the real Adapt step, and `pcf` is Construction 6, which needs no batch";
    let pcf =
        "The functions under `pcf`; `vdlpn` is from variable-density LPN, at an insecure size";
    spec.functionality("prep", &["pcg", "ideal", "dealt", "pcf"], summary)
        .functionality("pcf", &["ideal", "vdlpn"], pcf)
        .with(plan::declare)
        .with(setup::declare)
        .with(dealer::declare)
        .requirement(&INDEX_IN_BATCH)
        .check(&PRESIGNATURE_UNSPENT)
}

pub(crate) fn realize(env: &mut Env, settings: &Settings, config: Config) -> Rc<dyn Prep> {
    match settings.choice("realize.prep") {
        "ideal" => Rc::new(ideal::realize(env, config)),
        "dealt" => Rc::new(dealt::realize(env, "prep", config)),
        "pcf" if settings.choice("realize.pcf") == "ideal" => {
            Rc::new(dealt::realize(env, "pcf", config))
        }
        _ => Rc::new(pcg::PcgPrep { config, setup: setup::realize(env, settings, config) }),
    }
}
