//! Proofs of knowledge of discrete logarithms: F_Com-ZK (DKL+23, Functionality A.3), in which
//! every member commits to a point and its proof before any is opened, and F_ZK (A.2).

mod direct;
pub(crate) mod fischlin;
pub(crate) mod ideal;

use std::rc::Rc;

pub use direct::{DirectProof, declare_direct, realize_direct};
use uclab_runtime::registry::{Settings, Spec};
use uclab_runtime::{Abort, Check, Ctx, Env, Pending};

use crate::commit::{self, Committed};
use crate::wire::{self, Curve};

const PROOF_VERIFIES: Check =
    Check::new("proof-verifies", "A party knows the secret behind the point that it announced");

/// The party's side of the functionality.
pub trait CommittedProof<G: Curve> {
    /// Commits to `point` and to knowing that it is `witness` times the generator. The others'
    /// points come out only if their proofs hold.
    fn commit(
        &self,
        ctx: Ctx,
        point: G,
        witness: &G::Scalar,
    ) -> Result<Pending<'_, Committed<'_, G>>, Abort>;
}

/// Declares `realize.zk`, and the commitments under it.
pub fn declare<G: Curve>(spec: Spec) -> Spec {
    spec.with(declare_choice::<G>).with(commit::declare).message::<ideal::ProveCall<G>>()
}

fn declare_choice<G: Curve>(spec: Spec) -> Spec {
    let summary = "Proofs of knowledge; `fischlin` is Schnorr's under Fischlin's transform";
    spec.functionality("zk", &["fischlin", "ideal"], summary)
        .with(wire::declare::<G>)
        .check(&PROOF_VERIFIES)
}

/// Reads the keys that [`realize`] will read.
pub fn plan(settings: &Settings) {
    if settings.choice("realize.zk") != "ideal" {
        commit::plan(settings);
    }
}

/// Builds the chosen implementation.
pub fn realize<G: Curve>(env: &mut Env, settings: &Settings) -> Rc<dyn CommittedProof<G>> {
    match settings.choice("realize.zk") {
        "ideal" => Rc::new(ideal::IdealProof::new::<G>(env)),
        _ => Rc::new(fischlin::CommittedFischlin(commit::realize(env, settings))),
    }
}
