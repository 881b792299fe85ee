//! What attacks on one multiplier are told, and what they can claim.

use std::ops::Range;

use blstrs::Scalar;
use uclab_runtime::PartyId;

pub(super) const ALICE: PartyId = PartyId::server(1);
pub(super) const BOB: PartyId = PartyId::server(2);

/// An attack's claim to know an honest party's input to a multiplication.
pub struct HonestInput<F>(pub F);

/// An attack's claim to know some bits of such an input, in the multiplication under way. Only its
/// last one counts.
pub struct HonestBits {
    positions: Range<u32>,
    value: u64,
}

impl HonestBits {
    /// A claim to fewer bits might be a lucky guess.
    pub const FEWEST: u32 = 16;

    /// The bits at `positions`, at most 64 of them, are those of `value`.
    pub fn new(positions: Range<u32>, value: u64) -> Self {
        Self { positions, value }
    }

    pub(super) fn are_of(&self, input: &Scalar) -> bool {
        let bytes = input.to_bytes_le();
        let bit = |k: u32| bytes.get(k as usize / 8).map(|byte| u64::from(byte >> (k % 8) & 1));
        (Self::FEWEST as usize..=64).contains(&self.positions.len())
            && self.positions.clone().enumerate().all(|(i, k)| bit(k) == Some(self.value >> i & 1))
    }
}

/// Whether the products were right, as an outer protocol would show by going on or aborting.
pub(super) struct ProductsRight(pub(super) bool);
