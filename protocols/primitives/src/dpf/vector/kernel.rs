//! The expansion of a subtree, for registers of any width.

use crate::dpf::generator::KEYS_PER_TREE;

/// The eleven round keys of each of a tree's AES keys.
pub(super) type Schedules = [[u128; 11]; KEYS_PER_TREE];

pub(super) const ROUND_CONSTANTS: [u32; 10] = [1, 2, 4, 8, 16, 32, 64, 128, 0x1b, 0x36];

/// Defines `expand` for the processor `features`. A generic function cannot do that, since features
/// are no parameters. The module in which it stands must have:
///
/// - `Register`, which holds one or more blocks, and `REGISTERS`, the number that work side by side.
///   They must be enough to hide the latency of an AES round.
/// - `schedules` and `hash_one`, which work on single blocks.
/// - `hash`, `xor`, `and`, `add` (of 64-bit limbs), `upper_halves` and `control_masks`.
macro_rules! define_kernel {
    ($features:literal) => {
        use bytemuck::cast;
        use $crate::dpf::Subtree;
        use $crate::dpf::prg::{FIRST_LEAF_KEY, Node};
        use $crate::dpf::sums::{CHUNK, Sums};

        const LANES: usize = size_of::<Register>() / size_of::<Node>();
        const GROUP: usize = REGISTERS * LANES;
        type Registers = [Register; REGISTERS];

        #[inline(always)]
        fn repeat(block: u128) -> Register {
            cast([block; LANES])
        }

        #[target_feature(enable = $features)]
        pub(super) fn expand(
            subtree: &Subtree,
            nodes: &mut [Node; CHUNK],
            sums: Option<&mut Sums>,
        ) {
            let Subtree { key, level, index, corrections, .. } = *subtree;
            let mut schedules = schedules(&key.generator);
            nodes[0] = key.node(level, index, |node, side| hash_one(&schedules[side], node & !1));
            for (level, correction) in corrections.iter().enumerate() {
                grow_level(&schedules, nodes, 1 << level, correction);
            }
            let Some(sums) = sums else { return };
            // With fewer leaves than a group, the surplus lands in sums that nobody reads.
            let leaves = &nodes.as_chunks().0[..(1usize << corrections.len()).div_ceil(GROUP)];
            let [low, high, _] = subtree.output_correction();
            // The last round adds its key, so that key can flip the bits at no cost.
            schedules[FIRST_LEAF_KEY..]
                .iter_mut()
                .for_each(|keys| keys[10] ^= subtree.flipped_bits());
            absorb::<true>(&schedules, leaves, 0, low, sums);
            absorb::<true>(&schedules, leaves, 1, high, sums);
            // A scalar has only two words.
            absorb::<false>(&schedules, leaves, 2, 0, sums);
        }

        /// The nodes without their control bits.
        #[inline]
        #[target_feature(enable = $features)]
        fn seeds(mut nodes: Registers) -> Registers {
            for node in &mut nodes {
                *node = and(*node, repeat(!1));
            }
            nodes
        }

        #[inline]
        #[target_feature(enable = $features)]
        fn grow_level(
            schedules: &Schedules,
            nodes: &mut [Node; CHUNK],
            width: usize,
            correction: &[Node; 2],
        ) {
            for group in 0..width.div_ceil(GROUP) {
                let parents: Registers = cast(nodes.as_chunks::<GROUP>().0[group]);
                // In a level narrower than a group, the right children overwrite the left's surplus.
                for side in 0..2 {
                    let mut children = hash(&schedules[side], seeds(parents));
                    for k in 0..REGISTERS {
                        let own = and(repeat(correction[side]), control_masks(parents[k]));
                        children[k] = xor(children[k], own);
                    }
                    let children: [Node; GROUP] = cast(children);
                    nodes[side * width + group * GROUP..][..GROUP].copy_from_slice(&children);
                }
            }
        }

        /// Adds one `word` of each leaf to its sum.
        #[inline]
        #[target_feature(enable = $features)]
        fn absorb<const IS_CORRECTED: bool>(
            schedules: &Schedules,
            leaves: &[[Node; GROUP]],
            word: usize,
            correction: u128,
            sums: &mut Sums,
        ) {
            let (correction, upper_correction) =
                (repeat(correction), upper_halves(repeat(correction)));
            let wrapped = sums.wrapped[word].as_chunks_mut::<GROUP>().0;
            let upper = sums.upper[word].as_chunks_mut::<GROUP>().0;
            for ((leaves, wrapped), upper) in leaves.iter().zip(wrapped).zip(upper) {
                let leaves: Registers = cast(*leaves);
                let hashes = hash(&schedules[FIRST_LEAF_KEY + word], seeds(leaves));
                let sums = wrapped
                    .as_chunks_mut::<LANES>()
                    .0
                    .iter_mut()
                    .zip(upper.as_chunks_mut::<LANES>().0);
                for (k, (wrapped, upper)) in sums.enumerate() {
                    let (mut value, mut upper_value) = (hashes[k], upper_halves(hashes[k]));
                    if IS_CORRECTED {
                        let mask = control_masks(leaves[k]);
                        value = add(value, and(correction, mask));
                        upper_value = add(upper_value, and(upper_correction, mask));
                    }
                    *wrapped = cast(add(cast(*wrapped), value));
                    *upper = cast(add(cast(*upper), upper_value));
                }
            }
        }
    };
}

pub(super) use define_kernel;
