//! Broadcast with abort: every member sends one value, and no two honest members accept
//! different ones.

mod echo;
mod ideal;

use std::rc::Rc;

use serde::{Deserialize, Serialize};
use uclab_runtime::registry::{Settings, Spec};
use uclab_runtime::{Abort, Bytes, Ctx, Env, PartyId, Pending};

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

#[derive(Serialize, Deserialize)]
pub(crate) struct Value {
    pub(crate) value: Bytes,
}

uclab_runtime::messages!(Value = "broadcast");

/// Declares `realize.broadcast`.
pub fn declare(spec: Spec) -> Spec {
    let summary = "Broadcast with abort; `echo` compares hashes of all values in a second round";
    spec.functionality("broadcast", &["echo", "ideal"], summary)
        .message::<Value>()
        .with(echo::declare)
}

/// Builds the chosen implementation.
pub fn realize(env: &mut Env, settings: &Settings) -> Rc<dyn Broadcast> {
    match settings.choice("realize.broadcast") {
        "ideal" => Rc::new(ideal::IdealBroadcast::new(env)),
        _ => Rc::new(echo::EchoBroadcast),
    }
}
