//! The twin of [`super::prg::Ciphers`] for processors with VAES, two blocks to a register.

use std::arch::x86_64::*;

use bytemuck::cast;

use super::generator::{Generator, KEYS_PER_TREE};
use super::prg::{FIRST_LEAF_KEY, Node};
use super::sums::{CHUNK, Sums};

/// Nodes per step: enough independent blocks to hide the latency of an AES round.
const GROUP: usize = 8;
type Registers = [__m256i; GROUP / 2];
type RoundKeys = [__m256i; 11];

/// A value of this type proves that the processor has AES, AVX2 and VAES.
#[derive(Clone, Copy)]
pub(super) struct Vaes(());

/// A generator's expanded keys. Only a [`Vaes`] makes them.
pub(super) struct VectorCiphers([RoundKeys; KEYS_PER_TREE]);

#[allow(unsafe_code, reason = "calls into code for processor features detected at run time")]
impl Vaes {
    pub(super) fn detect() -> Option<Self> {
        let available = is_x86_feature_detected!("aes")
            && is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("vaes");
        available.then_some(Self(()))
    }

    pub(super) fn ciphers(self, generator: &Generator) -> VectorCiphers {
        // SAFETY: only `detect` makes a `Vaes`, and only if the features are there.
        VectorCiphers(unsafe { round_keys(generator) })
    }
}

#[allow(unsafe_code, reason = "calls into code for processor features detected at run time")]
impl VectorCiphers {
    pub(super) fn child(&self, node: Node, side: usize) -> Node {
        // SAFETY: only a `Vaes` makes this type, and it proves that the features are there.
        unsafe { hash_one(&self.0[side], node & !1) }
    }

    pub(super) fn grow(&self, nodes: &mut [Node; CHUNK], corrections: &[[Node; 2]]) {
        // SAFETY: only a `Vaes` makes this type, and it proves that the features are there.
        unsafe { grow(&self.0, nodes, corrections) }
    }

    pub(super) fn sum_subtree(
        &self,
        nodes: &mut [Node; CHUNK],
        corrections: &[[Node; 2]],
        output_correction: [u128; 3],
        sums: &mut Sums,
    ) {
        // SAFETY: only a `Vaes` makes this type, and it proves that the features are there.
        unsafe {
            grow(&self.0, nodes, corrections);
            absorb(&self.0, nodes, 1 << corrections.len(), output_correction, sums);
        }
    }
}

/// The key schedule of AES-128, for all five keys side by side. It runs once per subtree, so it
/// avoids the slow `aeskeygenassist`: on a block whose four words are equal, the last round of AES
/// only substitutes the bytes and adds its key.
#[target_feature(enable = "avx2,vaes")]
fn round_keys(generator: &Generator) -> [RoundKeys; KEYS_PER_TREE] {
    const ROUND_CONSTANTS: [i32; 10] = [1, 2, 4, 8, 16, 32, 64, 128, 0x1b, 0x36];
    let rotated_last_word = _mm256_set1_epi32(0x0c0f_0e0d);
    let mut schedules = [[_mm256_setzero_si256(); 11]; KEYS_PER_TREE];
    for (schedule, key) in schedules.iter_mut().zip(generator.0) {
        schedule[0] = cast([key; 2]);
    }
    for (round, constant) in ROUND_CONSTANTS.into_iter().enumerate() {
        for schedule in &mut schedules {
            let mut key = schedule[round];
            let rotated = _mm256_shuffle_epi8(key, rotated_last_word);
            let substituted = _mm256_aesenclast_epi128(rotated, _mm256_set1_epi32(constant));
            key = _mm256_xor_si256(key, _mm256_slli_si256::<4>(key));
            key = _mm256_xor_si256(key, _mm256_slli_si256::<8>(key));
            schedule[round + 1] = _mm256_xor_si256(key, substituted);
        }
    }
    schedules
}

#[target_feature(enable = "aes,avx2")]
fn hash_one(keys: &RoundKeys, seed: u128) -> u128 {
    let mut block = _mm_xor_si128(cast(seed), _mm256_castsi256_si128(keys[0]));
    for key in &keys[1..10] {
        block = _mm_aesenc_si128(block, _mm256_castsi256_si128(*key));
    }
    cast::<_, u128>(_mm_aesenclast_si128(block, _mm256_castsi256_si128(keys[10]))) ^ seed
}

#[inline]
#[target_feature(enable = "avx2,vaes")]
fn hash(keys: &RoundKeys, seeds: Registers) -> Registers {
    let mut state = seeds;
    for block in &mut state {
        *block = _mm256_xor_si256(*block, keys[0]);
    }
    for key in &keys[1..10] {
        for block in &mut state {
            *block = _mm256_aesenc_epi128(*block, *key);
        }
    }
    for (block, seed) in state.iter_mut().zip(seeds) {
        *block = _mm256_xor_si256(_mm256_aesenclast_epi128(*block, keys[10]), seed);
    }
    state
}

/// Splits nodes into their seeds and the masks of their control bits.
#[inline]
#[target_feature(enable = "avx2")]
fn unpack(nodes: [Node; GROUP]) -> (Registers, Registers) {
    let control_bit: __m256i = cast([1u128; 2]);
    let (mut seeds, mut masks): (Registers, Registers) = (cast(nodes), cast(nodes));
    for (seed, mask) in seeds.iter_mut().zip(&mut masks) {
        *seed = _mm256_andnot_si256(control_bit, *seed);
        *mask = _mm256_shuffle_epi32::<0>(_mm256_srai_epi32::<31>(_mm256_slli_epi32::<31>(*mask)));
    }
    (seeds, masks)
}

#[target_feature(enable = "avx2,vaes")]
fn grow(keys: &[RoundKeys; KEYS_PER_TREE], nodes: &mut [Node; CHUNK], corrections: &[[Node; 2]]) {
    for (level, correction) in corrections.iter().enumerate() {
        let width = 1usize << level;
        for group in 0..width.div_ceil(GROUP) {
            let (seeds, masks) = unpack(nodes.as_chunks().0[group]);
            // In a level narrower than a group, the right children overwrite the left's surplus.
            for side in 0..2 {
                let correction = cast([correction[side]; 2]);
                let mut children = hash(&keys[side], seeds);
                for (child, mask) in children.iter_mut().zip(masks) {
                    *child = _mm256_xor_si256(*child, _mm256_and_si256(correction, mask));
                }
                let children: [Node; GROUP] = cast(children);
                nodes[side * width + group * GROUP..][..GROUP].copy_from_slice(&children);
            }
        }
    }
}

/// With fewer leaves than a group, the surplus lands in sums that nobody reads.
#[target_feature(enable = "avx2,vaes")]
fn absorb(
    keys: &[RoundKeys; KEYS_PER_TREE],
    nodes: &[Node; CHUNK],
    leaves: usize,
    output_correction: [u128; 3],
    sums: &mut Sums,
) {
    for (group, nodes) in nodes.as_chunks().0[..leaves.div_ceil(GROUP)].iter().enumerate() {
        let (seeds, masks) = unpack(*nodes);
        for (word, correction) in output_correction.into_iter().enumerate() {
            let correction = cast([correction; 2]);
            let wrapped = &mut sums.wrapped[word].as_chunks_mut::<GROUP>().0[group];
            let upper = &mut sums.upper[word].as_chunks_mut::<GROUP>().0[group];
            let (mut new_wrapped, mut new_upper): (Registers, Registers) =
                (cast(*wrapped), cast(*upper));
            let hashes = hash(&keys[FIRST_LEAF_KEY + word], seeds);
            for k in 0..GROUP / 2 {
                for value in [hashes[k], _mm256_and_si256(correction, masks[k])] {
                    new_wrapped[k] = _mm256_add_epi64(new_wrapped[k], value);
                    new_upper[k] = _mm256_add_epi64(new_upper[k], _mm256_srli_epi64::<32>(value));
                }
            }
            (*wrapped, *upper) = (cast(new_wrapped), cast(new_upper));
        }
    }
}
