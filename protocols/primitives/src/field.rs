use std::sync::LazyLock;

use blst::blst_fr;
use blstrs::Scalar;
use ff::{Field, PrimeField};
use k256::elliptic_curve::bigint::U512;
use k256::elliptic_curve::ops::Reduce;

/// A prime field of at most 256 bits that pseudorandom words can be mapped into.
pub trait WideField: PrimeField {
    /// Maps 384 uniform bits to an element, with a bias below 2^-128.
    fn from_wide(words: [u128; 3]) -> Self;

    /// The element as a little-endian integer.
    fn to_le_bytes(&self) -> [u8; 32];
}

impl WideField for Scalar {
    fn from_wide(words: [u128; 3]) -> Self {
        let [[a, b], [c, d], [e, f]] = words.map(halves);
        reduce([a, b, c, d, e, f, 0])
    }

    fn to_le_bytes(&self) -> [u8; 32] {
        self.to_bytes_le()
    }
}

impl WideField for k256::Scalar {
    fn from_wide([a, b, c]: [u128; 3]) -> Self {
        let bytes = [a, b, c, 0].map(u128::to_le_bytes);
        Self::reduce(&U512::from_le_slice(bytes.as_flattened()))
    }

    fn to_le_bytes(&self) -> [u8; 32] {
        let mut bytes: [u8; 32] = self.to_bytes().into();
        bytes.reverse();
        bytes
    }
}

pub(crate) fn halves(value: u128) -> [u64; 2] {
    [value as u64, (value >> 64) as u64]
}

/// The scalar whose Montgomery form is an integer below 2^416, modulo p. Both of the integer's
/// parts are below p.
pub(crate) fn reduce([a, b, c, d, e, f, g]: [u64; 7]) -> Scalar {
    static TWO_TO_192: LazyLock<Scalar> = LazyLock::new(|| Scalar::from(2).pow_vartime([192]));
    let mut value = Scalar::from(blst_fr { l: [d, e, f, g] });
    value *= &*TWO_TO_192;
    value += &Scalar::from(blst_fr { l: [a, b, c, 0] });
    value
}
