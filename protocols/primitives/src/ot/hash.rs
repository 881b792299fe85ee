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
        let mut inner = Vec::from_iter(inputs);
        self.permute(&mut inner);
        let mut outer = Vec::with_capacity(inner.len() * width);
        for &block in &inner {
            let first = outer.len();
            outer.extend((first..first + width).map(|tweak| block ^ tweak as u128));
        }
        self.permute(&mut outer);
        for (outputs, block) in outer.chunks_mut(width.max(1)).zip(inner) {
            outputs.iter_mut().for_each(|output| *output ^= block);
        }
        outer
    }

    fn permute(&self, blocks: &mut [u128]) {
        blocks.iter_mut().for_each(|block| *block = block.to_le());
        let bytes: &mut [[u8; 16]] = bytemuck::cast_slice_mut(blocks);
        self.0.encrypt_blocks(aes::Block::cast_slice_from_core_mut(bytes));
        blocks.iter_mut().for_each(|block| *block = u128::from_le(*block));
    }
}
