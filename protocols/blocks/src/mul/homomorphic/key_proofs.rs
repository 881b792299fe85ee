//! The proofs about the bases in a key of `jl` or `paillier`. Its modulus is always checked ideally.

use std::rc::Rc;

pub use uclab_homomorphic::{Message, PublicKey, SecretKey};
use uclab_primitives::Transcript;
use uclab_runtime::registry::{Factory, Interface, Invalid, Realization, Settings, Spec};
use uclab_runtime::{Ctx, PartyId, Rng};

/// The functionality, for `Settings::resolve` and `Registry::with_realization`.
pub struct FKeyProofs;

impl Interface for FKeyProofs {
    const KEY: &'static str = "key_proofs";
    const SUMMARY: &'static str = "The proofs about the bases in a `jl` or `paillier` key, whose modulus is always checked ideally";
    type Handle = dyn KeyProofs;
    type Args = ();
}

/// The party's side of the functionality. A key is proved once, for all sessions.
pub trait KeyProofs {
    /// The proof that goes to every peer with this party's `key`.
    fn prove(&self, ctx: &Ctx, key: &SecretKey, rng: &mut Rng) -> Message;

    /// Whether `proof` shows that the bases in `prover`'s `key` are sound. `is_vouched_for` is what
    /// the ideal check of the modulus has found out, which only an ideal realization may use.
    fn verify(
        &self,
        ctx: &Ctx,
        prover: PartyId,
        key: &PublicKey,
        proof: &Message,
        is_vouched_for: bool,
    ) -> bool;
}

/// Declares `realize.key_proofs`.
pub fn declare(spec: Spec) -> Spec {
    spec.realization("sigma", Sigma).realization("ideal", Ideal)
}

struct Sigma;

impl Realization<FKeyProofs> for Sigma {
    fn summary(&self) -> &'static str {
        "the paper's sigma protocols"
    }

    fn plan(&self, _: &mut Settings, (): &()) -> Result<Factory<FKeyProofs>, Invalid> {
        Ok(Factory::<FKeyProofs>::new(|_| Rc::new(Self)))
    }
}

fn context(prover: PartyId) -> Transcript {
    Transcript::new("homomorphic key").number(prover.code())
}

impl KeyProofs for Sigma {
    fn prove(&self, ctx: &Ctx, key: &SecretKey, rng: &mut Rng) -> Message {
        ctx.span("key-proofs", || key.prove(&context(ctx.me()), rng))
    }

    fn verify(
        &self,
        ctx: &Ctx,
        prover: PartyId,
        key: &PublicKey,
        proof: &Message,
        _: bool,
    ) -> bool {
        ctx.span("key-proofs", || key.verify(proof, &context(prover)))
    }
}

struct Ideal;

impl Realization<FKeyProofs> for Ideal {
    fn summary(&self) -> &'static str {
        "a trusted party does it"
    }

    fn plan(&self, settings: &mut Settings, (): &()) -> Result<Factory<FKeyProofs>, Invalid> {
        settings.ideal::<FKeyProofs>();
        Ok(Factory::<FKeyProofs>::new(|_| Rc::new(Self)))
    }
}

impl KeyProofs for Ideal {
    fn prove(&self, _: &Ctx, _: &SecretKey, _: &mut Rng) -> Message {
        Message::default()
    }

    fn verify(
        &self,
        _: &Ctx,
        _: PartyId,
        _: &PublicKey,
        _: &Message,
        is_vouched_for: bool,
    ) -> bool {
        is_vouched_for
    }
}
