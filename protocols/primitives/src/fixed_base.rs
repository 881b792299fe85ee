//! Multiples of a point of G1 that is known in advance, without doublings.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::{fmt, iter};

use blst::MultiPoint;
use blstrs::{G1Affine, G1Projective, Scalar};
use group::Group;
use subtle::{Choice, ConditionallySelectable, ConstantTimeEq};
use zeroize::Zeroizing;

/// A secret scalar is 43 digits from -31 to 32, in base 64. Every entry of a row is read for each.
const SECRET_DIGIT_BITS: usize = 6;
const HIGHEST_SECRET_DIGIT: usize = 1 << (SECRET_DIGIT_BITS - 1);
/// A public one is 32 digits from -127 to 128, in base 256.
const HIGHEST_PUBLIC_DIGIT: usize = 128;

/// Per position, the point times that power of the base, times each positive digit.
pub(crate) struct Table {
    /// It takes 129 KiB.
    for_secrets: Vec<[G1Affine; HIGHEST_SECRET_DIGIT]>,
    /// It takes 384 KiB.
    for_public: Vec<[G1Affine; HIGHEST_PUBLIC_DIGIT]>,
}

/// The rows for digits up to `HIGHEST`, in base `2 * HIGHEST`.
fn rows<const HIGHEST: usize>(mut unit: G1Projective) -> Vec<[G1Affine; HIGHEST]> {
    let digits = 256usize.div_ceil((2 * HIGHEST).ilog2() as usize);
    let mut multiples = Vec::new();
    for _ in 0..digits {
        multiples.extend(iter::successors(Some(unit), |last| Some(last + unit)).take(HIGHEST));
        unit = multiples.last().map_or(unit, |highest| highest + highest);
    }
    // blst shares one inversion among all points, and blstrs does not.
    let affine = blst::p1_affines::from(&Vec::from_iter(multiples.iter().map(|p| *p.as_ref())));
    let mut rows = vec![[G1Affine::default(); HIGHEST]; digits];
    iter::zip(rows.as_flattened_mut(), affine.as_slice())
        .for_each(|(entry, point)| *entry.as_mut() = *point);
    rows
}

impl Table {
    /// Each table is made once and kept for good, so `point` must be one of a few constants.
    pub(crate) fn of(point: &G1Projective) -> Arc<Self> {
        static TABLES: Mutex<BTreeMap<[u8; 48], Arc<Table>>> = Mutex::new(BTreeMap::new());
        let mut tables = TABLES.lock().expect("no holder panics");
        tables.entry(point.to_compressed()).or_insert_with(|| Self::new(*point).into()).clone()
    }

    fn new(point: G1Projective) -> Self {
        Self { for_secrets: rows(point), for_public: rows(point) }
    }

    /// Points that add up to the point times `scalar`. Which are read depends on the scalar.
    fn public_terms(&self, scalar: &Scalar) -> impl Iterator<Item = G1Affine> {
        // The top byte is at most 0x73, so no carry is left over.
        let mut carry = 0;
        self.for_public.iter().zip(scalar.to_bytes_le()).filter_map(move |(row, byte)| {
            let value = usize::from(byte) + carry;
            carry = usize::from(value > HIGHEST_PUBLIC_DIGIT);
            let magnitude = if carry == 0 { value } else { 256 - value };
            let term = row[magnitude.checked_sub(1)?];
            Some(if carry == 0 { term } else { -term })
        })
    }

    /// The same in constant time.
    fn secret_terms(&self, scalar: &Scalar) -> impl Iterator<Item = G1Affine> {
        // The top digit has three bits, so no carry is left over.
        let (bytes, mut carry) = (Zeroizing::new(scalar.to_bytes_le()), 0);
        self.for_secrets.iter().enumerate().map(move |(position, row)| {
            let (highest, first_bit) = (HIGHEST_SECRET_DIGIT as u8, position * SECRET_DIGIT_BITS);
            let two_bytes = [0, 1].map(|k| bytes.get(first_bit / 8 + k).copied().unwrap_or(0));
            let value =
                (u16::from_le_bytes(two_bytes) >> (first_bit % 8)) as u8 % (2 * highest) + carry;
            carry = (value + highest - 1) >> SECRET_DIGIT_BITS;
            let is_negative = Choice::from(carry);
            let magnitude = u8::conditional_select(&value, &(2 * highest - value), is_negative);
            let mut term = select(row, magnitude);
            // Negating the whole point would branch on the identity.
            let y = term.y();
            term.as_mut().y =
                ConditionallySelectable::conditional_select(&y, &-y, is_negative).into();
            term
        })
    }
}

/// The entry of `row` for this `digit`, in constant time. For zero it is all zeros, which is the identity.
fn select(row: &[G1Affine], digit: u8) -> G1Affine {
    let (mut x, mut y) = ([0; 6], [0; 6]);
    for (own_digit, entry) in (1u8..).zip(row) {
        let mask = u64::from(own_digit.ct_eq(&digit).unwrap_u8()).wrapping_neg();
        for limb in 0..6 {
            x[limb] |= entry.as_ref().x.l[limb] & mask;
            y[limb] |= entry.as_ref().y.l[limb] & mask;
        }
    }
    let mut term = G1Affine::default();
    (term.as_mut().x.l, term.as_mut().y.l) = (x, y);
    term
}

/// The sum of each table's point times its scalar, in constant time.
pub(crate) fn secret_sum(tables: &[Arc<Table>], scalars: &[Scalar]) -> G1Projective {
    let terms = tables.iter().zip(scalars).flat_map(|(table, scalar)| table.secret_terms(scalar));
    terms.fold(G1Projective::identity(), |sum, term| sum + term)
}

/// The same from fewer terms, in batches that share their inversions. It is not constant time.
pub(crate) fn public_sum(tables: &[Arc<Table>], scalars: &[Scalar]) -> G1Projective {
    let terms = tables.iter().zip(scalars).flat_map(|(table, scalar)| table.public_terms(scalar));
    let (terms, mut sum) =
        (Vec::from_iter(terms.map(|term| *term.as_ref())), G1Projective::identity());
    if !terms.is_empty() {
        *sum.as_mut() = terms.add();
    }
    sum
}

impl fmt::Debug for Table {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Table").field(&self.for_secrets[0][0]).finish()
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
        let table = Arc::new(Table::new(point));
        let tables = [table.clone(), table.clone(), table];
        // Every digit, the longest chains of carries, and the largest scalars.
        let small = (0..300).map(Scalar::from).flat_map(|scalar| [scalar, -scalar]);
        let repeated = [(64, 42), (256, 31)].into_iter().flat_map(|(base, length)| {
            let append = move |sum: Scalar, digit| sum * Scalar::from(base) + Scalar::from(digit);
            (0..base).map(move |digit| iter::repeat_n(digit, length).fold(Scalar::ZERO, append))
        });
        for scalar in small.chain(repeated).chain((0..50).map(|_| Scalar::random(&mut rng))) {
            let sums = [secret_sum, public_sum].map(|sum| sum(&tables, &[scalar, scalar, -scalar]));
            assert_eq!(sums, [point * scalar; 2]);
        }
    }
}
