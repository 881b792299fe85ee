//! Proofs of knowledge that a simulator can extract without rewinding: Fischlin's transform of
//! Schnorr's protocol, for a representation of a point in given bases.

use ff::{Field, PrimeField};
use group::{Group, GroupEncoding};
use rand_core::CryptoRng;

use crate::Transcript;
use crate::ot::random_block;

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
    pub challenge: u128,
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
        let nonces: Vec<Vec<G::Scalar>> = (0..REPETITIONS)
            .map(|_| witness.iter().map(|_| G::Scalar::random(rng)).collect())
            .collect();
        let prefix = self.prefix(context, nonces.iter().map(|nonces| self.combine(nonces)));
        let repetitions = nonces.iter().enumerate();
        repetitions.map(|(index, nonces)| search(&prefix, index, nonces, witness, rng)).collect()
    }

    /// Verifies a proof made under the same `context`.
    pub fn verify(&self, context: &Transcript, proof: &[Repetition<G::Scalar>]) -> bool {
        if proof.len() != REPETITIONS || proof.iter().any(|r| r.responses.len() != self.bases.len())
        {
            return false;
        }
        let commitments = proof
            .iter()
            .map(|r| self.combine(&r.responses) - *self.point * scalar::<G::Scalar>(r.challenge));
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

/// Tries challenges until one hits, which takes 256 attempts on average.
///
/// Each attempt draws a fresh challenge from a large set, as in Kondi and shelat, "Improved
/// Straight-Line Extraction in the Random Oracle Model". If challenges came in order, or from a
/// small set, anyone could test a guess at the witness: under the right guess, none of the
/// challenges that the prover passed over would hit.
fn search<F: PrimeField>(
    prefix: &Transcript,
    index: usize,
    nonces: &[F],
    witness: &[F],
    rng: &mut impl CryptoRng,
) -> Repetition<F> {
    loop {
        let repetition = respond(random_block(rng), nonces, witness);
        if hits(prefix, index, &repetition) {
            return repetition;
        }
    }
}

fn respond<F: PrimeField>(challenge: u128, nonces: &[F], witness: &[F]) -> Repetition<F> {
    let factor: F = scalar(challenge);
    let responses = nonces.iter().zip(witness).map(|(nonce, x)| *nonce + factor * x);
    Repetition { challenge, responses: responses.collect() }
}

/// The same as `F::from_u128`, which doubles 64 times and would be most of an attempt's cost.
fn scalar<F: PrimeField>(challenge: u128) -> F {
    let high = F::from((challenge >> 64) as u64);
    high * F::from(u64::MAX) + high + F::from(challenge as u64)
}

fn hits<F: PrimeField>(prefix: &Transcript, index: usize, repetition: &Repetition<F>) -> bool {
    let start = prefix.clone().number(index as u64).bytes(&repetition.challenge.to_le_bytes());
    repetition.responses.iter().fold(start, Transcript::scalar).digest()[0] == 0
}

#[cfg(test)]
mod tests {
    use blstrs::{G1Projective, Scalar};

    use super::*;

    /// The attack on hiding. It rebuilds the prover's nonces from a guess at the witness, and asks
    /// whether a prover that counts up from zero could have sent this proof.
    fn fits_a_search_in_order(
        prefix: &Transcript,
        proof: &[Repetition<Scalar>],
        guess: &[Scalar],
    ) -> bool {
        proof.iter().enumerate().all(|(index, repetition)| {
            let factor: Scalar = scalar(repetition.challenge);
            let responses = repetition.responses.iter().zip(guess);
            let nonces = Vec::from_iter(responses.map(|(response, x)| response - factor * x));
            first_hit(prefix, index, &nonces, guess).challenge == repetition.challenge
        })
    }

    fn first_hit(
        prefix: &Transcript,
        index: usize,
        nonces: &[Scalar],
        witness: &[Scalar],
    ) -> Repetition<Scalar> {
        let mut attempts = (0..).map(|challenge| respond(challenge, nonces, witness));
        attempts.find(|repetition| hits(prefix, index, repetition)).unwrap()
    }

    #[test]
    fn a_proof_does_not_tell_which_opening_of_a_commitment_its_prover_knows() {
        let (context, mut rng) = (Transcript::new("test"), Transcript::new("coins").rng());
        // With the second base twice the first, (5, 1) and (3, 2) open the same commitment.
        let bases = [G1Projective::generator(), G1Projective::generator().double()];
        let point = bases[0] * Scalar::from(7);
        let [known, other] = [[5, 1], [3, 2]].map(|opening| opening.map(Scalar::from));
        let statement = Statement::new(&bases, &point);
        let proof = statement.prove(&context, &known, &mut rng);
        assert!(statement.verify(&context, &proof));

        let nonces = Vec::from_iter(proof.iter().map(|repetition| {
            let factor: Scalar = scalar(repetition.challenge);
            [0, 1].map(|base| repetition.responses[base] - factor * known[base])
        }));
        let prefix = statement.prefix(&context, nonces.iter().map(|pair| statement.combine(pair)));
        let in_order = Vec::from_iter(
            nonces.iter().enumerate().map(|(index, pair)| first_hit(&prefix, index, pair, &known)),
        );
        assert!(statement.verify(&context, &in_order));

        let verdicts = |proof: &[_]| {
            [known, other].map(|guess| fits_a_search_in_order(&prefix, proof, &guess))
        };
        assert_eq!(verdicts(&in_order), [true, false]);
        assert_eq!(verdicts(&proof), [false, false]);
        // From a small set, the attacker could rebuild every attempt that the prover might have made.
        assert!(proof.iter().all(|repetition| repetition.challenge > u64::MAX.into()));
    }

    #[test]
    fn a_challenge_becomes_the_scalar_of_the_same_value() {
        for challenge in [0, 1, u64::MAX.into(), 1 << 64, u128::MAX] {
            assert_eq!(scalar::<Scalar>(challenge), Scalar::from_u128(challenge));
        }
    }
}
