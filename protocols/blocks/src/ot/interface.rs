//! What the code above sees of the functionality, whatever realizes it.

use uclab_primitives::ot::extension::Rows;
use uclab_runtime::registry::{Interface, Spec};
use uclab_runtime::{Abort, Check, Ctx, PartyId, Pending};

use crate::base_ot::Setups;

const RUINED: &str = "peers with a ruined OT setup";

const OT_SETUP_INTACT: Check =
    Check::new("ot-setup-intact", "No OT or multiplication check with this peer has failed before");

/// The functionality, for `Settings::resolve` and `Registry::with_realization`.
pub struct FOt;

impl Interface for FOt {
    const KEY: &'static str = "ot";
    const SUMMARY: &'static str = "Correlated OT extension";
    type Handle = dyn OtExtension;
    type Args = Setups;

    fn declare(spec: Spec) -> Spec {
        spec.check(&OT_SETUP_INTACT)
    }
}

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
