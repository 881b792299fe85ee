//! What the code above sees of the two functionalities, whatever realizes them. They share the key
//! `realize.zk`, so a protocol that uses both needs a realization of each under one name.

use std::marker::PhantomData;

use uclab_runtime::registry::{Interface, Spec};
use uclab_runtime::{Abort, Check, Ctx, Pending};

use crate::commit::Committed;
use crate::wire::{self, Curve};

/// The check that a proof holds.
pub const PROOF_VERIFIES: Check =
    Check::new("proof-verifies", "A party knows the secret behind the point that it announced");

/// F_Com-ZK in the group `G`, for `Settings::resolve` and `Registry::with_realization`.
pub struct FComZk<G>(PhantomData<G>);

impl<G: Curve> Interface for FComZk<G> {
    const KEY: &'static str = "zk";
    const SUMMARY: &'static str = "Proofs of knowledge";
    type Handle = dyn CommittedProof<G>;
    type Args = ();

    fn declare(spec: Spec) -> Spec {
        spec.with(wire::declare::<G>).check(&PROOF_VERIFIES)
    }
}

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

/// F_ZK in the group `G`: one prover convinces some verifiers.
pub struct FZk<G>(PhantomData<G>);

impl<G: Curve> Interface for FZk<G> {
    const KEY: &'static str = "zk";
    const SUMMARY: &'static str = "Proofs of knowledge";
    type Handle = dyn DirectProof<G>;
    type Args = ();

    fn declare(spec: Spec) -> Spec {
        spec.with(wire::declare::<G>).check(&PROOF_VERIFIES)
    }
}

/// The party's side of the functionality. The session's first member is the prover.
pub trait DirectProof<G: Curve> {
    /// Proves to all other members that `point` is the sum of `witness[k] * bases[k]`.
    fn prove(&self, ctx: Ctx, bases: &[G], point: G, witness: &[G::Scalar]) -> Result<(), Abort>;

    /// Aborts, blaming the prover, unless it has proved that for this `point` and these `bases`.
    fn verify<'a>(&'a self, ctx: Ctx, bases: &'a [G], point: G) -> Pending<'a, ()>;
}
