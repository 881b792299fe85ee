//! Proofs of knowledge that a simulator can extract without rewinding: Fischlin's transform of
//! Schnorr's protocol, for a representation of a point in given bases.

use ff::{Field, PrimeField};
use group::{Group, GroupEncoding};
use rand_core::CryptoRng;

use crate::Transcript;

/// Each repetition's hash must begin with a zero byte, so a forger needs 2^(8 * 16) attempts.
pub const REPETITIONS: usize = 16;

/// The claim to know `x` with `point = sum of x[k] * bases[k]`.
#[derive(Clone, Copy)]
pub struct Statement<'a, G> {
    bases: &'a [G],
    point: &'a G,
}

/// One accepting run of Schnorr's protocol. The verifier recomputes its first message.
#[derive(Clone, Debug)]
pub struct Repetition<F> {
    /// The challenge that the prover found.
    pub challenge: u16,
    /// One response per base.
    pub responses: Vec<F>,
}

impl<'a, G: Group + GroupEncoding> Statement<'a, G> {
    /// The statement for `point` in `bases`.
    pub fn new(bases: &'a [G], point: &'a G) -> Self {
        Self { bases, point }
    }

    /// Whether `witness` is a representation of the point.
    pub fn holds_for(&self, witness: &[G::Scalar]) -> bool {
        witness.len() == self.bases.len() && self.combine(witness) == *self.point
    }

    /// Proves the statement. `context` must name the session and the prover.
    pub fn prove(
        &self,
        context: &Transcript,
        witness: &[G::Scalar],
        rng: &mut impl CryptoRng,
    ) -> Vec<Repetition<G::Scalar>> {
        loop {
            let nonces: Vec<Vec<G::Scalar>> = (0..REPETITIONS)
                .map(|_| witness.iter().map(|_| G::Scalar::random(rng)).collect())
                .collect();
            let prefix = self.prefix(context, nonces.iter().map(|nonces| self.combine(nonces)));
            let repetitions = nonces.into_iter().enumerate();
            // All 2^16 challenges fail with probability e^-256.
            if let Some(proof) = repetitions.map(|(i, r)| search(&prefix, i, r, witness)).collect()
            {
                return proof;
            }
        }
    }

    /// Verifies a proof made under the same `context`.
    pub fn verify(&self, context: &Transcript, proof: &[Repetition<G::Scalar>]) -> bool {
        if proof.len() != REPETITIONS || proof.iter().any(|r| r.responses.len() != self.bases.len())
        {
            return false;
        }
        let commitments =
            proof.iter().map(|r| self.combine(&r.responses) - times(self.point, r.challenge));
        let prefix = self.prefix(context, commitments);
        proof.iter().enumerate().all(|(index, repetition)| hits(&prefix, index, repetition))
    }

    fn combine(&self, scalars: &[G::Scalar]) -> G {
        self.bases.iter().zip(scalars).map(|(base, scalar)| *base * scalar).sum()
    }

    fn prefix(&self, context: &Transcript, commitments: impl Iterator<Item = G>) -> Transcript {
        let statement = self.bases.iter().chain([self.point]).copied();
        let start = context.clone().number(self.bases.len() as u64);
        let all = statement.chain(commitments).fold(start, |all, point| all.point(&point));
        Transcript::new("fischlin").bytes(&all.digest())
    }
}

fn search<F: PrimeField>(
    prefix: &Transcript,
    index: usize,
    nonces: Vec<F>,
    witness: &[F],
) -> Option<Repetition<F>> {
    let mut repetition = Repetition { challenge: 0, responses: nonces };
    while !hits(prefix, index, &repetition) {
        repetition.challenge = repetition.challenge.checked_add(1)?;
        repetition.responses.iter_mut().zip(witness).for_each(|(response, x)| *response += x);
    }
    Some(repetition)
}

fn hits<F: PrimeField>(prefix: &Transcript, index: usize, repetition: &Repetition<F>) -> bool {
    let start = prefix.clone().number(index as u64).number(repetition.challenge.into());
    repetition.responses.iter().fold(start, Transcript::scalar).digest()[0] == 0
}

/// Double-and-add, for a small public factor.
fn times<G: Group>(point: &G, factor: u16) -> G {
    (0..u16::BITS - factor.leading_zeros()).rev().fold(G::identity(), |sum, bit| {
        if factor >> bit & 1 == 1 { sum.double() + point } else { sum.double() }
    })
}
