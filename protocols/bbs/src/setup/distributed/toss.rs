//! What each server commits to in step 0, and the coins that come of it in step 2.

use blstrs::G2Projective;
use serde::{Deserialize, Serialize};
use uclab_blocks::wire::Point;
use uclab_primitives::Transcript;

/// The label of its session.
pub(super) const TOSS: &str = "toss";

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Toss {
    pub(super) coin: [u8; 32],
    /// The scalar that the server puts into its VOLE instances, times the generator.
    pub(super) scalar: Point<G2Projective>,
    /// The same for that scalar's mask.
    pub(super) mask: Point<G2Projective>,
}

/// What the challenge and the public Ring-LPN vector are drawn from. `tosses` are in rising order
/// of servers.
pub(super) fn coins<'a>(
    session: &[u8; 32],
    tosses: impl IntoIterator<Item = &'a Toss>,
) -> [u8; 32] {
    let start = Transcript::new("setup toss").bytes(session);
    tosses.into_iter().fold(start, |all, toss| all.bytes(&toss.coin)).digest()
}
