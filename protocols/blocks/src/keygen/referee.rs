use uclab_primitives::sharing::interpolate_public;
use uclab_runtime::registry::{Finding, Spec};
use uclab_runtime::{Env, Outputs};

use super::KeyShare;
use crate::wire::Curve;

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

/// Whether `key` is a share of a sharing of its public key with this threshold.
pub(crate) fn is_valid<G: Curve>(key: &KeyShare<G>, threshold: u16) -> bool {
    let (shares, threshold) = (&key.public_shares, usize::from(threshold));
    interpolate_public(shares, threshold) == (key.public_key, true)
        && !interpolate_public(shares, threshold - 1).1
        && matches_its_point(key)
}

fn matches_its_point<G: Curve>(key: &KeyShare<G>) -> bool {
    key.public_shares[usize::from(key.number) - 1] == G::generator() * *key.secret
}

/// Judges the honest servers' keys, and the claims to know the secret key so far.
pub fn referee<G: Curve>(env: &mut Env, keys: &Outputs<KeyShare<G>>, threshold: u16) {
    let claims = env.claims::<SecretKey<G::Scalar>>();
    // With no honest server there is still a key to steal from the client's point of view.
    let first = keys.honest().next().or(keys.iter().next().filter(|_| keys.complete()));
    let Some((_, first)) = first.filter(|_| env.can_referee()) else { return };
    if claims.iter().any(|claim| G::generator() * claim.0 == first.public_key) {
        env.confirm(SECRET_KEY);
    }
    judge_sharing(env, keys, threshold);
}

pub(crate) fn judge_sharing<G: Curve>(env: &mut Env, keys: &Outputs<KeyShare<G>>, threshold: u16) {
    let Some((_, first)) = keys.honest().next().filter(|_| env.can_referee()) else { return };
    let agrees = |key: &KeyShare<G>| {
        key.public_key == first.public_key && key.public_shares == first.public_shares
    };
    if !keys.honest().all(|(_, key)| agrees(key)) {
        env.confirm(DISAGREEMENT);
    }
    // Interpolation is slow, so it is not repeated for those who have the first one's points.
    let is_sound =
        |key| if agrees(key) { matches_its_point(key) } else { is_valid(key, threshold) };
    if !is_valid(first, threshold) || !keys.honest().all(|(_, key)| is_sound(key)) {
        env.confirm(INVALID_KEY_SHARING);
    }
}
