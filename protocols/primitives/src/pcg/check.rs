//! Checks all point functions of an instance at once, by one evaluation at a random point.
//!
//! Before the reduction by `X^N + 1`, the two halves of an instance add up to products of sparse
//! polynomials. Each factor has one more term for this, its mask, which stands at position 0 of a
//! polynomial of its own, and makes the factor's value uniform. **The design is uclab's own, and is
//! unproved.**
//!
//! Point functions that [wrap](Correlation::wraps) give the product's remainder modulo `X^N + 1`. For
//! the check, each of their trees has a second output, and those give the quotient.

use std::collections::BTreeMap;

use blstrs::Scalar;
use ff::Field;
use zeroize::Zeroizing;

use super::expand::Workers;
use super::seed::Correlation;
use super::{Noise, Params, Slot};
use crate::Transcript;
use crate::dpf::{Engine, Generator, Instance, Key, Term};

/// One side of a product, with its mask as the last term.
#[derive(Clone)]
pub struct Factor {
    slots: Vec<Slot>,
    /// Per slot, the offset in its block and the coefficient.
    pub terms: Zeroizing<Vec<(u64, Scalar)>>,
}

/// The first `count` slots of the noise, and that of the mask.
fn slots_with_mask(params: &Params, count: usize) -> Vec<Slot> {
    let mask = Slot { polynomial: params.compression, block: 0 };
    params.slots().take(count).chain([mask]).collect()
}

impl Factor {
    /// A vector, which is a left factor or the right one of an OLE.
    pub fn of_noise(params: &Params, noise: &Noise, mask: Scalar) -> Self {
        Self::new(params, &noise.terms, mask)
    }

    /// The right factor of a VOLE.
    pub fn of_scalar(params: &Params, scalar: Scalar, mask: Scalar) -> Self {
        Self::new(params, &[(0, scalar)], mask)
    }

    fn new(params: &Params, terms: &[(u64, Scalar)], mask: Scalar) -> Self {
        Self {
            slots: slots_with_mask(params, terms.len()),
            terms: [terms, &[(0, mask)]].concat().into(),
        }
    }
}

impl Correlation {
    /// For each point function of an instance with masks, the positions of its left and its right
    /// term. Those without a mask come first, in the order of a seed, so that a seed is what
    /// remains when the others are cut off.
    pub fn points_with_masks(self, params: &Params) -> Vec<[usize; 2]> {
        let [lefts, rights] = self.terms(params);
        let all = (0..=lefts).flat_map(|left| (0..=rights).map(move |right| [left, right]));
        let mut points = Vec::from_iter(all);
        points.sort_by_key(|&[left, right]| left == lefts || right == rights);
        points
    }
}

/// The point r, and a weight for each polynomial.
#[derive(Clone)]
pub struct Challenge {
    params: Params,
    point: Scalar,
    weights: Vec<Scalar>,
}

impl Challenge {
    /// `coins` must be tossed after all point functions are fixed.
    pub fn new(params: Params, coins: &[u8; 32]) -> Self {
        let mut rng = Transcript::new("pcg challenge").bytes(coins).rng();
        let point = Scalar::random(&mut rng);
        let weights = (0..=params.compression).map(|_| Scalar::random(&mut rng)).collect();
        Self { params, point, weights }
    }

    /// The weights of a VOLE's scalar and of its mask.
    pub fn scalar_weights(&self) -> [Scalar; 2] {
        [self.weights[0], self.weights[self.params.compression]]
    }

    /// The weighted sum of the factor's polynomials at the point. It takes constant time.
    pub fn value_of(&self, factor: &Factor) -> Scalar {
        let term = |(slot, (offset, coefficient)): (&Slot, &(u64, Scalar))| {
            let position = (slot.block * self.params.block_len()) as u64 + offset;
            self.weights[slot.polynomial] * coefficient * self.point.pow([position])
        };
        factor.slots.iter().zip(factor.terms.iter()).map(term).sum()
    }

    /// This party's share of the product of the two factors' values. `encoded` are its keys, in the
    /// order of [`Correlation::points_with_masks`], and then those of the quotient if there is one.
    /// They are read and expanded as a seed's are, so that what is checked is what will be used.
    /// `None` if they do not decode.
    pub fn share_of(
        &self,
        instance: &Instance,
        correlation: Correlation,
        encoded: &[u8],
        workers: &impl Workers,
    ) -> Option<Scalar> {
        if !correlation.wraps(&self.params) {
            return self.value_of_keys(instance.generators(), correlation, encoded, workers);
        }
        let (remainder, quotient) = encoded.split_at(encoded.len() / 2);
        let remainder =
            self.value_of_keys(instance.generators(), correlation, remainder, workers)?;
        let second_outputs = instance.generators().map(Generator::second_output);
        let quotient = self.value_of_keys(second_outputs, correlation, quotient, workers)?;
        let modulus = self.point.pow_vartime([self.params.batch as u64]) + Scalar::ONE;
        Some(remainder + modulus * quotient)
    }

    /// The weighted sum of one key for each point function, at the point.
    fn value_of_keys(
        &self,
        generators: impl Iterator<Item = Generator>,
        correlation: Correlation,
        encoded: &[u8],
        workers: &impl Workers,
    ) -> Option<Scalar> {
        let params = &self.params;
        let points = correlation.points_with_masks(params);
        let key_len = Key::encoded_len(correlation.depth(params));
        if encoded.len() != points.len() * key_len {
            return None;
        }
        let keys = generators.zip(encoded.chunks(key_len));
        let keys: Vec<Key> =
            keys.map(|(generator, key)| Key::decode(generator, key)).collect::<Option<_>>()?;

        // Terms with the same two weights in the same block are summed before they are evaluated.
        let [lefts, rights] = correlation.terms(params).map(|count| slots_with_mask(params, count));
        let mut groups: BTreeMap<[usize; 3], Vec<Term>> = BTreeMap::new();
        for ([left, right], key) in points.into_iter().zip(&keys) {
            let (left, right) = (lefts[left], rights[right]);
            let (p, q) = (left.polynomial, right.polynomial);
            for window in 0..correlation.windows(params) {
                let group = [p.min(q), p.max(q), left.block + right.block + window];
                groups.entry(group).or_default().push(Term { key, window, negate: false });
            }
        }
        let groups = Vec::from_iter(groups);
        let values = workers.run(groups.len(), |group| {
            let ([p, q, block], terms) = &groups[group];
            self.weights[*p] * self.weights[*q] * self.value_of_block(*block, terms)
        });
        Some(values.into_iter().sum())
    }

    fn value_of_block(&self, block: usize, terms: &[Term]) -> Scalar {
        let mut coefficients = Zeroizing::new(vec![Scalar::ZERO; self.params.block_len()]);
        Engine::fastest().add(terms, &mut coefficients);
        let value =
            coefficients.iter().rev().fold(Scalar::ZERO, |sum, next| sum * self.point + next);
        value * self.point.pow_vartime([(block * coefficients.len()) as u64])
    }
}
