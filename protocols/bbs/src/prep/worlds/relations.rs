//! What the environment checks of the tuples that it is shown.

use blstrs::{G2Projective, Scalar};
use ff::Field;
use group::Group;
use uclab_primitives::sharing::Quorum;

/// One server's tuple, with the signer set that it was told.
pub(crate) struct Shown {
    pub(crate) server: u16,
    pub(crate) signers: Quorum,
    /// a, e, s, delta and alpha.
    pub(crate) tuple: [Scalar; 5],
}

/// Equation 4, with the key in the exponent.
pub(crate) fn are_correlated(tuples: &[Shown], key: &G2Projective) -> bool {
    let sum = |k: usize| tuples.iter().map(|shown| shown.tuple[k]).sum::<Scalar>();
    let [a, e, s, delta, alpha] = [0, 1, 2, 3, 4].map(sum);
    G2Projective::generator() * (delta - a * e) == key * a && alpha == a * s
}

/// Whether the shares of `a * s` cancel among servers that were told different sets for one index.
/// Under F_Prep they never do. Without the masks of the Adapt step they do whenever the sets are
/// mutual, so that i is in j's set just if j is in i's.
pub(crate) fn cancel_across_sets(tuples: &[Shown]) -> bool {
    let mut difference = Scalar::ZERO;
    for Shown { signers, tuple: [a, _, _, _, alpha], .. } in tuples {
        let partners = tuples.iter().filter(|other| signers.position(other.server).is_some());
        difference += alpha - a * partners.map(|other| other.tuple[2]).sum::<Scalar>();
    }
    let sets_differ = tuples.windows(2).any(|pair| pair[0].signers != pair[1].signers);
    let has_s = tuples.iter().any(|shown| shown.tuple[2] != Scalar::ZERO);
    sets_differ && has_s && difference == Scalar::ZERO
}
