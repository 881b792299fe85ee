//! What a corrupt party of the Joye-Libert multiplication can compute from its own keys and mail.

use rand_core::CryptoRng;
use uclab_primitives::WideField;

use crate::integer::Integer;
use crate::ring::{power, squared};
use crate::{Message, Pair, jl};

/// Bob encrypts a power of two so large that Alice's lowest `bits` land above her mask.
pub fn oversized_input(pair: &Pair, bits: u32, rng: &mut impl CryptoRng) -> Message {
    let bob = &pair.own.public;
    let input = Integer::small(1).shifted_up(bob.params.k - bits);
    jl::input(bob, &pair.peer, vec![input], rng).finish(bob, &pair.context)
}

/// Bob multiplies an honest ciphertext by an element of order `2^bits`, and tries announcements
/// until that order divides the challenge. The proof then holds, with all of its ranges.
pub fn twisted_input(
    pair: &Pair,
    input: &impl WideField,
    bits: u32,
    rng: &mut impl CryptoRng,
) -> Option<Message> {
    let (bob, alice, primes) = (&pair.own.public, &*pair.peer, &pair.own.primes);
    let odd_order = primes.p.shifted_down(bob.params.k).times(&primes.q.shifted_down(1));
    // Its plaintext is an odd multiple of 2^(k - bits), which `lowest_bits` divides out.
    let twist = squared(&power(&bob.y[0], &odd_order), bob.params.k - bits);
    let mut draft = jl::input(bob, alice, vec![Integer::from_field(input)], rng);
    draft.message.ciphertexts[0] =
        bob.ring.encode(&(bob.ring.decode(&draft.message.ciphertexts[0])? * twist));
    let (mut announced, mut steps) = (alice.ring.decode(&draft.message.announcements[1])?, 0);
    while draft.message.challenge(&bob.params, &pair.context).0.trailing_zeros() < bits {
        announced *= alice.blinder.base();
        draft.message.announcements[1] = alice.ring.encode(&announced);
        steps += 1;
    }
    draft.witnesses[2].nonce = draft.witnesses[2].nonce.plus(&Integer::small(steps));
    Some(draft.finish(bob, &pair.context))
}

/// The lowest `bits` of Alice's input, at most 64, if her reply to one of the two messages above
/// has them at the top of its plaintext.
pub fn lowest_bits(pair: &Pair, reply: &Message, bits: u32, twisted: bool) -> Option<u64> {
    let (bob, primes) = (&pair.own.public, &pair.own.primes);
    let low_word = |number: &Integer| (0..64).map(|k| u64::from(number.bit(k)) << k).sum::<u64>();
    let plaintext = pair.own.decryptor.decrypt(&bob.ring.decode(reply.ciphertexts.first()?)?);
    let odd_order = low_word(&primes.p.shifted_down(bob.params.k).times(&primes.q.shifted_down(1)));
    // Newton's iteration doubles the correct bits of an inverse modulo 2^64.
    let newton = |x: u64, _| x.wrapping_mul(2u64.wrapping_sub(odd_order.wrapping_mul(x)));
    let factor = if twisted { (0..6).fold(1, newton) } else { 1 };
    Some(
        low_word(&plaintext.value.shifted_down(bob.params.k - bits)).wrapping_mul(factor)
            & (u64::MAX >> (64 - bits)),
    )
}

/// Alice's share and reply with a negative mask, which makes the plaintext negative exactly if
/// Bob's input is below `threshold`.
pub fn comparing_reply<F: WideField>(
    pair: &Pair,
    input: &Message,
    a: &F,
    threshold: &[u8; 32],
    rng: &mut impl CryptoRng,
) -> Option<(F, Message)> {
    let (bob, context) = (&*pair.peer, input.bind(&pair.context));
    let (params, threshold, a) = (&bob.params, Integer::from_bytes(threshold), pair.exponent(a));
    let debt = a.times(&match params.repaired {
        true => threshold.shifted_up(params.cleared_bits()),
        false => threshold.plus(&Integer::order::<F>().shifted_up(params.widened(0))),
    });
    let base = Pair::bases::<F>(bob, input)?.pop()?;
    let mut draft = jl::reply(bob, vec![(base, a, Integer::small(0))], rng);
    let lowered = bob.ring.decode(&draft.message.ciphertexts[0])?
        * power(&bob.y[0], &debt).invert().into_option()?;
    draft.message.ciphertexts[0] = bob.ring.encode(&lowered);
    let mask = &mut draft.witnesses[1];
    mask.nonce = mask.nonce.minus(&draft.message.challenge(params, &context).times(&debt));
    Some((debt.to_field(), draft.finish(bob, &context)))
}
