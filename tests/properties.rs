//! What holds for random scenarios of every protocol.

use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::RngSeed;
use serde_json::Value;

use crate::harness::{Finished, built_in_protocols, command, folder_with, items, uclab};
use crate::oracle::valid_signatures;

/// Each protocol, with the keys that keep its runs short.
const PROTOCOLS: &[(&str, &str)] = &[
    ("tbbs", "params.n = 3\nparams.t = 2\nparams.batch = 16\nrealize.prep = 'dealt'"),
    ("tbbs", "params.n = 2\nparams.batch = 16\nparams.compression = 2"),
    ("dkl23", "params.n = 3\nparams.t = 2\nrealize.ot = 'ideal'"),
    ("bbs", ""),
    ("vrf", "params.n = 2\nrealize.mul = 'ideal'"),
    ("dkls19", "params.n = 3\nparams.t = 2\nrealize.mul = 'ideal'"),
    ("mul", ""),
    ("all-to-all", ""),
    ("constant", ""),
];

/// Keys with values other than their defaults, each of which shows in a run if it has an effect.
const KEYS: &[&str] = &[
    "params.attributes = 2",
    "params.authorities = [1]",
    "params.blind = 'partial'",
    "params.evaluations = 2",
    "params.header = 'h'",
    "params.hidden = 0",
    "params.noise = 'uniform'",
    "params.pcf_depth = 2",
    "params.presign = 'ahead'",
    "params.products = 2",
    "params.profile = 'paper'",
    "params.refresh = 1",
    "params.rounds = 2",
    "params.service = '2ms'",
    "params.signatures = 2",
    "params.suite = 'shake-256'",
    "params.texts = ['t']",
    "params.variant = 'ietf'",
    "params.weight = 2",
    "realize.base_ot = 'ideal'",
    "realize.broadcast = 'ideal'",
    "realize.commit = 'ideal'",
    "realize.inv = 'ideal'",
    "realize.key_proofs = 'ideal'",
    "realize.keygen = 'ideal'",
    "realize.pcf = 'vdlpn'",
    "realize.zero = 'ideal'",
    "realize.zk = 'ideal'",
    "network.connections = 'cold'",
    "network.transport = 'tcp'",
    "network.rtt = '3ms'",
    "compute.scale = 2",
    "compute.sync = '1ms'",
];

const LOAD: &str =
    "workload = { rate = 50, arrivals = 'constant', duration = '400ms', retries = 0 }";

fn scenario(protocol: (&str, &str), keys: &[&str]) -> String {
    format!(
        "protocol = '{}'\ncompute.mode = 'free'\n{}\n{}",
        protocol.0,
        protocol.1,
        keys.join("\n")
    )
}

fn run(text: &str) -> Finished {
    uclab(&[("s.toml", text)], &["run", "s.toml", "--json"])
}

/// Those of `keys` that the protocol accepts, when they are added one by one.
fn accepted<'a>(protocol: (&str, &str), keys: &[&'a str]) -> Vec<&'a str> {
    let mut kept = Vec::new();
    for key in keys {
        kept.push(*key);
        if uclab(&[("s.toml", &scenario(protocol, &kept))], &["check", "s.toml"]).status != 0 {
            kept.pop();
        }
    }
    kept
}

/// How many results of `run` an independent implementation verifies, and how many were asked for.
fn verified_and_asked(settings: &Value, run: &Value) -> Option<[u64; 2]> {
    let of_load = items(&run["phases"]).iter().find_map(|phase| phase["load"]["requests"].as_u64());
    let verified = match settings["protocol"].as_str().unwrap() {
        "dkls19" => crate::ecdsa::accepted(run),
        "tbbs" | "dkl23" | "bbs" if settings["params.variant"] == "ietf" => {
            crate::ietf::accepted(settings, run)
        }
        "tbbs" | "dkl23" | "bbs" => valid_signatures(run),
        "vrf" => crate::interactive::valid_evaluations(run),
        "mul" => {
            let [count, products] = ["params.multiplications", "params.products"]
                .map(|key| settings[key].as_u64().unwrap());
            return Some([
                run["artifacts"]["correct_products"].as_u64().unwrap(),
                of_load.unwrap_or(count) * products,
            ]);
        }
        _ => return None,
    };
    let scripted =
        settings["params.signatures"].as_u64().or(settings["params.evaluations"].as_u64());
    Some([verified as u64, of_load.or(scripted).unwrap()])
}

#[test]
fn the_properties_cover_every_protocol() {
    for protocol in built_in_protocols() {
        assert!(PROTOCOLS.iter().any(|(name, _)| protocol == *name), "{protocol}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 45, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 0,
        ..Default::default()
    })]

    #[test]
    fn a_key_that_is_accepted_changes_the_run(
        protocol in select(PROTOCOLS),
        keys in subsequence(KEYS, 8).prop_shuffle(),
    ) {
        let keys = accepted(protocol, &keys);
        let runs = |count: usize| run(&scenario(protocol, &keys[..count])).points()[0]["runs"].take();
        let all = Vec::from_iter((0..=keys.len()).map(runs));
        for (key, pair) in keys.iter().zip(all.windows(2)) {
            prop_assert!(pair[0] != pair[1], "{key} of {keys:?}");
        }
    }

    #[test]
    fn success_means_that_every_request_has_a_verified_result(
        protocol in select(PROTOCOLS),
        mut keys in subsequence(KEYS, 3),
        trouble in subsequence(&[
            LOAD,
            "fault = [{ kind = 'down', parties = [1], at = '100ms', until = '150ms' }]",
            "adversary = { corrupt = [1], rule = [{ action = 'garbage', nth = 5 }] }",
        ], 0..=3),
    ) {
        keys.splice(..0, trouble);
        let finished = run(&scenario(protocol, &accepted(protocol, &keys)));
        let point = &finished.json()["points"][0];
        let run = &point["runs"][0];
        if run["outcome"] == "success" {
            for load in items(&run["phases"]).iter().filter_map(|phase| phase.get("load")) {
                prop_assert_eq!(&load["completed"], &load["requests"]);
            }
            // A corrupt Alice's own share is hers to spoil.
            let is_own_business = protocol.0 == "mul" && point["settings"]["adversary.corrupt"][0] == 1;
            if let Some([verified, asked]) = verified_and_asked(&point["settings"], run) {
                prop_assert!(verified == asked || is_own_business, "{verified} of {asked}");
            }
        }
    }

    #[test]
    fn a_report_has_every_point_that_was_saved(
        cases in prop::collection::vec((select(PROTOCOLS), subsequence(KEYS, 2), any::<bool>()), 2..4),
        format in select(&["markdown", "latex", "svg", "csv"]),
        choice in select(&["", "--x case", "--y bytes"]),
    ) {
        let mut text = String::new();
        for (number, (protocol, mut keys, has_load)) in cases.iter().cloned().enumerate() {
            keys.extend(has_load.then_some(LOAD));
            let keys = scenario(protocol, &accepted(protocol, &keys));
            text += &format!("[[case]]\nname = 'point{number}'\n{keys}\n");
        }
        let folder = folder_with(&[("s.toml", &text)]);
        command(&folder, "run s.toml --out r").text();
        let report = command(&folder, &format!("report r --format {format} {choice}")).text();
        for number in 0..cases.len() {
            prop_assert!(report.contains(&format!("point{number}")), "{report}");
        }
    }
}
