//! F_KG: a Shamir sharing of a random secret key among servers `1..=n`, with its public key.

mod attacks;
mod dkg;
pub mod hosted;
mod ideal;
mod interface;
mod referee;
mod refresh;
mod simulator;
pub mod worlds;

pub use ideal::{CorruptShares, Delivery};
pub use interface::{FKeyGen, KeyGen, KeyShare, MAX_SERVERS, Sharing, number};
pub(crate) use referee::is_valid;
pub use referee::{DISAGREEMENT, SecretKey, public_key, public_shares, referee};
pub(crate) use refresh::Refresh;
use uclab_runtime::registry::Spec;

use crate::wire::Curve;

/// Declares `realize.keygen`, the proofs under it, and the findings and attacks that concern keys.
pub fn declare<G: Curve>(spec: Spec) -> Spec {
    spec.realization::<FKeyGen<G>>("dkg", dkg::OverProofs)
        .realization::<FKeyGen<G>>("ideal", ideal::Ideal)
        .with(referee::declare)
        .with(attacks::declare::<G>)
}
