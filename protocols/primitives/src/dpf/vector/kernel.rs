//! The expansion of a subtree, for registers of any width.

use crate::dpf::generator::KEYS_PER_TREE;

/// The eleven round keys of each of a tree's AES keys.
pub(super) type Schedules = [[u128; 11]; KEYS_PER_TREE];

pub(super) const ROUND_CONSTANTS: [u32; 10] = [1, 2, 4, 8, 16, 32, 64, 128, 0x1b, 0x36];

/// The registers that are encrypted side by side, which hides the latency of a round. It is also the
/// number of AES's middle rounds.
pub(super) const REGISTERS: usize = 8;

/// Defines `expand` for the processor `features`. A generic function cannot do that, since features
/// are no parameters. The module in which it stands must have:
///
/// - `Register`, which holds one or more blocks.
/// - `schedules` and `hash_one`, which work on single blocks.
/// - AES in three steps: `first_round`, then `middle_round` with each of the `MIDDLE_KEYS`, and
///   `last_round`.
/// - `xor`, `and`, `add` (of 64-bit limbs), `upper_halves` and `control_masks`.
macro_rules! define_kernel {
    ($features:literal) => {
        use bytemuck::cast;
        use $crate::dpf::Subtree;
        use $crate::dpf::generator::FIRST_LEAF_KEY;
        use $crate::dpf::prg::{Node, control_mask};
        use $crate::dpf::sums::{CHUNK, Sums};
        use $crate::dpf::vector::kernel::REGISTERS;

        const LANES: usize = size_of::<Register>() / size_of::<Node>();
        const GROUP: usize = REGISTERS * LANES;

        /// The blocks of one register, in memory.
        type Blocks = [Node; LANES];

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
                let (parents, rest) = nodes.split_at_mut(1 << level);
                if parents.len() < GROUP {
                    grow_narrow_level(&schedules, parents, rest, correction);
                } else {
                    grow_level(
                        &schedules,
                        parents.as_chunks_mut().0,
                        rest.as_chunks_mut().0,
                        correction,
                    );
                }
            }
            let Some(sums) = sums else { return };
            // With fewer leaves than a group, the surplus lands in sums that nobody reads.
            let leaves = nodes[..GROUP.max(1 << corrections.len())].as_chunks_mut().0;
            let [low, high, _] = subtree.output_correction();
            // The last round adds its key, so that key can flip the bits at no cost.
            for keys in &mut schedules[FIRST_LEAF_KEY..] {
                keys[10] ^= subtree.flipped_bits();
            }
            absorb::<true>(&schedules, leaves, 0, low, sums);
            absorb::<true>(&schedules, leaves, 1, high, sums);
            // A scalar has only two words.
            absorb::<false>(&schedules, leaves, 2, 0, sums);
        }

        /// Replaces the parents by their left children, and puts the right ones into `rights`.
        #[inline]
        #[target_feature(enable = $features)]
        fn grow_narrow_level(
            schedules: &Schedules,
            parents: &mut [Node],
            rights: &mut [Node],
            correction: &[Node; 2],
        ) {
            for (parent, right) in parents.iter_mut().zip(rights) {
                let (seed, mask) = (*parent & !1, control_mask(*parent));
                *right = hash_one(&schedules[1], seed) ^ (correction[1] & mask);
                *parent = hash_one(&schedules[0], seed) ^ (correction[0] & mask);
            }
        }

        /// The same for whole groups of parents.
        #[inline(never)]
        #[target_feature(enable = $features)]
        fn grow_level(
            schedules: &Schedules,
            parents: &mut [Blocks],
            rights: &mut [Blocks],
            correction: &[Node; 2],
        ) {
            // Adding the parent for its seed adds its control bit too, which these take off again.
            let corrections = correction.map(|own| repeat(own ^ 1));
            let child = |side: usize, parent: Register, encrypted: Register| {
                cast(xor(xor(encrypted, parent), and(corrections[side], control_masks(parent))))
            };
            encrypt_seeds(&schedules[1], parents, |index, parent, encrypted| {
                rights[index] = child(1, cast(*parent), encrypted);
            });
            encrypt_seeds(&schedules[0], parents, |_, parent, encrypted| {
                *parent = child(0, cast(*parent), encrypted);
            });
        }

        /// Adds one `word` of each leaf to its sum.
        #[inline(never)]
        #[target_feature(enable = $features)]
        fn absorb<const IS_CORRECTED: bool>(
            schedules: &Schedules,
            leaves: &mut [Blocks],
            word: usize,
            correction: u128,
            sums: &mut Sums,
        ) {
            let (correction, upper_correction) =
                (repeat(correction), upper_halves(repeat(correction)));
            let keys = &schedules[FIRST_LEAF_KEY + word];
            let wrapped = sums.wrapped[word].as_chunks_mut::<LANES>().0;
            let upper = sums.upper[word].as_chunks_mut::<LANES>().0;
            encrypt_seeds(keys, leaves, |index, leaves, encrypted| {
                let leaves = cast(*leaves);
                let mut value = xor(encrypted, and(leaves, repeat(!1)));
                let mut upper_value = upper_halves(value);
                if IS_CORRECTED {
                    let masks = control_masks(leaves);
                    value = add(value, and(correction, masks));
                    upper_value = add(upper_value, and(upper_correction, masks));
                }
                // The remainder changes nothing, and spares two checks of bounds.
                let index = index % (CHUNK / LANES);
                let (wrapped, upper) = (&mut wrapped[index], &mut upper[index]);
                *wrapped = cast(add(cast(*wrapped), value));
                *upper = cast(add(cast(*upper), upper_value));
            });
        }

        /// Calls `finish` for each register of `nodes`, with its index and its encrypted seeds.
        /// There must be one or more whole groups.
        ///
        /// A group is finished during the rounds of the next, one register to a round. Otherwise the
        /// processor's AES units and its other vector units would take turns at being idle.
        #[inline]
        #[target_feature(enable = $features)]
        fn encrypt_seeds(
            keys: &[u128; 11],
            nodes: &mut [Blocks],
            mut finish: impl FnMut(usize, &mut Blocks, Register),
        ) {
            let groups = nodes.as_chunks_mut::<REGISTERS>().0;
            let start = |nodes: &[Blocks; REGISTERS]| {
                let mut state: [Register; REGISTERS] = cast(*nodes);
                for block in &mut state {
                    *block = first_round(and(*block, repeat(!1)), keys);
                }
                state
            };
            let round = |state: &mut [Register; REGISTERS], number: usize| {
                for block in state {
                    *block = middle_round(*block, repeat(keys[MIDDLE_KEYS][number]));
                }
            };
            let end = |mut state: [Register; REGISTERS]| {
                for block in &mut state {
                    *block = last_round(*block, keys);
                }
                state
            };
            // If the compiler knew this number, it would unroll the rounds and finish one block after
            // another to save registers. Each round would then wait for the one before.
            let rounds = std::hint::black_box(REGISTERS).min(REGISTERS);

            let mut state = start(&groups[0]);
            (0..rounds).for_each(|number| round(&mut state, number));
            let mut encrypted = end(state);
            let last = groups.len() - 1;
            for group in 0..last {
                let mut state = start(&groups[group + 1]);
                for number in 0..rounds {
                    round(&mut state, number);
                    finish(
                        group * REGISTERS + number,
                        &mut groups[group][number],
                        encrypted[number],
                    );
                }
                encrypted = end(state);
            }
            for number in 0..REGISTERS {
                finish(last * REGISTERS + number, &mut groups[last][number], encrypted[number]);
            }
        }
    };
}

pub(super) use define_kernel;
