//! Reusable pseudorandom correlation generators from Ring-LPN, for OLE and VOLE: Constructions 3
//! and 4 of Faust et al., "Non-Interactive Threshold BBS+ From Pseudorandom Correlations".
//!
//! A party's [`Noise`] expands to N pseudorandom scalars. A pair of [`Seed`]s expands to additive
//! shares of the entrywise product of two such vectors (OLE), or of one with a scalar (VOLE).

mod expand;
mod seed;

use blstrs::Scalar;
use ff::Field;
use rand_core::Rng;
use zeroize::Zeroizing;

pub use expand::{Expander, OneThread, Workers};
pub use seed::{Correlation, Seed};

use crate::Transcript;

/// How the noise positions are drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Distribution {
    /// One position in each of tau equal blocks. Departure: the paper has uniform noise only.
    Regular,
    /// Tau positions anywhere, at tau times the cost of expansion.
    Uniform,
}

/// The Ring-LPN instance.
#[derive(Clone, Copy, Debug)]
pub struct Params {
    batch: usize,
    distribution: Distribution,
    /// c, the number of noise polynomials.
    compression: usize,
    /// tau, the number of terms in each.
    weight: usize,
}

impl Params {
    /// The smallest batch.
    pub const MIN_BATCH: usize = 16;
    /// The most terms in one party's noise, c times tau. An OLE seed has their square in keys.
    pub const MAX_TERMS: usize = 256;
    /// The largest batch.
    pub const MAX_BATCH: usize = 1 << 24;
    /// The smallest batch in the paper's evaluation. Anything below is a toy.
    #[doc(hidden)]
    pub const SMALLEST_STUDIED_BATCH: usize = 1 << 11;

    /// The paper's (c, tau) = (4, 16). `None` unless `batch` is a power of two within bounds.
    pub fn new(batch: usize, distribution: Distribution) -> Option<Self> {
        (batch.is_power_of_two() && (Self::MIN_BATCH..=Self::MAX_BATCH).contains(&batch))
            .then_some(Self { batch, distribution, compression: 4, weight: 16 })
    }

    /// The same with another (c, tau). `None` if c is below 2, the terms are too many, or regular
    /// noise cannot divide the batch into tau blocks.
    pub fn with_noise(self, compression: usize, weight: usize) -> Option<Self> {
        let divides =
            self.distribution == Distribution::Uniform || self.batch.is_multiple_of(weight);
        (compression >= 2
            && (1..=Self::MAX_TERMS).contains(&compression.saturating_mul(weight))
            && divides)
            .then_some(Self { compression, weight, ..self })
    }

    /// c
    pub fn compression(&self) -> usize {
        self.compression
    }

    /// Minus the binary logarithm of the chance that one guess at an error-free set is right. That
    /// is one attack among several, and no proof.
    #[doc(hidden)]
    pub fn guessing_bits(&self) -> f64 {
        (self.compression * self.weight) as f64 * (self.compression as f64).log2()
    }

    /// N, the number of correlations in a batch.
    pub fn batch(&self) -> usize {
        self.batch
    }

    /// The number of positions that one noise term can take.
    fn block_len(&self) -> usize {
        match self.distribution {
            Distribution::Regular => self.batch / self.weight,
            Distribution::Uniform => self.batch,
        }
    }

    /// The noise polynomial and the block of each of the c * tau terms.
    fn slots(&self) -> impl Iterator<Item = Slot> + Clone + use<> {
        let (weight, blocks) = (self.weight, self.batch / self.block_len());
        (0..self.compression * weight)
            .map(move |term| Slot { polynomial: term / weight, block: term % blocks })
    }
}

/// What is public about a noise term.
#[derive(Clone, Copy)]
struct Slot {
    polynomial: usize,
    block: usize,
}

/// A party's c sparse polynomials.
pub struct Noise {
    /// Per slot, the offset in its block and a nonzero coefficient.
    terms: Zeroizing<Vec<(u64, Scalar)>>,
}

impl Noise {
    /// Step 1 of both constructions: the noise is the random oracle's answer to `rho`, so that
    /// one `rho` gives one vector in all of a party's instances.
    pub fn derive(params: &Params, rho: &[u8; 32]) -> Self {
        let mut rng = Transcript::new("pcg noise").bytes(rho).rng();
        let terms = params.slots().map(|_| {
            let offset = rng.next_u64() % params.block_len() as u64;
            let mut coefficient = Scalar::ZERO;
            while coefficient.is_zero().into() {
                coefficient = Scalar::random(&mut rng);
            }
            (offset, coefficient)
        });
        Self { terms: Zeroizing::new(terms.collect()) }
    }

    /// The offset and the coefficient of each term.
    #[doc(hidden)]
    pub fn terms(&self) -> &[(u64, Scalar)] {
        &self.terms
    }
}
