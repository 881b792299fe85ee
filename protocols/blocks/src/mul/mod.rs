//! Two-party multiplication (DKL+23, Functionality A.5; DKLs19, Functionality 4): Alice and Bob get
//! additive shares of the products of their inputs. The members of every session are Alice and then
//! Bob, and a session has from 1 to [`MAX_BATCH`] products, taken entry by entry.
//!
//! An ordered pair sets up once, and can then run any number of sessions, also at the same time.
//! Here Alice multiplies a long vector, and Bob's code is the same with `bob` in place of `alice`:
//!
//! ```
//! use blstrs::Scalar;
//! use uclab_blocks::mul::{MAX_BATCH, Multiplier};
//! use uclab_runtime::{Abort, Ctx, PartyId};
//!
//! async fn as_alice(
//!     ctx: &Ctx,
//!     multiplier: &dyn Multiplier<Scalar>,
//!     bob: PartyId,
//!     factors: &[Scalar],
//! ) -> Result<Vec<Scalar>, Abort> {
//!     let pair = ctx.among(format_args!("{}-{bob}", ctx.me()), &[ctx.me(), bob]);
//!     let alice = multiplier.alice(pair.child("setup")).await?;
//!     let shares = pair.join(factors.chunks(MAX_BATCH).enumerate(), async |pair, (k, chunk)| {
//!         alice.multiply(pair.child(k), chunk.to_vec()).await
//!     });
//!     Ok(shares.await?.concat())
//! }
//! ```

mod batch;
mod dkls18;
mod dkls19;
mod homomorphic;
mod ideal;
mod interface;
mod profile;
mod standalone;

pub use batch::{Batch, MUL_WELL_FORMED, Prepared};
pub use homomorphic::key_proofs;
pub use ideal::{CorruptShare, hosted_inputs};
pub use interface::{Alice, Bob, BobPending, Demand, FMul, Multiplier, said_all};
pub use standalone::{HonestBits, HonestInput, OneMultiplier};
pub use uclab_homomorphic::MAX_BATCH;
use uclab_primitives::WideField;
use uclab_runtime::registry::Spec;

use self::homomorphic::Encryption;
use crate::wire::WireField;

/// Declares `realize.mul` with `dkls18` as its default, and all that is under it.
pub fn declare<F: WireField + WideField>(spec: Spec) -> Spec {
    spec.realization::<FMul<F>>("dkls18", dkls18::TwoMessages)
        .realization::<FMul<F>>("dkls19", dkls19::ThreeMessages)
        .realization::<FMul<F>>("jl", Encryption::JoyeLibert)
        .realization::<FMul<F>>("paillier", Encryption::Paillier)
        .realization::<FMul<F>>("ideal", ideal::Ideal)
}

/// Like [`declare`], with `dkls19` as the default.
pub fn declare_batched<F: WireField + WideField>(spec: Spec) -> Spec {
    spec.realization::<FMul<F>>("dkls19", dkls19::ThreeMessages).with(declare::<F>)
}
