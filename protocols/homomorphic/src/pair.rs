use std::rc::Rc;

use rand_core::CryptoRng;
use uclab_primitives::{Transcript, WideField};

use crate::integer::Integer;
use crate::paillier::Cipher;
use crate::ring::Element;
use crate::{MAX_BATCH, Message, ProofChecks, PublicKey, SecretKey, jl};

/// One party's side of one batch of products. Its methods return `None` for a malformed message.
#[derive(Clone)]
pub struct Pair {
    pub(crate) own: Rc<SecretKey>,
    pub(crate) peer: Rc<PublicKey>,
    pub(crate) context: Transcript,
}

impl Pair {
    /// `context` must name the session and both parties.
    pub fn new(
        own: Rc<SecretKey>,
        peer: Rc<PublicKey>,
        is_alice: bool,
        context: Transcript,
    ) -> Self {
        let [alice, bob] = if is_alice { [&own.public, &*peer] } else { [&*peer, &own.public] };
        let context = bob.bind(alice.bind(context)).number(bob.params.challenge_bits.into());
        Self { own, peer, context }
    }

    fn is_paillier(&self) -> bool {
        self.peer.params.paillier
    }

    /// Bob's message.
    ///
    /// # Panics
    /// If there are more than [`MAX_BATCH`] inputs.
    pub fn input<F: WideField>(&self, inputs: &[F], rng: &mut impl CryptoRng) -> Message {
        assert!(inputs.len() <= MAX_BATCH, "a commitment has {MAX_BATCH} bases");
        let (bob, inputs) = (&self.own.public, inputs.iter().map(Integer::from_field));
        match self.is_paillier() {
            true => Cipher::new(bob).prove(
                &self.peer,
                &self.context,
                inputs.map(|b| (None, vec![b])).collect(),
                rng,
            ),
            false => jl::input(bob, &self.peer, inputs.collect(), rng).finish(bob, &self.context),
        }
    }

    /// Alice's verdict on Bob's message for `count` products.
    pub fn check_input(&self, input: &Message, count: usize) -> Option<ProofChecks> {
        let (alice, bob) = (&self.own.public, &*self.peer);
        match self.is_paillier() {
            true => {
                Some(Cipher::new(bob).verify(alice, &self.context, &vec![None; count], input)?.1)
            }
            false => jl::check_input(bob, alice, &self.context, input, count),
        }
    }

    pub(crate) fn bases<F: WideField>(bob: &PublicKey, input: &Message) -> Option<Vec<Element>> {
        let base = |ciphertext: &Vec<u8>| match bob.params.paillier {
            true => Cipher::new(bob).decode(ciphertext),
            false => jl::base(bob, ciphertext, &Integer::order::<F>()),
        };
        input.ciphertexts.iter().map(base).collect()
    }

    /// Makes up for the power that Alice has raised Bob's ciphertext to.
    pub(crate) fn exponent<F: WideField>(&self, a: &F) -> Integer {
        Integer::from_field(&(F::TWO_INV.pow_vartime([self.peer.params.cleared_bits().into()]) * a))
    }

    /// Alice's shares and her reply, once she has accepted Bob's `input`.
    pub fn reply<F: WideField>(
        &self,
        input: &Message,
        inputs: &[F],
        rng: &mut impl CryptoRng,
    ) -> Option<(Vec<F>, Message)> {
        let (bob, context) = (&*self.peer, input.bind(&self.context));
        let masks =
            Vec::from_iter(inputs.iter().map(|_| Integer::random(bob.params.mask_bits(), rng)));
        let shares = masks.iter().map(|mask| -mask.to_field::<F>()).collect();
        let terms = Self::bases::<F>(bob, input)?.into_iter().zip(inputs).zip(masks);
        let terms = terms.map(|((base, a), mask)| (base, self.exponent(a), mask));
        let reply = match self.is_paillier() {
            true => Cipher::new(bob).prove(
                bob,
                &context,
                terms.map(|(base, a, mask)| (Some(base), vec![a, mask])).collect(),
                rng,
            ),
            false => jl::reply(bob, terms.collect(), rng).finish(bob, &context),
        };
        Some((shares, reply))
    }

    /// Bob's shares, and his verdict on the reply to his own `input`.
    pub fn finish<F: WideField>(
        &self,
        input: &Message,
        reply: &Message,
    ) -> Option<(Vec<F>, ProofChecks)> {
        let (bob, context) = (&self.own.public, input.bind(&self.context));
        let bases = Self::bases::<F>(bob, input)?;
        let (ciphertexts, verdict) = match self.is_paillier() {
            true => Cipher::new(bob).verify(
                bob,
                &context,
                &Vec::from_iter(bases.into_iter().map(Some)),
                reply,
            ),
            false => jl::check_reply(bob, &context, &bases, reply),
        }?;
        let plaintexts =
            ciphertexts.iter().map(|ciphertext| self.own.decryptor.decrypt(ciphertext));
        // Repair: the proof bounds only absolute values, and the paper reads the result as unsigned.
        let shares =
            plaintexts.map(|m| if bob.params.repaired { m.signed() } else { m.value.to_field() });
        Some((shares.collect(), verdict))
    }
}
