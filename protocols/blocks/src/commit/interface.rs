//! What the code above sees of the functionality, whatever realizes it.

use uclab_runtime::registry::Interface;
use uclab_runtime::{Abort, Bytes, Ctx, PartyId, Pending, Step};

/// The functionality, for `Settings::resolve` and `Registry::with_realization`.
pub struct FCom;

impl Interface for FCom {
    const KEY: &'static str = "commit";
    const SUMMARY: &'static str = "Commitments";
    type Handle = dyn Commit;
    type Args = ();
}

/// All commitments are in. Taking this step opens one's own; its result resolves to the other
/// members' values, in rising order of parties. There is no way to open any earlier.
pub type Committed<'a, T> = Step<'a, (), Pending<'a, Vec<(PartyId, T)>>>;

/// The party's side of the functionality.
pub trait Commit {
    /// Commits to `value`. The result resolves once every other member has committed.
    fn commit(&self, ctx: Ctx, value: Bytes) -> Result<Pending<'_, Committed<'_, Bytes>>, Abort>;
}
