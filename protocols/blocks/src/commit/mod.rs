//! F_Com (DKL+23, Functionality A.1): every member commits to one value before any is opened.

mod copycat;
pub(crate) mod hash;
pub mod hosted;
pub(crate) mod ideal;
mod worlds;

use std::rc::Rc;

pub use copycat::Copycat;
pub use hash::{opened_value, with_opened_value};
use uclab_runtime::registry::{Settings, Spec};
use uclab_runtime::{Abort, Bytes, Ctx, Env, PartyId, Pending, Step};
pub use worlds::{LAYER, comparison};

use crate::broadcast;

/// All commitments are in. Taking this step opens one's own; its result resolves to the other
/// members' values, in rising order of parties. There is no way to open any earlier.
pub type Committed<'a, T> = Step<'a, (), Pending<'a, Vec<(PartyId, T)>>>;

/// The party's side of the functionality.
pub trait Commit {
    /// Commits to `value`. The result resolves once every other member has committed.
    fn commit(&self, ctx: Ctx, value: Bytes) -> Result<Pending<'_, Committed<'_, Bytes>>, Abort>;
}

/// Declares `realize.commit`, and the broadcast under it.
pub fn declare(spec: Spec) -> Spec {
    let summary = "Commitments; `hash` broadcasts a salted hash of session, sender and value";
    spec.functionality("commit", &["hash", "ideal"], summary)
        .with(hash::declare)
        .with(ideal::declare)
        .with(broadcast::declare)
}

/// Reads the keys that [`realize`] will read.
pub fn plan(settings: &Settings) {
    if settings.choice("realize.commit") != "ideal" {
        settings.will_read("realize.broadcast");
    }
}

/// Builds the chosen implementation.
pub fn realize(env: &mut Env, settings: &Settings) -> Rc<dyn Commit> {
    match settings.choice("realize.commit") {
        "ideal" => Rc::new(ideal::IdealCommit::new(env)),
        _ => Rc::new(hash::HashCommit(broadcast::realize(env, settings))),
    }
}
