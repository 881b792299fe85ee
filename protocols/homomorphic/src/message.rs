//! A statement with its Sigma proof, made non-interactive by Fiat-Shamir.

use rand_core::CryptoRng;
use uclab_primitives::Transcript;

use crate::Params;
use crate::integer::Integer;
use crate::ring::{Element, Ring};

/// Little-endian numbers, by what they are for.
#[derive(Clone, Default)]
pub struct Message {
    /// Under Bob's key.
    pub ciphertexts: Vec<Vec<u8>>,
    /// Under the verifier's key.
    pub commitments: Vec<Vec<u8>>,
    /// The proof's first message.
    pub announcements: Vec<Vec<u8>>,
    /// The proof's last message.
    pub responses: Vec<Vec<u8>>,
}

/// What a well-formed message's proof shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ProofChecks {
    /// Its equations hold.
    pub proved: bool,
    /// Its responses are short enough.
    pub in_range: bool,
}

impl ProofChecks {
    pub(crate) const SOUND: Self = Self { proved: true, in_range: true };

    pub(crate) fn and(self, other: Self) -> Self {
        Self { proved: self.proved && other.proved, in_range: self.in_range && other.in_range }
    }
}

impl Message {
    /// `context` with all that comes before the responses.
    pub(crate) fn bind(&self, context: &Transcript) -> Transcript {
        let lists = [&self.ciphertexts, &self.commitments, &self.announcements];
        lists.into_iter().fold(context.clone(), |all, list| {
            list.iter().fold(all.number(list.len() as u64), |all, part| all.bytes(part))
        })
    }

    pub(crate) fn challenge(&self, params: &Params, context: &Transcript) -> Integer {
        Integer::random(params.challenge_bits, &mut self.bind(context).rng())
    }

    /// Whether its four lists have these lengths, and no number is longer than any could be.
    pub(crate) fn has_shape(&self, params: &Params, lengths: [usize; 4]) -> bool {
        let lists = [&self.ciphertexts, &self.commitments, &self.announcements, &self.responses];
        let longest = params.widened(params.blinding_bits()).div_ceil(8) as usize;
        lists.map(Vec::len) == lengths && self.responses.iter().all(|bytes| bytes.len() <= longest)
    }

    pub(crate) fn response(&self, index: usize) -> Integer {
        Integer::from_bytes(&self.responses[index])
    }
}

/// A secret integer, with the nonce that hides it in a response.
pub(crate) struct Witness {
    pub(crate) value: Integer,
    pub(crate) nonce: Integer,
    response_bits: u32,
}

impl Witness {
    /// `value` is meant to be of `bits`.
    pub(crate) fn new(
        params: &Params,
        value: Integer,
        bits: u32,
        rng: &mut impl CryptoRng,
    ) -> Self {
        let response_bits = params.widened(bits);
        Self { value, nonce: Integer::random(response_bits, rng), response_bits }
    }

    pub(crate) fn random(params: &Params, bits: u32, rng: &mut impl CryptoRng) -> Self {
        Self::new(params, Integer::random(bits, rng), bits, rng)
    }

    pub(crate) fn respond(&self, challenge: &Integer) -> Vec<u8> {
        challenge.times(&self.value).plus(&self.nonce).to_bytes(self.response_bits)
    }
}

/// The element in `bytes`, if its Jacobi symbol is 1.
pub(crate) fn positive(ring: &Ring, bytes: &[u8]) -> Option<Element> {
    ring.decode(bytes).filter(|element| crate::ring::jacobi(element) == 1)
}
