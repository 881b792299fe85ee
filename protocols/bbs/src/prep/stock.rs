//! A server's presignatures, whatever made them, behind the guard that spends each of them once.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use uclab_primitives::sharing::Quorum;
use uclab_runtime::registry::Spec;
use uclab_runtime::uc::Endings;
use uclab_runtime::{Abort, Check, Ctx, Env, Outputs, PartyId, Requirement};

use super::interface::{Prep, Presignature, Tuples};
use crate::KeyShare;

const INDEX_IN_BATCH: Requirement =
    Requirement::new("index-in-batch", "A request's index is in a batch that the signer has");
pub(crate) const PRESIGNATURE_UNSPENT: Check = Check::new(
    "presignature-unspent",
    "No index is used twice, whatever the messages and the signer set",
);

pub(super) fn declare(spec: Spec) -> Spec {
    spec.requirement(&INDEX_IN_BATCH).check(&PRESIGNATURE_UNSPENT)
}

pub(crate) struct Stock {
    /// Index i is in the batch with the number i / N.
    batches: RefCell<BTreeMap<u64, Rc<dyn Tuples>>>,
    /// N, or `None` if the first has no end.
    batch: Option<u64>,
}

impl Stock {
    /// One that begins with the batch `number`.
    pub(crate) fn new(number: u64, tuples: Box<dyn Tuples>, batch: Option<u64>) -> Self {
        let number = batch.map_or(0, |_| number);
        Self { batches: RefCell::new([(number, tuples.into())].into()), batch }
    }

    /// Adds batch `number`, and drops those below `needed`.
    pub(crate) fn add(&self, number: u64, tuples: Box<dyn Tuples>, needed: u64) {
        let mut batches = self.batches.borrow_mut();
        batches.retain(|&number, _| number >= needed);
        batches.insert(number, tuples.into());
    }

    /// See [`Tuples::for_the_referee`]. It is from the oldest batch.
    pub(super) fn for_the_referee(&self, index: u64, signers: &Quorum) -> Option<Presignature> {
        self.batches.borrow().values().next()?.for_the_referee(index, signers)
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

/// The phases `setup` and `expand` among `servers`, and how the first ends. The batch that they make
/// has this `number`.
pub(crate) fn prepare(
    env: &mut Env,
    prep: &dyn Prep,
    servers: &[PartyId],
    keys: &Outputs<KeyShare>,
    number: u64,
) -> (Option<Outputs<Stock>>, Endings<()>) {
    let seeds =
        env.phase("setup", servers, async |ctx| prep.setup(ctx.clone(), keys.own(ctx)?).await);
    let expand =
        async |ctx: &Ctx| Ok(Stock::new(number, seeds.own(ctx)?.expand(ctx)?, prep.batch()));
    let stocks = seeds.complete().then(|| env.phase("expand", servers, expand));
    (stocks.filter(Outputs::complete), seeds.endings(|_| ()))
}
