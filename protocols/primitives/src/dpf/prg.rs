//! The tree's generator, `AES_k(seed) xor seed` under the tree's five keys: two make the children,
//! and three stretch a leaf to 384 bits, which reduce to a scalar with a bias below 2^-128.

use aes::Aes128Enc;
use aes::cipher::{BlockCipherEncrypt, KeyInit};
use blstrs::Scalar;

use super::generator::{FIRST_LEAF_KEY, Generator, KEYS_PER_TREE};
use super::sums::{CHUNK, Sums};
use crate::WideField;

/// A 127-bit seed, with the control bit below it.
pub(super) type Node = u128;

/// All ones if the control bit is set.
pub(super) fn control_mask(node: Node) -> Node {
    (node & 1).wrapping_neg()
}

/// A generator's keys, expanded for the `aes` crate.
pub(super) struct Ciphers([Aes128Enc; KEYS_PER_TREE]);

impl Ciphers {
    pub(super) fn new(generator: &Generator) -> Self {
        Self(generator.0.map(|key| Aes128Enc::new(&key.into())))
    }

    fn hash(&self, node: Node, key: usize) -> u128 {
        let mut block = (node & !1).to_le_bytes().into();
        self.0[key].encrypt_block(&mut block);
        u128::from_le_bytes(block.into()) ^ (node & !1)
    }

    fn hash_all(&self, nodes: &[Node], key: usize, hashes: &mut [u128]) {
        const AT_ONCE: usize = 128;
        let mut blocks = [aes::Block::default(); AT_ONCE];
        for (nodes, hashes) in nodes.chunks(AT_ONCE).zip(hashes.chunks_mut(AT_ONCE)) {
            let blocks = &mut blocks[..nodes.len()];
            for (block, node) in blocks.iter_mut().zip(nodes) {
                *block = (node & !1).to_le_bytes().into();
            }
            self.0[key].encrypt_blocks(blocks);
            for ((hash, block), node) in hashes.iter_mut().zip(blocks).zip(nodes) {
                *hash = u128::from_le_bytes((*block).into()) ^ (node & !1);
            }
        }
    }

    /// The left (0) or right (1) child, before its correction.
    pub(super) fn child(&self, node: Node, side: usize) -> Node {
        self.hash(node, side)
    }

    /// A leaf's scalar, before its correction.
    pub(super) fn convert(&self, leaf: Node) -> Scalar {
        Scalar::from_wide([0, 1, 2].map(|word| self.hash(leaf, FIRST_LEAF_KEY + word)))
    }

    /// Grows `nodes[0]` by one level per correction.
    pub(super) fn grow(&self, nodes: &mut [Node; CHUNK], corrections: &[[Node; 2]]) {
        let mut hashes = [0; CHUNK];
        for (level, correction) in corrections.iter().enumerate() {
            let width = 1 << level;
            // The left children overwrite their parents, so they come second.
            for side in [1, 0] {
                self.hash_all(&nodes[..width], side, &mut hashes);
                for (parent, hash) in hashes[..width].iter().enumerate() {
                    nodes[side * width + parent] =
                        hash ^ (correction[side] & control_mask(nodes[parent]));
                }
            }
        }
    }

    /// Adds the scalars of `leaves` to `sums`.
    pub(super) fn absorb(
        &self,
        leaves: &[Node],
        flipped_bits: u128,
        output_correction: [u128; 3],
        sums: &mut Sums,
    ) {
        let mut hashes = [0; CHUNK];
        for (word, correction) in output_correction.into_iter().enumerate() {
            self.hash_all(leaves, FIRST_LEAF_KEY + word, &mut hashes);
            for (index, (leaf, hash)) in leaves.iter().zip(&hashes).enumerate() {
                sums.add(word, index, hash ^ flipped_bits);
                sums.add(word, index, correction & control_mask(*leaf));
            }
        }
    }
}
