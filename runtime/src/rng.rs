//! The randomness of a run.

/// The generator behind [`Ctx::rng`](crate::Ctx::rng).
pub type Rng = rand_chacha::ChaCha20Rng;

/// The key for one use of a run's seed. It reveals nothing about the others.
pub(crate) fn derive_key(seed: u64, purpose: &str) -> [u8; 32] {
    blake3::derive_key("uclab run seed", &[&seed.to_le_bytes(), purpose.as_bytes()].concat())
}

/// A number below `bound`.
pub(crate) fn below(rng: &mut Rng, bound: usize) -> usize {
    ((u128::from(rand_core::Rng::next_u64(rng)) * bound as u128) >> 64) as usize
}
