use std::rc::Rc;

use k256::Scalar;
use rand_core::CryptoRng;
use uclab_primitives::Transcript;

use crate::integer::Integer;
use crate::ring::{FixedBase, Ring, power};
use crate::{Message, Pair, Params, Primes, ProofChecks, PublicKey, SecretKey, primes};

fn rng() -> impl CryptoRng {
    Transcript::new("test").rng()
}

fn key(params: Params, index: u64) -> SecretKey {
    SecretKey::new(params, Primes::for_tests(&params, index), &mut rng())
}

fn pairs(params: Params, session: u64) -> [Pair; 2] {
    let keys = [0, 1].map(|index| Rc::new(key(params, index)));
    let peer =
        |index: usize| Rc::new(PublicKey::decode(params, &keys[index].public().encode()).unwrap());
    [0, 1].map(|me| {
        Pair::new(keys[me].clone(), peer(1 - me), me == 0, Transcript::new("test").number(session))
    })
}

/// `message` with each of its numbers changed in turn, cut short, and without its last response.
fn damaged(message: &Message) -> Vec<Message> {
    type List = fn(&mut Message) -> &mut Vec<Vec<u8>>;
    let lists: [List; 4] = [
        |m| &mut m.ciphertexts,
        |m| &mut m.commitments,
        |m| &mut m.announcements,
        |m| &mut m.responses,
    ];
    let mut all = vec![message.clone()];
    all[0].responses.pop();
    for list in lists {
        for index in 0..list(&mut message.clone()).len() {
            all.push(message.clone());
            list(all.last_mut().unwrap())[index][0] ^= 1;
        }
    }
    all
}

#[test]
fn the_bundled_primes_have_their_form_and_wrong_ones_are_refused() {
    for params in [Params::joye_libert(false), Params::joye_libert(true), Params::paillier(true)] {
        for index in [0, 1] {
            let [p, q] = Primes::for_tests(&params, index).encode();
            assert!(Primes::decode(&params, [&p, &q]).is_some());
            let mut composite = q.clone();
            composite[9] ^= 1;
            for wrong in [[&p[..], &p], [&q, &q], [&p, &composite], [&p, &q[1..]]] {
                assert!(Primes::decode(&params, wrong).is_none());
            }
        }
    }
}

#[test]
fn generated_primes_have_their_form() {
    let params = Params { modulus_bits: 512, k: 64, ..Params::joye_libert(true) };
    let primes = Primes::generate(&params, &mut rng(), |part| assert!((0.0..=1.0).contains(&part)));
    let [p, q] = primes.encode();
    assert!(Primes::decode(&params, [&p, &q]).is_some() && p[..8] == 1u64.to_le_bytes());
    assert_eq!(primes.p.times(&primes.q).0.bit_width(), 512);
}

#[test]
#[ignore = "takes minutes, and prints a new src/test-primes.txt"]
fn print_new_test_primes() {
    let mut rng = rng();
    for (bits, k, count) in
        [(1680, 712, 2), (1680, 1, 2), (1536, 1, 4), (2304, 1024, 2), (2304, 1, 2)]
    {
        for _ in 0..count {
            let odd_part = primes::search(bits, k, &mut rng, drop).shifted_down(k);
            println!("{bits} {k} {}", hex::encode(odd_part.to_bytes(0)));
        }
    }
}

#[test]
fn the_comb_agrees_with_a_plain_power() {
    let (ring, mut rng) = (Ring::new(&Integer::small(u64::MAX - 58)).unwrap(), rng());
    let base = ring.random(&mut rng);
    let comb = FixedBase::new(&base, 333);
    for exponent in [1, 8, 333, 360, 361, 900].map(|bits| Integer::random(bits, &mut rng)) {
        assert!(comb.power(&exponent) == power(&base, &exponent));
    }
}

#[test]
fn decryption_recovers_all_k_bits() {
    let (key, mut rng) = (key(Params::joye_libert(false), 0), rng());
    let largest = Integer::small(1).shifted_up(712).minus(&Integer::small(1));
    for message in [Integer::small(0), Integer::random(712, &mut rng), largest] {
        let ciphertext = key.public.encrypt(&message, &Integer::random(3360, &mut rng));
        assert!(key.decryptor.decrypt(&ciphertext).value == message);
    }
}

#[test]
fn every_number_of_both_messages_is_checked_and_so_is_the_session() {
    let (a, b) = ([-Scalar::ONE], [-Scalar::from(3u64)]);
    for params in [Params::joye_libert(false), Params::paillier(false)] {
        let [alice, bob] = pairs(params, 1);
        let input = bob.input(&b, &mut rng());
        let (share, reply) = alice.reply(&input, &a, &mut rng()).unwrap();
        assert_eq!(alice.check_input(&input, 1), Some(ProofChecks::SOUND));
        assert!(
            bob.finish(&input, &reply) == Some((vec![a[0] * b[0] - share[0]], ProofChecks::SOUND))
        );
        assert!(
            damaged(&input)
                .iter()
                .all(|input| alice.check_input(input, 1) != Some(ProofChecks::SOUND))
        );
        assert!(
            damaged(&reply)
                .iter()
                .all(|reply| bob.finish::<Scalar>(&input, reply).is_none_or(|(_, v)| !v.proved))
        );
        assert!(!pairs(params, 2)[0].check_input(&input, 1).unwrap().proved);
    }
}

#[test]
fn a_negated_reply_passes_the_papers_verifier_alone() {
    for repaired in [false, true] {
        let [alice, bob] = pairs(Params::joye_libert(repaired), 1);
        let (key, input) = (&*alice.peer, bob.input(&[Scalar::ONE], &mut rng()));
        let base = Pair::bases::<Scalar>(key, &input).unwrap().remove(0);
        let mut draft =
            crate::jl::reply(key, vec![(base, Integer::small(1), Integer::small(0))], &mut rng());
        draft.message.ciphertexts[0] =
            key.ring.encode(&-key.ring.decode(&draft.message.ciphertexts[0]).unwrap());
        let outcome = bob.finish::<Scalar>(&input, &draft.finish(key, &input.bind(&alice.context)));
        assert_eq!(
            outcome.map(|(shares, verdict)| (shares[0] == Scalar::ONE, verdict)),
            (!repaired).then_some((false, ProofChecks::SOUND))
        );
    }
}

#[test]
fn key_proofs_refuse_bad_bases_zeros_and_fewer_repetitions() {
    let (params, context) = (Params::joye_libert(false), Transcript::new("test"));
    let mut secret = key(params, 0);
    let (proof, encoded) = (secret.prove(&context, &mut rng()), secret.public.encode());
    assert!(
        secret.public.verify(&proof, &context) && secret.public.has_sound_bases(&secret.primes)
    );
    assert!(!secret.public.verify(&proof, &context.clone().number(2)));
    let zeros = |list: &[Vec<u8>]| Vec::from_iter(list.iter().map(|bytes| vec![0; bytes.len()]));
    let all_zero = Message {
        announcements: zeros(&proof.announcements),
        responses: zeros(&proof.responses),
        ..Message::default()
    };
    let short = Message {
        announcements: proof.announcements[..1].into(),
        responses: proof.responses[..1].into(),
        ..Message::default()
    };
    assert!(!secret.public.verify(&all_zero, &context) && !secret.public.verify(&short, &context));

    let with = |index: usize, bytes: Vec<u8>| {
        PublicKey::decode(params, &[&encoded[..index], &[bytes], &encoded[index + 1..]].concat())
    };
    assert!(
        with(1, Integer::small(1).to_bytes(3360)).is_none()
            && with(0, encoded[0][1..].into()).is_none()
    );
    // An h that is no 2^k-th power, and a y whose logarithm the prover does not know.
    assert!(!with(1, encoded[2].clone()).unwrap().has_sound_bases(&secret.primes));
    for (index, other) in [(1, 2), (3, 2)] {
        secret.public = with(index, encoded[other].clone()).unwrap();
        assert!(!secret.public.verify(&secret.prove(&context, &mut rng()), &context));
    }
}
