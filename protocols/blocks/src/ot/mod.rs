//! Correlated OT extension: after one setup, any number of transfers for one message each batch.
//! The receiver's row equals the sender's, xor the sender's fixed Delta where it chose 1.
//!
//! The members of every session are the sender and then the receiver. Whether a check passes
//! tells a cheater something about a secret, so a failed one ends all OT with that peer for good.

mod ideal;
pub(crate) mod softspoken;

use std::rc::Rc;

pub use ideal::CorruptRows;
pub use uclab_primitives::ot::extension::Rows;
use uclab_runtime::registry::{Settings, Spec};
use uclab_runtime::{Abort, Check, Ctx, Env, PartyId, Pending};

use crate::base_ot;

const RUINED: &str = "peers with a ruined OT setup";

const OT_SETUP_INTACT: Check =
    Check::new("ot-setup-intact", "No OT or multiplication check with this peer has failed before");

/// The party's side of the functionality: the setup, once per ordered pair.
pub trait OtExtension {
    /// Sets up the sender.
    fn sender(&self, ctx: Ctx) -> Pending<'_, Box<dyn OtSender>>;

    /// Sets up the receiver.
    fn receiver(&self, ctx: Ctx) -> Pending<'_, Box<dyn OtReceiver>>;
}

/// A sender that is set up.
pub trait OtSender {
    /// The difference between its two rows in every transfer.
    fn delta(&self) -> u128;

    /// Its rows for `8 * choice_bytes` transfers. Each batch needs a session of its own.
    fn extend(&self, ctx: Ctx, choice_bytes: usize) -> Pending<'_, Rows>;
}

/// A receiver that is set up.
pub trait OtReceiver {
    /// Its rows, one per bit of `choices`. It does not wait for the sender.
    fn extend<'a>(&'a self, ctx: Ctx, choices: &'a [u8]) -> Pending<'a, Rows>;
}

/// Aborts if the setup with `peer` is ruined. Call it after every wait, so that sessions under way
/// stop too.
pub fn check_intact(ctx: &Ctx, peer: PartyId) -> Result<(), Abort> {
    ctx.check(&OT_SETUP_INTACT, !ctx.store().is_marked(RUINED, peer.code()), peer)
}

/// A check whose failure ruins the setups with `peer`, in both directions.
pub fn check_or_ruin(ctx: &Ctx, check: &Check, holds: bool, peer: PartyId) -> Result<(), Abort> {
    ctx.check(check, holds, peer).inspect_err(|_| {
        ctx.store().mark(RUINED, peer.code());
    })
}

/// Declares `realize.ot`, and the base OT under it.
pub fn declare(spec: Spec) -> Spec {
    let summary = "Correlated OT extension; `softspoken` is IKNP with SoftSpokenOT's check";
    spec.functionality("ot", &["softspoken", "ideal"], summary)
        .with(softspoken::declare)
        .with(ideal::declare)
        .with(base_ot::declare)
        .check(&OT_SETUP_INTACT)
}

/// Reads the keys that [`realize`] will read.
pub fn plan(settings: &Settings) {
    if settings.choice("realize.ot") != "ideal" {
        settings.will_read("realize.base_ot");
    }
}

/// Builds the chosen implementation.
pub fn realize(env: &mut Env, settings: &Settings) -> Rc<dyn OtExtension> {
    match settings.choice("realize.ot") {
        "ideal" => Rc::new(ideal::IdealOt(env.trusted("ot", ideal::serve))),
        _ => Rc::new(softspoken::SoftSpoken(base_ot::realize(env, settings))),
    }
}
