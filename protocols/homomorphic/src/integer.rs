//! Natural numbers that grow as needed. Their lengths are public, and their values may be secret.

use crypto_bigint::{BoxedUint, ConcatenatingMul, Resize};
use rand_core::CryptoRng;
use uclab_primitives::WideField;
use zeroize::{Zeroize, Zeroizing};

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Integer(pub(crate) BoxedUint);

impl Drop for Integer {
    fn drop(&mut self) {
        self.0.zeroize();
    }
}

impl Integer {
    pub(crate) fn small(value: u64) -> Self {
        Self(value.into())
    }

    /// Little-endian.
    pub(crate) fn from_bytes(bytes: &[u8]) -> Self {
        Self(BoxedUint::from_le_slice_truncated(bytes, 8 * bytes.len().max(1) as u32))
    }

    /// Little-endian, as long as a number of `bits` is, or longer if it has to be.
    pub(crate) fn to_bytes(&self, bits: u32) -> Vec<u8> {
        let mut bytes = self.0.to_le_bytes().into_vec();
        bytes.resize(bits.max(self.0.bit_width()).div_ceil(8) as usize, 0);
        bytes
    }

    pub(crate) fn random(bits: u32, rng: &mut impl CryptoRng) -> Self {
        let mut bytes = Zeroizing::new(vec![0; bits.div_ceil(8) as usize]);
        rng.fill_bytes(&mut bytes);
        bytes.last_mut().into_iter().for_each(|top| *top >>= bits.wrapping_neg() % 8);
        Self::from_bytes(&bytes)
    }

    pub(crate) fn from_field(element: &impl WideField) -> Self {
        Self::from_bytes(&*Zeroizing::new(element.to_le_bytes()))
    }

    pub(crate) fn order<F: WideField>() -> Self {
        Self::from_field(&-F::ONE).plus(&Self::small(1))
    }

    pub(crate) fn to_field<F: WideField>(&self) -> F {
        let (radix, bytes) = (F::from(1 << 32), Zeroizing::new(self.0.to_le_bytes()));
        let words = bytes.as_chunks().0.iter().rev();
        words.fold(F::ZERO, |sum, word| sum * radix + F::from(u32::from_le_bytes(*word).into()))
    }

    pub(crate) fn fits(&self, bits: u32) -> bool {
        self.0.bit_width() <= bits
    }

    /// The same number with room for `bits`, which it must fit.
    pub(crate) fn with_room(&self, bits: u32) -> BoxedUint {
        (&self.0).resize_unchecked(bits)
    }

    pub(crate) fn room(&self) -> u32 {
        self.0.bits_precision()
    }

    pub(crate) fn plus(&self, other: &Self) -> Self {
        let room = self.room().max(other.room()) + 1;
        Self(self.with_room(room).wrapping_add(other.with_room(room)))
    }

    /// `other` must not be larger.
    pub(crate) fn minus(&self, other: &Self) -> Self {
        Self(self.0.wrapping_sub(other.with_room(self.room())))
    }

    pub(crate) fn times(&self, other: &Self) -> Self {
        Self(self.0.concatenating_mul(&other.0))
    }

    pub(crate) fn shifted_up(&self, bits: u32) -> Self {
        Self(self.with_room(self.room() + bits).unbounded_shl_vartime(bits))
    }

    pub(crate) fn shifted_down(&self, bits: u32) -> Self {
        Self(self.0.unbounded_shr_vartime(bits))
    }

    /// Bits beyond its room are 0.
    pub(crate) fn bit(&self, index: u32) -> u8 {
        let (word, shift) = (index / crypto_bigint::Word::BITS, index % crypto_bigint::Word::BITS);
        self.0.as_words().get(word as usize).map_or(0, |word| (word >> shift & 1) as u8)
    }
}
