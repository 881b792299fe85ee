//! What the client makes of the answers.

use blstrs::{G1Projective, G2Projective, Gt, Scalar, pairing};
use group::Group;
use uclab_runtime::PartyId;

use super::answer::{Points, sum};
use crate::tbbs::partial::PartialSignature;

/// A signer whose answer has a valid proof.
pub(super) struct Account {
    pub(super) signer: PartyId,
    /// Its position among the signers.
    pub(super) position: usize,
    /// Its public key share, times its Lagrange coefficient.
    pub(super) public_share: G2Projective,
    pub(super) partial: PartialSignature,
    pub(super) points: Points,
}

fn pair(left: G1Projective, right: G2Projective) -> Gt {
    pairing(&left.into(), &right.into())
}

impl Account {
    /// Whether its delta is its own product with its key share and its e, plus its cross terms.
    pub(super) fn adds_up(&self, u: &G1Projective) -> bool {
        let (PartialSignature { delta, e, .. }, a) = (self.partial, self.points.a.0);
        let with_key = u * delta.0 - a * e.0 - sum(&self.points.delta);
        pair(with_key, G2Projective::generator()) == pair(a, self.public_share)
    }

    /// Whether its cross terms with `other`, and the other's with it, add up to their products.
    pub(super) fn agrees_with(&self, other: &Self) -> bool {
        let ([own_delta, own_alpha], [others_delta, others_alpha]) =
            (self.rest_towards(other), other.rest_towards(self));
        let with_keys =
            pair(self.points.a.0, other.public_share) + pair(other.points.a.0, self.public_share);
        pair(own_delta + others_delta, G2Projective::generator()) == with_keys
            && (own_alpha + others_alpha).is_identity().into()
    }

    /// Its two cross terms with `other`, less its a times the other's e and s.
    fn rest_towards(&self, other: &Self) -> [G1Projective; 2] {
        let (place, a) =
            (other.position - usize::from(other.position > self.position), self.points.a.0);
        let alpha = self.points.alpha.get(place).map_or_else(G1Projective::identity, |term| term.0);
        let s = other.partial.s.map_or_else(Scalar::default, |s| s.0);
        [self.points.delta[place].0 - a * other.partial.e.0, alpha - a * s]
    }
}
