use blstrs::Scalar;
use rand_core::CryptoRng;
use subtle::{Choice, ConditionallySelectable};
use zeroize::Zeroize;

use super::prg::{self, Node, control_mask};

/// One party's share of a point function.
#[derive(Clone)]
pub struct Key {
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
        let mut corrections = Vec::with_capacity(depth as usize);
        for level in (0..depth).rev() {
            let right = Node::from(position >> level & 1);
            let pick = |[l, r]: [Node; 2], right: Node| l ^ ((l ^ r) & control_mask(right));
            let children = path.map(|node| [prg::child(node, 0), prg::child(node, 1)]);
            let difference = [0, 1].map(|side| children[0][side] ^ children[1][side]);
            let seed = pick(difference, right ^ 1) & !1;
            let correction =
                [seed | (difference[0] ^ right ^ 1) & 1, seed | (difference[1] ^ right) & 1];
            path = [0, 1].map(|party| {
                pick(children[party], right) ^ (pick(correction, right) & control_mask(path[party]))
            });
            corrections.push(correction);
        }
        let missing = payload - prg::convert(path[0]) + prg::convert(path[1]);
        let second_corrects = Choice::from((path[1] & 1) as u8);
        let output_correction = Scalar::conditional_select(&missing, &-missing, second_corrects);
        roots.map(|root| Self { root, corrections: corrections.clone(), output_correction })
    }

    pub(super) fn from_root(root: Node) -> Self {
        Self { root, corrections: Vec::new(), output_correction: Scalar::default() }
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
        let leaf = self.node(self.depth(), position);
        let value = prg::convert(leaf) + self.output_correction * Scalar::from((leaf & 1) as u64);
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
    pub fn decode(bytes: &[u8]) -> Option<Self> {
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
            root: Node::from_le_bytes(*root),
            corrections: lefts.map(|(i, left)| [left, left & !1 | right_bits >> i & 1]).collect(),
            output_correction: Scalar::from_bytes_le(output_correction).into_option()?,
        })
    }

    /// The node number `index` among those `level` steps below the root.
    pub(super) fn node(&self, level: u32, index: usize) -> Node {
        let steps = self.corrections.iter().zip((0..level).rev());
        steps.fold(self.root, |node, (correction, shift)| {
            let side = index >> shift & 1;
            prg::child(node, side) ^ (correction[side] & control_mask(node))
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
