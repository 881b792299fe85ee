use aes::Aes128;
use aes::cipher::{BlockCipherEncrypt, KeyInit};

use crate::Transcript;

/// The tweakable correlation-robust hash `P(P(x) xor tweak) xor P(x)` of Guo, Katz, Wang and Yu,
/// where P is AES under a key of its own for each session.
pub struct BlockHash(Aes128);

impl BlockHash {
    /// `context` must name the session and the use.
    pub fn new(context: &Transcript) -> Self {
        Self(Aes128::new(&context.digest().as_chunks::<16>().0[0].into()))
    }

    /// `width` blocks for each input in turn. A block's tweak is its position in the result.
    pub fn stretch(&self, inputs: impl IntoIterator<Item = u128>, width: usize) -> Vec<u128> {
        let inner = self.permute(inputs);
        let repeated = || inner.iter().flat_map(|&block| std::iter::repeat_n(block, width));
        let mut outer = self.permute(repeated().zip(0..).map(|(block, tweak)| block ^ tweak));
        outer.iter_mut().zip(repeated()).for_each(|(outer, inner)| *outer ^= inner);
        outer
    }

    fn permute(&self, inputs: impl IntoIterator<Item = u128>) -> Vec<u128> {
        let mut blocks = Vec::from_iter(inputs.into_iter().map(|block| block.to_le_bytes().into()));
        self.0.encrypt_blocks(&mut blocks);
        blocks.into_iter().map(|block| u128::from_le_bytes(block.into())).collect()
    }
}
