//! Oblivious transfer: 128 base transfers from public-key operations, extended to any number.

pub mod endemic;
pub mod extension;
mod hash;

pub use hash::BlockHash;

/// The computational security parameter: the number of base transfers, and the bits in a key.
pub const BASE_TRANSFERS: usize = 128;

/// All ones if bit `index` of `bits` is set.
#[doc(hidden)]
pub fn bit_mask(bits: u128, index: usize) -> u128 {
    (bits >> index & 1).wrapping_neg()
}

/// A uniform block.
#[doc(hidden)]
pub fn random_block(rng: &mut impl rand_core::CryptoRng) -> u128 {
    u128::from(rng.next_u64()) << 64 | u128::from(rng.next_u64())
}
