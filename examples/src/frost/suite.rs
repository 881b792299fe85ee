//! The arithmetic of RFC 9591, sections 4 and 5, with the hashes of section 6.2.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha512};
use uclab::blocks::wire::{self, Point};
use uclab::curves::curve25519_dalek::{RistrettoPoint, Scalar};
use uclab::curves::group::Group;
use uclab::curves::zeroize::Zeroizing;
use uclab::primitives::sharing::Quorum;

const CONTEXT: &[u8] = b"FROST-RISTRETTO255-SHA512-v1";

fn hash(label: &str, parts: &[&[u8]]) -> [u8; 64] {
    let mut hasher = Sha512::new().chain_update(CONTEXT).chain_update(label);
    for part in parts {
        hasher.update(part);
    }
    hasher.finalize().into()
}

fn hash_to_scalar(label: &str, parts: &[&[u8]]) -> Scalar {
    Scalar::from_bytes_mod_order_wide(&hash(label, parts))
}

fn encode(point: &RistrettoPoint) -> [u8; 32] {
    point.compress().to_bytes()
}

fn identifier(signer: u16) -> [u8; 32] {
    Scalar::from(signer).to_bytes()
}

/// Section 4.6.
fn challenge(nonce: &RistrettoPoint, key: &RistrettoPoint, message: &[u8]) -> Scalar {
    hash_to_scalar("chal", &[&encode(nonce), &encode(key), message])
}

/// A signer's secrets for one signature. Signing consumes them.
pub struct Nonces {
    hiding: Zeroizing<Scalar>,
    binding: Zeroizing<Scalar>,
}

/// The public side of a signer's nonces.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Commitment {
    hiding: Point<RistrettoPoint>,
    binding: Point<RistrettoPoint>,
}

impl Nonces {
    /// Section 4.1. The key share goes into the hash, against a weak source of randomness.
    pub fn new(randomness: [[u8; 32]; 2], key_share: &Scalar) -> Self {
        let [hiding, binding] = randomness.map(|random| {
            Zeroizing::new(hash_to_scalar("nonce", &[&random, key_share.as_bytes()]))
        });
        Self { hiding, binding }
    }

    /// Section 5.1.
    pub fn commitment(&self) -> Commitment {
        Commitment {
            hiding: Point(RistrettoPoint::mul_base(&self.hiding)),
            binding: Point(RistrettoPoint::mul_base(&self.binding)),
        }
    }
}

impl Commitment {
    /// The RFC's decoding refuses the identity.
    pub fn is_valid(&self) -> bool {
        !bool::from(self.hiding.0.is_identity() | self.binding.0.is_identity())
    }
}

#[derive(Serialize, Deserialize)]
pub struct Signature {
    nonce: Point<RistrettoPoint>,
    response: wire::Scalar<Scalar>,
}

impl Signature {
    /// Appendix B.
    pub fn verifies(&self, key: &RistrettoPoint, message: &[u8]) -> bool {
        let challenge = challenge(&self.nonce.0, key, message);
        RistrettoPoint::mul_base(&self.response.0) == self.nonce.0 + key * challenge
    }
}

/// What everyone derives from the message and the commitments. Each list is in the order of the
/// signers.
pub struct Signing {
    binding_factors: Vec<Scalar>,
    /// Each signer's term of the group commitment.
    nonce_terms: Vec<RistrettoPoint>,
    /// The challenge times each signer's Lagrange coefficient.
    key_factors: Vec<Scalar>,
}

impl Signing {
    /// Sections 4.3 to 4.6.
    pub fn new(
        key: &RistrettoPoint,
        message: &[u8],
        signers: &Quorum,
        commitments: &[Commitment],
    ) -> Self {
        let mut list = Vec::new();
        for (&signer, commitment) in signers.parties().iter().zip(commitments) {
            list.extend(identifier(signer));
            list.extend(encode(&commitment.hiding.0));
            list.extend(encode(&commitment.binding.0));
        }
        let prefix = [
            &encode(key)[..],
            &hash("msg", &[message]),
            &hash("com", &[&list]),
        ]
        .concat();
        let binding_factors: Vec<Scalar> = signers
            .parties()
            .iter()
            .map(|&signer| hash_to_scalar("rho", &[&prefix, &identifier(signer)]))
            .collect();
        let nonce_terms: Vec<RistrettoPoint> = commitments
            .iter()
            .zip(&binding_factors)
            .map(|(commitment, factor)| commitment.hiding.0 + commitment.binding.0 * factor)
            .collect();
        let challenge = challenge(&nonce_terms.iter().sum(), key, message);
        let key_factors = signers
            .coefficients::<Scalar>()
            .iter()
            .map(|coefficient| coefficient * challenge)
            .collect();
        Self {
            binding_factors,
            nonce_terms,
            key_factors,
        }
    }

    /// Section 5.2: the share of the signer at `position`.
    pub fn share(&self, position: usize, nonces: Nonces, key_share: &Scalar) -> Scalar {
        *nonces.hiding
            + *nonces.binding * self.binding_factors[position]
            + key_share * self.key_factors[position]
    }

    /// Section 5.3.
    pub fn aggregate(&self, shares: impl Iterator<Item = Scalar>) -> Signature {
        Signature {
            nonce: Point(self.nonce_terms.iter().sum()),
            response: wire::Scalar(shares.sum()),
        }
    }

    /// Section 5.3: whether `share` is what the signer at `position` had to send.
    pub fn share_verifies(
        &self,
        position: usize,
        share: &Scalar,
        public_share: &RistrettoPoint,
    ) -> bool {
        RistrettoPoint::mul_base(share)
            == self.nonce_terms[position] + public_share * self.key_factors[position]
    }
}

#[cfg(test)]
mod tests {
    use uclab::runtime::codec;

    use super::*;

    fn bytes(text: &str) -> [u8; 32] {
        hex::decode(text).unwrap().try_into().unwrap()
    }

    #[test]
    fn it_gives_the_signature_of_appendix_e_3() {
        let scalar = |text| Scalar::from_canonical_bytes(bytes(text)).unwrap();
        let secret = scalar("1b25a55e463cfd15cf14a5d3acc3d15053f08da49c8afcf3ab265f2ebc4f970b");
        let slope = scalar("410f8b744b19325891d73736923525a4f596c805d060dfb9c98009d34e3fec02");
        let key_shares = [1u8, 3].map(|signer| secret + slope * Scalar::from(signer));
        let randomness = [
            [
                "f595a133b4d95c6e1f79887220c8b275ce6277e7f68a6640e1e7140f9be2fb5c",
                "34dd1001360e3513cb37bebfabe7be4a32c5bb91ba19fbd4360d039111f0fbdc",
            ],
            [
                "daa0cf42a32617786d390e0c7edfbf2efbd428037069357b5173ae61d6dd5d5e",
                "b4387e72b2e4108ce4168931cc2c7fcce5f345a5297368952c18b5fc8473f050",
            ],
        ];
        let nonces = |k: usize| Nonces::new(randomness[k].map(bytes), &key_shares[k]);
        let commitments = [0, 1].map(|k| nonces(k).commitment());
        let key = RistrettoPoint::mul_base(&secret);
        let signers = Quorum::new(&[1, 3], 2, 3).unwrap();
        let signing = Signing::new(&key, b"test", &signers, &commitments);
        let shares = [0, 1].map(|k| signing.share(k, nonces(k), &key_shares[k]));
        let signature = signing.aggregate(shares.into_iter());
        assert_eq!(
            hex::encode(codec::encode(&signature)),
            "fc45655fbc66bbffad654ea4ce5fdae253a49a64ace25d9adb62010dd9fb2555\
             2164141787162e5b4cab915b4aa45d94655dbb9ed7c378a53b980a0be220a802"
        );
        assert!(signature.verifies(&key, b"test"));
        assert!(!signature.verifies(&key, b"text"));
    }
}
