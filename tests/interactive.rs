//! DKL+23 with its extensions, the multiplier and the baseline.

use ark_bls12_381::{Bls12_381, G1Affine, G2Affine};
use ark_ec::AffineRepr;
use ark_ec::pairing::Pairing;
use serde_json::json;

use crate::harness::{figure, items, points, run};
use crate::oracle::{point, scalar, valid_signatures};

#[test]
fn dkl23_takes_two_round_trips_where_the_others_take_one() {
    let points = points(
        r#"
        protocol = "dkl23"
        params = { n = 4, t = 3, batch = 16 }
        realize = { keygen = "ideal", base_ot = "ideal" }
        network = { model = "flow", rtt = "146us", bandwidth = "unlimited" }
        compute.mode = "free"
        case = [
            { name = "4", sweep.params.blind = ["none", "partial", "strong"] },
            { name = "4 with two", params.t = 2, params.profile = "paper" },
            { name = "2", protocol = "tbbs", sweep.params.blind = ["none", "partial"] },
            { name = "2 alone", protocol = "bbs" },
        ]
        "#,
    );
    for point in &points {
        let rounds: u64 = point["case"].as_str().unwrap()[..1].parse().unwrap();
        assert_eq!(
            ["rounds", "latency_ns"].map(|key| figure(point, "sign", key)),
            [rounds, rounds * 73_000]
        );
    }
}

#[test]
fn every_realization_variant_and_blindness_signs() {
    let points = points(
        r#"
        protocol = "dkl23"
        params = { n = 3, t = 2, signers = [3, 1], attributes = 3, hidden = 2, signatures = 2, batch = 16 }
        compute.mode = "free"
        sweep.params.variant = ["bbs+", "lean"]
        case = [
            { name = "real", sweep.params.blind = ["none", "partial", "strong"] },
            { name = "low", realize = { base_ot = "ideal", broadcast = "ideal" }, params.blind = "strong" },
            { name = "middle", realize = { ot = "ideal", commit = "ideal" }, params.blind = "strong" },
            { name = "high", realize = { mul = "ideal", zero = "ideal", zk = "ideal" }, params.blind = "strong" },
            { name = "alone", params = { t = 1, signers = [2] } },
            { name = "vouched", params = { blind = "partial", authorities = [0, 3] }, sweep.protocol = ["dkl23", "tbbs"] },
            { name = "none hidden", protocol = "tbbs", params = { blind = "partial", hidden = 0 } },
            { name = "plain", protocol = "bbs" },
        ]
        "#,
    );
    assert!(points.iter().all(|point| valid_signatures(&point["runs"][0]) == 2));
    assert_eq!(points[0]["ideal"], json!([]));
}

#[test]
fn one_multiplication_is_two_messages_of_the_papers_size() {
    let points = points("protocol = 'mul'\nsweep.params.profile = ['paper', 'hardened']");
    for point in &points {
        assert_eq!(["rounds", "messages"].map(|key| figure(point, "multiply", key)), [2, 2]);
        assert_eq!(point["runs"][0]["artifacts"]["correct_products"], 1);
    }
    // Table 6.2 gives 306,739 bits per party.
    let ratio = figure(&points[0], "multiply", "bytes") as f64 / (2.0 * 306_739.0 / 8.0);
    assert!((0.9..1.1).contains(&ratio), "{ratio}");
    for (point, caveat) in points.iter().zip(["whose proof has a gap", "is unproved"]) {
        assert!(point["caveats"].to_string().contains(caveat), "{}", point["caveats"]);
    }
}

/// The number of a run's evaluations of the VRF, each of which must be the one for its input.
pub fn valid_evaluations(run: &serde_json::Value) -> usize {
    let (key, g2) = (point::<G2Affine>(&run["artifacts"]["public_key"]), G2Affine::generator());
    let evaluations = items(&run["artifacts"]["evaluations"]);
    for evaluation in evaluations {
        let left = Bls12_381::pairing(
            point::<G1Affine>(&evaluation["proof"]),
            g2 * scalar(&evaluation["input"]) + key,
        );
        assert_eq!(left, Bls12_381::pairing(G1Affine::generator(), g2));
    }
    evaluations.len()
}

#[test]
fn the_vrf_proof_is_the_one_for_the_clients_input() {
    let points = points("protocol = 'vrf'\nparams = { n = 3, t = 2, evaluations = 2 }");
    assert_eq!(valid_evaluations(&points[0]["runs"][0]), 2);
    let [first, second] = [0, 1].map(|k| &points[0]["runs"][0]["artifacts"]["evaluations"][k]);
    assert_ne!(first["value"], second["value"]);
    assert_eq!(figure(&points[0], "evaluate", "rounds"), 4);
}

#[test]
fn cloud_presets_place_parties_by_region() {
    let points = points(
        r#"
        protocol = "tbbs"
        realize = { keygen = "ideal", prep = "ideal" }
        network = { preset = "dkl23-wan", bandwidth = "unlimited" }
        compute.mode = "free"
        case = [
            { name = "paper", sweep.params.t = [2, 5, 6, 12, 13] },
            { name = "own", network = { preset = "cloud", servers = ["us-west1"] } },
        ]
        "#,
    );
    let ms =
        Vec::from_iter(points.iter().map(|point| figure(point, "sign", "latency_ns") / 1_000_000));
    // The paper's two steps: the west coast at 6, and Europe at 13.
    assert!(ms[0] == 0 && ms[1] < 35 && ms[2] > 50 && ms[3] == ms[2] && ms[4] > 85, "{ms:?}");
    assert_eq!(ms[5], ms[2]);
}

#[test]
fn scripted_requests_overlap_and_choose_their_signers_and_messages() {
    for protocol in ["tbbs", "dkl23"] {
        let points = points(&format!(
            r#"
            protocol = "{protocol}"
            params = {{ n = 3, t = 2 }}
            realize.keygen = "ideal"
            compute.mode = "free"
            request = [
                {{ index = 9, messages = [258] }},
                {{ at = "1us", signers = [2, 3] }},
                {{ to.2.messages = [1] }},
            ]
            "#
        ));
        let run = &points[0]["runs"][0];
        assert_eq!(valid_signatures(run), 2);
        assert_eq!(run["artifacts"]["signatures"][0]["messages"][0], format!("{:064x}", 258));
        let signing =
            Vec::from_iter(items(&run["phases"]).iter().filter(|phase| phase["name"] == "sign"));
        assert!(signing[1]["cpu_ns"].get("3").is_some() && signing[0]["cpu_ns"].get("3").is_none());
        assert_eq!(signing[2]["outcome"], if protocol == "tbbs" { "abort" } else { "stalled" });
    }
}

const PRESIGNING: &str =
    "protocol = 'dkl23'\nparams.n = 3\nparams.t = 2\nparams.presign = 'ahead'\n";

#[test]
fn with_presigning_a_signature_takes_two_rounds_simulated_and_live() {
    let cases = "case = [
        { name = 'variants', sweep.params.variant = ['bbs+', 'lean'] },
        { name = 'blind', params.blind = 'partial' },
        { name = 'three messages', realize.mul = 'dkls19' },
        { name = 'live', network.model = 'live' },
    ]";
    for point in points(&format!("{PRESIGNING}params.signatures = 2\n{cases}")) {
        assert_eq!(figure(&point, "sign", "rounds"), 2);
        assert!(figure(&point, "sign", "bytes") < figure(&point, "presign", "bytes") / 10);
        assert_eq!(valid_signatures(&point["runs"][0]), 2);
    }
    run(PRESIGNING, &["--set", "params.blind=strong"]).refused_with("not there yet");
}

#[test]
fn a_presignature_serves_one_request_of_its_own_signers() {
    let requests = "request = [{ index = 0 }, { index = 0 }, { signers = [1, 3] }]";
    let point = &points(&format!("{PRESIGNING}{requests}"))[0];
    let run = &point["runs"][0];
    assert_eq!(run["aborts"][0]["check"], "signature-id-fresh");
    let signing = items(&run["phases"]).iter().filter(|phase| phase["name"] == "sign");
    let succeeded = signing.filter(|phase| phase["outcome"] == "success");
    assert_eq!(Vec::from_iter(succeeded.map(|phase| &phase["rounds"])), [2, 4]);
    assert_eq!(valid_signatures(run), 2);
}
