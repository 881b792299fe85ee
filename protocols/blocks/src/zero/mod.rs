//! F_Zero (DKL+23, Functionality A.4): fresh additive sharings of zero among any set of servers.

mod ideal;
mod prf;

use std::rc::Rc;

pub use ideal::CorruptZeroShares;
use uclab_runtime::registry::{Settings, Spec};
use uclab_runtime::{Ctx, Env, Pending};

use crate::commit;
use crate::wire::WireField;

/// The party's side of the functionality: the setup, once among all servers.
pub trait ZeroSharing<F> {
    /// Sets up this party.
    fn setup(&self, ctx: Ctx) -> Pending<'_, Box<dyn ZeroShares<F>>>;
}

/// A party that is set up.
pub trait ZeroShares<F> {
    /// Its shares of two zeros, among the members of a fresh session.
    fn sample(&self, ctx: Ctx) -> Pending<'_, [F; 2]>;
}

/// Declares `realize.zero`, and the commitments under it.
pub fn declare(spec: Spec) -> Spec {
    let summary = "Sharings of zero; `prf` derives them from pairwise seeds, with no messages";
    spec.functionality("zero", &["prf", "ideal"], summary)
        .message::<ideal::SampleCall>()
        .with(commit::declare)
}

/// Reads the keys that [`realize`] will read.
pub fn plan(settings: &Settings) {
    if settings.choice("realize.zero") != "ideal" {
        commit::plan(settings);
    }
}

/// Builds the chosen implementation.
pub fn realize<F: WireField>(env: &mut Env, settings: &Settings) -> Rc<dyn ZeroSharing<F>> {
    match settings.choice("realize.zero") {
        "ideal" => Rc::new(ideal::IdealZero(env.trusted("zero", ideal::serve::<F>))),
        _ => Rc::new(prf::PairwiseSeeds(commit::realize(env, settings))),
    }
}
