//! An oracle that shares no arithmetic with the kernels or with blst, on values at the field's edges.

use blst::blst_fr;
use blstrs::Scalar;
use ff::PrimeField;
use k256::elliptic_curve::bigint::{NonZero, U256};
use rand_chacha::ChaCha8Rng;
use rand_core::{Rng, SeedableRng};

use super::Kernel;

fn scalar(integer: &U256) -> Scalar {
    blst_fr { l: integer.to_words() }.into()
}

/// The butterflies on plain integers. They need no roots of unity.
fn split(values: &mut [U256], twiddles: &[U256], node: usize, p: &NonZero<U256>) {
    if values.len() > 1 {
        let (low, high) = values.split_at_mut(values.len() / 2);
        for (low, high) in low.iter_mut().zip(high.iter_mut()) {
            let twisted = high.mul_mod(&twiddles[node], p);
            (*low, *high) = (low.add_mod(&twisted, p), low.sub_mod(&twisted, p));
        }
        split(low, twiddles, 2 * node, p);
        split(high, twiddles, 2 * node + 1, p);
    }
}

#[test]
fn every_kernel_agrees_with_plain_integers() {
    let p = NonZero::new(U256::from_be_hex(&Scalar::MODULUS[2..])).unwrap();
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let extremes = [U256::ZERO, U256::ONE, p.wrapping_sub(&U256::ONE)];
    let mut draw = || match extremes.get(rng.next_u32() as usize % 6) {
        Some(extreme) => *extreme,
        None => U256::from_words([(); 4].map(|()| rng.next_u64())).rem(&p),
    };
    for kernel in Kernel::available() {
        println!("testing the transform on {}", kernel.instructions.name());
        let double = |value: U256, _| value.add_mod(&value, &p);
        let radix = (0..256 + kernel.extra_bits).fold(U256::ONE, double);

        let size = 2 * kernel.min_size;
        let [mut values, mut twiddles] =
            [(); 2].map(|()| Vec::from_iter((0..size).map(|_| draw())));
        twiddles[0] = U256::ONE;
        let scaled = Vec::from_iter(twiddles.iter().map(|own| scalar(&own.mul_mod(&radix, &p))));
        let mut transformed = Vec::from_iter(values.iter().map(scalar));
        kernel.evaluate(&mut transformed, &scaled);

        split(&mut values, &twiddles, 1, &p);
        for (own, expected) in transformed.into_iter().zip(values) {
            assert_eq!(blst_fr::from(own).l, expected.to_words());
        }
    }
}
