//! The AES instructions of 64-bit ARM, with one block to a register.

use std::arch::aarch64::*;
use std::arch::is_aarch64_feature_detected;

use super::Kernel;
use super::kernel::{ROUND_CONSTANTS, Schedules, define_kernel};
use crate::Instructions;
use crate::dpf::Generator;

type Register = uint8x16_t;

/// ARM adds a round's key at its start, where x86 does so at its end.
const MIDDLE_KEYS: std::ops::Range<usize> = 1..9;

pub(super) fn available() -> Vec<Kernel> {
    // The casts between blocks and registers rely on the usual order of bytes.
    let is_there = is_aarch64_feature_detected!("aes") && cfg!(target_endian = "little");
    Vec::from_iter(is_there.then_some(Kernel { instructions: Instructions::Aes, expand }))
}

define_kernel!("aes");

/// The key schedule of AES-128. On a block whose four words are equal, `aese` with a key of zero
/// only substitutes the bytes.
#[inline]
#[target_feature(enable = "aes")]
fn schedules(generator: &Generator) -> Schedules {
    let (zero, rotated_last_word) = (repeat(0), cast([0x0c0f_0e0d_u32; 4]));
    let mut keys: [Register; 5] = cast(generator.0);
    let mut schedules = generator.0.map(|key| [u128::from_le_bytes(key); 11]);
    for (round, constant) in ROUND_CONSTANTS.into_iter().enumerate() {
        for (key, schedule) in keys.iter_mut().zip(&mut schedules) {
            let substituted = vaeseq_u8(vqtbl1q_u8(*key, rotated_last_word), zero);
            *key = xor(*key, vextq_u8::<12>(zero, *key));
            *key = xor(*key, vextq_u8::<8>(zero, *key));
            *key = xor(*key, xor(substituted, cast([constant; 4])));
            schedule[round + 1] = cast(*key);
        }
    }
    schedules
}

#[inline]
#[target_feature(enable = "aes")]
fn hash_one(keys: &[u128; 11], seed: u128) -> u128 {
    let mut block = first_round(repeat(seed), keys);
    for &key in &keys[MIDDLE_KEYS] {
        block = middle_round(block, repeat(key));
    }
    cast(xor(last_round(block, keys), repeat(seed)))
}

#[inline]
#[target_feature(enable = "aes")]
fn first_round(block: Register, keys: &[u128; 11]) -> Register {
    middle_round(block, repeat(keys[0]))
}

#[inline]
#[target_feature(enable = "aes")]
fn middle_round(block: Register, key: Register) -> Register {
    vaesmcq_u8(vaeseq_u8(block, key))
}

#[inline]
#[target_feature(enable = "aes")]
fn last_round(block: Register, keys: &[u128; 11]) -> Register {
    xor(vaeseq_u8(block, repeat(keys[9])), repeat(keys[10]))
}

#[inline]
#[target_feature(enable = "neon")]
fn xor(a: Register, b: Register) -> Register {
    veorq_u8(a, b)
}

#[inline]
#[target_feature(enable = "neon")]
fn and(a: Register, b: Register) -> Register {
    vandq_u8(a, b)
}

#[inline]
#[target_feature(enable = "neon")]
fn add(a: Register, b: Register) -> Register {
    cast(vaddq_u64(cast(a), cast(b)))
}

#[inline]
#[target_feature(enable = "neon")]
fn upper_halves(limbs: Register) -> Register {
    cast(vshrq_n_u64::<32>(cast(limbs)))
}

/// The block's lowest bit, in all of its bits.
#[inline]
#[target_feature(enable = "neon")]
fn control_masks(node: Register) -> Register {
    vtstq_u8(vdupq_laneq_u8::<0>(node), vdupq_n_u8(1))
}
