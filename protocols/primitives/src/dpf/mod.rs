//! Distributed point functions into the scalars of BLS12-381: the tree construction of Boyle,
//! Gilboa and Ishai, on AES under public keys that differ from tree to tree.
//!
//! Two keys expand to vectors that add up to a payload at one position and to zero elsewhere.

mod generator;
mod joint;
mod key;
mod prg;
mod sums;
mod vector;

use std::sync::LazyLock;

use blstrs::Scalar;

pub use generator::{Generator, Instance};
pub use joint::Sapling;
pub use key::Key;
use prg::{Ciphers, Node};
use sums::{CHUNK, Sums};
use vector::Kernel;

use crate::ntt::reverse_bits;
use crate::{Instructions, WideField};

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

/// What grows from the node number `index` among those `level` steps below a key's root.
#[derive(Clone, Copy)]
struct Subtree<'a> {
    key: &'a Key,
    level: u32,
    index: usize,
    /// One for each further level.
    corrections: &'a [[Node; 2]],
    /// Whether its leaves count negatively. Their bits are then flipped, which gives 2^384 - 1 less
    /// the leaf, and whoever sums them takes that constant off again.
    is_subtracted: bool,
}

impl<'a> Subtree<'a> {
    /// The one with this `index` among the lowest of this many `levels`.
    fn lowest(key: &'a Key, levels: u32, index: usize) -> Self {
        let level = key.depth() - levels;
        let corrections = &key.corrections()[level as usize..];
        Self { key, level, index, corrections, is_subtracted: false }
    }

    fn flipped_bits(&self) -> u128 {
        if self.is_subtracted { u128::MAX } else { 0 }
    }

    fn output_correction(&self) -> [u128; 3] {
        let correction = self.key.output_correction();
        sums::limbs(if self.is_subtracted { -correction } else { correction })
    }
}

/// The code that expands trees. All engines give the same bytes.
#[derive(Clone, Copy)]
pub struct Engine {
    kernel: Option<Kernel>,
}

impl Engine {
    /// The fastest that this processor can run, and that `UCLAB_CPU` allows.
    pub fn fastest() -> Self {
        static FASTEST: LazyLock<Engine> = LazyLock::new(|| {
            let limit = Instructions::limit();
            let allowed = Engine::available().into_iter().rfind(|own| own.instructions() <= limit);
            allowed.unwrap_or(Engine::portable())
        });
        *FASTEST
    }

    /// Safe Rust on the `aes` crate, for any processor.
    pub fn portable() -> Self {
        Self { kernel: None }
    }

    /// All that this processor can run, from the portable one to the fastest.
    pub fn available() -> Vec<Self> {
        let kernels = [None].into_iter().chain(Kernel::available().into_iter().map(Some));
        kernels.map(|kernel| Self { kernel }).collect()
    }

    /// Those that it uses.
    pub fn instructions(self) -> Instructions {
        self.kernel.map_or(Instructions::Portable, |kernel| kernel.instructions)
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
        let is_subtracted = |term: &Term| term.negate != term.key.negates();
        let subtracted = terms.iter().filter(|term| is_subtracted(term)).count() as u64;
        let surplus = Scalar::from_wide([u128::MAX; 3]) * Scalar::from(subtracted);
        let (mut nodes, mut sums) = ([0; CHUNK], Sums::new());
        for (chunk, output) in output.chunks_mut(chunk_len).enumerate() {
            for term in terms {
                let subtree = Subtree::lowest(term.key, levels, term.window * chunks + chunk);
                let subtree = Subtree { is_subtracted: is_subtracted(term), ..subtree };
                self.expand(&subtree, &mut nodes, Some(&mut sums));
            }
            for (leaf, value) in output.iter_mut().enumerate() {
                *value += &(sums.reduce(reverse_bits(leaf, levels)) - surplus);
            }
            sums.clear();
        }
    }

    /// Grows `subtree` into `nodes`, and adds its leaves to `sums` if there are any. Each level puts
    /// all left children before all right ones, so leaves come out bit-reversed.
    fn expand(self, subtree: &Subtree, nodes: &mut [Node; CHUNK], sums: Option<&mut Sums>) {
        if let Some(kernel) = self.kernel {
            return kernel.expand(subtree, nodes, sums);
        }
        let Subtree { key, level, index, corrections, .. } = *subtree;
        let ciphers = Ciphers::new(&key.generator);
        nodes[0] = key.node(level, index, |node, side| ciphers.child(node, side));
        ciphers.grow(nodes, corrections);
        if let Some(sums) = sums {
            let leaves = &nodes[..1 << corrections.len()];
            ciphers.absorb(leaves, subtree.flipped_bits(), subtree.output_correction(), sums);
        }
    }
}
