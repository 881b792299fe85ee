//! The baseline: multiplication from Paillier encryption, with the two range proofs of Gennaro and
//! Goldfeder, "Fast Multiparty Threshold ECDSA with Fast Trustless Setup", Appendix A.
//!
//! Both are one proof: a ciphertext is `base^a * (1 + N)^m * r^N`, for a and m that are committed
//! to under the verifier's key. Bob's has no base and no a.

use std::slice;

use rand_core::CryptoRng;
use uclab_primitives::Transcript;

use crate::integer::Integer;
use crate::message::{Witness, positive};
use crate::ring::{Element, Ring, jacobi, lift, power};
use crate::{FIELD_BITS, Message, ProofChecks, PublicKey};

/// Bob's key, for encryption.
pub(crate) struct Cipher<'a> {
    key: &'a PublicKey,
    square: Ring,
}

/// The base, if there is one, and the exponents with m last.
pub(crate) type Term = (Option<Element>, Vec<Integer>);

impl<'a> Cipher<'a> {
    pub(crate) fn new(key: &'a PublicKey) -> Self {
        let n = key.ring.modulus();
        Self { key, square: Ring::new(&n.times(&n)).expect("N is odd") }
    }

    /// `None` unless it is a unit.
    pub(crate) fn decode(&self, bytes: &[u8]) -> Option<Element> {
        self.square
            .decode(bytes)
            .filter(|element| jacobi(&self.key.ring.reduce(&lift(element))) != 0)
    }

    fn evaluate<'i>(
        &self,
        base: &Option<Element>,
        mut exponents: impl Iterator<Item = &'i Integer>,
        r: &Element,
    ) -> Element {
        let n = self.key.ring.modulus();
        let powers = base.iter().zip(&mut exponents).map(|(base, a)| power(base, a));
        let product =
            powers.fold(power(&self.square.reduce(&lift(r)), &n), |product, term| product * term);
        exponents.fold(product, |product, m| {
            product * (self.square.reduce(&m.times(&n)) + self.square.one())
        })
    }

    fn exponent_bits(&self, base: &Option<Element>) -> Vec<u32> {
        [FIELD_BITS].into_iter().chain(base.as_ref().map(|_| self.key.params.mask_bits())).collect()
    }

    /// Each term has an announcement and a response for its ciphertext, and for each exponent a
    /// commitment, an announcement and two responses.
    pub(crate) fn prove(
        &self,
        verifier: &PublicKey,
        context: &Transcript,
        terms: Vec<Term>,
        rng: &mut impl CryptoRng,
    ) -> Message {
        let (params, mut message, mut secrets) = (&self.key.params, Message::default(), Vec::new());
        for (base, exponents) in terms {
            let witness = |(value, bits)| {
                [
                    Witness::new(params, value, bits, rng),
                    Witness::random(params, params.blinding_bits(), rng),
                ]
            };
            let witnesses =
                Vec::from_iter(exponents.into_iter().zip(self.exponent_bits(&base)).map(witness));
            let [r, nonce] = [(); 2].map(|()| self.key.ring.random(rng));
            message.ciphertexts.push(self.square.encode(&self.evaluate(
                &base,
                witnesses.iter().map(|[x, _]| &x.value),
                &r,
            )));
            message.announcements.push(self.square.encode(&self.evaluate(
                &base,
                witnesses.iter().map(|[x, _]| &x.nonce),
                &nonce,
            )));
            for [x, blinding] in &witnesses {
                message.commitments.push(
                    verifier
                        .ring
                        .encode(&verifier.commit(slice::from_ref(&x.value), &blinding.value)),
                );
                message.announcements.push(
                    verifier
                        .ring
                        .encode(&verifier.commit(slice::from_ref(&x.nonce), &blinding.nonce)),
                );
            }
            secrets.push((r, nonce, witnesses));
        }
        let e = message.challenge(params, context);
        for (r, nonce, witnesses) in secrets {
            message.responses.push(self.key.ring.encode(&(power(&r, &e) * nonce)));
            message
                .responses
                .extend(witnesses.as_flattened().iter().map(|witness| witness.respond(&e)));
        }
        message
    }

    /// `bases` are all there or all absent.
    pub(crate) fn verify(
        &self,
        verifier: &PublicKey,
        context: &Transcript,
        bases: &[Option<Element>],
        message: &Message,
    ) -> Option<(Vec<Element>, ProofChecks)> {
        let (params, bits) = (&self.key.params, self.exponent_bits(bases.first()?));
        let per_term = [1, bits.len(), 1 + bits.len(), 1 + 2 * bits.len()];
        message.has_shape(params, per_term.map(|length| length * bases.len())).then_some(())?;
        let (e, mut ciphertexts, mut verdict) =
            (message.challenge(params, context), Vec::new(), ProofChecks::SOUND);
        for (index, base) in bases.iter().enumerate() {
            let [ciphertext, commitment, announcement, response] =
                per_term.map(|length| length * index);
            let z = Vec::from_iter((0..bits.len()).map(|k| message.response(response + 1 + 2 * k)));
            for (k, z) in z.iter().enumerate() {
                let expected =
                    power(&positive(&verifier.ring, &message.commitments[commitment + k])?, &e)
                        * positive(&verifier.ring, &message.announcements[announcement + 1 + k])?;
                let proved = expected
                    == verifier.commit(slice::from_ref(z), &message.response(response + 2 + 2 * k));
                verdict =
                    verdict.and(ProofChecks { proved, in_range: z.fits(params.widened(bits[k])) });
            }
            let ciphertext = self.decode(&message.ciphertexts[ciphertext])?;
            let expected =
                power(&ciphertext, &e) * self.decode(&message.announcements[announcement])?;
            verdict.proved &= expected
                == self.evaluate(
                    base,
                    z.iter(),
                    &self.key.ring.decode(&message.responses[response])?,
                );
            ciphertexts.push(ciphertext);
        }
        Some((ciphertexts, verdict))
    }
}
