//! AES-NI with one block to a register, and VAES with two or four.

use std::arch::x86_64::*;

use bytemuck::cast;

use super::kernel::{ROUND_CONSTANTS, Schedules};
use super::{Expand, Kernel};
use crate::Instructions;
use crate::dpf::Generator;

pub(super) fn available() -> Vec<Kernel> {
    let has_aes = is_x86_feature_detected!("aes") && is_x86_feature_detected!("ssse3");
    let has_vaes = has_aes && is_x86_feature_detected!("avx2") && is_x86_feature_detected!("vaes");
    let all: [(bool, Instructions, Expand); 3] = [
        (has_aes, Instructions::Aes, one_block::expand),
        (has_vaes, Instructions::Avx2, two_blocks::expand),
        (
            has_vaes && is_x86_feature_detected!("avx512f"),
            Instructions::Avx512,
            four_blocks::expand,
        ),
    ];
    let available = all.into_iter().filter(|(is_there, ..)| *is_there);
    available.map(|(_, instructions, expand)| Kernel { instructions, expand }).collect()
}

/// The key schedule of AES-128, for all five keys side by side. It runs once per subtree, so it
/// avoids the slow `aeskeygenassist`: on a block whose four words are equal, the last round of AES
/// only substitutes the bytes and adds its key.
#[inline]
#[target_feature(enable = "aes,ssse3")]
fn schedules(generator: &Generator) -> Schedules {
    let rotated_last_word = _mm_set1_epi32(0x0c0f_0e0d);
    let mut keys: [__m128i; 5] = cast(generator.0);
    let mut schedules = generator.0.map(|key| [u128::from_le_bytes(key); 11]);
    for (round, constant) in ROUND_CONSTANTS.into_iter().enumerate() {
        for (key, schedule) in keys.iter_mut().zip(&mut schedules) {
            let rotated = _mm_shuffle_epi8(*key, rotated_last_word);
            let substituted = _mm_aesenclast_si128(rotated, _mm_set1_epi32(constant as i32));
            *key = _mm_xor_si128(*key, _mm_slli_si128::<4>(*key));
            *key = _mm_xor_si128(*key, _mm_slli_si128::<8>(*key));
            *key = _mm_xor_si128(*key, substituted);
            schedule[round + 1] = cast(*key);
        }
    }
    schedules
}

#[inline]
#[target_feature(enable = "aes")]
fn hash_one(keys: &[u128; 11], seed: u128) -> u128 {
    let mut block = cast(seed ^ keys[0]);
    for &key in &keys[1..10] {
        block = _mm_aesenc_si128(block, cast(key));
    }
    cast(_mm_aesenclast_si128(block, cast(keys[10] ^ seed)))
}

/// Defines the module `name`, with the kernel for one width of registers. The three widths have the
/// same instructions under different names.
macro_rules! define_width {
    ($name:ident, $features:literal, $register:ty,
     $round:ident, $last_round:ident, $xor:ident, $and:ident, $add:ident,
     $shift_limbs:ident, $shift_words_left:ident, $shift_words_right:ident, $shuffle_words:ident) => {
        mod $name {
            use std::arch::x86_64::{
                $add as add, $and as and, $last_round, $round as middle_round, $shift_limbs,
                $shift_words_left, $shift_words_right, $shuffle_words, $xor as xor,
            };

            use super::{Schedules, hash_one, schedules};

            type Register = $register;
            const MIDDLE_KEYS: std::ops::Range<usize> = 2..10;

            super::super::kernel::define_kernel!($features);

            #[inline]
            #[target_feature(enable = $features)]
            fn first_round(block: Register, keys: &[u128; 11]) -> Register {
                middle_round(xor(block, repeat(keys[0])), repeat(keys[1]))
            }

            #[inline]
            #[target_feature(enable = $features)]
            fn last_round(block: Register, keys: &[u128; 11]) -> Register {
                $last_round(block, repeat(keys[10]))
            }

            #[inline]
            #[target_feature(enable = $features)]
            fn upper_halves(limbs: Register) -> Register {
                $shift_limbs::<32>(limbs)
            }

            /// Each block's lowest bit, in all of its bits.
            #[inline]
            #[target_feature(enable = $features)]
            fn control_masks(nodes: Register) -> Register {
                $shuffle_words::<0>($shift_words_right::<31>($shift_words_left::<31>(nodes)))
            }
        }
    };
}

#[rustfmt::skip]
define_width!(
    one_block, "aes,ssse3", std::arch::x86_64::__m128i,
    _mm_aesenc_si128, _mm_aesenclast_si128, _mm_xor_si128, _mm_and_si128, _mm_add_epi64,
    _mm_srli_epi64, _mm_slli_epi32, _mm_srai_epi32, _mm_shuffle_epi32
);

#[rustfmt::skip]
define_width!(
    two_blocks, "aes,avx2,vaes", std::arch::x86_64::__m256i,
    _mm256_aesenc_epi128, _mm256_aesenclast_epi128, _mm256_xor_si256, _mm256_and_si256, _mm256_add_epi64,
    _mm256_srli_epi64, _mm256_slli_epi32, _mm256_srai_epi32, _mm256_shuffle_epi32
);

#[rustfmt::skip]
define_width!(
    four_blocks, "aes,avx512f,vaes", std::arch::x86_64::__m512i,
    _mm512_aesenc_epi128, _mm512_aesenclast_epi128, _mm512_xor_si512, _mm512_and_si512, _mm512_add_epi64,
    _mm512_srli_epi64, _mm512_slli_epi32, _mm512_srai_epi32, _mm512_shuffle_epi32
);
