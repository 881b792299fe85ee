//! BBS+ signatures on BLS12-381 (Au, Susilo and Mu), and their lean form (Tessaro and Zhu).

use std::sync::{Arc, LazyLock};
use std::{iter, slice};

use blstrs::{G1Projective, G2Projective, Scalar};
use ff::Field;
use group::Group;
use rand_core::CryptoRng;
use serde::{Deserialize, Serialize};

use crate::fixed_base::{self, Table, secret_sum};
use crate::fixed_pairing::{self, Lines};

/// Beyond so many generators, a multi-exponentiation is as fast as their tables.
const MOST_TABLES: usize = 65;
/// Up to so many attributes, the base is multiplied faster term by term, from the tables, than as a whole.
const FEW_ATTRIBUTES: usize = 3;

type TableSum = fn(&[Arc<Table>], &[Scalar]) -> G1Projective;

/// Which signature scheme.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Variant {
    /// Signatures are (A, e, s).
    Plus,
    /// Signatures are (A, e).
    Lean,
}

impl Variant {
    /// Whether signatures carry the nonce `s`.
    pub fn has_s(self) -> bool {
        self == Self::Plus
    }
}

/// A signature: `a` is `(g1 + s * h0 + sum of m_k * h_k) / (x + e)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Signature {
    /// The point A.
    pub a: G1Projective,
    /// The exponent nonce.
    pub e: Scalar,
    /// The message nonce; the lean variant has none.
    pub s: Option<Scalar>,
}

/// A public key, prepared for pairings.
#[derive(Clone)]
pub struct PublicKey {
    point: G2Projective,
    lines: Lines,
}

static GENERATOR_LINES: LazyLock<Lines> = LazyLock::new(|| Lines::new(&G2Projective::generator()));

impl PublicKey {
    /// Prepares `point`.
    pub fn new(point: G2Projective) -> Self {
        LazyLock::force(&GENERATOR_LINES);
        Self { point, lines: Lines::new(&point) }
    }

    /// The key, `x * g2`.
    pub fn point(&self) -> &G2Projective {
        &self.point
    }

    /// Whether `(x + e) * a = base`, tested as `e(a, pk) * e(e * a - base, g2) = 1`.
    pub fn divides(&self, base: &G1Projective, a: &G1Projective, e: &Scalar) -> bool {
        if (a.is_identity() | self.point.is_identity()).into() {
            return false;
        }
        fixed_pairing::product_is_one([(a, &self.lines), (&(a * e - base), &GENERATOR_LINES)])
    }
}

/// The public parameters for messages of a fixed number of attributes.
#[derive(Clone, Debug)]
pub struct Scheme {
    variant: Variant,
    /// g1, or what the standard has in its place.
    origin: G1Projective,
    /// Only g1 has one, since the standard's origin depends on the key.
    origin_table: Option<Arc<Table>>,
    /// h0 if the variant has it, then one per attribute.
    generators: Vec<G1Projective>,
    /// Those of the first generators.
    tables: Vec<Arc<Table>>,
}

impl Scheme {
    /// Hashes the generators to the curve, so that nobody knows their discrete logarithms.
    pub fn new(variant: Variant, attributes: usize) -> Self {
        const DOMAIN: &[u8] = b"UCLAB-V01-BBS-GENERATORS-with-BLS12381G1_XMD:SHA-256_SSWU_RO_";
        let generator = |index: u64| G1Projective::hash_to_curve(&index.to_be_bytes(), DOMAIN, &[]);
        let first = u64::from(!variant.has_s());
        let generators = (first..=attributes as u64).map(generator).collect();
        let origin = G1Projective::generator();
        let origin_table = Some(Table::of(&origin));
        Self { origin_table, ..Self::with_generators(variant, origin, generators) }
    }

    pub(crate) fn with_generators(
        variant: Variant,
        origin: G1Projective,
        generators: Vec<G1Projective>,
    ) -> Self {
        let tables = generators.iter().take(MOST_TABLES).map(Table::of).collect();
        Self { variant, origin, origin_table: None, generators, tables }
    }

    /// The term of the base that depends on no message.
    pub fn origin(&self) -> G1Projective {
        self.origin
    }

    /// The variant.
    pub fn variant(&self) -> Variant {
        self.variant
    }

    /// h0, h1, ..., without h0 in the lean variant.
    pub fn generators(&self) -> &[G1Projective] {
        &self.generators
    }

    /// The generator of `s`.
    pub fn h0(&self) -> Option<&G1Projective> {
        self.generators.first().filter(|_| self.variant.has_s())
    }

    /// One generator per attribute.
    pub fn attribute_generators(&self) -> &[G1Projective] {
        &self.generators[usize::from(self.variant.has_s())..]
    }

    /// The number of attributes in a message.
    pub fn attributes(&self) -> usize {
        self.attribute_generators().len()
    }

    /// `factor * h0` in constant time, or the identity in the lean variant.
    #[doc(hidden)]
    pub fn times_h0(&self, factor: &Scalar) -> G1Projective {
        self.sum(0, self.h0().map_or(&[], |_| slice::from_ref(factor)), secret_sum)
    }

    /// The sum of `m_k * h_k` over the attributes from position `first` on. Not constant time.
    ///
    /// # Panics
    /// If there are too many.
    #[doc(hidden)]
    pub fn attribute_sum(&self, first: usize, messages: &[Scalar]) -> G1Projective {
        self.sum(usize::from(self.variant.has_s()) + first, messages, fixed_base::public_sum)
    }

    /// `factor * (g1 + sum of m_k * h_k)`, in constant time in the factor alone.
    ///
    /// # Panics
    /// If there are too many messages.
    #[doc(hidden)]
    pub fn times_base(&self, factor: &Scalar, messages: &[Scalar]) -> G1Projective {
        match &self.origin_table {
            Some(origin_table) if messages.len() <= FEW_ATTRIBUTES => {
                let tables = &self.tables[usize::from(self.variant.has_s())..][..messages.len()];
                let terms =
                    iter::zip(tables, messages).map(|(table, message)| (table, message * factor));
                let terms = terms.chain([(origin_table, *factor)]);
                terms.map(|(table, scalar)| secret_sum(slice::from_ref(table), &[scalar])).sum()
            }
            _ => (self.origin + self.attribute_sum(0, messages)) * factor,
        }
    }

    fn sum(&self, first: usize, scalars: &[Scalar], sum: TableSum) -> G1Projective {
        let tables = self.tables.get(first..).unwrap_or_default();
        let rest = tables.len().min(scalars.len())..;
        let points = &self.generators[first..][..scalars.len()];
        sum(tables, scalars) + public_sum(&points[rest.clone()], &scalars[rest])
    }

    /// `g1 + s * h0 + sum of m_k * h_k`, leaving out h0 without `s`. It takes constant time in `s`
    /// and in the first 64 messages.
    ///
    /// # Panics
    /// If the number of messages is wrong, or the lean variant is given an `s`.
    pub fn base(&self, messages: &[Scalar], s: Option<Scalar>) -> G1Projective {
        assert!(messages.len() == self.attributes() && (s.is_none() || self.variant.has_s()));
        let first = usize::from(self.variant.has_s());
        self.origin + self.sum(0, s.as_slice(), secret_sum) + self.sum(first, messages, secret_sum)
    }

    /// Signs with the whole secret key.
    pub fn sign(&self, key: &Scalar, messages: &[Scalar], rng: &mut impl CryptoRng) -> Signature {
        self.sign_base(key, &self.base(messages, None), rng)
    }

    /// Signs the messages in `base`, which is `g1 + sum of m_k * h_k`.
    #[doc(hidden)]
    pub fn sign_base(
        &self,
        key: &Scalar,
        base: &G1Projective,
        rng: &mut impl CryptoRng,
    ) -> Signature {
        let s = self.variant.has_s().then(|| Scalar::random(rng));
        let base = base + self.sum(0, s.as_slice(), secret_sum);
        loop {
            let e = Scalar::random(rng);
            if let Some(inverse) = (key + e).invert().into_option() {
                return Signature { a: base * inverse, e, s };
            }
        }
    }

    /// Verifies a signature. The identity is neither a valid `a` nor a valid key.
    pub fn verify(&self, key: &PublicKey, messages: &[Scalar], signature: &Signature) -> bool {
        self.fits(messages, signature)
            && key.divides(&self.base(messages, signature.s), &signature.a, &signature.e)
    }

    /// The same for messages that have crossed the network in the clear. It is quicker, and takes
    /// constant time only in the signature.
    #[doc(hidden)]
    pub fn verify_open(&self, key: &PublicKey, messages: &[Scalar], signature: &Signature) -> bool {
        let base = || {
            self.origin
                + self.sum(0, signature.s.as_slice(), secret_sum)
                + self.attribute_sum(0, messages)
        };
        self.fits(messages, signature) && key.divides(&base(), &signature.a, &signature.e)
    }

    fn fits(&self, messages: &[Scalar], signature: &Signature) -> bool {
        messages.len() == self.attributes() && signature.s.is_some() == self.variant.has_s()
    }
}

/// `sum of scalars[k] * points[k]`, for public scalars: it is not constant time.
pub fn public_sum(points: &[G1Projective], scalars: &[Scalar]) -> G1Projective {
    if points.is_empty() || scalars.is_empty() {
        return G1Projective::identity();
    }
    G1Projective::multi_exp(points, scalars)
}
