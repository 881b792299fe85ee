//! The published code under the commands that a user would try.

use std::process::Command;

use serde_json::Value;

/// The JSON of a command that must succeed.
fn uclab(line: &str) -> Value {
    let output = Command::new(env!("CARGO_BIN_EXE_uclab-baselines"))
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .args(line.split(' ').chain(["--json"]))
        .output()
        .unwrap();
    assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

/// The rounds, messages, bytes and milliseconds of the first point's phase called `name`, on links
/// that add nothing but their delay. All of the file's expectations must hold as well.
fn costs(scenario: &str, name: &str) -> [u64; 4] {
    let bare = "--set network.model=flow --set compute.mode=free";
    let results = uclab(&format!("run scenarios/{scenario}.toml {bare}"));
    let phases = results["points"][0]["runs"][0]["phases"].as_array().unwrap();
    let phase = phases.iter().find(|phase| phase["name"] == name).unwrap();
    let figure = |key: &str| phase[key].as_u64().unwrap();
    [figure("rounds"), figure("messages"), figure("bytes"), figure("latency_ns") / 1_000_000]
}

/// The sizes are those of the format that the crate's book gives.
#[test]
fn frost_takes_two_round_trips_and_the_bytes_of_its_format() {
    let (length, header, element, message) = (8, 5, 32, 32);
    let commitments = header + 2 * element;
    let package = header + 1 + 3 * (element + commitments) + 1 + message;
    let per_signer = 3 * length + commitments + package + element;
    assert_eq!(costs("frost", "sign"), [4, 4 * 3, 3 * per_signer, 200]);
}

#[test]
fn cggmp21_takes_its_three_rounds_and_an_echo() {
    let (tag, length, hash, scalar, point, security) = (4, 8, 32, 32, 65, 48);
    // The crate does not compress points. It writes the curve's name before each point and scalar,
    // and one nonce in hexadecimal.
    let curve = length + "secp256k1".len() as u64 + length;
    let opening = (length + security) + length + 4 * (curve + point) + (length + 2 * security);
    let per_pair = 5 * tag + 2 * hash + opening + 2 * (curve + scalar);
    assert_eq!(costs("cggmp21", "run"), [4, 5 * 20, 20 * per_pair, 200]);
}

#[test]
fn keys_from_cggmp21_give_valid_ecdsa_signatures() {
    let results = uclab("run scenarios/key-generation.toml");
    assert_eq!(results["points"].as_array().unwrap().len(), 6);
}

#[test]
fn both_run_live_and_under_a_workload_with_their_computation_measured() {
    for (protocol, phase) in [("zf-frost", "sign"), ("cggmp21-keygen", "run")] {
        let run = |keys: &str| {
            let mut results =
                uclab(&format!("run tests/small.toml --set protocol={protocol} {keys}"));
            results["points"][0]["runs"][0]["phases"].as_array_mut().unwrap().pop().unwrap()
        };
        let live = run("--set network.model=live");
        assert!(live["name"] == phase && live["rounds"] == 4, "{live}");
        let loaded = run("--set workload.concurrency=2 --set workload.duration=100ms");
        assert!(loaded["load"]["completed"].as_u64() > Some(1), "{loaded}");
        assert!(loaded["cpu_ns"]["1"].as_u64() > Some(100_000), "{loaded}");
    }
}

#[test]
fn the_search_finds_nothing_in_either() {
    for protocol in ["zf-frost", "cggmp21-keygen"] {
        uclab(&format!(
            "explore tests/small.toml --set protocol={protocol} --set explore.trials=150"
        ));
    }
}
