//! DKLs19, and the multipliers under both interactive protocols.

use secp256k1::ecdsa::Signature;
use secp256k1::{Message, PublicKey};
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::harness::{figure, items, points, run};
use crate::oracle::valid_signatures;

const QUICK: &str = "compute.mode = 'free'\nrealize = { keygen = 'ideal', base_ot = 'ideal' }\n";

/// The number of a run's signatures. libsecp256k1 must accept each, which it does only with low s.
#[track_caller]
pub fn accepted(run: &Value) -> usize {
    let bytes = |hex: &Value| hex::decode(hex.as_str().unwrap()).unwrap();
    let key = PublicKey::from_slice(&bytes(&run["artifacts"]["public_key"])).unwrap();
    let signatures = items(&run["artifacts"]["signatures"]);
    for signature in signatures {
        let digest = Message::from_digest(Sha256::digest(bytes(&signature["message"])).into());
        Signature::from_der(&bytes(&signature["der"])).unwrap().verify(digest, &key).unwrap();
    }
    signatures.len()
}

#[test]
fn signatures_verify_for_every_threshold_in_the_papers_rounds() {
    let sweep =
        "sweep = { params.t = { from = 1, to = 9 }, params.profile = ['paper', 'hardened'] }";
    for point in points(&format!("protocol = 'dkls19'\n{QUICK}params.signatures = 2\n{sweep}")) {
        assert_eq!(accepted(&point["runs"][0]), 2);
        let t = point["settings"]["params.t"].as_u64().unwrap();
        let extra = u64::from(point["settings"]["params.profile"] == "hardened");
        let rounds = if t == 1 { 0 } else { u64::from(t.next_power_of_two().ilog2()) + 6 + extra };
        assert_eq!(figure(&point, "sign", "rounds"), rounds, "t = {t}");
    }
}

#[test]
fn any_signers_can_sign_over_real_and_ideal_blocks_and_presigning_leaves_one_round() {
    let params = "params = { n = 4, t = 3, signers = [4, 1, 3], presign = 'ahead' }";
    let sweep = "sweep.realize = { inv = ['tree', 'ideal'], mul = ['dkls19', 'ideal'], commit = ['hash', 'ideal'] }";
    for point in points(&format!("protocol = 'dkls19'\n{params}\n{sweep}")) {
        assert_eq!(accepted(&point["runs"][0]), 1);
        assert_eq!(["rounds", "bytes"].map(|key| figure(&point, "sign", key)), [1, 6 * 32]);
    }
}

#[test]
fn traffic_is_that_of_the_papers() {
    let signing =
        points(&format!("protocol = 'dkls19'\n{QUICK}params = {{ t = 4, profile = 'paper' }}"));
    let per_counterparty = figure(&signing[0], "sign", "bytes") as f64 / 12.0;
    assert!((per_counterparty / 1024.0 / 88.28 - 1.0).abs() < 0.1, "{per_counterparty}");
    let products = points(
        "protocol = 'mul'\nparams.profile = 'paper'\nsweep.realize.mul = ['jl', 'paillier']",
    );
    assert!(products.iter().all(|point| point["ideal"] == serde_json::json!(["modulus"])
        && point["runs"][0]["outcome"] == "success"));
    let [jl, paillier] = [0, 1].map(|k| figure(&products[k], "multiply", "bytes") as f64);
    assert!((jl / 4580.0 - 1.0).abs() < 0.15 && paillier > 1.8 * jl, "{jl} {paillier}");
}

#[test]
fn every_multiplier_works_under_both_protocols() {
    let sweep = "[sweep]\nprotocol = ['dkls19', 'dkl23']\nrealize.mul = ['dkls18', 'dkls19', 'jl', 'paillier', 'ideal']";
    for point in
        points(&format!("{}params.n = 2\n{sweep}", QUICK.replace(" }", ", key_proofs = 'ideal' }")))
    {
        let count =
            if point["settings"]["protocol"] == "dkl23" { valid_signatures } else { accepted };
        assert_eq!(count(&point["runs"][0]), 1, "{}", point["label"]);
    }
    let blind = points(&format!(
        "protocol = 'dkl23'\n{QUICK}params.blind = 'strong'\nsweep.realize.mul = ['dkls19']"
    ));
    assert_eq!(valid_signatures(&blind[0]["runs"][0]), 1);
}

#[test]
fn it_signs_live_but_not_with_test_keys() {
    assert_eq!(
        accepted(&run("protocol = 'dkls19'", &["--live", "--json"]).points()[0]["runs"][0]),
        1
    );
    run("protocol = 'dkls19'\nrealize.mul = 'jl'", &["--live"])
        .refused_with("refuses the bundled test keys");
    run("protocol = 'mul'\nrealize.mul = 'jl'\nparams.keys = 'fresh'", &["--live"])
        .refused_with("modulus check is ideal");
}

#[test]
fn a_copied_pad_is_caught_in_whichever_phase_and_among_whichever_signers() {
    let scenario = "protocol = 'dkls19'\nparams = { n = 3, t = 2, signers = [2, 3], profile = 'paper' }\n\
        adversary = { corrupt = [2], attack = 'copied-pad', rushing = true }\nsweep.params.presign = ['none', 'ahead']";
    for point in points(scenario) {
        let abort = &point["runs"][0]["aborts"][0];
        assert_eq!(
            [&abort["party"], &abort["check"], &abort["culprit"]],
            ["3", "commitment-opens", "2"]
        );
    }
}
