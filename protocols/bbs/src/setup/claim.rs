//! How a server hands its key share to a dealer.

use blstrs::{G2Projective, Scalar};
use group::Group;
use serde::{Deserialize, Serialize};
use uclab_blocks::wire::{self, Point};
use uclab_runtime::{Abort, Check, Ctx};

use crate::{KeyShare, WireScalar};

pub(crate) const KEY_SHARES_MATCH: Check = Check::new(
    "key-shares-match",
    "The key share that a server gives the dealer matches every server's view of it",
);

/// A server's key share and its view of all public shares, as told to a dealer.
#[derive(Serialize, Deserialize)]
pub(crate) struct KeyClaim {
    pub(crate) secret: WireScalar,
    pub(crate) public_shares: Vec<Point<G2Projective>>,
}

impl KeyClaim {
    pub(crate) fn new(key: &KeyShare) -> Self {
        let public_shares = key.public_shares.iter().copied().map(Point).collect();
        Self { secret: wire::Scalar(*key.secret), public_shares }
    }

    /// Step 1 of F_Setup. Returns the key shares.
    pub(crate) fn verify_all<'a>(
        f: &Ctx,
        mut claims: impl Iterator<Item = &'a Self> + Clone,
    ) -> Result<Vec<Scalar>, Abort> {
        let shares: Vec<Scalar> = claims.clone().map(|claim| claim.secret.0).collect();
        let points: Vec<_> = shares.iter().map(|x| Point(G2Projective::generator() * x)).collect();
        f.check(&KEY_SHARES_MATCH, claims.all(|claim| claim.public_shares == points), None)?;
        Ok(shares)
    }
}
