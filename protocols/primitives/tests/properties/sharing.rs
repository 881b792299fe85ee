use blstrs::{G1Projective, Scalar};
use group::Group;
use proptest::prelude::*;
use uclab_primitives::sharing::{Polynomial, Quorum, interpolate_public, split};

use crate::{rng, scalars, seeded};

fn public_shares(polynomial: &Polynomial<Scalar>, n: usize) -> Vec<G1Projective> {
    (1..=n as u16).map(|x| G1Projective::generator() * polynomial.at(x)).collect()
}

fn party_set() -> impl Strategy<Value = Vec<u16>> {
    prop::collection::btree_set(prop_oneof![1..40u16, 1..=u16::MAX], 1..30)
        .prop_map(Vec::from_iter)
        .prop_shuffle()
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn any_quorum_recovers_the_secret(parties in party_set(), seed: u64) {
        let polynomial = Polynomial::<Scalar>::random(parties.len(), &mut rng(seed));
        let quorum = Quorum::new(&parties, parties.len(), u16::MAX.into()).unwrap();
        let coefficients: Vec<Scalar> = quorum.coefficients();
        let terms = quorum.parties().iter().zip(&coefficients).map(|(&x, l)| polynomial.at(x) * l);
        prop_assert_eq!(terms.sum::<Scalar>(), polynomial.at(0));
        for (position, coefficient) in coefficients.into_iter().enumerate() {
            prop_assert_eq!(quorum.coefficient::<Scalar>(position), coefficient);
        }
    }

    #[test]
    fn the_public_check_accepts_exactly_the_right_degree(t in 1..6usize, spare in 0..4usize, seed: u64) {
        let (n, mut rng) = (t + spare, rng(seed));
        let polynomial = Polynomial::random(t, &mut rng);
        let shares = public_shares(&polynomial, n);
        let key = G1Projective::generator() * polynomial.at(0);
        prop_assert_eq!(interpolate_public(&shares, t), (key, true));
        // Any t points lie on a polynomial, so with t = n there is nothing to catch.
        for wrong in 0..n {
            let mut shares = shares.clone();
            shares[wrong] += G1Projective::generator();
            prop_assert_eq!(interpolate_public(&shares, t).1, t == n);
        }
        let overlong = public_shares(&Polynomial::random(t + 1, &mut rng), n);
        prop_assert_eq!(interpolate_public(&overlong, t).1, t == n);
    }

    #[test]
    fn a_polynomial_can_be_bent_through_chosen_shares(t in 1..7usize, chosen in 0..8usize, seed: u64) {
        let mut rng = rng(seed);
        let points: Vec<(u16, Scalar)> = (2..).zip(scalars(chosen, &mut rng)).collect();
        let bent = Polynomial::random(t, &mut rng).through(&points);
        prop_assert_eq!(bent.is_some(), chosen <= t);
        if let Some(bent) = bent {
            prop_assert!(points.iter().all(|&(x, y)| bent.at(x) == y));
            prop_assert!(interpolate_public(&public_shares(&bent, t + 2), t).1);
        }
    }

    #[test]
    fn additive_shares_add_up(count in 1..10usize, seed: u64) {
        let shares = split(Scalar::from(seed), count, &mut rng(seed));
        prop_assert_eq!((shares.len(), shares.iter().sum()), (count, Scalar::from(seed)));
    }
}

#[test]
fn a_quorum_has_no_zero_no_repeat_and_no_outsider() {
    for parties in [&[0, 1][..], &[2, 2], &[1, 4], &[1], &[1, 2, 3]] {
        assert_eq!(Quorum::new(parties, 2, 3), None, "{parties:?}");
    }
}

#[test]
fn two_lines_that_meet_at_zero_are_caught() {
    let shares = [6, 7, 11, 13].map(|y| G1Projective::generator() * Scalar::from(y));
    assert!(!interpolate_public(&shares, 2).1);
}
