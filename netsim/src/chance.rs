//! Draws that depend on nothing but their place, so that other traffic does not shift them.

use crate::Nanos;

/// Output number `index` of SplitMix64.
pub(crate) fn split_mix(seed: u64, index: u64) -> u64 {
    let mut z = seed.wrapping_add(index.wrapping_mul(0x9e37_79b9_7f4a_7c15));
    z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ (z >> 31)
}

/// A uniform delay in `0..=most`, for the transfer with this `number` on `link`.
pub(crate) fn jitter(seed: u64, link: usize, number: u64, most: Nanos) -> Nanos {
    let draw = u128::from(split_mix(split_mix(seed, link as u64), number));
    ((draw * (u128::from(most) + 1)) >> 64) as Nanos
}
