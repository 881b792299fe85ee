//! Steps 6 and 7 of Construction 2: from VOLE and OLE values to a presignature for one signer set.

use blstrs::Scalar;
use ff::Field;
use uclab_primitives::Transcript;
use uclab_primitives::bbs::Variant;
use uclab_primitives::sharing::Quorum;
use zeroize::Zeroizing;

use super::interface::Presignature;
use crate::KeyShare;

/// Party i's shares of its products with one peer j, at one index.
///
/// Departure: all shares are additive, where the paper's steps subtract and its generators add.
pub struct Cross {
    /// Of `a_i * sk_j`. It takes j's Lagrange coefficient, so it is kept apart from the next.
    pub peer_key: Scalar,
    /// Of `a_j * sk_i`.
    pub own_key: Scalar,
    /// Of `a_i * e_j + a_j * e_i`.
    pub e: Scalar,
    /// Of `a_i * s_j + a_j * s_i`.
    pub s: Scalar,
    /// A uniform secret of i and j from the setup, for their masks. Either may draw it and send it to
    /// the other. Without one nothing is masked, which is safe only if t = n.
    pub mask_key: Option<Scalar>,
}

/// The presignature that is asked for.
#[derive(Clone, Copy)]
pub struct Wanted<'a> {
    /// Whether it has an s.
    pub variant: Variant,
    /// Its index, on which the masks depend.
    pub index: u64,
    /// The signer set.
    pub signers: &'a Quorum,
}

/// The presignature of a signer with its own `[a, e, s]`. `cross` is asked for its shares of the
/// products with each other signer, in rising order. There sk is a Shamir share, as it stands. In the
/// lean variant, s and the products with it are ignored.
///
/// Departure: each pair masks delta and alpha with a share of zero that depends on the signer set.
/// The paper's cross terms do not depend on it, so they still cancel between parties that were
/// told different sets for one index, where F_Prep gives independent tuples.
pub fn adapt(
    key: &KeyShare,
    wanted: Wanted,
    [a, e, s]: [Scalar; 3],
    mut cross: impl FnMut(u16) -> Cross,
) -> Presignature {
    let signers = wanted.signers;
    let coefficients: Vec<Scalar> = signers.coefficients();
    let own = signers.position(key.number).expect("only signers adapt");
    let masks = Masks::new(wanted);
    let mut cross_terms = Zeroizing::new(Vec::with_capacity(coefficients.len()));
    for (&peer, coefficient) in signers.parties().iter().zip(&coefficients) {
        if peer == key.number {
            continue;
        }
        let cross = cross(peer);
        let [delta_mask, alpha_mask] = match &cross.mask_key {
            Some(mask_key) => masks.under(mask_key, key.number < peer),
            None => [Scalar::ZERO; 2],
        };
        let with_keys = cross.peer_key * coefficient + cross.own_key * coefficients[own];
        cross_terms.push([with_keys + cross.e + delta_mask, cross.s + alpha_mask]);
    }
    let [for_delta, for_alpha] =
        [0, 1].map(|k| cross_terms.iter().map(|terms| terms[k]).sum::<Scalar>());
    let delta = a * (e + *key.secret * coefficients[own]) + for_delta;
    Presignature { a, e, s, delta, alpha: a * s + for_alpha, cross_terms }
        .for_variant(wanted.variant)
}

/// The pseudorandom function of the masks, with its input fixed.
struct Masks {
    input: Transcript,
    has_alpha: bool,
}

impl Masks {
    fn new(Wanted { variant, index, signers }: Wanted) -> Self {
        let start = Transcript::new("adapt masks").number(index);
        let input =
            signers.parties().iter().fold(start, |input, &signer| input.number(signer.into()));
        Self { input, has_alpha: variant.has_s() }
    }

    /// The masks of delta and of alpha. One party of the pair adds what the other subtracts.
    fn under(&self, key: &Scalar, adds: bool) -> [Scalar; 2] {
        let mut rng = self.input.clone().scalar(key).rng();
        let for_delta = Scalar::random(&mut rng);
        let for_alpha = if self.has_alpha { Scalar::random(&mut rng) } else { Scalar::ZERO };
        if adds { [for_delta, for_alpha] } else { [-for_delta, -for_alpha] }
    }
}
