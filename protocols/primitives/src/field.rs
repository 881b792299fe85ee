use std::sync::LazyLock;

use blst::blst_fr;
use blstrs::Scalar;
use ff::{Field, PrimeField};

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
