//! Eight scalars at once, in five limbs of 52 bits, with the multiplier of AVX-512 IFMA.

use std::arch::x86_64::{
    __m512i as Register, _mm512_add_epi64 as add, _mm512_and_si512 as and,
    _mm512_madd52hi_epu64 as add_high_product, _mm512_madd52lo_epu64 as add_low_product,
    _mm512_sllv_epi64 as shift_left, _mm512_srlv_epi64 as shift_right, _mm512_sub_epi64 as sub,
    _mm512_xor_si512 as xor,
};

const LIMBS: usize = 5;
const LIMB_BITS: usize = 52;

/// -1 / p modulo 2^52. As p is 1 - 2^32 modulo 2^64, its inverse is 1 + 2^32.
const NEGATED_INVERSE: u64 = (1u64 + (1 << 32)).wrapping_neg() & LIMB_MASK;

super::kernel::define_kernel!(crate::Instructions::Avx512, "avx512f,avx512ifma");

pub(super) fn detect() -> Option<super::Kernel> {
    (is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512ifma"))
        .then_some(KERNEL)
}

#[inline]
#[target_feature(enable = "avx512f,avx512ifma")]
fn multiply(left: &Scalars, right: &Scalars) -> Scalars {
    // The whole product comes first, since none of its parts waits for the reduction.
    let mut columns = [repeat(0); 2 * LIMBS];
    for (row, &limb) in left.iter().enumerate() {
        add_row(&mut columns[row..], limb, right);
    }
    let modulus = MODULUS.map(repeat);
    for row in 0..LIMBS {
        let multiple = add_low_product(repeat(0), columns[row], repeat(NEGATED_INVERSE));
        add_row(&mut columns[row..], multiple, &modulus);
        let carried = shift_right(columns[row], repeat(LIMB_BITS as u64));
        columns[row + 1] = add(columns[row + 1], carried);
    }
    std::array::from_fn(|limb| columns[LIMBS + limb])
}

/// Adds the product of `limb` and `factor` to the first columns.
#[inline]
#[target_feature(enable = "avx512f,avx512ifma")]
fn add_row(columns: &mut [Register], limb: Register, factor: &Scalars) {
    for (index, &other) in factor.iter().enumerate() {
        columns[index] = add_low_product(columns[index], limb, other);
        columns[index + 1] = add_high_product(columns[index + 1], limb, other);
    }
}
