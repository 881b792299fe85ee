//! A signer's answer: its a and its cross terms, each times a point U, and a proof that they are what
//! its partial signature was made from.

use blstrs::{G1Projective, G2Projective, Scalar};
use ff::Field;
use group::Group;
use serde::{Deserialize, Serialize};
use uclab_blocks::wire::{self, Point};
use uclab_primitives::Transcript;
use uclab_runtime::{Rng, codec, messages};
use zeroize::Zeroizing;

use crate::prep::Presignature;
use crate::tbbs::partial::PartialSignature;
use crate::{WirePoint, WireScalar};

#[derive(Serialize, Deserialize)]
pub(super) struct BlameAnswer {
    pub(super) points: Points,
    challenge: WireScalar,
    a_response: WireScalar,
    alpha_response: Option<WireScalar>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Points {
    pub(super) a: WirePoint,
    /// The cross term in delta with each other signer, in rising order.
    pub(super) delta: Vec<WirePoint>,
    /// The same in alpha. The lean variant has none.
    pub(super) alpha: Vec<WirePoint>,
}

messages!(BlameAnswer = "blame-answer");

/// The request that is looked into, as the client and each signer have it on their own records.
pub(super) struct Case {
    public_key: G2Projective,
    digest: [u8; 32],
    base: G1Projective,
    /// `None` in the lean variant.
    h0: Option<G1Projective>,
    pub(super) u: G1Projective,
}

pub(super) fn sum(points: &[WirePoint]) -> G1Projective {
    points.iter().map(|point| point.0).sum()
}

impl Case {
    /// With a generator of the scheme as U, the answers would let the client change the signed
    /// message. With one U for all requests, they would give the powers that Cheon's attack needs.
    pub(super) fn new(
        public_key: G2Projective,
        digest: [u8; 32],
        base: G1Projective,
        h0: Option<G1Projective>,
    ) -> Self {
        const DOMAIN: &[u8] = b"UCLAB-V01-BBS-BLAME-with-BLS12381G1_XMD:SHA-256_SSWU_RO_";
        let input = [&public_key.to_compressed()[..], &digest].concat();
        Self { public_key, digest, base, h0, u: G1Projective::hash_to_curve(&input, DOMAIN, &[]) }
    }

    /// The three points that the proof is about, as functions of a and alpha.
    fn image(&self, [a, alpha]: &[Scalar; 2]) -> [G1Projective; 3] {
        let h0 = self.h0.unwrap_or_else(G1Projective::identity);
        [self.base * a + h0 * alpha, self.u * a, self.u * alpha]
    }

    fn challenge(
        &self,
        signer: u16,
        partial: &PartialSignature,
        points: &Points,
        announcements: [G1Projective; 3],
    ) -> Scalar {
        let statement = Transcript::new("blame proof")
            .point(&self.public_key)
            .number(signer.into())
            .bytes(&self.digest)
            .point(&self.u)
            .point(&self.base)
            .bytes(&codec::encode(partial))
            .bytes(&codec::encode(points));
        announcements.iter().fold(statement, Transcript::point).challenge()
    }

    /// The share of a is as secret as the key, and one nonce under two challenges gives it away. So
    /// `rng` must be fresh. All of this takes constant time.
    pub(super) fn answer(
        &self,
        signer: u16,
        partial: &PartialSignature,
        tuple: &Presignature,
        rng: &mut Rng,
    ) -> BlameAnswer {
        let has_s = self.h0.is_some();
        let times_u =
            |k: usize| tuple.cross_terms.iter().map(|terms| Point(self.u * terms[k])).collect();
        let alpha = if has_s { times_u(1) } else { Vec::new() };
        let points = Points { a: Point(self.u * tuple.a), delta: times_u(0), alpha };
        let alpha_nonce = if has_s { Scalar::random(rng) } else { Scalar::ZERO };
        let nonces = Zeroizing::new([Scalar::random(rng), alpha_nonce]);
        let challenge = self.challenge(signer, partial, &points, self.image(&nonces));
        BlameAnswer {
            points,
            challenge: wire::Scalar(challenge),
            a_response: wire::Scalar(nonces[0] + challenge * tuple.a),
            alpha_response: has_s.then(|| wire::Scalar(nonces[1] + challenge * tuple.alpha)),
        }
    }

    /// Whether `answer` has a term for each of so many `peers`, and proves that there are a and alpha
    /// with `A = a * B + alpha * h0`, `P = a * U` and `alpha * U = s * P + sum of its terms in alpha`.
    pub(super) fn is_proved(
        &self,
        signer: u16,
        peers: usize,
        partial: &PartialSignature,
        answer: &BlameAnswer,
    ) -> bool {
        let (BlameAnswer { points, challenge, a_response, alpha_response }, has_s) =
            (answer, self.h0.is_some());
        let is_well_formed = points.delta.len() == peers
            && points.alpha.len() == if has_s { peers } else { 0 }
            && alpha_response.is_some() == has_s;
        let Some(partial_point) = partial.a.validated().filter(|_| is_well_formed) else {
            return false;
        };
        let or_zero = |scalar: Option<WireScalar>| scalar.map_or(Scalar::ZERO, |scalar| scalar.0);
        let alpha_times_u = points.a.0 * or_zero(partial.s) + sum(&points.alpha);
        let claimed = [partial_point, points.a.0, alpha_times_u];
        let image = self.image(&[a_response.0, or_zero(*alpha_response)]);
        let announcements = [0, 1, 2].map(|k| image[k] - claimed[k] * challenge.0);
        self.challenge(signer, partial, points, announcements) == challenge.0
    }
}
