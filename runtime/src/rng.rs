//! The randomness of a run.

/// The generator behind [`Ctx::rng`](crate::Ctx::rng).
pub type Rng = rand_chacha::ChaCha20Rng;

/// The key for one use of a run's seed. It reveals nothing about the others.
pub(crate) fn derive_key(seed: u64, purpose: &str) -> [u8; 32] {
    blake3::derive_key("uclab run seed", &[&seed.to_le_bytes(), purpose.as_bytes()].concat())
}
