use blstrs::Scalar;
use rand_core::CryptoRng;
use subtle::{Choice, ConditionallySelectable};
use zeroize::Zeroize;

use super::Generator;
use super::prg::{Ciphers, Node, control_mask};

/// One party's share of a point function.
#[derive(Clone)]
pub struct Key {
    /// Public, and no part of the encoding: both parties derive it.
    pub(super) generator: Generator,
    /// Its control bit says which of the two keys this is.
    root: Node,
    /// Per level, for the left and the right child. They differ in the control bit alone.
    corrections: Vec<[Node; 2]>,
    output_correction: Scalar,
}

impl Key {
    /// The largest depth: a domain has at most 2^32 positions.
    pub const MAX_DEPTH: u32 = 32;

    /// Shares the function on `0..2^depth` that is `payload` at `position`.
    ///
    /// # Panics
    /// If `position` lies outside the domain or `depth` exceeds [`Self::MAX_DEPTH`].
    pub fn pair(
        generator: Generator,
        depth: u32,
        position: u64,
        payload: &Scalar,
        rng: &mut impl CryptoRng,
    ) -> [Self; 2] {
        assert!(depth <= Self::MAX_DEPTH && position >> depth == 0);
        let roots: [Node; 2] = [0, 1].map(|side| {
            (Node::from(rng.next_u64()) << 64 | Node::from(rng.next_u64())) & !1 | side
        });
        // On the path to `position` the two control bits differ; off it the nodes are equal.
        let mut path = roots;
        let ciphers = Ciphers::new(&generator);
        let mut corrections = Vec::with_capacity(depth as usize);
        for level in (0..depth).rev() {
            let right = Node::from(position >> level & 1);
            let pick = |[l, r]: [Node; 2], right: Node| l ^ ((l ^ r) & control_mask(right));
            let children = path.map(|node| [ciphers.child(node, 0), ciphers.child(node, 1)]);
            let difference = [0, 1].map(|side| children[0][side] ^ children[1][side]);
            let seed = pick(difference, right ^ 1) & !1;
            let correction =
                [seed | (difference[0] ^ right ^ 1) & 1, seed | (difference[1] ^ right) & 1];
            path = [0, 1].map(|party| {
                pick(children[party], right) ^ (pick(correction, right) & control_mask(path[party]))
            });
            corrections.push(correction);
        }
        let missing = payload - ciphers.convert(path[0]) + ciphers.convert(path[1]);
        let second_corrects = Choice::from((path[1] & 1) as u8);
        let output_correction = Scalar::conditional_select(&missing, &-missing, second_corrects);
        roots.map(|root| Self {
            generator,
            root,
            corrections: corrections.clone(),
            output_correction,
        })
    }

    pub(super) fn from_root(generator: Generator, root: Node) -> Self {
        Self { generator, root, corrections: Vec::new(), output_correction: Scalar::default() }
    }

    pub(super) fn push(&mut self, correction: [Node; 2]) {
        self.corrections.push(correction);
    }

    pub(super) fn with_output_correction(mut self, correction: Scalar) -> Self {
        self.output_correction = correction;
        self
    }

    /// The domain is `0..2^depth`.
    pub fn depth(&self) -> u32 {
        self.corrections.len() as u32
    }

    /// This key's share of the function at one position.
    pub fn at(&self, position: usize) -> Scalar {
        let ciphers = Ciphers::new(&self.generator);
        let leaf = self.node(self.depth(), position, |node, side| ciphers.child(node, side));
        let value =
            ciphers.convert(leaf) + self.output_correction * Scalar::from((leaf & 1) as u64);
        if self.negates() { -value } else { value }
    }

    /// The length of an encoded key.
    pub fn encoded_len(depth: u32) -> usize {
        16 + 4 + 32 + 16 * depth as usize
    }

    /// Appends the key to `bytes`.
    pub fn encode(&self, bytes: &mut Vec<u8>) {
        let right_bits =
            self.corrections.iter().rev().fold(0, |bits, [_, right]| bits << 1 | *right as u32 & 1);
        bytes.extend(self.root.to_le_bytes());
        bytes.extend(right_bits.to_le_bytes());
        bytes.extend(self.output_correction.to_bytes_le());
        bytes.extend(self.corrections.iter().flat_map(|[left, _]| left.to_le_bytes()));
    }

    /// Reads what [`Self::encode`] wrote.
    pub fn decode(generator: Generator, bytes: &[u8]) -> Option<Self> {
        let (root, rest) = bytes.split_first_chunk()?;
        let (right_bits, rest) = rest.split_first_chunk()?;
        let (output_correction, rest) = rest.split_first_chunk()?;
        let (lefts, []) = rest.as_chunks() else { return None };
        if lefts.len() > Self::MAX_DEPTH as usize {
            return None;
        }
        let right_bits = Node::from(u32::from_le_bytes(*right_bits));
        let lefts = lefts.iter().map(|left| Node::from_le_bytes(*left)).enumerate();
        Some(Self {
            generator,
            root: Node::from_le_bytes(*root),
            corrections: lefts.map(|(i, left)| [left, left & !1 | right_bits >> i & 1]).collect(),
            output_correction: Scalar::from_bytes_le(output_correction).into_option()?,
        })
    }

    /// The node number `index` among those `level` steps below the root, where `child` is this
    /// key's generator.
    pub(super) fn node(
        &self,
        level: u32,
        index: usize,
        child: impl Fn(Node, usize) -> Node,
    ) -> Node {
        let steps = self.corrections.iter().zip((0..level).rev());
        steps.fold(self.root, |node, (correction, shift)| {
            let side = index >> shift & 1;
            child(node, side) ^ (correction[side] & control_mask(node))
        })
    }

    /// The second key's leaves count negatively.
    pub(super) fn negates(&self) -> bool {
        self.root & 1 == 1
    }

    pub(super) fn corrections(&self) -> &[[Node; 2]] {
        &self.corrections
    }

    pub(super) fn output_correction(&self) -> Scalar {
        self.output_correction
    }
}

impl Drop for Key {
    fn drop(&mut self) {
        // Both parties know the corrections.
        self.root.zeroize();
    }
}
