//! Sections 5.1 and 5.2: the single and the batched multiplication from Joye-Libert encryption.

use rand_core::CryptoRng;
use uclab_primitives::Transcript;

use crate::integer::Integer;
use crate::message::{Witness, positive};
use crate::ring::{Element, power, squared};
use crate::{FIELD_BITS, Message, ProofChecks, PublicKey};

/// A message that lacks only its responses.
pub(crate) struct Draft {
    pub(crate) message: Message,
    pub(crate) witnesses: Vec<Witness>,
}

impl Draft {
    pub(crate) fn finish(mut self, key: &PublicKey, context: &Transcript) -> Message {
        let challenge = self.message.challenge(&key.params, context);
        self.message.responses =
            self.witnesses.iter().map(|witness| witness.respond(&challenge)).collect();
        self.message
    }
}

/// Step 1, with the equality proof of section 4.3 and Appendix D.2. The responses are a pair for
/// each input and its ciphertext's randomness, and one for the commitment's.
pub(crate) fn input(
    bob: &PublicKey,
    alice: &PublicKey,
    inputs: Vec<Integer>,
    rng: &mut impl CryptoRng,
) -> Draft {
    let (params, mut message, mut witnesses) = (&bob.params, Message::default(), Vec::new());
    for input in inputs {
        let (m, r) = (
            Witness::new(params, input, FIELD_BITS, rng),
            Witness::random(params, params.modulus_bits, rng),
        );
        message.ciphertexts.push(bob.ring.encode(&bob.encrypt(&m.value, &r.value)));
        message.announcements.push(bob.ring.encode(&bob.encrypt(&m.nonce, &r.nonce)));
        witnesses.extend([m, r]);
    }
    let r = Witness::random(params, params.modulus_bits, rng);
    let (values, nonces): (Vec<_>, Vec<_>) =
        witnesses.iter().step_by(2).map(|m| (m.value.clone(), m.nonce.clone())).unzip();
    message.commitments.push(alice.ring.encode(&alice.commit(&values, &r.value)));
    message.announcements.push(alice.ring.encode(&alice.commit(&nonces, &r.nonce)));
    witnesses.push(r);
    Draft { message, witnesses }
}

/// The start of step 2.
pub(crate) fn check_input(
    bob: &PublicKey,
    alice: &PublicKey,
    context: &Transcript,
    message: &Message,
    count: usize,
) -> Option<ProofChecks> {
    let params = &bob.params;
    message.has_shape(params, [count, 1, count + 1, 2 * count + 1]).then_some(())?;
    let e = message.challenge(params, context);
    let expected = |key: &PublicKey, statement: &[u8], index: usize| {
        Some(
            power(&positive(&key.ring, statement)?, &e)
                * positive(&key.ring, &message.announcements[index])?,
        )
    };
    let z = Vec::from_iter((0..count).map(|index| message.response(2 * index)));
    let mut proved = expected(alice, &message.commitments[0], count)?
        == alice.commit(&z, &message.response(2 * count));
    for (index, ciphertext) in message.ciphertexts.iter().enumerate() {
        proved &= expected(bob, ciphertext, index)?
            == bob.encrypt(&z[index], &message.response(2 * index + 1));
    }
    // Repair: the paper's verifier never looks at the range.
    Some(ProofChecks {
        proved,
        in_range: !params.repaired || z.iter().all(|z| z.fits(params.widened(FIELD_BITS))),
    })
}

/// What Alice raises to her input. The paper shifts the plaintext to make it positive.
///
/// Repair: the equality proof lets through a factor of order up to `2^t`, which would carry bits
/// of her input past her mask. She clears it.
pub(crate) fn base(bob: &PublicKey, ciphertext: &[u8], order: &Integer) -> Option<Element> {
    let (params, ciphertext) = (&bob.params, bob.ring.decode(ciphertext)?);
    Some(match params.repaired {
        true => squared(&ciphertext, params.cleared_bits()),
        false => ciphertext * power(&bob.y[0], &order.shifted_up(params.widened(0))),
    })
}

/// Step 2, with the affine proof of section 4.2. Each product has three responses.
pub(crate) fn reply(
    bob: &PublicKey,
    terms: Vec<(Element, Integer, Integer)>,
    rng: &mut impl CryptoRng,
) -> Draft {
    let (params, mut message, mut witnesses) = (&bob.params, Message::default(), Vec::new());
    for (base, input, mask) in terms {
        let a = Witness::new(params, input, FIELD_BITS, rng);
        let alpha = Witness::new(params, mask, params.mask_bits(), rng);
        let r = Witness::random(params, params.modulus_bits, rng);
        let announced = power(&base, &a.nonce) * bob.encrypt(&alpha.nonce, &r.nonce);
        message
            .ciphertexts
            .push(bob.ring.encode(&(power(&base, &a.value) * bob.encrypt(&alpha.value, &r.value))));
        message.announcements.push(bob.ring.encode(&squared(&announced, params.k)));
        witnesses.extend([a, alpha, r]);
    }
    Draft { message, witnesses }
}

/// Step 3, up to the decryption.
pub(crate) fn check_reply(
    bob: &PublicKey,
    context: &Transcript,
    bases: &[Element],
    message: &Message,
) -> Option<(Vec<Element>, ProofChecks)> {
    let (params, count) = (&bob.params, bases.len());
    message.has_shape(params, [count, 0, count, 3 * count]).then_some(())?;
    let (e, mut ciphertexts, mut verdict) =
        (message.challenge(params, context), Vec::new(), ProofChecks::SOUND);
    for (index, base) in bases.iter().enumerate() {
        // Repair: the paper takes the Jacobi symbol of its 2^k-th power, which is always 1.
        let encoded = &message.ciphertexts[index];
        let ciphertext =
            if params.repaired { positive(&bob.ring, encoded) } else { bob.ring.decode(encoded) }?;
        let [a, alpha, r] = [0, 1, 2].map(|k| message.response(3 * index + k));
        let expected = squared(&power(&ciphertext, &e), params.k)
            * positive(&bob.ring, &message.announcements[index])?;
        verdict = verdict.and(ProofChecks {
            proved: expected == squared(&(power(base, &a) * bob.encrypt(&alpha, &r)), params.k),
            in_range: a.fits(params.widened(FIELD_BITS))
                && alpha.fits(params.widened(params.mask_bits())),
        });
        ciphertexts.push(ciphertext);
    }
    Some((ciphertexts, verdict))
}
