use blstrs::{G1Projective, G2Projective, Scalar};
use ff::Field;
use group::Group;
use uclab_primitives::Transcript;
use uclab_primitives::bbs::{PublicKey, Scheme, Signature, Variant};
use uclab_primitives::fischlin::{REPETITIONS, Statement};

use crate::{rng, scalars};

#[test]
fn moving_bytes_between_fields_changes_the_hash() {
    let digest = |domain, fields: &[&[u8]]| {
        fields.iter().fold(Transcript::new(domain), |all, field| all.bytes(field)).digest()
    };
    let reference = digest("a", &[b"bc", b"d"]);
    assert_ne!(reference, digest("a", &[b"b", b"cd"]));
    assert_ne!(reference, digest("ab", &[b"c", b"d"]));
    assert_ne!(reference, digest("a", &[b"bcd"]));
    assert_ne!(reference, digest("a", &[b"bc", b"d", b""]));
}

#[test]
fn a_proof_is_bound_to_its_context_its_statement_and_each_of_its_parts() {
    let mut rng = rng(1);
    let bases = [G1Projective::random(&mut rng), G1Projective::random(&mut rng)];
    let witness = scalars(2, &mut rng);
    let point = bases[0] * witness[0] + bases[1] * witness[1];
    let (statement, context) = (Statement::new(&bases, &point), Transcript::new("test").number(1));
    let proof = statement.prove(&context, &witness, &mut rng);
    assert!(statement.verify(&context, &proof));
    assert_eq!(proof.len() * 8, 128);

    assert!(!statement.verify(&Transcript::new("test").number(2), &proof));
    assert!(!Statement::new(&bases, &point.double()).verify(&context, &proof));
    assert!(!Statement::new(&[bases[1], bases[0]], &point).verify(&context, &proof));
    assert!(!statement.verify(&context, &proof[1..]));
    assert!(!statement.verify(&context, &[]));
    for index in 0..REPETITIONS {
        let mut changed = [proof.clone(), proof.clone(), proof.clone()];
        changed[0][index].challenge += 1;
        changed[1][index].responses[1] += Scalar::ONE;
        changed[2][index].responses.push(Scalar::ONE);
        assert!(changed.iter().all(|proof| !statement.verify(&context, proof)));
    }
    let without_witness = statement.prove(&context, &scalars(2, &mut rng), &mut rng);
    assert!(!statement.verify(&context, &without_witness));
}

#[test]
fn a_signature_verifies_until_anything_changes() {
    for variant in [Variant::Plus, Variant::Lean] {
        let mut rng = rng(2);
        let (scheme, secret) = (Scheme::new(variant, 3), Scalar::random(&mut rng));
        let key = PublicKey::new(G2Projective::generator() * secret);
        let messages = scalars(3, &mut rng);
        let good = scheme.sign(&secret, &messages, &mut rng);
        assert!(scheme.verify(&key, &messages, &good));
        assert!(!scheme.verify(&key, &messages[1..], &good));
        assert!(!scheme.verify(&key, &scalars(3, &mut rng), &good));
        for bad in [
            Signature { a: good.a.double(), ..good },
            Signature { a: G1Projective::identity(), ..good },
            Signature { e: good.e + Scalar::ONE, ..good },
            Signature { s: Some(Scalar::ONE), ..good },
        ] {
            assert!(!scheme.verify(&key, &messages, &bad));
        }
        let under_zero = scheme.sign(&Scalar::ZERO, &messages, &mut rng);
        assert!(!scheme.verify(&PublicKey::new(G2Projective::identity()), &messages, &under_zero));
    }
}

#[test]
fn the_base_is_the_same_within_and_beyond_the_tables() {
    for (variant, attributes) in [(Variant::Plus, 0), (Variant::Plus, 70), (Variant::Lean, 70)] {
        let scheme = Scheme::new(variant, attributes);
        let factors = scalars(scheme.generators().len(), &mut rng(3));
        let terms = Vec::from_iter(scheme.generators().iter().zip(&factors).map(|(h, m)| h * m));
        let (s, messages) = factors.split_at(factors.len() - attributes);
        let base = terms.iter().fold(scheme.origin(), |sum, term| sum + term);
        assert_eq!(scheme.base(messages, s.first().copied()), base);
        for first in [0, 1, 63, 64, 65, 66, 70].into_iter().filter(|&first| first <= attributes) {
            let expected: blstrs::G1Projective = terms[s.len() + first..].iter().sum();
            assert_eq!(scheme.attribute_sum(first, &messages[first..]), expected);
        }
    }
}

#[test]
fn a_multiple_of_the_base_is_the_same_for_few_and_for_many_attributes() {
    for variant in [Variant::Plus, Variant::Lean] {
        for attributes in 0..6 {
            let scheme = Scheme::new(variant, attributes);
            let factors = scalars(attributes + 1, &mut rng(4));
            let (factor, messages) = factors.split_first().unwrap();
            let terms = scheme.attribute_generators().iter().zip(messages).map(|(h, m)| h * m);
            let base = terms.fold(scheme.origin(), |sum, term| sum + term);
            assert_eq!(scheme.times_base(factor, messages), base * factor);
        }
    }
}
