//! Two-party multiplication from additively homomorphic encryption, as plain functions: Xue, Au,
//! Liu, Chan, Cui, Xie, Yuen and Zhang, "Efficient Multiplicative-to-Additive Function from
//! Joye-Libert Cryptosystem and Its Application to Threshold ECDSA", and Paillier as its baseline.
//!
//! Bob sends his inputs under his own key, and Alice answers with masked products. Each proves
//! that its values are in range.
//!
//! This crate serves uclab's multipliers, and has no stable interface of its own.

pub mod cheat;
mod decrypt;
mod integer;
mod jl;
mod key;
mod key_proofs;
mod message;
mod paillier;
mod pair;
mod primes;
mod ring;
#[cfg(test)]
mod tests;

pub use key::{PublicKey, SecretKey};
pub use message::{Message, ProofChecks};
pub use pair::Pair;
pub use primes::Primes;

/// The most products in one pair of messages.
pub const MAX_BATCH: usize = 4;
/// The length of an input.
const FIELD_BITS: u32 = 256;
/// The statistical parameter s.
const SLACK_BITS: u32 = 40;

/// A cryptosystem with its parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Params {
    paillier: bool,
    /// Whether the repairs to the paper's Joye-Libert protocol apply.
    repaired: bool,
    modulus_bits: u32,
    /// The first prime is `2^k * p' + 1`. Joye-Libert's plaintexts have k bits.
    k: u32,
    /// The soundness parameter t: the bits of a challenge, and the repetitions of a key proof.
    challenge_bits: u32,
}

impl Params {
    /// Joye-Libert as in the paper's section 6.2, or with the repairs. Those are not proved.
    pub fn joye_libert(repaired: bool) -> Self {
        let (modulus_bits, k, challenge_bits) =
            if repaired { (4608, 1024, 128) } else { (3360, 712, 40) };
        Self { paillier: false, repaired, modulus_bits, k, challenge_bits }
    }

    /// Paillier with the paper's 40-bit challenges, or with the 128 bits that Fiat-Shamir needs.
    pub fn paillier(hardened: bool) -> Self {
        let challenge_bits = if hardened { 128 } else { 40 };
        Self { paillier: true, repaired: true, modulus_bits: 3072, k: 1, challenge_bits }
    }

    /// The length of the nonce and of the response for a witness of `bits`.
    fn widened(&self, bits: u32) -> u32 {
        bits + SLACK_BITS + self.challenge_bits
    }

    /// The length of a commitment's randomness. Paillier's group is nearly as large as its modulus.
    fn blinding_bits(&self) -> u32 {
        self.modulus_bits + if self.paillier { SLACK_BITS } else { 0 }
    }

    /// The length of alpha', which hides a product with the largest input that a proof lets through.
    fn mask_bits(&self) -> u32 {
        self.widened(2 * FIELD_BITS) + self.cleared_bits() + SLACK_BITS - 1
    }

    /// Repaired, Alice raises Bob's ciphertext to this power of two.
    fn cleared_bits(&self) -> u32 {
        if self.repaired && !self.paillier { self.challenge_bits } else { 0 }
    }

    /// The bases of a commitment, beside that for its randomness.
    fn bases(&self) -> usize {
        if self.paillier { 1 } else { MAX_BATCH }
    }
}
