//! Masny and Rindal's endemic OT from Diffie-Hellman, in one round: neither message depends on the
//! other. The sender gets two random keys per transfer, and the receiver the one that it chose.
//!
//! Departure: the group is ristretto255, where DKL+23 uses G1, and the sender has one point for
//! the whole batch. Every hash takes the transfer's index, which keeps the keys apart.

use curve25519_dalek::ristretto::RistrettoBasepointTable;
use curve25519_dalek::{RistrettoPoint, Scalar};
use ff::Field;
use group::Group;
use rand_core::{CryptoRng, Rng};
use subtle::{Choice, ConditionallySelectable};
use zeroize::Zeroizing;

use super::BASE_TRANSFERS;
use crate::Transcript;

/// The receiver's message for one transfer. It hides which point has a known logarithm.
pub type Pair = [RistrettoPoint; 2];

fn hash_to_group(context: &Transcript, index: usize, point: &RistrettoPoint) -> RistrettoPoint {
    let mut bytes = [0; 64];
    context.clone().bytes(b"point").number(index as u64).point(point).rng().fill_bytes(&mut bytes);
    RistrettoPoint::from_uniform_bytes(&bytes)
}

/// Binds a transfer's index and both messages.
fn transfer(keys: &Transcript, index: usize, pair: &Pair) -> Transcript {
    keys.clone().number(index as u64).point(&pair[0]).point(&pair[1])
}

fn key(transfer: &Transcript, side: u8, shared: &RistrettoPoint) -> u128 {
    u128::from_le_bytes(transfer.clone().bytes(&[side]).point(shared).digest().as_chunks().0[0])
}

/// The sender's state.
pub struct Sender {
    secret: Zeroizing<Scalar>,
    point: RistrettoPoint,
}

impl Sender {
    /// A fresh sender.
    pub fn new(rng: &mut impl CryptoRng) -> Self {
        let secret = Zeroizing::new(<Scalar as Field>::random(rng));
        Self { point: RistrettoPoint::mul_base(&secret), secret }
    }

    /// Its message.
    pub fn point(&self) -> RistrettoPoint {
        self.point
    }

    /// Both keys of each transfer. `None` unless there are 128 pairs, free of the identity.
    pub fn finish(self, context: &Transcript, pairs: &[Pair]) -> Option<Vec<[u128; 2]>> {
        if pairs.len() != BASE_TRANSFERS || pairs.iter().flatten().any(|p| p.is_identity().into()) {
            return None;
        }
        let keys = context.clone().bytes(b"key").point(&self.point);
        let both = pairs.iter().enumerate().map(|(index, pair)| {
            let transfer = transfer(&keys, index, pair);
            [0, 1].map(|side: usize| {
                let public = pair[side] + hash_to_group(context, index, &pair[1 - side]);
                key(&transfer, side as u8, &(public * *self.secret))
            })
        });
        Some(both.collect())
    }
}

/// The receiver's state.
pub struct Receiver {
    choices: Zeroizing<u128>,
    secrets: Zeroizing<Vec<Scalar>>,
    pairs: Vec<Pair>,
}

impl Receiver {
    /// A receiver that chooses bit `i` of `choices` in transfer `i`.
    pub fn new(context: &Transcript, choices: u128, rng: &mut impl CryptoRng) -> Self {
        let secrets = Vec::from_iter((0..BASE_TRANSFERS).map(|_| <Scalar as Field>::random(rng)));
        let pairs = secrets.iter().enumerate().map(|(index, secret)| {
            let mut other = <RistrettoPoint as Group>::random(rng);
            let mut chosen =
                RistrettoPoint::mul_base(secret) - hash_to_group(context, index, &other);
            let second = Choice::from((choices >> index & 1) as u8);
            RistrettoPoint::conditional_swap(&mut chosen, &mut other, second);
            [chosen, other]
        });
        Self { pairs: pairs.collect(), choices: choices.into(), secrets: secrets.into() }
    }

    /// Its message.
    pub fn pairs(&self) -> &[Pair] {
        &self.pairs
    }

    /// The chosen keys. `None` if the sender's point is the identity.
    pub fn finish(self, context: &Transcript, point: &RistrettoPoint) -> Option<Vec<u128>> {
        if point.is_identity().into() {
            return None;
        }
        let (keys, table) =
            (context.clone().bytes(b"key").point(point), RistrettoBasepointTable::create(point));
        let chosen = self.pairs.iter().zip(self.secrets.iter()).enumerate().map(
            |(index, (pair, secret))| {
                key(
                    &transfer(&keys, index, pair),
                    (*self.choices >> index & 1) as u8,
                    &(&table * secret),
                )
            },
        );
        Some(chosen.collect())
    }
}
