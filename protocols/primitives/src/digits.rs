//! Gilboa's product with digits of four bits, after the small-field VOLE of Roy's SoftSpokenOT.
//!
//! For each digit d of its factor, the receiver learns all leaves s_x of a GGM tree but s_d. The
//! sender has `u = sum of G(s_x)` and `v = sum of x * G(s_x)`, and the receiver can compute
//! `sum of (d - x) * G(s_x) = d * u - v`. So the sender sends one scalar per digit, where Gilboa
//! sends one per bit.
//!
//! Nothing here checks the sender. A crooked tree or correction gives a wrong product.

use blstrs::Scalar;
use ff::Field;
use subtle::ConstantTimeEq;
use zeroize::Zeroizing;

use crate::Transcript;
use crate::field::{halves, reduce};
use crate::ot::extension::Rows;
use crate::ot::{BlockHash, bit_mask};

/// The transfers that one factor takes.
pub const TRANSFERS: usize = 256;

const DIGIT_BITS: usize = 4;
const DIGITS: usize = TRANSFERS / DIGIT_BITS;
const LEAVES: usize = 1 << DIGIT_BITS;
const BLOCK_BYTES: usize = 16;
const SCALAR_BYTES: usize = 32;
/// The first level is a transfer's own two pads. Each further one takes two masked sums.
const TREE_BYTES: usize = (DIGIT_BITS - 1) * 2 * BLOCK_BYTES;

type Nodes = Zeroizing<Vec<u128>>;

/// The receiver's choice bits. At each level it chooses the side that its own path leaves.
pub fn choices(factor: &Scalar) -> Zeroizing<[u8; TRANSFERS / 8]> {
    Zeroizing::new(factor.to_bytes_le().map(|byte| !byte))
}

/// The factor that any `choices` stand for, for a simulator.
pub fn factor_of(choices: &[u8]) -> Scalar {
    let append = |sum: Scalar, byte: &u8| sum * Scalar::from(256) + Scalar::from(u64::from(!byte));
    choices.iter().rev().fold(Scalar::ZERO, append)
}

/// The sender's shares of each of `values` times the receiver's factor, and its message.
///
/// # Panics
/// If `ot` has fewer than [`TRANSFERS`] rows.
pub fn offer(ot: &Rows, delta: u128, values: &[Scalar]) -> (Vec<Scalar>, Vec<u8>) {
    let pads = [0, delta].map(|offset| pads(ot, offset));
    let mut shares = vec![Scalar::ZERO; values.len()];
    let mut message = Vec::with_capacity(DIGITS * bytes_per_digit(values.len()));
    let radix = Scalar::from(LEAVES as u64);
    for digit in (0..DIGITS).rev() {
        let (hash, top) = (tree_hash(ot, digit), top_transfer(digit));
        let mut nodes = Nodes::new(vec![pads[0][top], pads[1][top]]);
        for level in 1..DIGIT_BITS {
            nodes = hash.stretch(nodes.iter().copied(), 2).into();
            for (sum, pads) in sums_by_side(&nodes).into_iter().zip(&pads) {
                message.extend((sum ^ pads[top - level]).to_le_bytes());
            }
        }
        let sums = leaf_sums(&hash, &nodes, values.len());
        for ((share, value), [u, v]) in shares.iter_mut().zip(values).zip(sums) {
            message.extend((value - u).to_bytes_le());
            *share = *share * radix + v;
        }
    }
    (shares, message)
}

/// The receiver's shares of `factor` times each of the sender's `count` values. `None` if `message`
/// is not of the form that [`offer`] gives. Nothing branches on the factor.
///
/// # Panics
/// If `ot` has fewer than [`TRANSFERS`] rows.
pub fn select(ot: &Rows, factor: &Scalar, count: usize, message: &[u8]) -> Option<Vec<Scalar>> {
    if message.len() != DIGITS * bytes_per_digit(count) {
        return None;
    }
    let (pads, bytes) = (pads(ot, 0), Zeroizing::new(factor.to_bytes_le()));
    let mut shares = vec![Scalar::ZERO; count];
    let radix = Scalar::from(LEAVES as u64);
    for (digit, part) in (0..DIGITS).rev().zip(message.chunks(bytes_per_digit(count))) {
        let (tree, corrections) = part.split_at(TREE_BYTES);
        let (hash, top) = (tree_hash(ot, digit), top_transfer(digit));
        let value = usize::from(bytes[digit / 2] >> (digit % 2 * DIGIT_BITS)) % LEAVES;
        // The nodes on the path are wrong throughout, and the one leaf among them counts zero times.
        let mut nodes = Nodes::new(vec![pads[top]; 2]);
        for (level, masked) in (1..).zip(tree.as_chunks::<BLOCK_BYTES>().0.as_chunks::<2>().0) {
            nodes = hash.stretch(nodes.iter().copied(), 2).into();
            let sibling = (value >> (DIGIT_BITS - 1 - level)) ^ 1;
            mend(
                &mut nodes,
                sibling,
                masked.map(|sum| u128::from_le_bytes(sum) ^ pads[top - level]),
            );
        }
        let (sums, value) = (leaf_sums(&hash, &nodes, count), Scalar::from(value as u64));
        let corrections = corrections.as_chunks::<SCALAR_BYTES>().0;
        for ((share, correction), [u, v]) in shares.iter_mut().zip(corrections).zip(sums) {
            let correction = Scalar::from_bytes_le(correction).into_option()?;
            *share = *share * radix + value * (u + correction) - v;
        }
    }
    Some(shares)
}

fn bytes_per_digit(count: usize) -> usize {
    TREE_BYTES + count * SCALAR_BYTES
}

/// The transfer for the highest bit of `digit`, which is the first level of its tree.
fn top_transfer(digit: usize) -> usize {
    (digit + 1) * DIGIT_BITS - 1
}

fn pads(ot: &Rows, offset: u128) -> Nodes {
    let hash = BlockHash::new(&Transcript::new("digit pads").bytes(&ot.binding));
    hash.stretch(ot.rows[..TRANSFERS].iter().map(|row| row ^ offset), 1).into()
}

fn tree_hash(ot: &Rows, digit: usize) -> BlockHash {
    BlockHash::new(&Transcript::new("digit tree").bytes(&ot.binding).number(digit as u64))
}

/// The xor of all left children, and that of all right ones.
fn sums_by_side(nodes: &[u128]) -> [u128; 2] {
    nodes.as_chunks().0.iter().fold([0; 2], |[left, right], [l, r]| [left ^ l, right ^ r])
}

/// Makes the node at `position` right, given what its side of the level must add up to.
fn mend(nodes: &mut [u128], position: usize, true_sums: [u128; 2]) {
    let own_sums = sums_by_side(nodes);
    for (index, node) in nodes.iter_mut().enumerate() {
        let is_meant = bit_mask(index.ct_eq(&position).unwrap_u8().into(), 0);
        *node ^= (own_sums[index % 2] ^ true_sums[index % 2]) & is_meant;
    }
}

/// `count` times u and v. The leaves' 384-bit values are added as integers, and reduced once.
fn leaf_sums(hash: &BlockHash, leaves: &[u128], count: usize) -> Vec<[Scalar; 2]> {
    let words = Zeroizing::new(hash.stretch(leaves.iter().copied(), 3 * count));
    let values = words.as_chunks::<3>().0;
    let sums = |column: usize| {
        let (mut u, mut v) = ([0u128; 6], [0u128; 6]);
        // Leaf x is in u during the last x steps, and so enters v that many times.
        for leaf in (0..LEAVES).rev() {
            let limbs = values[leaf * count + column].map(halves);
            for ((u, v), &limb) in u.iter_mut().zip(&mut v).zip(limbs.as_flattened()) {
                *v += *u;
                *u += u128::from(limb);
            }
        }
        [u, v].map(carry_and_reduce)
    };
    (0..count).map(sums).collect()
}

fn carry_and_reduce(sums: [u128; 6]) -> Scalar {
    let (mut limbs, mut carry) = ([0; 7], 0);
    for (limb, sum) in limbs.iter_mut().zip(sums) {
        carry += sum;
        *limb = carry as u64;
        carry >>= 64;
    }
    limbs[6] = carry as u64;
    reduce(limbs)
}
