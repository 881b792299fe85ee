//! Only valid points and scalars decode.

use blstrs::{G1Projective, G2Projective};
use ff::Field;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand_core::SeedableRng;
use uclab_blocks::wire::{Curve, Point, Scalar};
use uclab_runtime::Rng;
use uclab_runtime::codec::{Atom, Mutation, decode, encode};

fn mutated<A: Atom>(value: &A, mutation: Mutation, rng: &mut Rng) -> Vec<u8> {
    let mut bytes = encode(value);
    A::mutate(&mut bytes, mutation, rng);
    bytes
}

fn points_are_validated<G: Curve>(width: usize, rng: &mut Rng) {
    let point = G::random(rng);
    assert_eq!(encode(&Point(point)).len(), width);
    assert_eq!(decode(&encode(&Point(point))), Some(Point(point)));
    let mut after = |mutation| {
        let bytes = mutated(&Point(point), mutation, rng);
        let mut encoding = G::Repr::default();
        encoding.as_mut().copy_from_slice(&bytes);
        let on_curve = G::from_bytes_unchecked(&encoding).is_some().into();
        (decode::<Point<G>>(&bytes).map(|point| point.0), on_curve)
    };
    assert_eq!(after(Mutation::PlusOne), (Some(point + G::generator()), true));
    assert_eq!(after(Mutation::Identity), (Some(G::identity()), true));
    assert_eq!(after(Mutation::SmallOrder), (None, true));
    assert_eq!(after(Mutation::OffCurve), (None, false));
    assert_eq!(after(Mutation::NonCanonical), (None, false));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 16, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn only_members_of_the_group_decode(seed: u64) {
        points_are_validated::<G1Projective>(48, &mut Rng::seed_from_u64(seed));
        points_are_validated::<G2Projective>(96, &mut Rng::seed_from_u64(seed));
    }

    #[test]
    fn only_reduced_scalars_decode(seed: u64) {
        type Wire = Scalar<blstrs::Scalar>;
        let rng = &mut Rng::seed_from_u64(seed);
        let scalar: Wire = Scalar(Field::random(rng));
        prop_assert!(decode(&encode(&scalar)) == Some(scalar));
        prop_assert!(decode::<Wire>(&blstrs::Scalar::char()).is_none());
        prop_assert!(decode::<Wire>(&mutated(&scalar, Mutation::NonCanonical, rng)).is_none());
    }
}
