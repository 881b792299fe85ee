//! Doerner, Kondi, Lee and shelat, "Threshold ECDSA from ECDSA Assumptions: The Multiparty Case",
//! on secp256k1.

mod attacks;
mod client;
mod deployment;
mod inverse;
mod links;
mod presign;
mod referee;
mod run;
mod sign;
mod worlds;

pub use inverse::ideal::CorruptInverse;
pub use run::Dkls19;

type KeyShare = uclab_blocks::keygen::KeyShare<k256::ProjectivePoint>;
type WireScalar = uclab_blocks::wire::Scalar<k256::Scalar>;
type WirePoint = uclab_blocks::wire::Point<k256::ProjectivePoint>;
