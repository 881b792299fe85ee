use blstrs::Scalar;
use rand_core::CryptoRng;
use subtle::{Choice, ConditionallySelectable};

use super::{Distribution, Noise, Params, Slot};
use crate::dpf::{Instance, Key};

/// What a pair of seeds multiplies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Correlation {
    /// A vector by a scalar.
    Vole,
    /// Two vectors, entry by entry.
    Ole,
}

impl Correlation {
    /// The factors of each point function. A scalar counts as one term at position 0 of the
    /// first polynomial, whose public multiplier is 1; so both kinds expand alike.
    pub(super) fn products(self, params: &Params) -> impl Iterator<Item = (Slot, Slot)> + use<> {
        let right = params.slots().take(if self == Self::Vole { 1 } else { usize::MAX });
        params.slots().flat_map(move |left| right.clone().map(move |right| (left, right)))
    }

    /// Whether a sum of two offsets wraps around within one block. With uniform noise the block is the
    /// whole ring, where X^N = -1, so the wrap can go into the payload's sign. That halves the domain.
    pub fn wraps(self, params: &Params) -> bool {
        self == Self::Ole && params.distribution == Distribution::Uniform
    }

    /// The number of blocks in a point function's domain. A sum of two offsets needs two, unless it
    /// wraps.
    pub(super) fn windows(self, params: &Params) -> usize {
        if self == Self::Vole || self.wraps(params) { 1 } else { 2 }
    }

    /// The depth of its point functions.
    pub fn depth(self, params: &Params) -> u32 {
        (params.block_len() * self.windows(params)).ilog2()
    }

    /// The number of terms in its two factors. There is a point function for each pair of them,
    /// with the right one changing fastest.
    pub fn terms(self, params: &Params) -> [usize; 2] {
        let count = params.slots().count();
        [count, if self == Self::Vole { 1 } else { count }]
    }

    /// The length of an encoded seed.
    pub fn seed_len(self, params: &Params) -> usize {
        self.products(params).count() * Key::encoded_len(self.depth(params))
    }
}

/// One party's half of a correlation.
pub struct Seed {
    pub(super) correlation: Correlation,
    /// In the order of [`Correlation::products`].
    pub(super) keys: Vec<Key>,
}

impl Seed {
    /// Construction 3, steps 2 to 4: positions add and coefficients multiply.
    pub fn ole(
        params: &Params,
        instance: &Instance,
        left: &Noise,
        right: &Noise,
        rng: &mut impl CryptoRng,
    ) -> [Self; 2] {
        Self::pair(params, instance, Correlation::Ole, left, &right.terms, rng)
    }

    /// Construction 4, steps 2 to 4.
    pub fn vole(
        params: &Params,
        instance: &Instance,
        left: &Noise,
        x: &Scalar,
        rng: &mut impl CryptoRng,
    ) -> [Self; 2] {
        Self::pair(params, instance, Correlation::Vole, left, &[(0, *x)], rng)
    }

    fn pair(
        params: &Params,
        instance: &Instance,
        correlation: Correlation,
        left: &Noise,
        right: &[(u64, Scalar)],
        rng: &mut impl CryptoRng,
    ) -> [Self; 2] {
        let depth = correlation.depth(params);
        let mut seeds = [(); 2].map(|()| Self { correlation, keys: Vec::new() });
        let products =
            left.terms.iter().flat_map(|left| right.iter().map(move |right| (left, right)));
        for (product, generator) in products.zip(instance.generators()) {
            let ((left_offset, left_value), (right_offset, right_value)) = product;
            let (sum, payload) = (left_offset + right_offset, left_value * right_value);
            let (position, has_wrapped) =
                (sum & ((1 << depth) - 1), Choice::from((sum >> depth) as u8));
            let payload = Scalar::conditional_select(&payload, &-payload, has_wrapped);
            let keys = Key::pair(generator, depth, position, &payload, rng);
            seeds.iter_mut().zip(keys).for_each(|(seed, key)| seed.keys.push(key));
        }
        seeds
    }

    /// The seed as bytes.
    pub fn encode(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.keys.iter().for_each(|key| key.encode(&mut bytes));
        bytes.shrink_to_fit();
        bytes
    }

    /// Reads what [`Self::encode`] wrote for the same parameters and instance.
    pub fn decode(
        params: &Params,
        instance: &Instance,
        correlation: Correlation,
        bytes: &[u8],
    ) -> Option<Self> {
        if bytes.len() != correlation.seed_len(params) {
            return None;
        }
        let encoded = bytes.chunks(Key::encoded_len(correlation.depth(params)));
        let keys =
            instance.generators().zip(encoded).map(|(generator, key)| Key::decode(generator, key));
        Some(Self { correlation, keys: keys.collect::<Option<_>>()? })
    }
}
