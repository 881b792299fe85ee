//! BBS+ signing on BLS12-381: non-interactive, interactive, and by a single signer.

mod attacks;
mod dkl23;
mod issuance;
mod plain;
pub mod prep;
mod public;
mod request;
mod setup;
mod summand;
mod tbbs;
mod worlds;

pub use dkl23::{Dkl23, Vrf};
pub use issuance::Forgery;
pub use plain::PlainBbs;
pub use tbbs::Tbbs;
use uclab_blocks::committee;

type KeyShare = uclab_blocks::keygen::KeyShare<blstrs::G2Projective>;
type WireScalar = uclab_blocks::wire::Scalar<blstrs::Scalar>;
type WirePoint = uclab_blocks::wire::Point<blstrs::G1Projective>;
