//! Appendices E.2 and E.3: h is a `2^k`-th power, and the bases of commitments are powers of their
//! blinder. One run of E.3 serves all bases, with a challenge bit for each.

use rand_core::{CryptoRng, Rng};
use uclab_primitives::Transcript;

use crate::integer::Integer;
use crate::ring::{jacobi, squared};
use crate::{Message, PublicKey, SLACK_BITS, SecretKey};

impl PublicKey {
    /// Of E.3 and of E.2. Paillier has no use for h itself.
    fn repetitions(&self) -> [usize; 2] {
        let count = self.params.challenge_bits as usize;
        [count, if self.params.paillier { 0 } else { count }]
    }

    /// One word of challenge bits per repetition.
    fn key_challenges(&self, proof: &Message, context: &Transcript) -> Vec<u32> {
        let mut rng = proof.bind(&self.bind(context.clone())).rng();
        proof.announcements.iter().map(|_| rng.next_u32()).collect()
    }

    /// The verifier fixes the number of repetitions.
    pub fn verify(&self, proof: &Message, context: &Transcript) -> bool {
        let [logarithms, roots] = self.repetitions();
        let holds = |(index, challenge): (usize, u32)| {
            // Zeros would satisfy any equation.
            let announced =
                self.ring.decode(&proof.announcements[index]).filter(|a| jacobi(a) != 0)?;
            let (answered, bases) = match index < logarithms {
                true => (self.blinder.power(&proof.response(index)), &self.bases[..]),
                false => (
                    squared(&self.ring.decode(&proof.responses[index])?, self.params.k),
                    std::slice::from_ref(self.h.base()),
                ),
            };
            (chosen(bases, challenge).fold(announced, |product, base| product * base) == answered)
                .then_some(())
        };
        proof.has_shape(&self.params, [0, 0, logarithms + roots, logarithms + roots])
            && self
                .key_challenges(proof, context)
                .into_iter()
                .enumerate()
                .try_for_each(holds)
                .is_some()
    }
}

fn chosen<T>(items: &[T], challenge: u32) -> impl Iterator<Item = &T> {
    items.iter().enumerate().filter(move |(k, _)| challenge >> k & 1 == 1).map(|(_, item)| item)
}

impl SecretKey {
    /// `context` must name the prover.
    pub fn prove(&self, context: &Transcript, rng: &mut impl CryptoRng) -> Message {
        let (key, [logarithms, roots]) = (&self.public, self.public.repetitions());
        // Departure: the paper's nonces are even, which gives away the witness's parity.
        let nonce_bits = key.params.modulus_bits + SLACK_BITS + 2;
        let exponents = Vec::from_iter((0..logarithms).map(|_| Integer::random(nonce_bits, rng)));
        let elements = Vec::from_iter((0..roots).map(|_| key.ring.random(rng)));
        let announced = exponents.iter().map(|nonce| key.blinder.power(nonce));
        let announced = announced.chain(elements.iter().map(|nonce| squared(nonce, key.params.k)));
        let mut proof = Message {
            announcements: announced.map(|a| key.ring.encode(&a)).collect(),
            ..Message::default()
        };
        let mut challenges = key.key_challenges(&proof, context).into_iter();
        for (nonce, challenge) in exponents.into_iter().zip(&mut challenges) {
            let sum = chosen(&self.logarithms, challenge)
                .fold(nonce, |sum, logarithm| sum.plus(logarithm));
            proof.responses.push(sum.to_bytes(nonce_bits + 1));
        }
        for (nonce, challenge) in elements.into_iter().zip(challenges) {
            proof.responses.push(key.ring.encode(&if challenge & 1 == 1 {
                nonce * &self.root
            } else {
                nonce
            }));
        }
        proof
    }
}
