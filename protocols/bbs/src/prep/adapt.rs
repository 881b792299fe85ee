//! Steps 6 and 7 of Construction 2: from VOLE and OLE values to a presignature for one signer set.

use blstrs::Scalar;
use uclab_primitives::sharing::Quorum;

use super::Presignature;
use crate::KeyShare;

/// Party i's shares of its products with one peer j, at one index.
///
/// Departure: all shares are additive, where the paper's steps subtract and its generators add.
pub(super) struct Cross {
    /// Of `a_i * sk_j`. It takes j's Lagrange coefficient, so it is kept apart from the next.
    pub(super) peer_key: Scalar,
    /// Of `a_j * sk_i`.
    pub(super) own_key: Scalar,
    /// Of `a_i * e_j + a_j * e_i`.
    pub(super) e: Scalar,
    /// Of `a_i * s_j + a_j * s_i`.
    pub(super) s: Scalar,
}

/// `cross` is asked for each other signer, in rising order.
pub(super) fn adapt(
    key: &KeyShare,
    signers: &Quorum,
    [a, e, s]: [Scalar; 3],
    mut cross: impl FnMut(u16) -> Cross,
) -> Presignature {
    let coefficients: Vec<Scalar> = signers.coefficients();
    let own = signers.position(key.number).expect("only signers adapt");
    let (mut delta, mut alpha, mut with_own_key) = (a * e, a * s, a * *key.secret);
    for (&peer, coefficient) in signers.parties().iter().zip(&coefficients) {
        if peer != key.number {
            let cross = cross(peer);
            delta += cross.peer_key * coefficient + cross.e;
            with_own_key += cross.own_key;
            alpha += cross.s;
        }
    }
    Presignature { a, e, s, delta: delta + with_own_key * coefficients[own], alpha }
}
