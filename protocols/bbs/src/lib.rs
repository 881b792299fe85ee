//! Threshold BBS+ signing on BLS12-381.

mod issuance;
pub mod prep;
mod request;
mod setup;
mod tbbs;

pub use tbbs::Tbbs;

type KeyShare = uclab_blocks::keygen::KeyShare<blstrs::G2Projective>;
type WireScalar = uclab_blocks::wire::Scalar<blstrs::Scalar>;
type WirePoint = uclab_blocks::wire::Point<blstrs::G1Projective>;
