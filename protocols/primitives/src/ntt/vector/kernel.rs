//! The transform on registers of any width, with one scalar to a lane.
//!
//! A scalar is spread over several registers, in limbs that leave room in their 64 bits. So sums need
//! no carries until they are multiplied, and no reduction until the end: a butterfly turns (a, b) into
//! (a + t, a - t + 2p), where t is the twiddled b and is below 2p. Nothing branches on a coefficient.

/// The modulus p, in words from the lowest.
const MODULUS: [u64; 4] =
    [0xffff_ffff_0000_0001, 0x53bd_a402_fffe_5bfe, 0x3339_d808_09a1_d805, 0x73ed_a753_299d_7d48];

/// The most entries that are transformed between two reductions. Each of their 16 levels adds 2p to
/// the bound on a value, and 33p still fits into 260 bits. This also bounds the working memory.
pub(super) const BLOCK: usize = 1 << 16;

/// p, in limbs of `bits` bits.
pub(super) const fn modulus<const LIMBS: usize>(bits: usize) -> [u64; LIMBS] {
    let (mut limbs, mut bit) = ([0; LIMBS], 0);
    while bit < 256 {
        limbs[bit / bits] |= (MODULUS[bit / 64] >> (bit % 64) & 1) << (bit % bits);
        bit += 1;
    }
    limbs
}

/// Defines `KERNEL` for the `instructions`, which need the processor `features`. The module in which it
/// stands must have:
///
/// - `Register`, and the number and the width of a scalar's limbs in `LIMBS` and `LIMB_BITS`.
/// - `add`, `sub`, `and`, `xor`, `shift_left` and `shift_right`, on lanes of 64 bits.
/// - `multiply`, which is Montgomery's for the radix R = 2^(`LIMBS` * `LIMB_BITS`). Its factors have no
///   pending carries, and the second is below p. Its product is below 2p, and may have some.
macro_rules! define_kernel {
    ($instructions:expr, $features:literal) => {
        use blst::blst_fr;
        use blstrs::Scalar;
        use bytemuck::cast;

        use super::kernel::{BLOCK, modulus};

        const LANES: usize = size_of::<Register>() / size_of::<u64>();
        const LIMB_MASK: u64 = (1 << LIMB_BITS) - 1;
        const MODULUS: [u64; LIMBS] = modulus(LIMB_BITS);

        const KERNEL: super::Kernel = super::Kernel {
            instructions: $instructions,
            min_size: LANES * LANES,
            extra_bits: (LIMBS * LIMB_BITS - 256) as u32,
            evaluate,
        };

        /// One scalar in each lane.
        type Scalars = [Register; LIMBS];

        #[inline(always)]
        fn repeat(value: u64) -> Register {
            cast([value; LANES])
        }

        #[target_feature(enable = $features)]
        fn evaluate(coefficients: &mut [Scalar], twiddles: &[Scalar]) {
            let blocks = coefficients.len().div_ceil(BLOCK);
            let mut scratch = Vec::with_capacity(coefficients.len().min(BLOCK) / LANES);
            if blocks > 1 {
                split_into_blocks(coefficients, twiddles, &mut scratch);
            }
            for (block, values) in coefficients.chunks_mut(BLOCK).enumerate() {
                scratch.clear();
                for values in values.as_chunks().0 {
                    scratch.push(pack(values));
                }
                split(&mut scratch, twiddles, blocks + block);
                let first_node = (blocks + block) * scratch.len();
                let squares = scratch.as_chunks().0.iter().zip(values.chunks_mut(LANES * LANES));
                for (index, (square, values)) in squares.enumerate() {
                    finish(square, twiddles, first_node + index * LANES, values);
                }
            }
        }

        /// The levels that pair entries of different blocks, for a few places in each block at a time.
        #[target_feature(enable = $features)]
        fn split_into_blocks(
            values: &mut [Scalar],
            twiddles: &[Scalar],
            scratch: &mut Vec<Scalars>,
        ) {
            let (values, stride) = (values.as_chunks_mut().0, BLOCK / LANES);
            let one = pack(&[twiddles[0]; LANES]);
            for column in 0..stride {
                scratch.clear();
                for values in values[column..].iter().step_by(stride) {
                    scratch.push(pack(values));
                }
                split(scratch, twiddles, 1);
                for (values, scalars) in values[column..].iter_mut().step_by(stride).zip(&*scratch)
                {
                    *values = unpack(scalars, &one);
                }
            }
        }

        /// The levels that pair whole registers, depth first.
        #[target_feature(enable = $features)]
        fn split(values: &mut [Scalars], twiddles: &[Scalar], node: usize) {
            if values.len() == 1 {
                return;
            }
            let (low, high) = values.split_at_mut(values.len() / 2);
            butterflies(low, high, &pack(&[twiddles[node]; LANES]));
            split(low, twiddles, 2 * node);
            split(high, twiddles, 2 * node + 1);
        }

        /// The last levels, which would pair the lanes of one register. With the `square` transposed
        /// they pair whole registers again, and each lane has a node, and so twiddles, of its own.
        #[target_feature(enable = $features)]
        fn finish(
            square: &[Scalars; LANES],
            twiddles: &[Scalar],
            first_node: usize,
            output: &mut [Scalar],
        ) {
            let mut columns = [[repeat(0); LIMBS]; LANES];
            for limb in 0..LIMBS {
                let rows: [[u64; LANES]; LANES] =
                    std::array::from_fn(|row| cast(square[row][limb]));
                for (index, column) in columns.iter_mut().enumerate() {
                    column[limb] = cast(rows.map(|row| row[index]));
                }
            }
            for level in 0..LANES.ilog2() {
                for (part, values) in columns.chunks_mut(LANES >> level).enumerate() {
                    let own =
                        std::array::from_fn(|lane| twiddles[((first_node + lane) << level) + part]);
                    let (low, high) = values.split_at_mut(values.len() / 2);
                    butterflies(low, high, &pack(&own));
                }
            }
            let one = pack(&[twiddles[0]; LANES]);
            for (index, column) in columns.iter().enumerate() {
                for (lane, value) in unpack(column, &one).into_iter().enumerate() {
                    output[lane * LANES + index] = value;
                }
            }
        }

        #[inline(never)]
        #[target_feature(enable = $features)]
        fn butterflies(low: &mut [Scalars], high: &mut [Scalars], twiddle: &Scalars) {
            for (low, high) in low.iter_mut().zip(high) {
                let twisted = carry(multiply(&carry(*high), twiddle));
                for limb in 0..LIMBS {
                    // Each limb of 2p borrows from the next, so that only the highest difference can
                    // be negative. The carries will make up for that.
                    let borrowed = u64::from(limb + 1 < LIMBS) << LIMB_BITS;
                    let twice_p = 2 * MODULUS[limb] + borrowed - u64::from(limb > 0);
                    high[limb] = sub(add(low[limb], repeat(twice_p)), twisted[limb]);
                    low[limb] = add(low[limb], twisted[limb]);
                }
            }
        }

        /// The same integers, with all limbs but the highest cut to their width.
        #[inline]
        #[target_feature(enable = $features)]
        fn carry(mut limbs: Scalars) -> Scalars {
            for limb in 1..LIMBS {
                limbs[limb] =
                    add(limbs[limb], shift_right(limbs[limb - 1], repeat(LIMB_BITS as u64)));
                limbs[limb - 1] = and(limbs[limb - 1], repeat(LIMB_MASK));
            }
            limbs
        }

        /// The scalars' Montgomery forms, in limbs. The transform is linear, so it can work on those.
        #[inline]
        #[target_feature(enable = $features)]
        fn pack(scalars: &[Scalar; LANES]) -> Scalars {
            let words = scalars.map(|scalar| blst_fr::from(scalar).l);
            let words: [Register; 4] = std::array::from_fn(|word| cast(words.map(|own| own[word])));
            let mut limbs = [repeat(0); LIMBS];
            for (index, limb) in limbs.iter_mut().enumerate() {
                let (word, shift) = (index * LIMB_BITS / 64, (index * LIMB_BITS % 64) as u64);
                let next = words.get(word + 1).copied().unwrap_or(repeat(0));
                let bits = xor(
                    shift_right(words[word], repeat(shift)),
                    shift_left(next, repeat(64 - shift)),
                );
                *limb = and(bits, repeat(LIMB_MASK));
            }
            limbs
        }

        /// The inverse of `pack`, for integers of any size below R. `one` is R modulo p.
        #[inline]
        #[target_feature(enable = $features)]
        fn unpack(scalars: &Scalars, one: &Scalars) -> [Scalar; LANES] {
            let below_twice_p = carry(multiply(&carry(*scalars), one));
            // Adding R - p carries beyond the highest limb just if p must be taken off.
            let mut less_p = below_twice_p;
            for limb in 0..LIMBS {
                less_p[limb] =
                    add(less_p[limb], repeat(LIMB_MASK - MODULUS[limb] + u64::from(limb == 0)));
            }
            let less_p = carry(less_p);
            let has_carried = shift_right(less_p[LIMBS - 1], repeat(LIMB_BITS as u64));
            let choice = and(sub(repeat(0), has_carried), repeat(LIMB_MASK));

            let mut words = [repeat(0); 5];
            for (index, (&kept, less_p)) in below_twice_p.iter().zip(less_p).enumerate() {
                let limb = xor(kept, and(xor(kept, less_p), choice));
                let (word, shift) = (index * LIMB_BITS / 64, (index * LIMB_BITS % 64) as u64);
                words[word] = xor(words[word], shift_left(limb, repeat(shift)));
                words[word + 1] = xor(words[word + 1], shift_right(limb, repeat(64 - shift)));
            }
            let [a, b, c, d, _]: [[u64; LANES]; 5] = cast(words);
            std::array::from_fn(|lane| blst_fr { l: [a[lane], b[lane], c[lane], d[lane]] }.into())
        }
    };
}

pub(super) use define_kernel;
