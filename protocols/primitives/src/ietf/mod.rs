//! The IRTF CFRG's draft "The BBS Signature Scheme": lean BBS with its generators, hashing and
//! encodings, and proofs that disclose only some messages.
//!
//! The draft derives e from the secret key. Its verifier never checks that, so a threshold
//! signature with a random e is as valid.

mod proof;
mod suite;

use blstrs::{G1Projective, Scalar};
use ff::Field;
use group::{Group, GroupEncoding};
pub use suite::{Suite, reduce};

use crate::bbs::{PublicKey, Scheme, Signature, Variant};

const POINT_BYTES: usize = 48;

/// All that is fixed for one key, one header and one number of messages.
#[derive(Clone)]
pub struct Context {
    suite: Suite,
    key: PublicKey,
    domain: Scalar,
    scheme: Scheme,
}

fn with_length(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u64).to_be_bytes(), bytes].concat()
}

fn read_point(bytes: &[u8; POINT_BYTES]) -> Option<G1Projective> {
    G1Projective::from_compressed(bytes)
        .into_option()
        .filter(|point| !bool::from(point.is_identity()))
}

fn read_scalar(bytes: &[u8; 32]) -> Option<Scalar> {
    Scalar::from_bytes_be(bytes).into_option().filter(|scalar| !bool::from(scalar.is_zero()))
}

/// `signature_to_octets`
pub fn encode_signature(signature: &Signature) -> Vec<u8> {
    [&signature.a.to_compressed()[..], &signature.e.to_bytes_be()].concat()
}

/// `octets_to_signature`
pub fn decode_signature(bytes: &[u8]) -> Option<Signature> {
    let (a, e) = bytes.split_first_chunk()?;
    Some(Signature { a: read_point(a)?, e: read_scalar(e.try_into().ok()?)?, s: None })
}

impl Context {
    /// Makes the generators, and computes `calculate_domain`.
    pub fn new(suite: Suite, key: PublicKey, header: &[u8], messages: usize) -> Self {
        let mut generators = Vec::from_iter(suite.generators().take(2 + messages));
        let mut input =
            [key.point().to_bytes().as_ref(), &(messages as u64).to_be_bytes()].concat();
        input.extend(generators[1..].iter().flat_map(G1Projective::to_compressed));
        input.extend([suite.tag(""), with_length(header)].concat());
        let (domain, h) =
            (suite.hash_to_scalar(&input, &suite.tag("H2S_")), generators.split_off(2));
        let scheme =
            Scheme::with_generators(Variant::Lean, generators[0] + generators[1] * domain, h);
        Self { suite, key, domain, scheme }
    }

    /// The scheme that signs and verifies the messages' scalars.
    pub fn scheme(&self) -> &Scheme {
        &self.scheme
    }

    /// Its suite.
    pub fn suite(&self) -> Suite {
        self.suite
    }

    /// `CoreSign`, with the whole secret key.
    pub fn sign(&self, secret: &Scalar, messages: &[Scalar]) -> Option<Signature> {
        let scalars = [secret].into_iter().chain(messages).chain([&self.domain]);
        let e = self.suite.hash_to_scalar(
            &Vec::from_iter(scalars.flat_map(Scalar::to_bytes_be)),
            &self.suite.tag("H2S_"),
        );
        Some(Signature {
            a: self.scheme.base(messages, None) * (secret + e).invert().into_option()?,
            e,
            s: None,
        })
    }
}
