//! Arithmetic modulo an odd number, in constant time.

use crypto_bigint::modular::{BoxedMontyForm, BoxedMontyParams};
use crypto_bigint::{BoxedUint, CtAssign, CtEq, JacobiSymbol, Odd, Uint, nlimbs};
use rand_core::CryptoRng;

use crate::integer::Integer;

pub(crate) type Element = BoxedMontyForm;

#[derive(Clone)]
pub(crate) struct Ring(BoxedMontyParams);

impl Ring {
    /// `None` unless `modulus` is odd.
    pub(crate) fn new(modulus: &Integer) -> Option<Self> {
        let modulus = Odd::new(modulus.with_room(modulus.0.bit_width().max(1))).into_option()?;
        Some(Self(BoxedMontyParams::new(modulus)))
    }

    pub(crate) fn modulus(&self) -> Integer {
        Integer(self.0.modulus().as_ref().clone())
    }

    pub(crate) fn bits(&self) -> u32 {
        self.0.modulus().bit_width()
    }

    pub(crate) fn one(&self) -> Element {
        Element::one(&self.0)
    }

    pub(crate) fn reduce(&self, number: &Integer) -> Element {
        let wide = number.with_room(number.room().max(self.0.bits_precision()));
        Element::new(wide.rem(self.0.modulus().as_nz_ref()), &self.0)
    }

    pub(crate) fn random(&self, rng: &mut impl CryptoRng) -> Element {
        self.reduce(&Integer::random(self.bits() + 128, rng))
    }

    pub(crate) fn encode(&self, element: &Element) -> Vec<u8> {
        lift(element).to_bytes(self.bits())
    }

    /// `None` unless `bytes` are the one encoding of an element.
    pub(crate) fn decode(&self, bytes: &[u8]) -> Option<Element> {
        let fits = bytes.len() == self.bits().div_ceil(8) as usize;
        let element = fits.then(|| self.reduce(&Integer::from_bytes(bytes)))?;
        (self.encode(&element) == bytes).then_some(element)
    }
}

pub(crate) fn lift(element: &Element) -> Integer {
    Integer(element.retrieve())
}

pub(crate) fn power(base: &Element, exponent: &Integer) -> Element {
    base.pow(&exponent.0)
}

/// `base` to the power `2^count`.
pub(crate) fn squared(base: &Element, count: u32) -> Element {
    (0..count).fold(base.clone(), |value, _| value.square())
}

/// The Jacobi symbol of a public element: 0 unless it is a unit.
pub(crate) fn jacobi(element: &Element) -> i8 {
    type Widest = Uint<{ nlimbs(4608) }>;
    let fixed = |number: &BoxedUint| {
        Widest::from_words(std::array::from_fn(|k| number.as_words().get(k).copied().unwrap_or(0)))
    };
    let modulus = Odd::new(fixed(element.params().modulus())).expect("a ring's modulus is odd");
    match fixed(&element.retrieve()).jacobi_symbol_vartime(&modulus) {
        JacobiSymbol::Zero => 0,
        JacobiSymbol::One => 1,
        JacobiSymbol::MinusOne => -1,
    }
}

/// `table[index]`, reading all of it.
pub(crate) fn select(table: &[Element], index: u8) -> Element {
    let mut chosen = table[0].clone();
    for (position, entry) in (0u8..).zip(table) {
        chosen.as_montgomery_mut().ct_assign(entry.as_montgomery(), position.ct_eq(&index));
    }
    chosen
}

/// Powers of one base, by the comb of Lim and Lee: a fifth of the work of a plain power.
pub(crate) struct FixedBase {
    /// Table b holds all products of the base to the `2^((b * TEETH + tooth) * span)`.
    tables: Vec<Vec<Element>>,
    span: u32,
}

const TEETH: u32 = 5;
const BLOCKS: u32 = 8;

impl FixedBase {
    /// For exponents of up to `bits`.
    pub(crate) fn new(base: &Element, bits: u32) -> Self {
        let (span, mut tooth) = (bits.div_ceil(TEETH * BLOCKS), base.clone());
        let mut table = || {
            let mut products = vec![Element::one(base.params())];
            for _ in 0..TEETH {
                products.extend(Vec::from_iter(products.iter().map(|product| product * &tooth)));
                tooth = squared(&tooth, span);
            }
            products
        };
        Self { tables: (0..BLOCKS).map(|_| table()).collect(), span }
    }

    pub(crate) fn base(&self) -> &Element {
        &self.tables[0][1]
    }

    pub(crate) fn power(&self, exponent: &Integer) -> Element {
        if !exponent.fits(self.span * TEETH * BLOCKS) {
            return power(self.base(), exponent);
        }
        let mut result = self.tables[0][0].clone();
        for column in (0..self.span).rev() {
            result = result.square();
            for (block, table) in (0..).zip(&self.tables) {
                let bit =
                    |tooth| exponent.bit((block * TEETH + tooth) * self.span + column) << tooth;
                result *= select(table, (0..TEETH).map(bit).sum());
            }
        }
        result
    }
}
