//! What the machine takes for the operations that everything else is made of.

use std::hint::black_box;

use aes::cipher::{BlockCipherEncrypt, KeyInit};
use blstrs::{Bls12, G1Affine, G1Projective, G2Affine, G2Prepared, G2Projective};
use group::Group;
use pairing::{MillerLoopResult, MultiMillerLoop};

use crate::harness::{Reference, time_each};

pub fn aes_block() -> Reference {
    const BLOCKS: usize = 1024;
    let (cipher, mut blocks) = (aes::Aes128::new(&[1; 16].into()), [Default::default(); BLOCKS]);
    let sample = move || {
        let batch = time_each(1000, || cipher.encrypt_blocks(black_box(&mut blocks)));
        batch.as_nanos() as f64 / BLOCKS as f64
    };
    Reference { name: "one AES block".into(), sample: Box::new(sample) }
}

pub fn pairing_check() -> Reference {
    let g1 = G1Affine::from(G1Projective::generator());
    let g2 = G2Prepared::from(G2Affine::from(G2Projective::generator()));
    let check = move || Bls12::multi_miller_loop(&[(&g1, &g2), (&g1, &g2)]).final_exponentiation();
    let sample = move || time_each(10, &check).as_nanos() as f64;
    Reference { name: "a two-pairing check".into(), sample: Box::new(sample) }
}
