//! Shamir and additive secret sharing. Party `i` holds the polynomial's value at `i`, from 1 on.

use ff::{BatchInvert, PrimeField};
use group::Group;
use rand_core::CryptoRng;
use serde::{Deserialize, Serialize};
use zeroize::{Zeroize, Zeroizing};

/// A secret polynomial.
pub struct Polynomial<F: Zeroize>(Zeroizing<Vec<F>>);

impl<F: PrimeField + Zeroize> Polynomial<F> {
    /// A uniform polynomial that `threshold` shares determine.
    pub fn random(threshold: usize, rng: &mut impl CryptoRng) -> Self {
        Self(Zeroizing::new((0..threshold).map(|_| F::random(rng)).collect()))
    }

    /// Its coefficients, from the constant one on.
    pub fn coefficients(&self) -> &[F] {
        &self.0
    }

    /// The value at `x`: party `x`'s share, or the secret at 0.
    pub fn at(&self, x: u16) -> F {
        let x = F::from(x.into());
        self.0.iter().rev().fold(F::ZERO, |value, coefficient| value * x + coefficient)
    }

    /// Changes the polynomial to pass through `points`, without raising its degree. A uniform
    /// polynomial stays uniform among those that do.
    ///
    /// `None` if there are more points than coefficients, or two at one place.
    pub fn through(mut self, points: &[(u16, F)]) -> Option<Self> {
        if points.len() > self.0.len() {
            return None;
        }
        // Newton's form: `basis` vanishes on the points that are already in place.
        let mut basis = Self(Zeroizing::new(vec![F::ONE]));
        for &(x, y) in points {
            let factor = (y - self.at(x)) * basis.at(x).invert().into_option()?;
            for (coefficient, term) in self.0.iter_mut().zip(basis.0.iter()) {
                *coefficient += factor * term;
            }
            basis.0.insert(0, F::ZERO);
            for degree in 1..basis.0.len() {
                let shifted = basis.0[degree] * F::from(x.into());
                basis.0[degree - 1] -= shifted;
            }
        }
        Some(self)
    }
}

/// A set of parties that can stand in for the secret: distinct, none of them 0, in rising order.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "Vec<u16>")]
pub struct Quorum(Vec<u16>);

impl TryFrom<Vec<u16>> for Quorum {
    type Error = &'static str;

    fn try_from(parties: Vec<u16>) -> Result<Self, Self::Error> {
        Self::new(&parties, parties.len(), u16::MAX.into()).ok_or("a party is repeated, or is 0")
    }
}

impl Quorum {
    /// `None` unless `parties` are `threshold` distinct numbers in `1..=n`.
    pub fn new(parties: &[u16], threshold: usize, n: usize) -> Option<Self> {
        let mut parties = parties.to_vec();
        parties.sort_unstable();
        let valid = parties.len() == threshold
            && parties.is_sorted_by(|a, b| a < b)
            && parties.iter().all(|&party| (1..=n).contains(&party.into()));
        valid.then_some(Self(parties))
    }

    /// The parties, in rising order.
    pub fn parties(&self) -> &[u16] {
        &self.0
    }

    /// Where `party` stands in [`Self::parties`].
    pub fn position(&self, party: u16) -> Option<usize> {
        self.0.binary_search(&party).ok()
    }

    /// Every party's Lagrange coefficient at 0, with one inversion.
    pub fn coefficients<F: PrimeField>(&self) -> Vec<F> {
        let mut coefficients: Vec<F> = (0..self.0.len()).map(|i| self.denominator(i)).collect();
        coefficients.iter_mut().batch_invert();
        let numerator: F = small_product(self.0.iter().copied());
        coefficients.iter_mut().for_each(|coefficient| *coefficient *= numerator);
        coefficients
    }

    /// The value at 0 of the polynomial of least degree through the parties' `share`s.
    pub fn interpolate<F: PrimeField>(&self, share: impl Fn(u16) -> F) -> F {
        self.0
            .iter()
            .zip(self.coefficients::<F>())
            .map(|(&party, factor)| share(party) * factor)
            .sum()
    }

    /// The Lagrange coefficient at 0 of the party at `position`.
    pub fn coefficient<F: PrimeField>(&self, position: usize) -> F {
        let inverse = self.denominator::<F>(position).invert().expect("the parties are distinct");
        small_product::<F>(self.0.iter().copied()) * inverse
    }

    /// x_i times the product of (x_j - x_i) over the other parties.
    fn denominator<F: PrimeField>(&self, position: usize) -> F {
        let own = self.0[position];
        let factors = self.0.iter().map(|&x| if x == own { own } else { x.abs_diff(own) });
        let magnitude: F = small_product(factors);
        if position.is_multiple_of(2) { magnitude } else { -magnitude }
    }
}

/// Multiplies in machine words for as long as they hold the product.
fn small_product<F: PrimeField>(factors: impl Iterator<Item = u16>) -> F {
    let (mut product, mut word) = (F::ONE, 1u64);
    for factor in factors.map(u64::from) {
        word = word.checked_mul(factor).unwrap_or_else(|| {
            product *= F::from(word);
            factor
        });
    }
    product * F::from(word)
}

/// Interpolates the public shares of parties 1, 2, ... in the exponent.
///
/// Returns the value at 0 of the polynomial through the first `threshold` shares, and whether all
/// the others lie on it too. The parties are evenly spaced, so finite differences do it with
/// additions alone: a polynomial has degree below `threshold` iff those of that order vanish.
pub fn interpolate_public<G: Group>(shares: &[G], threshold: usize) -> (G, bool) {
    let mut differences = shares.to_vec();
    let mut at_zero = G::identity();
    for _ in 0..threshold {
        at_zero += differences.first().copied().unwrap_or_else(G::identity);
        differences = differences.windows(2).map(|pair| pair[0] - pair[1]).collect();
    }
    (at_zero, differences.iter().all(|difference| difference.is_identity().into()))
}

/// `count` uniform values that add up to `secret`.
pub fn split<F: PrimeField>(secret: F, count: usize, rng: &mut impl CryptoRng) -> Vec<F> {
    let mut shares: Vec<F> = (1..count).map(|_| F::random(rng)).collect();
    shares.push(secret - shares.iter().sum::<F>());
    shares.truncate(count);
    shares
}
