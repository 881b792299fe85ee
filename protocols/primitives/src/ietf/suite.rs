use bls12_381::hash_to_curve::{HashToField, MapToCurve};
use blstrs::{G1Affine, G1Projective, Scalar};
use ff::Field;
use sha2::{Digest, Sha256};
use sha3::Shake256;
use sha3::digest::{ExtendableOutput, Update};

/// The bytes that are reduced to one scalar.
const EXPAND_LEN: usize = 48;

/// A ciphersuite, with the interface that hashes messages to scalars.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Suite {
    /// BLS12-381-SHA-256
    Sha256,
    /// BLS12-381-SHAKE-256
    Shake256,
}

/// Big-endian bytes, modulo the group's order.
#[doc(hidden)]
pub fn reduce(bytes: &[u8]) -> Scalar {
    bytes
        .iter()
        .fold(Scalar::ZERO, |sum, &byte| sum * Scalar::from(256) + Scalar::from(u64::from(byte)))
}

impl Suite {
    /// The `api_id`, followed by `suffix`.
    #[doc(hidden)]
    pub fn tag(self, suffix: &str) -> Vec<u8> {
        let hash = if self == Self::Sha256 { "XMD:SHA-256" } else { "XOF:SHAKE-256" };
        format!("BBS_BLS12381G1_{hash}_SSWU_RO_H2G_HM2S_{suffix}").into()
    }

    /// `expand_message` of RFC 9380.
    ///
    /// # Panics
    /// If `tag` has more than 255 bytes, or `length` is above 8160.
    #[doc(hidden)]
    pub fn expand(self, message: &[u8], tag: &[u8], length: usize) -> Vec<u8> {
        assert!(tag.len() <= 255 && length <= 255 * 32);
        let (tag, size) = ([tag, &[tag.len() as u8]].concat(), (length as u16).to_be_bytes());
        if self == Self::Shake256 {
            return Shake256::default()
                .chain(message)
                .chain(size)
                .chain(tag)
                .finalize_boxed(length)
                .into();
        }
        let first = Sha256::digest([&[0; 64], message, &size, &[0], &tag].concat());
        let (mut output, mut block) = (Vec::new(), [0; 32]);
        for index in 1..=length.div_ceil(32) as u8 {
            block.iter_mut().zip(first).for_each(|(byte, first)| *byte ^= first);
            block = Sha256::digest([&block[..], &[index], &tag].concat()).into();
            output.extend(block);
        }
        output.truncate(length);
        output
    }

    /// `hash_to_scalar`
    pub fn hash_to_scalar(self, message: &[u8], tag: &[u8]) -> Scalar {
        reduce(&self.expand(message, tag, EXPAND_LEN))
    }

    /// One step of `messages_to_scalars`.
    pub fn message(self, message: &[u8]) -> Scalar {
        self.hash_to_scalar(message, &self.tag("MAP_MSG_TO_SCALAR_AS_HASH_"))
    }

    fn hash_to_curve(self, message: &[u8], tag: &[u8]) -> G1Projective {
        type Point = bls12_381::G1Projective;
        let map = |bytes: &[u8]| Point::map_to_curve(&HashToField::from_okm(bytes.into()));
        let point: Point = self.expand(message, tag, 128).chunks(64).map(map).sum();
        let encoded = bls12_381::G1Affine::from(point.clear_h()).to_uncompressed();
        G1Affine::from_uncompressed_unchecked(&encoded)
            .expect("both libraries have one encoding")
            .into()
    }

    fn sequence(self, seed: &str) -> impl Iterator<Item = G1Projective> {
        let (seed_tag, tag) = (self.tag("SIG_GENERATOR_SEED_"), self.tag("SIG_GENERATOR_DST_"));
        let mut state = self.expand(&self.tag(seed), &seed_tag, EXPAND_LEN);
        (1u64..).map(move |index| {
            state =
                self.expand(&[&state[..], &index.to_be_bytes()].concat(), &seed_tag, EXPAND_LEN);
            self.hash_to_curve(&state, &tag)
        })
    }

    /// P1, Q1, and then H1, H2 and so on.
    #[doc(hidden)]
    pub fn generators(self) -> impl Iterator<Item = G1Projective> {
        self.sequence("BP_MESSAGE_GENERATOR_SEED")
            .take(1)
            .chain(self.sequence("MESSAGE_GENERATOR_SEED"))
    }
}
