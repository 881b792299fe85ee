//! `CoreProofGen` and `CoreProofVerify`.

use blstrs::{G1Projective, Scalar};
use ff::Field;

use super::{Context, POINT_BYTES, read_point, read_scalar, with_length};
use crate::bbs::{Signature, public_sum};

impl Context {
    /// The other positions. `None` unless `disclosed` rise, and are all those of messages.
    fn hidden(&self, disclosed: impl Iterator<Item = usize>) -> Option<Vec<usize>> {
        let (disclosed, count) = (Vec::from_iter(disclosed), self.scheme.attributes());
        let is_valid = disclosed.is_sorted_by(|a, b| a < b)
            && disclosed.last().is_none_or(|&last| last < count);
        is_valid.then(|| (0..count).filter(|k| disclosed.binary_search(k).is_err()).collect())
    }

    /// `points` are Abar, Bbar, D, T1 and T2.
    fn challenge(
        &self,
        disclosed: &[(usize, Scalar)],
        points: [G1Projective; 5],
        presentation_header: &[u8],
    ) -> Scalar {
        let mut input = (disclosed.len() as u64).to_be_bytes().to_vec();
        for (position, message) in disclosed {
            input.extend((*position as u64).to_be_bytes().into_iter().chain(message.to_bytes_be()));
        }
        input.extend(
            points.iter().flat_map(G1Projective::to_compressed).chain(self.domain.to_bytes_be()),
        );
        input.extend(with_length(presentation_header));
        self.suite.hash_to_scalar(&input, &self.suite.tag("H2S_"))
    }

    /// A proof of `signature` that shows the messages at the rising positions `disclosed`. `None` if
    /// those or the number of messages are wrong. Hidden values are used in constant time.
    pub fn prove(
        &self,
        signature: &Signature,
        messages: &[Scalar],
        disclosed: &[usize],
        presentation_header: &[u8],
        mut random: impl FnMut() -> Scalar,
    ) -> Option<Vec<u8>> {
        let h = Some(self.scheme.attribute_generators()).filter(|h| h.len() == messages.len())?;
        let hidden = self.hidden(disclosed.iter().copied())?;
        let [r1, r2, e_nonce, r1_nonce, r3_nonce] = [(); 5].map(|()| random());
        let nonces = Vec::from_iter(hidden.iter().map(|&k| (k, random())));

        let d = h.iter().zip(messages).fold(self.scheme.origin(), |sum, (h, m)| sum + h * m) * r2;
        let a_bar = signature.a * (r1 * r2);
        let b_bar = d * r1 - a_bar * signature.e;
        let t2 = nonces.iter().fold(d * r3_nonce, |sum, (k, nonce)| sum + h[*k] * nonce);
        let shown = Vec::from_iter(disclosed.iter().map(|&k| (k, messages[k])));
        let c = self.challenge(
            &shown,
            [a_bar, b_bar, d, a_bar * e_nonce + d * r1_nonce, t2],
            presentation_header,
        );

        let responses = [
            e_nonce + signature.e * c,
            r1_nonce - r1 * c,
            r3_nonce - r2.invert().into_option()? * c,
        ];
        let scalars = responses
            .into_iter()
            .chain(nonces.iter().map(|(k, nonce)| nonce + messages[*k] * c))
            .chain([c]);
        let points = [a_bar, b_bar, d].into_iter().flat_map(|point| point.to_compressed());
        Some(points.chain(scalars.flat_map(|scalar| scalar.to_bytes_be())).collect())
    }

    /// The number of messages that a proof of this length hides.
    pub fn hidden_count(proof: &[u8]) -> usize {
        proof.len().saturating_sub(3 * POINT_BYTES + 4 * 32) / 32
    }

    /// Whether `proof` shows a signature on messages that are `disclosed` at their positions.
    pub fn verify_proof(
        &self,
        proof: &[u8],
        disclosed: &[(usize, Scalar)],
        presentation_header: &[u8],
    ) -> bool {
        let holds = || {
            let hidden = self.hidden(disclosed.iter().map(|(k, _)| *k))?;
            let (points, scalars) = proof
                .split_at_checked(3 * POINT_BYTES)
                .filter(|(_, rest)| rest.len() == 32 * (4 + hidden.len()))?;
            let points: Vec<_> =
                points.as_chunks().0.iter().map(read_point).collect::<Option<_>>()?;
            let scalars: Vec<_> =
                scalars.as_chunks().0.iter().map(read_scalar).collect::<Option<_>>()?;
            let (&[a_bar, b_bar, d], &[e, r1, r3, ref responses @ .., c]) =
                (&points[..], &scalars[..])
            else {
                return None;
            };

            let h = self.scheme.attribute_generators();
            let terms = disclosed
                .iter()
                .map(|&(k, m)| (h[k], m * c))
                .chain(hidden.iter().zip(responses).map(|(&k, &m)| (h[k], m)));
            let (bases, factors): (Vec<_>, Vec<_>) =
                terms.chain([(self.scheme.origin(), c), (d, r3)]).unzip();
            let (t1, t2) =
                (public_sum(&[b_bar, a_bar, d], &[c, e, r1]), public_sum(&bases, &factors));
            let is_bound =
                c == self.challenge(disclosed, [a_bar, b_bar, d, t1, t2], presentation_header);
            Some(is_bound && self.key.divides(&b_bar, &a_bar, &Scalar::ZERO))
        };
        holds() == Some(true)
    }
}
