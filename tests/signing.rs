use serde_json::json;

use crate::harness::{figure, items, phase, points, run};
use crate::oracle::{valid_signatures, verifies};

#[test]
fn every_realization_signs_for_every_signer_set() {
    let points = points(
        r#"
        protocol = "tbbs"
        params = { n = 4, t = 2, attributes = 3, signatures = 2, batch = 16 }
        compute.mode = "free"
        [sweep]
        realize.keygen = ["dkg", "ideal"]
        realize.prep = ["pcg", "ideal", "dealt"]
        params.signers = [[1, 2], [1, 3], [4, 1], [2, 3], [2, 4], [3, 4]]
        "#,
    );
    assert_eq!(points.len(), 36);
    for point in &points {
        assert_eq!(valid_signatures(&point["runs"][0]), 2);
        let setting = |key| point["settings"][key].as_str().unwrap();
        let mut ideal = vec![if setting("realize.prep") == "pcg" { "setup" } else { "prep" }];
        if setting("realize.keygen") == "ideal" {
            ideal.insert(0, "keygen");
        }
        assert_eq!(point["ideal"], json!(ideal));
        assert_eq!(figure(point, "keygen", "bytes") == 0, setting("realize.keygen") == "ideal");
    }
}

#[test]
fn every_variant_noise_and_form_signs() {
    let points = points(
        r#"
        protocol = "tbbs"
        params = { n = 3, attributes = 2, batch = 32 }
        compute.mode = "free"
        [sweep]
        params.t = [1, 2, 3]
        params.variant = ["bbs+", "lean"]
        params.noise = ["regular", "uniform"]
        params.receiver = ["client", "signers"]
        "#,
    );
    for point in &points {
        let (settings, run) = (&point["settings"], &point["runs"][0]);
        assert_eq!(valid_signatures(run), 1);
        let has_s = settings["params.variant"] == "bbs+";
        assert_eq!(run["artifacts"]["signatures"][0].get("s").is_some(), has_s);
        assert_eq!(items(&run["artifacts"]["generators"]).len(), 2 + usize::from(has_s));
        let caveats = items(&point["caveats"]);
        assert_eq!(caveats[0], "toy parameters: a batch below 2048");
        assert_eq!(caveats.len(), 1 + usize::from(settings["params.blame"] == true));

        let t = settings["params.t"].as_u64().unwrap();
        let partial = 48 + 2 * 32 + 1 + 32 * u64::from(has_s);
        let request = 8 + (8 + 2 * t) + (8 + 2 * 32);
        let expected = match settings["params.receiver"] == "client" {
            true => [2, 2 * t, t * (request + partial)],
            false => [u64::from(t > 1), t * (t - 1), t * (t - 1) * partial],
        };
        assert_eq!(["rounds", "messages", "bytes"].map(|key| figure(point, "sign", key)), expected);
    }
}

#[test]
fn thirty_dealt_signers_report_the_four_spans() {
    let point = &points(
        r#"
        protocol = "tbbs"
        params.t = 30
        realize = { prep = "dealt", keygen = "ideal" }
        "#,
    )[0];
    let (artifacts, sign) = (&point["runs"][0]["artifacts"], phase(point, "sign"));
    let spans = sign["spans"].as_object().unwrap();
    assert_eq!(Vec::from_iter(spans.keys()), ["adapt", "sign", "reconstruct", "verify"]);
    assert!(spans.values().all(|time| time.as_u64() > Some(0)));
    assert_eq!(sign["cpu_ns"].as_object().unwrap().len(), 31);

    let mut signature = artifacts["signatures"][0].clone();
    assert!(verifies(artifacts, &signature));
    signature["messages"][0] = signature["e"].clone();
    assert!(!verifies(artifacts, &signature));
}

#[test]
fn equal_seeds_give_equal_bytes() {
    let scenario = r#"
        protocol = "tbbs"
        runs = 3
        params = { n = 3, t = 2, batch = 16, signatures = 2 }
        network = { preset = "wan", jitter = "20ms" }
        compute.mode = "free"
    "#;
    let first = run(scenario, &["--json", "--jobs", "1"]);
    assert_eq!(first.stdout, run(scenario, &["--json", "--jobs", "3"]).stdout);

    let column = |flags: &[&str], key: &str| {
        let points = run(scenario, &[&["--json"], flags].concat()).points();
        Vec::from_iter(items(&points[0]["runs"]).iter().map(|run| run[key].clone()))
    };
    let hashes = column(&[], "trace_hash");
    assert_eq!(hashes, column(&["--set", "compute.mode=measured"], "trace_hash"));
    let others = column(&["--set", "seed=2"], "trace_hash");
    assert!(hashes[0] != hashes[1] && hashes.iter().all(|hash| !others.contains(hash)));
    assert!(column(&[], "seed").iter().all(|seed| seed.as_u64().unwrap() < 1 << 53));
}

#[test]
fn swapping_a_block_leaves_the_other_values_alone() {
    let points = points(
        r#"
        protocol = "tbbs"
        params.batch = 16
        compute.mode = "free"
        sweep = { "realize.zk" = ["fischlin", "ideal"], "realize.commit" = ["hash", "ideal"] }
        "#,
    );
    let artifacts = &points[0]["runs"][0]["artifacts"];
    assert!(points.iter().all(|point| point["runs"][0]["artifacts"] == *artifacts));
}
