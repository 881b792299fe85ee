//! Multiples of a point of G1 that is known in advance, in constant time and without doublings.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::{fmt, iter};

use blst::MultiPoint;
use blstrs::{G1Affine, G1Projective, Scalar};
use group::Group;
use subtle::{Choice, ConditionallySelectable, ConstantTimeEq};
use zeroize::Zeroizing;

/// A scalar is 64 digits from -7 to 8, in base 16.
const DIGITS: usize = 64;
const HIGHEST_DIGIT: usize = 8;

/// Per position i, the point times `16^i` times each positive digit: 48 KiB.
pub(crate) struct Table(Vec<[G1Affine; HIGHEST_DIGIT]>);

impl Table {
    /// Each table is made once and kept for good, so `point` must be one of a few constants.
    pub(crate) fn of(point: &G1Projective) -> Arc<Self> {
        static TABLES: Mutex<BTreeMap<[u8; 48], Arc<Table>>> = Mutex::new(BTreeMap::new());
        let mut tables = TABLES.lock().expect("no holder panics");
        tables.entry(point.to_compressed()).or_insert_with(|| Self::new(*point).into()).clone()
    }

    fn new(mut unit: G1Projective) -> Self {
        let mut multiples = Vec::new();
        for _ in 0..DIGITS {
            multiples
                .extend(iter::successors(Some(unit), |last| Some(last + unit)).take(HIGHEST_DIGIT));
            unit = multiples.iter().last().map_or(unit, |highest| highest + highest);
        }
        // blst shares one inversion among all points, and blstrs does not.
        let affine = blst::p1_affines::from(&Vec::from_iter(multiples.iter().map(|p| *p.as_ref())));
        let mut rows = vec![[G1Affine::default(); HIGHEST_DIGIT]; DIGITS];
        iter::zip(rows.as_flattened_mut(), affine.as_slice())
            .for_each(|(entry, point)| *entry.as_mut() = *point);
        Self(rows)
    }

    /// Points that add up to the point times `scalar`.
    pub(crate) fn terms(&self, scalar: &Scalar) -> impl Iterator<Item = G1Affine> {
        // The top nibble is at most 7, so no carry is left over.
        let (bytes, mut carry) = (Zeroizing::new(scalar.to_bytes_le()), 0);
        self.0.iter().enumerate().map(move |(position, row)| {
            let value = (bytes[position / 2] >> (4 * (position % 2)) & 15) + carry;
            carry = (value + 7) >> 4;
            let is_negative = Choice::from(carry);
            let magnitude = u8::conditional_select(&value, &(16 - value), is_negative);
            let mut term = row[0];
            for (digit, entry) in (1u8..).zip(row).skip(1) {
                term.conditional_assign(entry, digit.ct_eq(&magnitude));
            }
            // Negating branches on the identity, which therefore comes in last.
            term.conditional_assign(&-term, is_negative);
            G1Affine::conditional_select(&term, &G1Affine::default(), magnitude.ct_eq(&0))
        })
    }
}

/// Adds in constant time.
pub(crate) fn add_secret(terms: &mut dyn Iterator<Item = G1Affine>) -> G1Projective {
    terms.fold(G1Projective::identity(), |sum, term| sum + term)
}

/// Adds in batches that share their inversions, which is faster and not constant time.
pub(crate) fn add_public(terms: &mut dyn Iterator<Item = G1Affine>) -> G1Projective {
    let (terms, mut sum) =
        (Vec::from_iter(terms.map(|term| *term.as_ref())), G1Projective::identity());
    if !terms.is_empty() {
        *sum.as_mut() = terms.add();
    }
    sum
}

impl fmt::Debug for Table {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Table").field(&self.0[0][0]).finish()
    }
}

#[cfg(test)]
mod tests {
    use ff::Field;

    use super::*;
    use crate::Transcript;

    #[test]
    fn a_table_multiplies_as_the_library_does() {
        let mut rng = Transcript::new("fixed base").rng();
        let point = G1Projective::random(&mut rng);
        let table = Table::new(point);
        // Every digit, the longest chains of carries, and the largest scalars.
        let small = (0..300).map(Scalar::from).flat_map(|scalar| [scalar, -scalar]);
        let repeated = (0..16).map(|nibble| {
            (0..63).fold(Scalar::ZERO, |sum, _| sum * Scalar::from(16) + Scalar::from(nibble))
        });
        for scalar in small.chain(repeated).chain((0..50).map(|_| Scalar::random(&mut rng))) {
            let terms = || {
                [scalar, scalar, -scalar]
                    .into_iter()
                    .flat_map(|own| Vec::from_iter(table.terms(&own)))
            };
            assert_eq!([add_secret, add_public].map(|add| add(&mut terms())), [point * scalar; 2]);
        }
    }
}
