//! Distributed point functions into the scalars of BLS12-381: the tree construction of Boyle,
//! Gilboa and Ishai, on AES under public keys that differ from tree to tree.
//!
//! Two keys expand to vectors that add up to a payload at one position and to zero elsewhere.

mod generator;
mod joint;
mod key;
mod prg;
mod sums;
#[cfg(target_arch = "x86_64")]
mod vaes;

use blstrs::Scalar;

pub use generator::{Generator, Instance};
pub use joint::Sapling;
pub use key::Key;
use prg::{Ciphers, Node};
use sums::{CHUNK, Sums};

use crate::ntt::reverse_bits;

/// An aligned run of one key's outputs, to be added or subtracted.
#[derive(Clone, Copy)]
pub struct Term<'a> {
    /// The key.
    pub key: &'a Key,
    /// The run starts at `window` times its length.
    pub window: usize,
    /// Whether to subtract it.
    pub negate: bool,
}

/// The code that expands trees. All engines give the same bytes.
#[derive(Clone, Copy)]
pub struct Engine {
    #[cfg(target_arch = "x86_64")]
    vaes: Option<vaes::Vaes>,
}

impl Engine {
    /// The fastest that this processor can run.
    pub fn fastest() -> Self {
        Self {
            #[cfg(target_arch = "x86_64")]
            vaes: vaes::Vaes::detect(),
        }
    }

    /// Safe Rust on the `aes` crate, for any processor.
    pub fn portable() -> Self {
        Self {
            #[cfg(target_arch = "x86_64")]
            vaes: None,
        }
    }

    /// Adds all `terms` to `output`.
    ///
    /// Leaves are summed as integers, a cache-sized chunk at a time, and each sum is reduced
    /// once. Nothing branches on a key's secrets.
    ///
    /// # Panics
    /// If the length of `output` is no power of two, or a window lies outside its key's domain.
    pub fn add(self, terms: &[Term], output: &mut [Scalar]) {
        assert!(output.len().is_power_of_two());
        assert!(terms.iter().all(|term| (term.window + 1) * output.len() <= 1 << term.key.depth()));
        let chunk_len = output.len().min(CHUNK);
        let (chunks, levels) = (output.len() / chunk_len, chunk_len.ilog2());
        let (subtracted, added): (Vec<&Term>, _) =
            terms.iter().partition(|term| term.negate != term.key.negates());
        let mut nodes = [0; CHUNK];
        let mut sums = Sums::new();
        for (chunk, output) in output.chunks_mut(chunk_len).enumerate() {
            for (terms, subtract) in [(&added, false), (&subtracted, true)] {
                if terms.is_empty() {
                    continue;
                }
                sums.clear();
                for term in terms {
                    let subtree = term.window * chunks + chunk;
                    self.sum_subtree(term.key, subtree, levels, &mut nodes, &mut sums);
                }
                for (leaf, value) in output.iter_mut().enumerate() {
                    let sum = sums.reduce(reverse_bits(leaf, levels));
                    if subtract { *value -= &sum } else { *value += &sum }
                }
            }
        }
    }

    /// Grows one of the nodes `top` steps below the root by one level per correction.
    fn grow(
        self,
        key: &Key,
        top: u32,
        subtree: usize,
        corrections: &[[Node; 2]],
        nodes: &mut [Node; CHUNK],
    ) {
        #[cfg(target_arch = "x86_64")]
        if let Some(vaes) = self.vaes {
            let ciphers = vaes.ciphers(&key.generator);
            nodes[0] = key.node(top, subtree, |node, side| ciphers.child(node, side));
            return ciphers.grow(nodes, corrections);
        }
        let ciphers = Ciphers::new(&key.generator);
        nodes[0] = key.node(top, subtree, |node, side| ciphers.child(node, side));
        ciphers.grow(nodes, corrections);
    }

    /// Each level puts all left children before all right ones, so leaves come out bit-reversed.
    fn sum_subtree(
        self,
        key: &Key,
        subtree: usize,
        levels: u32,
        nodes: &mut [Node; CHUNK],
        sums: &mut Sums,
    ) {
        let top = key.depth() - levels;
        let corrections = &key.corrections()[top as usize..];
        let output_correction = sums::limbs(key.output_correction());
        #[cfg(target_arch = "x86_64")]
        if let Some(vaes) = self.vaes {
            let ciphers = vaes.ciphers(&key.generator);
            nodes[0] = key.node(top, subtree, |node, side| ciphers.child(node, side));
            return ciphers.sum_subtree(nodes, corrections, output_correction, sums);
        }
        let ciphers = Ciphers::new(&key.generator);
        nodes[0] = key.node(top, subtree, |node, side| ciphers.child(node, side));
        ciphers.sum_subtree(nodes, corrections, output_correction, sums);
    }
}
