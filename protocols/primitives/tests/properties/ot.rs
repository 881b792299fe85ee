use std::collections::BTreeSet;

use blstrs::Scalar;
use curve25519_dalek::RistrettoPoint;
use ff::Field;
use group::Group;
use proptest::prelude::*;
use rand_chacha::ChaCha20Rng;
use uclab_primitives::Transcript;
use uclab_primitives::gilboa::{Gadget, HARDENED_TRANSFERS, PAPER_TRANSFERS, Reply, pads};
use uclab_primitives::ot::extension::{self, Receiver, Rows};
use uclab_primitives::ot::{BASE_TRANSFERS, endemic, random_block};

use crate::{rng, seeded};

/// One extension on fresh seeds, with `cheat` applied to the matrix before the challenge.
/// Returns the sender's rows, the receiver's, and the check's verdict.
fn extend(
    delta: u128,
    choices: &[u8],
    rng: &mut ChaCha20Rng,
    cheat: impl Fn(&mut [u8]),
) -> (Rows, Rows, bool) {
    let context = Transcript::new("test");
    let seeds = Vec::from_iter((0..128).map(|_| [random_block(rng), random_block(rng)]));
    let chosen = Vec::from_iter((0..128).map(|i| seeds[i][(delta >> i & 1) as usize]));
    let (receiver, mut matrix) = Receiver::new(&context, &seeds, choices, rng);
    cheat(&mut matrix);
    let (response, received) = receiver.finish(&context, &matrix);
    assert!(
        extension::send(&context, delta, &chosen, choices.len(), &matrix[1..], &response).is_none()
    );
    let (sent, passed) =
        extension::send(&context, delta, &chosen, choices.len(), &matrix, &response).unwrap();
    (sent, received, passed)
}

fn multiply(
    transfers: usize,
    [a, b]: [Scalar; 2],
    cheat: impl Fn(&mut Reply<Scalar>),
) -> Option<(Scalar, bool)> {
    let (rng, gadget) = (&mut rng(transfers as u64), Gadget::new(transfers));
    let (delta, choices) = (random_block(rng), gadget.encode(&b, rng));
    let (sent, received, _) = extend(delta, &choices, rng, |_| {});
    let (alice, mut reply) = gadget.alice(&a, delta, &sent, rng);
    cheat(&mut reply);
    gadget.bob(&choices, &received, &reply).map(|(bob, consistent)| (alice + bob, consistent))
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn rows_differ_by_delta_where_chosen(delta: u128, choices: Vec<u8>, seed: u64) {
        let (sent, received, passed) = extend(delta, &choices, &mut rng(seed), |_| {});
        prop_assert!(passed && sent.binding == received.binding);
        prop_assert_eq!(sent.rows.iter().collect::<BTreeSet<_>>().len(), 8 * choices.len());
        for (j, (q, t)) in sent.rows.iter().zip(received.rows.iter()).enumerate() {
            prop_assert_eq!(q ^ t, delta * u128::from(choices[j / 8] >> (j % 8) & 1));
        }
    }

    #[test]
    fn a_wrong_column_passes_only_if_its_bit_of_delta_is_zero(
        delta: u128, column in 0..128usize, byte in 0..100usize, seed: u64,
    ) {
        let flip = |matrix: &mut [u8]| matrix[column * 100 + byte] ^= 1;
        prop_assert_eq!(extend(delta, &[0; 84], &mut rng(seed), flip).2, delta >> column & 1 == 0);
        let flip_many = |matrix: &mut [u8]| (0..64).for_each(|i| matrix[i * 100 + 16 + i] ^= 1);
        prop_assert!(!extend(delta, &[0; 84], &mut rng(seed), flip_many).2);
    }

    #[test]
    fn shares_add_up_to_the_product(seed: u64, edge in 0..4usize, hardened: bool) {
        let [a, b] = [seed, !seed].map(|seed| Scalar::random(&mut rng(seed)));
        let b = [b, Scalar::ZERO, Scalar::ONE, -Scalar::ONE][edge];
        let transfers = if hardened { HARDENED_TRANSFERS } else { PAPER_TRANSFERS };
        prop_assert_eq!(multiply(transfers, [a, b], |_| {}), Some((a * b, true)));
    }

    #[test]
    fn any_change_to_the_reply_is_caught(index in 0..PAPER_TRANSFERS, part in 0..4usize) {
        let outcome = multiply(PAPER_TRANSFERS, [2.into(), 3.into()], |reply| *match part {
            0 | 1 => &mut reply.corrections[index][part],
            2 => &mut reply.checks[index],
            _ => &mut reply.combined,
        } += Scalar::ONE);
        prop_assert!(!outcome.unwrap().1);
    }
}

#[test]
fn a_short_reply_is_refused() {
    assert!(
        multiply(PAPER_TRANSFERS, [Scalar::ONE; 2], |reply| reply.checks.truncate(1)).is_none()
    );
}

#[test]
fn pads_differ_by_session_row_and_component() {
    let all = [[1; 32], [2; 32]].map(|session| pads::<Scalar>(&session, [7; 50].into_iter()));
    assert_eq!(all.concat().as_flattened().iter().collect::<BTreeSet<_>>().len(), 200);
}

#[test]
fn the_security_constants_are_pinned() {
    assert_eq!([BASE_TRANSFERS, PAPER_TRANSFERS, HARDENED_TRANSFERS], [128, 672, 1792]);
}

#[test]
fn base_transfers_refuse_the_identity_and_short_batches() {
    let (context, rng) = (Transcript::new("test"), &mut rng(0));
    let receiver = endemic::Receiver::new(&context, 5, rng);
    let mut pairs = receiver.pairs().to_vec();
    assert!(endemic::Sender::new(rng).finish(&context, &pairs).is_some());
    assert!(endemic::Sender::new(rng).finish(&context, &pairs[1..]).is_none());
    pairs[127][1] = RistrettoPoint::identity();
    assert!(endemic::Sender::new(rng).finish(&context, &pairs).is_none());
    assert!(receiver.finish(&context, &RistrettoPoint::identity()).is_none());
}
