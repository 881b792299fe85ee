//! Reusable pseudorandom correlation generators from Ring-LPN, for OLE and VOLE: Constructions 3
//! and 4 of Faust et al., "Non-Interactive Threshold BBS+ From Pseudorandom Correlations".
//!
//! A party's [`Noise`] expands to N pseudorandom scalars. A pair of [`Seed`]s expands to additive
//! shares of the entrywise product of two such vectors (OLE), or of one with a scalar (VOLE).

mod check;
mod expand;
mod seed;

use blstrs::Scalar;
use ff::Field;
use rand_core::Rng;
use zeroize::Zeroizing;

pub use check::{Challenge, Factor};
pub use expand::{Expander, OneThread, Workers};
pub use seed::{Correlation, Seed};

use crate::Transcript;

/// The ring splits fully, so an attacker can reduce an instance modulo a sparse factor. This is the
/// degree of the factor that serves it best.
const FOLDED_DEGREE: usize = 128;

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

    /// Roughly the binary logarithm of the work to guess an error-free set, after the instance has
    /// been folded modulo a factor of degree 128. That is one attack among several, and no proof.
    /// The estimate is from section 8.2 of Boyle et al., "Efficient Pseudorandom Correlation
    /// Generators from Ring-LPN".
    #[doc(hidden)]
    pub fn guessing_bits(&self) -> f64 {
        let (c, tau, degree) = (self.compression as f64, self.weight as f64, FOLDED_DEGREE as f64);
        let avoids_others = (1.0 - 1.0 / degree).powf(tau - 1.0);
        let folded_weight = c * tau - degree * c + ((degree - 1.0) * c + c * tau) * avoids_others;
        degree.log2() + folded_weight * c.log2()
    }

    /// The fewest residues that accepted noise occupies once it is folded, counted per polynomial.
    /// This is the mean, so about half of all draws pass. A toy batch accepts any noise.
    fn fewest_folded_terms(&self) -> usize {
        if self.batch < Self::SMALLEST_STUDIED_BATCH {
            return 0;
        }
        let degree = FOLDED_DEGREE as f64;
        let occupied = degree * (1.0 - (1.0 - 1.0 / degree).powi(self.weight as i32));
        (self.compression as f64 * occupied).ceil() as usize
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
    ///
    /// Departure: noise whose terms collide too often when it is folded is easier to guess, so it
    /// is drawn again, as section 8.2 of Boyle et al. suggests.
    pub fn derive(params: &Params, rho: &[u8; 32]) -> Self {
        let mut rng = Transcript::new("pcg noise").bytes(rho).rng();
        loop {
            let noise = Self::draw(params, &mut rng);
            if noise.folded_terms(params) >= params.fewest_folded_terms() {
                return noise;
            }
        }
    }

    fn draw(params: &Params, rng: &mut impl Rng) -> Self {
        let terms = params.slots().map(|_| {
            let offset = rng.next_u64() % params.block_len() as u64;
            let mut coefficient = Scalar::ZERO;
            while coefficient.is_zero().into() {
                coefficient = Scalar::random(rng);
            }
            (offset, coefficient)
        });
        Self { terms: Zeroizing::new(terms.collect()) }
    }

    /// The number of residues that the positions occupy once folded, summed over the polynomials.
    fn folded_terms(&self, params: &Params) -> usize {
        let mut occupied = Zeroizing::new(vec![0u128; params.compression]);
        for (slot, (offset, _)) in params.slots().zip(self.terms.iter()) {
            let position = slot.block * params.block_len() + *offset as usize;
            occupied[slot.polynomial] |= 1 << (position % FOLDED_DEGREE);
        }
        occupied.iter().map(|residues| residues.count_ones() as usize).sum()
    }

    /// The noise with these offsets and coefficients, as a simulator has extracted them.
    #[doc(hidden)]
    pub fn from_terms(terms: Vec<(u64, Scalar)>) -> Self {
        Self { terms: terms.into() }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    fn params(batch: usize, distribution: Distribution, c: usize, tau: usize) -> Params {
        Params::new(batch, distribution).unwrap().with_noise(c, tau).unwrap()
    }

    /// Folds the paper's (4, 16) the long way, from absolute positions.
    fn residues(noise: &Noise, block_len: u64) -> usize {
        let folded = noise
            .terms
            .iter()
            .zip(0..)
            .map(|((offset, _), term)| (term / 16, (term % 16 * block_len + offset) % 128));
        BTreeSet::from_iter(folded).len()
    }

    #[test]
    fn noise_that_folds_to_few_terms_is_drawn_again() {
        for (distribution, block_len) in [(Distribution::Regular, 256), (Distribution::Uniform, 0)]
        {
            let params = params(4096, distribution, 4, 16);
            let mut weak_first_draws = 0;
            for rho in (0..200).map(|byte| [byte; 32]) {
                assert!(residues(&Noise::derive(&params, &rho), block_len) >= 61);
                let mut rng = Transcript::new("pcg noise").bytes(&rho).rng();
                let first = Noise::draw(&params, &mut rng);
                weak_first_draws += usize::from(residues(&first, block_len) < 61);
            }
            assert!((60..140).contains(&weak_first_draws), "{weak_first_draws}");
        }
    }

    #[test]
    fn drawing_again_ends_for_any_weight() {
        for (c, tau) in [(2, 1), (16, 1), (2, 2), (16, 16), (2, 128), (4, 64), (8, 4)] {
            for distribution in [Distribution::Regular, Distribution::Uniform] {
                for batch in [2048, 1 << 16] {
                    let params = params(batch, distribution, c, tau);
                    assert_eq!(Noise::derive(&params, &[7; 32]).terms.len(), c * tau);
                }
            }
        }
    }

    #[test]
    fn the_estimate_counts_the_terms_that_survive_folding() {
        let bits = |c, tau| params(2048, Distribution::Uniform, c, tau).guessing_bits();
        assert_eq!(bits(4, 16).round(), 128.0);
        // Both have c * tau * log2(c) = 128, but two long polynomials collide far more often.
        assert_eq!(bits(2, 64).round(), 112.0);
    }
}
