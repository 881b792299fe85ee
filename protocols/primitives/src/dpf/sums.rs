//! Sums of 384-bit leaves, kept without carries so that they vectorise.
//!
//! An integer stands for the scalar whose Montgomery form it is, modulo p. That map is linear,
//! and saves a conversion per sum.

use blst::blst_fr;
use blstrs::Scalar;

use crate::field::{halves, reduce};

/// Leaves per chunk. Their seeds and the sums of one word stay close to the first-level cache, and
/// the cost of reaching a subtree is spread over many.
pub(super) const CHUNK: usize = 1024;

/// Indexed by 128-bit word, leaf and 64-bit limb. Exact for up to 2^32 additions.
#[repr(align(64))]
pub(super) struct Sums {
    /// Each limb's sum, modulo 2^64.
    pub(super) wrapped: [[[u64; 2]; CHUNK]; 3],
    /// The sum of each limb's upper half, from which the lost carries follow.
    pub(super) upper: [[[u64; 2]; CHUNK]; 3],
}

impl Sums {
    pub(super) fn new() -> Self {
        Self { wrapped: [[[0; 2]; CHUNK]; 3], upper: [[[0; 2]; CHUNK]; 3] }
    }

    pub(super) fn clear(&mut self) {
        *self = Self::new();
    }

    pub(super) fn add(&mut self, word: usize, leaf: usize, value: u128) {
        for (limb, value) in halves(value).into_iter().enumerate() {
            let wrapped = &mut self.wrapped[word][leaf][limb];
            *wrapped = wrapped.wrapping_add(value);
            self.upper[word][leaf][limb] += value >> 32;
        }
    }

    pub(super) fn reduce(&self, leaf: usize) -> Scalar {
        let mut limbs = [0; 7];
        let mut carry = 0u128;
        for (index, limb) in limbs[..6].iter_mut().enumerate() {
            let upper = self.upper[index / 2][leaf][index % 2];
            let lower = self.wrapped[index / 2][leaf][index % 2].wrapping_sub(upper << 32);
            carry += u128::from(lower) + (u128::from(upper) << 32);
            *limb = carry as u64;
            carry >>= 64;
        }
        limbs[6] = carry as u64;
        reduce(limbs)
    }
}

/// The integer that stands for `scalar`, in three words.
pub(super) fn limbs(scalar: Scalar) -> [u128; 3] {
    let limbs = blst_fr::from(scalar).l.map(u128::from);
    [limbs[0] | limbs[1] << 64, limbs[2] | limbs[3] << 64, 0]
}
