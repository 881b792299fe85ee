//! Correlated OT extension: IKNP with the column-wise consistency check of Roy's SoftSpokenOT, at
//! k = 1, made non-interactive by Fiat-Shamir.
//!
//! The receiver's row j equals the sender's row j, xor the sender's Delta if it chose 1.

use polyval::Polyval;
use polyval::universal_hash::UniversalHash;
use rand_core::CryptoRng;
use zeroize::Zeroizing;

use super::{BASE_TRANSFERS, BlockHash, bit_mask, random_block};
use crate::Transcript;

const BLOCK_BYTES: usize = 16;

/// How a column lies in blocks: one of random padding, which hides the choices from the check,
/// and then the choices. On the wire it ends with its last byte in use.
#[derive(Clone, Copy)]
struct Layout {
    choice_bytes: usize,
}

impl Layout {
    fn bytes(self) -> usize {
        BLOCK_BYTES + self.choice_bytes
    }

    fn blocks(self) -> usize {
        self.bytes().div_ceil(BLOCK_BYTES)
    }

    /// One column per seed, with the bits past its end cleared.
    fn expand(
        self,
        context: &Transcript,
        seeds: impl Iterator<Item = u128>,
    ) -> Zeroizing<Vec<u128>> {
        let hash = BlockHash::new(&context.clone().bytes(b"columns"));
        let mut columns = hash.stretch(seeds, self.blocks());
        let in_use = u128::MAX >> (8 * (self.blocks() * BLOCK_BYTES - self.bytes()));
        columns.chunks_mut(self.blocks()).for_each(|column| column[self.blocks() - 1] &= in_use);
        columns.into()
    }

    /// Transposes, leaving out the padding.
    fn rows(self, columns: &[u128]) -> Vec<u128> {
        let squares = (1..self.blocks()).map(|block| {
            transpose(std::array::from_fn(|column| columns[column * self.blocks() + block]))
        });
        squares.flatten().take(8 * self.choice_bytes).collect()
    }
}

fn blocks(bytes: &[u8]) -> impl Iterator<Item = u128> {
    bytes.chunks(BLOCK_BYTES).map(|chunk| {
        let mut block = [0; BLOCK_BYTES];
        block[..chunk.len()].copy_from_slice(chunk);
        u128::from_le_bytes(block)
    })
}

/// Swaps ever smaller off-diagonal quarters.
fn transpose(mut square: [u128; 128]) -> [u128; 128] {
    let (mut width, mut low_halves) = (64, u128::from(u64::MAX));
    while width > 0 {
        for row in (0..128).filter(|row| row & width == 0) {
            let swapped = (square[row] >> width ^ square[row + width]) & low_halves;
            square[row] ^= swapped << width;
            square[row + width] ^= swapped;
        }
        width /= 2;
        low_halves ^= low_halves << width;
    }
    square
}

/// The check's linear universal hash, drawn from the matrix that it is to check.
struct Challenge {
    polyval: Polyval,
    binding: [u8; 32],
}

impl Challenge {
    fn new(context: &Transcript, matrix: &[u8]) -> Self {
        let binding = context.clone().bytes(b"matrix").bytes(matrix).digest();
        Self { polyval: Polyval::new(&binding.as_chunks::<16>().0[0].into()), binding }
    }

    /// The padding has coefficient 1.
    fn hash(&self, column: &[u128]) -> u128 {
        let mut state = self.polyval.clone();
        state.update_padded(&Vec::from_iter(
            column[1..].iter().flat_map(|block| block.to_le_bytes()),
        ));
        u128::from_le_bytes(state.finalize().into()) ^ column[0]
    }
}

/// The receiver's answer to the challenge.
#[derive(Clone)]
pub struct Response {
    /// The hash of its padded choices.
    pub choices: u128,
    /// The hash of each of its columns.
    pub columns: Vec<u128>,
}

/// What either party ends with.
pub struct Rows {
    /// One block per transfer.
    pub rows: Zeroizing<Vec<u128>>,
    /// A hash of the session and the matrix, for the challenges of the layer above.
    pub binding: [u8; 32],
}

/// The receiver in one extension.
pub struct Receiver {
    layout: Layout,
    padded_choices: Zeroizing<Vec<u128>>,
    columns: Zeroizing<Vec<u128>>,
}

impl Receiver {
    /// Starts one transfer per bit of `choices`, and returns the matrix to send. `context` must
    /// never repeat for the same `seeds`.
    pub fn new(
        context: &Transcript,
        seeds: &[[u128; 2]],
        choices: &[u8],
        rng: &mut impl CryptoRng,
    ) -> (Self, Vec<u8>) {
        let layout = Layout { choice_bytes: choices.len() };
        let padded_choices = Vec::from_iter([random_block(rng)].into_iter().chain(blocks(choices)));
        let [columns, masks] =
            [0, 1].map(|side| layout.expand(context, seeds.iter().map(|s| s[side])));
        let mut matrix = Vec::with_capacity(BASE_TRANSFERS * layout.bytes() + BLOCK_BYTES);
        for (column, mask) in columns.chunks(layout.blocks()).zip(masks.chunks(layout.blocks())) {
            let end = matrix.len() + layout.bytes();
            for ((t0, t1), x) in column.iter().zip(mask).zip(&padded_choices) {
                matrix.extend((t0 ^ t1 ^ x).to_le_bytes());
            }
            matrix.truncate(end);
        }
        (Self { layout, padded_choices: padded_choices.into(), columns }, matrix)
    }

    /// Answers the challenge that the `matrix`, as sent, gives rise to.
    pub fn finish(self, context: &Transcript, matrix: &[u8]) -> (Response, Rows) {
        let challenge = Challenge::new(context, matrix);
        let columns =
            self.columns.chunks(self.layout.blocks()).map(|column| challenge.hash(column));
        let response =
            Response { choices: challenge.hash(&self.padded_choices), columns: columns.collect() };
        (
            response,
            Rows { rows: self.layout.rows(&self.columns).into(), binding: challenge.binding },
        )
    }
}

/// The sender's side of `8 * choice_bytes` transfers. Seed i is the one that bit i of `delta` chose.
///
/// Returns its rows and whether every column passed the check, or `None` if the sizes are wrong.
/// A failed check tells the receiver something about `delta`, so the seeds must then be given up.
pub fn send(
    context: &Transcript,
    delta: u128,
    seeds: &[u128],
    choice_bytes: usize,
    matrix: &[u8],
    response: &Response,
) -> Option<(Rows, bool)> {
    let layout = Layout { choice_bytes };
    if matrix.len() != BASE_TRANSFERS * layout.bytes() || response.columns.len() != BASE_TRANSFERS {
        return None;
    }
    let challenge = Challenge::new(context, matrix);
    let mut columns = layout.expand(context, seeds.iter().copied());
    let mut mismatch = 0;
    let sent = matrix.chunks(layout.bytes()).zip(&response.columns);
    for (index, (column, (u, hash))) in columns.chunks_mut(layout.blocks()).zip(sent).enumerate() {
        let chosen = std::hint::black_box(bit_mask(delta, index));
        column.iter_mut().zip(blocks(u)).for_each(|(q, u)| *q ^= u & chosen);
        mismatch |= challenge.hash(column) ^ hash ^ (response.choices & chosen);
    }
    Some((Rows { rows: layout.rows(&columns).into(), binding: challenge.binding }, mismatch == 0))
}
