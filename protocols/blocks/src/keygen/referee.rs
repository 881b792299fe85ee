use serde::{Deserialize, Serialize};
use uclab_primitives::sharing::interpolate_public;
use uclab_runtime::registry::{Finding, Spec};
use uclab_runtime::{Env, Outputs};

use super::interface::{KeyShare, MAX_SERVERS};
use crate::wire::{Curve, Point};

/// Honest parties ended with different results.
pub const DISAGREEMENT: Finding =
    Finding::win("disagreement", "Two honest parties ended with different keys or signatures");
const SECRET_KEY: Finding = Finding::win("secret-key", "The adversary knows the secret key");
const INVALID_KEY_SHARING: Finding = Finding::damage(
    "invalid-key-sharing",
    "An honest server accepted shares of which some t do not give the key, or fewer do",
);

/// An attack's claim to know the secret key.
pub struct SecretKey<F>(pub F);

pub(super) fn declare(spec: Spec) -> Spec {
    spec.finding(SECRET_KEY).finding(DISAGREEMENT).finding(INVALID_KEY_SHARING)
}

/// All that the referee needs of a key share. It holds no secret, so a live party can send it.
#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
struct PublicPart<G: Curve> {
    public_key: Point<G>,
    public_shares: Vec<Point<G>>,
    /// Whether the secret share is the one behind its server's point.
    matches_its_point: bool,
}

impl<G: Curve> PublicPart<G> {
    fn of(key: &KeyShare<G>) -> Self {
        Self {
            public_key: Point(key.public_key),
            public_shares: key.public_shares.iter().copied().map(Point).collect(),
            matches_its_point: key.public_shares.get(usize::from(key.number).wrapping_sub(1))
                == Some(&(G::generator() * *key.secret)),
        }
    }

    fn is_valid(&self, threshold: u16) -> bool {
        let shares = Vec::from_iter(self.public_shares.iter().map(|share| share.0));
        let threshold = usize::from(threshold);
        (threshold..=MAX_SERVERS as usize).contains(&shares.len())
            && interpolate_public(&shares, threshold) == (self.public_key.0, true)
            && !interpolate_public(&shares, threshold - 1).1
            && self.matches_its_point
    }
}

/// Whether `key` is a share of a sharing of its public key with this threshold.
pub(crate) fn is_valid<G: Curve>(key: &KeyShare<G>, threshold: u16) -> bool {
    PublicPart::of(key).is_valid(threshold)
}

/// The key that everyone learns, from a source that they trust. `None` if an honest server got no
/// key, so that nothing can follow.
pub fn public_key<G: Curve>(env: &mut Env, keys: &Outputs<KeyShare<G>>) -> Option<G> {
    let keys = env.announce(keys, |key| Point(key.public_key));
    keys.iter().next().filter(|_| keys.complete()).map(|(_, key)| key.0)
}

/// The servers' public shares, from server 1 on, as everyone learns them from a source that they trust.
pub fn public_shares<G: Curve>(env: &mut Env, keys: &Outputs<KeyShare<G>>) -> Vec<G> {
    let views =
        env.announce(keys, |key| Vec::from_iter(key.public_shares.iter().copied().map(Point)));
    views.iter().take(1).flat_map(|(_, view)| view).map(|share| share.0).collect()
}

/// Judges the honest servers' keys, and the claims to know the secret key so far.
pub fn referee<G: Curve>(env: &mut Env, keys: &Outputs<KeyShare<G>>, threshold: u16) {
    let claims = env.claims::<SecretKey<G::Scalar>>();
    // With no honest server there is still a key to steal from the client's point of view.
    let first = keys.honest().next().or(keys.iter().next().filter(|_| keys.complete()));
    if first.is_some_and(|(_, key)| {
        claims.iter().any(|claim| G::generator() * claim.0 == key.public_key)
    }) {
        env.confirm(SECRET_KEY);
    }
    judge_sharing(env, keys, threshold);
}

pub(crate) fn judge_sharing<G: Curve>(env: &mut Env, keys: &Outputs<KeyShare<G>>, threshold: u16) {
    let keys = env.collect(keys, PublicPart::of);
    let Some((_, first)) = keys.honest().next() else { return };
    let agrees = |key: &PublicPart<G>| {
        key.public_key == first.public_key && key.public_shares == first.public_shares
    };
    if !keys.honest().all(|(_, key)| agrees(key)) {
        env.confirm(DISAGREEMENT);
    }
    // Interpolation is slow, so it is not repeated for those who have the first one's points.
    let is_sound = |key| if agrees(key) { key.matches_its_point } else { key.is_valid(threshold) };
    if !first.is_valid(threshold) || !keys.honest().all(|(_, key)| is_sound(key)) {
        env.confirm(INVALID_KEY_SHARING);
    }
}
