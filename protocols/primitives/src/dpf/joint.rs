//! One party's side of the key generation of Doerner and shelat, "Scaling ORAM for Secure
//! Computation". Neither party knows the path, so each expands its whole tree: off the path the two
//! trees are equal, and cancel in sums over a level.

use blstrs::Scalar;
use ff::Field;
use rand_core::CryptoRng;

use super::sums::{CHUNK, Sums};
use super::{Engine, Generator, Key, Subtree};
use crate::ot::random_block;

/// A key with only its upper levels.
pub struct Sapling(Key);

impl Sapling {
    /// The root of the first key, or of the second.
    pub fn new(generator: Generator, is_second: bool, rng: &mut impl CryptoRng) -> Self {
        Self(Key::from_root(generator, random_block(rng) & !1 | u128::from(is_second)))
    }

    /// The xor of the next level's left children, and that of its right ones. The lowest bit of
    /// each is that of the control bits.
    ///
    /// The tree is grown anew for each level. That doubles the work, and needs no memory.
    pub fn next_level(&self) -> [u128; 2] {
        let corrections = [self.0.corrections(), &[[0; 2]]].concat();
        let top = corrections.len().saturating_sub(CHUNK.ilog2() as usize);
        let (mut nodes, mut sums, width) = ([0; CHUNK], [0; 2], 1 << (corrections.len() - top));
        for index in 0..1 << top {
            let subtree = Subtree {
                key: &self.0,
                level: top as u32,
                index,
                corrections: &corrections[top..],
                is_subtracted: false,
            };
            Engine::fastest().expand(&subtree, &mut nodes, None);
            for (sum, side) in sums.iter_mut().zip(nodes[..width].chunks(width / 2)) {
                *sum = side.iter().fold(*sum, |sum, node| sum ^ node);
            }
        }
        sums
    }

    /// Adds a level, with the corrections of its left and right children.
    pub fn grow(&mut self, correction: [u128; 2]) {
        self.0.push(correction);
    }

    /// This key's share of the sum of all uncorrected outputs, and its xor share of whether the
    /// output correction counts negatively at the position.
    pub fn leaves(&self) -> (Scalar, bool) {
        let levels = self.0.depth().min(CHUNK.ilog2());
        let (mut nodes, mut sums, mut control_bits) = ([0; CHUNK], Sums::new(), 0u8);
        for subtree in 0..1 << (self.0.depth() - levels) {
            Engine::fastest().expand(
                &Subtree::lowest(&self.0, levels, subtree),
                &mut nodes,
                Some(&mut sums),
            );
            control_bits = nodes[..1 << levels]
                .iter()
                .fold(control_bits, |count, node| count.wrapping_add(*node as u8 & 1));
        }
        let sum = (0..1 << levels).fold(Scalar::ZERO, |sum, leaf| sum + sums.reduce(leaf));
        // The two signed counts add up to 1 or -1, so their lowest bits make no carry.
        let (sum, count) = if self.0.negates() {
            (-sum, control_bits.wrapping_neg())
        } else {
            (sum, control_bits)
        };
        (sum, count & 2 != 0)
    }

    /// The same tree with [other outputs](Generator::second_output), which can take a second payload.
    pub fn second_output(&self) -> Self {
        let mut key = self.0.clone();
        key.generator = key.generator.second_output();
        Self(key)
    }

    /// The finished key.
    pub fn finish(self, output_correction: Scalar) -> Key {
        self.0.with_output_correction(output_correction)
    }
}
