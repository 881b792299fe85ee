//! What the machine takes for the operations that everything else is made of.

use std::hint::black_box;

use aes::cipher::{BlockCipherEncrypt, KeyInit};
use blstrs::{Bls12, G1Affine, G1Projective, G2Affine, G2Prepared, G2Projective};
use group::Group;
use pairing::{MillerLoopResult, MultiMillerLoop};

use crate::harness::{Figures, time_each};

pub const AES_BLOCK: &str = "floor/block of the aes crate";
pub const PAIRING_CHECK: &str = "floor/two-pairing check";

pub fn measure(figures: &mut Figures) {
    const BLOCKS: u32 = 1024;
    let (cipher, mut blocks) =
        (aes::Aes128::new(&[1; 16].into()), [Default::default(); BLOCKS as usize]);
    figures.measure_reference(AES_BLOCK, BLOCKS, || {
        time_each(100, || cipher.encrypt_blocks(black_box(&mut blocks)))
    });

    let g1 = G1Affine::from(G1Projective::generator());
    let g2 = G2Prepared::from(G2Affine::from(G2Projective::generator()));
    figures.measure_reference(PAIRING_CHECK, 1, || {
        time_each(10, || Bls12::multi_miller_loop(&[(&g1, &g2), (&g1, &g2)]).final_exponentiation())
    });
}
