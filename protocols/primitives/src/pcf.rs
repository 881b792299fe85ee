//! Pseudorandom correlation functions for VOLE and OLE from variable-density LPN: Boyle, Couteau,
//! Gilboa, Ishai, Kohl and Scholl, "Correlated Pseudorandom Functions from Variable-Density LPN".
//!
//! **At any size that fits in memory, this is insecure.**
//!
//! A weak PRF's key has a position in `0..2^i` and a value for each level i and each of w columns.
//! Its output adds up the values whose positions the input hits, each times a coefficient. A product
//! of two outputs is thus a sum of point functions, one for each pair of terms.

use blstrs::Scalar;
use ff::Field;
use rand_core::{CryptoRng, Rng};
use subtle::{ConditionallySelectable, ConstantTimeEq};
use zeroize::Zeroizing;

use crate::Transcript;
use crate::dpf::{Instance, Key};
use crate::pcg::Correlation;

/// The size of the weak PRF.
#[derive(Clone, Copy, Debug)]
pub struct Params {
    depth: u32,
    width: usize,
}

/// A position and a value per term: a weak PRF's key, or a hashed input.
pub struct Terms(Zeroizing<Vec<(u64, Scalar)>>);

/// One party's half of a correlation.
pub struct Share(Vec<Key>);

impl Params {
    /// Roughly the published sizes for 2^30 outputs.
    pub const SECURE: Self = Self::new(30, 350);

    /// D levels of w terms each.
    pub const fn new(depth: u32, width: usize) -> Self {
        Self { depth, width }
    }

    /// The bits of each term's position.
    fn levels(&self) -> impl Iterator<Item = u32> + Clone + use<> {
        let width = self.width;
        (1..=self.depth).flat_map(move |level| std::iter::repeat_n(level, width))
    }

    /// A scalar is one term whose position has no bits.
    fn right_levels(&self, correlation: Correlation) -> Vec<u32> {
        if correlation == Correlation::Vole { vec![0] } else { self.levels().collect() }
    }

    /// The number of point functions in a share, and its length in bytes.
    pub fn size(&self, correlation: Correlation) -> [u64; 2] {
        let right = self.right_levels(correlation);
        let row =
            |level| right.iter().map(|other| Key::encoded_len(level + other) as u64).sum::<u64>();
        let width = self.width as u64;
        [
            u64::from(self.depth) * width * right.len() as u64,
            (1..=self.depth).map(row).sum::<u64>() * width,
        ]
    }

    fn draw(&self, oracle: &Transcript) -> Terms {
        let mut rng = oracle.rng();
        Terms(Zeroizing::new(
            self.levels()
                .map(|level| (rng.next_u64() >> (64 - level), Scalar::random(&mut rng)))
                .collect(),
        ))
    }

    /// The key that `rho` stands for, in all of a party's instances.
    pub fn key(&self, rho: &[u8; 32]) -> Terms {
        self.draw(&Transcript::new("pcf key").bytes(rho))
    }

    /// The PRF is only weak, so an index is hashed first.
    pub fn input(&self, session: &[u8], index: u64) -> Terms {
        self.draw(&Transcript::new("pcf input").bytes(session).number(index))
    }

    /// Shares of the product of `left`'s outputs with those of `right`, or with a scalar.
    pub fn deal(
        &self,
        instance: &Instance,
        correlation: Correlation,
        left: &Terms,
        right: &Terms,
        rng: &mut impl CryptoRng,
    ) -> [Vec<u8>; 2] {
        let (mut shares, right_levels) = ([Vec::new(), Vec::new()], self.right_levels(correlation));
        let mut generators = instance.generators();
        for ((position, value), level) in left.0.iter().zip(self.levels()) {
            for ((other_position, other_value), other_level) in right.0.iter().zip(&right_levels) {
                let keys = Key::pair(
                    generators.next().expect("generators have no end"),
                    level + other_level,
                    position << other_level | other_position,
                    &(value * other_value),
                    rng,
                );
                keys.iter().zip(&mut shares).for_each(|(key, share)| key.encode(share));
            }
        }
        shares
    }

    /// Reads one of the shares that [`Self::deal`] wrote.
    pub fn decode(
        &self,
        instance: &Instance,
        correlation: Correlation,
        mut bytes: &[u8],
    ) -> Option<Share> {
        let right = self.right_levels(correlation);
        let depths = self.levels().flat_map(|level| right.iter().map(move |other| level + other));
        let keys = depths.zip(instance.generators()).map(|(depth, generator)| {
            Key::decode(generator, bytes.split_off(..Key::encoded_len(depth))?)
        });
        Some(Share(keys.collect::<Option<_>>()?)).filter(|_| bytes.is_empty())
    }

    /// This party's share of the product at `input`.
    pub fn product(&self, correlation: Correlation, share: &Share, input: &Terms) -> Scalar {
        let (one, levels) = (Terms::scalar(Scalar::ONE), self.right_levels(correlation));
        let right = if correlation == Correlation::Vole { &one } else { input };
        let row = |(keys, (position, coefficient)): (&[Key], &(u64, Scalar))| {
            let terms = keys.iter().zip(right.0.iter()).zip(&levels);
            let values = terms.map(|((key, (other, factor)), level)| {
                key.at((position << level | other) as usize) * factor
            });
            values.sum::<Scalar>() * coefficient
        };
        share.0.chunks(levels.len()).zip(input.0.iter()).map(row).sum()
    }
}

impl Terms {
    /// The right factor of a VOLE.
    pub fn scalar(value: Scalar) -> Self {
        Self(Zeroizing::new(vec![(0, value)]))
    }

    /// The weak PRF under this key.
    pub fn at(&self, input: &Self) -> Scalar {
        let term = |((position, value), (hit, coefficient)): (&(u64, Scalar), &(u64, Scalar))| {
            Scalar::conditional_select(&Scalar::ZERO, &(value * coefficient), position.ct_eq(hit))
        };
        self.0.iter().zip(input.0.iter()).map(term).sum()
    }
}
