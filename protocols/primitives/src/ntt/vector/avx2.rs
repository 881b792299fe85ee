//! Four scalars at once, in nine limbs of 29 bits, since AVX2 multiplies only 32 bits by 32.

use std::arch::x86_64::{
    __m256i as Register, _mm256_add_epi64 as add, _mm256_and_si256 as and,
    _mm256_mul_epu32 as product, _mm256_sllv_epi64 as shift_left, _mm256_srlv_epi64 as shift_right,
    _mm256_sub_epi64 as sub, _mm256_xor_si256 as xor,
};

const LIMBS: usize = 9;
const LIMB_BITS: usize = 29;

super::kernel::define_kernel!(crate::Instructions::Avx2, "avx2");

pub(super) fn detect() -> Option<super::Kernel> {
    is_x86_feature_detected!("avx2").then_some(KERNEL)
}

/// A column takes at most 18 products of 58 bits, so it needs no carries on the way.
#[inline]
#[target_feature(enable = "avx2")]
fn multiply(left: &Scalars, right: &Scalars) -> Scalars {
    let mut columns = [repeat(0); LIMBS];
    for &limb in left {
        // p is 1 modulo 2^32, so the multiple of p that clears the lowest column is its negative.
        let lowest = add(columns[0], product(limb, right[0]));
        let multiple = and(sub(repeat(0), lowest), repeat(LIMB_MASK));
        for index in 1..LIMBS {
            let both = add(product(limb, right[index]), product(multiple, repeat(MODULUS[index])));
            columns[index - 1] = add(columns[index], both);
        }
        columns[0] = add(columns[0], shift_right(add(lowest, multiple), repeat(LIMB_BITS as u64)));
    }
    columns
}
