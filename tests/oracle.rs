//! Verifies artifacts with the crate bbs_plus on arkworks, which shares no code with uclab.

use ark_bls12_381::{Bls12_381, Fr, G1Affine, G2Affine};
use ark_ec::AffineRepr;
use ark_ff::PrimeField;
use ark_serialize::CanonicalDeserialize;
use bbs_plus::prelude::*;
use serde_json::Value;

use crate::harness::items;

fn bytes(hex: &Value) -> Vec<u8> {
    hex::decode(hex.as_str().unwrap()).unwrap()
}

pub fn point<P: CanonicalDeserialize>(hex: &Value) -> P {
    P::deserialize_compressed(&bytes(hex)[..]).unwrap()
}

pub fn scalar(hex: &Value) -> Fr {
    Fr::from_be_bytes_mod_order(&bytes(hex))
}

pub fn verifies(artifacts: &Value, signature: &Value) -> bool {
    let key = PublicKeyG2::<Bls12_381>(point(&artifacts["public_key"]));
    let mut h: Vec<G1Affine> = items(&artifacts["generators"]).iter().map(point).collect();
    let (g1, g2) = (G1Affine::generator(), G2Affine::generator());
    let messages: Vec<Fr> = items(&signature["messages"]).iter().map(scalar).collect();
    let (a, e) = (point(&signature["a"]), scalar(&signature["e"]));
    let verdict = match signature.get("s") {
        Some(s) => {
            let params = SignatureParamsG1 { g1, g2, h_0: h.remove(0), h };
            SignatureG1 { A: a, e, s: scalar(s) }.verify(&messages, key, params)
        }
        None => Signature23G1 { A: a, e }.verify(&messages, key, SignatureParams23G1 { g1, g2, h }),
    };
    verdict.is_ok()
}

/// The number of a run's signatures, all of which must be valid.
#[track_caller]
pub fn valid_signatures(run: &Value) -> usize {
    let artifacts = &run["artifacts"];
    let signatures = artifacts.get("signatures").map_or(&[][..], items);
    assert!(signatures.iter().all(|signature| verifies(artifacts, signature)));
    signatures.len()
}
