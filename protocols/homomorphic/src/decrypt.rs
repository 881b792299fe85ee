//! Decryption, modulo the first prime alone.

use crypto_bigint::{CtEq, CtGt};
use uclab_primitives::WideField;

use crate::integer::Integer;
use crate::ring::{Element, Ring, lift, power, select, squared};
use crate::{Params, Primes};

const DIGIT_BITS: u32 = 4;
const RADIX: u8 = 1 << DIGIT_BITS;

pub(crate) enum Decryptor {
    /// Section 2.2's tables, inverted: entry j of table i is `g^(-j * 16^i)`, where `g = y^p'`.
    JoyeLibert { field: Ring, odd_part: Integer, tables: Vec<Vec<Element>> },
    /// A ciphertext to the power p - 1 is `1 - m * q * p` modulo p^2.
    Paillier { field: Ring, square: Ring, factor: Element },
}

/// A residue of the plaintext modulus.
pub(crate) struct Plaintext {
    pub(crate) value: Integer,
    modulus: Integer,
}

impl Plaintext {
    /// With its upper half standing for negative numbers.
    pub(crate) fn signed<F: WideField>(&self) -> F {
        let half = self.modulus.minus(&Integer::small(1)).shifted_down(1);
        let is_negative = self.value.with_room(half.room()).ct_gt(&half.0).to_u8();
        self.value.to_field::<F>() - self.modulus.to_field::<F>() * F::from(is_negative.into())
    }
}

impl Decryptor {
    pub(crate) fn new(params: &Params, Primes { p, q }: &Primes, y: &Element) -> Self {
        let [field, square] = [p, &p.times(p)].map(|modulus| Ring::new(modulus).expect("p is odd"));
        let inverse = |element: Element| element.invert().expect("a unit");
        if params.paillier {
            return Self::Paillier { factor: inverse(-field.reduce(q)), field, square };
        }
        let odd_part = Integer(p.shifted_down(params.k).with_room(field.bits() - params.k));
        let mut step = inverse(power(&field.reduce(&lift(y)), &odd_part));
        let mut table = || {
            let powers = std::iter::successors(Some(field.one()), |power| Some(power * &step));
            let table = Vec::from_iter(powers.take(RADIX.into()));
            step = squared(&step, DIGIT_BITS);
            table
        };
        Self::JoyeLibert {
            tables: (0..params.k / DIGIT_BITS).map(|_| table()).collect(),
            field,
            odd_part,
        }
    }

    pub(crate) fn entries(&self) -> usize {
        if let Self::JoyeLibert { tables, .. } = self {
            tables.len() * usize::from(RADIX)
        } else {
            1
        }
    }

    pub(crate) fn decrypt(&self, ciphertext: &Element) -> Plaintext {
        let (ciphertext, one) = (lift(ciphertext), Integer::small(1));
        match self {
            Self::JoyeLibert { field, odd_part, tables } => {
                let digits = digits(power(&field.reduce(&ciphertext), odd_part), tables);
                let bytes =
                    Vec::from_iter(digits.chunks(2).map(|pair| pair[0] | pair[1] << DIGIT_BITS));
                Plaintext {
                    value: Integer::from_bytes(&bytes),
                    modulus: one.shifted_up(DIGIT_BITS * tables.len() as u32),
                }
            }
            Self::Paillier { field, square, factor } => {
                let p = field.modulus();
                let raised = lift(&power(&square.reduce(&ciphertext), &p.minus(&one)));
                let quotient = Integer(raised.0.div_rem(&p.0.to_nz().expect("p is odd")).0);
                Plaintext { value: lift(&(field.reduce(&quotient) * factor)), modulus: p }
            }
        }
    }
}

/// The digits of the logarithm of `z`, which `tables` are the last ones for, from the lowest.
///
/// Departure: the paper finds them one by one, in quadratic time. Halving takes n log n.
fn digits(z: Element, tables: &[Vec<Element>]) -> Vec<u8> {
    if let [last] = tables {
        let matches =
            (0..RADIX).map(|j| last[usize::from((RADIX - j) % RADIX)].ct_eq(&z).to_u8() * j);
        return vec![matches.sum()];
    }
    let (low, high) = (tables.len() / 2, tables.len().div_ceil(2));
    let mut found = digits(squared(&z, DIGIT_BITS * high as u32), &tables[high..]);
    let rest = found.iter().zip(tables).fold(z, |z, (&digit, table)| z * select(table, digit));
    found.extend(digits(rest, &tables[low..]));
    found
}
