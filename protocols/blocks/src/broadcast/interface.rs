//! What the code above sees of the functionality, whatever realizes it.

use serde::{Deserialize, Serialize};
use uclab_runtime::registry::{Interface, Spec};
use uclab_runtime::{Abort, Bytes, Ctx, PartyId, Pending};

/// The functionality, for `Settings::resolve` and `Registry::with_realization`.
pub struct FBroadcast;

impl Interface for FBroadcast {
    const KEY: &'static str = "broadcast";
    const SUMMARY: &'static str = "Broadcast with abort";
    type Handle = dyn Broadcast;
    type Args = ();

    fn declare(spec: Spec) -> Spec {
        spec.message::<Value>()
    }
}

/// The party's side of the functionality.
pub trait Broadcast {
    /// Sends `value`. The result resolves once every other member's value is there.
    fn broadcast(&self, ctx: Ctx, value: Bytes) -> Result<Pending<'_, Tentative<'_>>, Abort>;
}

/// Values that are not yet known to be the same for everyone.
#[non_exhaustive]
pub struct Tentative<'a> {
    /// The other members' values, in rising order of parties.
    pub values: Vec<(PartyId, Bytes)>,
    /// Aborts unless all honest members have the same. Await it before any output.
    pub confirmation: Pending<'a, ()>,
}

impl<'a> Tentative<'a> {
    /// The others' `values`, with what confirms them.
    pub fn new(values: Vec<(PartyId, Bytes)>, confirmation: Pending<'a, ()>) -> Self {
        Self { values, confirmation }
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Value {
    pub(crate) value: Bytes,
}

uclab_runtime::messages!(Value = "broadcast");
