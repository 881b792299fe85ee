//! Endemic OT: 128 transfers of random keys, in which a corrupt party may choose its own output.
//! The session's members are the sender and then the receiver.

mod endemic;
mod ideal;

use std::rc::Rc;

pub use ideal::EndemicKeys;
use uclab_runtime::registry::{Settings, Spec};
use uclab_runtime::{Ctx, Env, Pending};
use zeroize::Zeroizing;

/// The party's side of the functionality.
pub trait BaseOt {
    /// Both keys of each transfer.
    fn send(&self, ctx: Ctx) -> Pending<'_, Zeroizing<Vec<[u128; 2]>>>;

    /// For each transfer `i`, the key that bit `i` of `choices` selects.
    fn receive(&self, ctx: Ctx, choices: u128) -> Pending<'_, Zeroizing<Vec<u128>>>;
}

/// Declares `realize.base_ot`.
pub fn declare(spec: Spec) -> Spec {
    let summary = "128 base OTs per pair and direction; `endemic` is Masny and Rindal's";
    spec.functionality("base_ot", &["endemic", "ideal"], summary)
        .with(endemic::declare)
        .with(ideal::declare)
}

/// Builds the chosen implementation.
pub fn realize(env: &mut Env, settings: &Settings) -> Rc<dyn BaseOt> {
    match settings.choice("realize.base_ot") {
        "ideal" => Rc::new(ideal::IdealBaseOt(env.trusted("base_ot", ideal::serve))),
        _ => Rc::new(endemic::Endemic),
    }
}
