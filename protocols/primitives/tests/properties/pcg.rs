use std::collections::{BTreeMap, BTreeSet};

use blstrs::Scalar;
use ff::Field;
use proptest::prelude::*;
use uclab_primitives::Instructions;
use uclab_primitives::dpf::Instance;
use uclab_primitives::ntt::Ntt;
use uclab_primitives::pcg::{
    Correlation, Distribution, Expander, Noise, OneThread, Params, Seed, Workers,
};

use crate::{rng, scalars, seeded};

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn the_transform_evaluates_at_every_root_of_the_modulus(log_size in 0..8u32, seed: u64) {
        let size = 1usize << log_size;
        let ntt = Ntt::new(size).unwrap();
        let coefficients = scalars(size, &mut rng(seed));
        let mut values = coefficients.clone();
        ntt.evaluate(&mut values);
        let roots: Vec<Scalar> = (0..size).map(|index| ntt.point(index)).collect();
        prop_assert_eq!(roots.iter().collect::<BTreeSet<_>>().len(), size);
        for (root, value) in roots.iter().zip(values) {
            prop_assert_eq!(root.pow_vartime([size as u64]), -Scalar::ONE);
            let horner = coefficients.iter().rev().fold(Scalar::ZERO, |sum, c| sum * root + c);
            prop_assert_eq!(value, horner);
        }
    }
}

#[test]
fn sizes_that_do_not_split_are_refused() {
    for size in [0, 94_019, 1 << 32] {
        assert!(Ntt::new(size).is_none());
        assert!(Params::new(size, Distribution::Regular).is_none());
    }
}

fn instance() -> Instance {
    Instance::new(b"session", "test", 1, 2)
}

#[test]
fn seeds_expand_to_shares_of_the_products() {
    use Distribution::{Regular, Uniform};
    for (batch, distribution) in [(16, Regular), (8192, Regular), (16, Uniform), (512, Uniform)] {
        let params = Params::new(batch, distribution).unwrap();
        let mut rng = rng(batch as u64);
        let expander = Expander::new(params, b"session", &OneThread);
        let (left, right) = (Noise::derive(&params, &[1; 32]), Noise::derive(&params, &[2; 32]));
        let (a, b, x) = (expander.vector(&left), expander.vector(&right), Scalar::random(&mut rng));
        assert_eq!(a.iter().chain(&b).collect::<BTreeSet<_>>().len(), 2 * batch);

        let ole = Seed::ole(&params, &instance(), &left, &right, &mut rng).map(|seed| {
            Seed::decode(&params, &instance(), Correlation::Ole, &seed.encode()).unwrap()
        });
        let vole = Seed::vole(&params, &instance(), &left, &x, &mut rng);
        let [ole_0, ole_1] = ole.each_ref().map(|seed| expander.shares(&[seed]));
        let [vole_0, vole_1] = vole.each_ref().map(|seed| expander.shares(&[seed]));
        let merged = expander.shares(&[&ole[0], &vole[1]]);
        for k in 0..batch {
            assert_eq!(ole_0[k] + ole_1[k], a[k] * b[k]);
            assert_eq!(vole_0[k] + vole_1[k], a[k] * x);
            assert_eq!(merged[k], ole_0[k] + vole_1[k]);
        }
    }
}

#[test]
fn the_session_decides_the_public_vector() {
    let params = Params::new(16, Distribution::Regular).unwrap();
    let noise = Noise::derive(&params, &[1; 32]);
    let vector = |session: &[u8]| Expander::new(params, session, &OneThread).vector(&noise);
    assert_eq!(vector(b"one"), vector(b"one"));
    assert_ne!(vector(b"one"), vector(b"two"));
}

#[test]
fn the_noise_has_the_papers_weight() {
    let params = Params::new(2048, Distribution::Uniform).unwrap();
    let key_len = uclab_primitives::dpf::Key::encoded_len;
    assert_eq!(Correlation::Vole.seed_len(&params), 4 * 16 * key_len(11));
    assert_eq!(Correlation::Ole.seed_len(&params), 4 * 16 * 4 * 16 * key_len(11));
}

/// Takes the odd jobs backwards, and then the even ones.
struct OutOfOrder;

impl Workers for OutOfOrder {
    fn run<T: Send>(&self, count: usize, job: impl Fn(usize) -> T + Sync) -> Vec<T> {
        let order = (1..count).step_by(2).rev().chain((0..count).step_by(2));
        BTreeMap::from_iter(order.map(|index| (index, job(index)))).into_values().collect()
    }
}

#[test]
fn the_order_of_the_jobs_does_not_change_the_shares() {
    let params = Params::new(1024, Distribution::Regular).unwrap();
    let noise = Noise::derive(&params, &[1; 32]);
    let [seed, _] = Seed::ole(&params, &instance(), &noise, &noise, &mut rng(1));
    assert_eq!(
        Expander::new(params, b"session", &OutOfOrder).shares(&[&seed]),
        Expander::new(params, b"session", &OneThread).shares(&[&seed])
    );
}

#[test]
fn every_kernel_transforms_as_the_portable_code_does() {
    let mut rng = rng(1);
    // The largest size takes two passes. Zeros let the bound on a value grow fastest.
    for (size, nonzero) in
        [(8, 8), (16, 16), (64, 64), (512, 512), (1 << 16, 1), (1 << 18, 1 << 18)]
    {
        let mut coefficients = vec![Scalar::ZERO; size];
        coefficients[..nonzero].fill_with(|| Scalar::random(&mut rng));
        let limits = [Instructions::Portable, Instructions::Avx2, Instructions::Avx512];
        let [portable, avx2, avx512] = limits.map(|limit| {
            let mut values = coefficients.clone();
            Ntt::within(size, limit).unwrap().evaluate(&mut values);
            values
        });
        assert!(portable == avx2 && portable == avx512, "{size}");
    }
}
