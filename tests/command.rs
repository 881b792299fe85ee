//! Points, expectations, exit statuses and the other commands.

use serde_json::json;

use crate::harness::{items, points, run, uclab};

const EXCHANGE: &str = "protocol = 'all-to-all'\ncompute.mode = 'free'\n";

#[test]
fn points_are_cases_times_the_sweep_and_later_layers_win() {
    let scenario = format!(
        "{EXCHANGE}
        params = {{ n = 2, size = 1, rounds = 1 }}
        network = {{ preset = 'wan', bandwidth = '5Mbps' }}
        case = [{{ name = 'b', params.size = 2, params.n = 9 }}, {{ name = 'a' }}]
        [sweep]
        'params.rounds' = [3, 2]
        params.n = {{ from = 2, to = 5, factor = 2 }}"
    );
    let summary = |flags: &[&str]| {
        let points = run(&scenario, &[&["--json"], flags].concat()).points();
        let network = ["network.rtt", "network.bandwidth"].map(|key| &points[0]["settings"][key]);
        assert_eq!(network, ["100ms", "5Mbps"]);
        let line = |point: &serde_json::Value| {
            let values = ["size", "rounds", "n"]
                .map(|key| point["settings"][format!("params.{key}")].to_string());
            format!("{}{}", point["case"].as_str().unwrap(), values.concat())
        };
        Vec::from_iter(points.iter().map(line)).join(" ")
    };
    assert_eq!(summary(&[]), "b232 b234 b222 b224 a132 a134 a122 a124");
    assert_eq!(summary(&["--set", "params.n=3", "--set", "params.size=7"]), "b733 b723 a733 a723");
    assert_eq!(summary(&["--set", "params.n=3", "--set", "sweep.params.rounds=[1]"]), "b213 a113");
}

#[test]
fn a_key_is_ignored_by_the_protocols_that_do_not_know_it() {
    let points = points(
        "params = { size = 5, batch = 16 }
        realize.keygen = 'ideal'
        sweep.protocol = ['tbbs', 'all-to-all']",
    );
    let has = |point: usize, key| points[point]["settings"].get(key).is_some();
    assert!(has(0, "params.batch") && !has(0, "params.size"));
    assert!(has(1, "params.size") && !has(1, "realize.keygen"));
}

#[test]
fn an_abort_is_a_result_until_something_expects_otherwise() {
    let cheat = format!(
        "{EXCHANGE}adversary = {{ corrupt = [1], rule = [{{ action = 'truncate', to = 2 }}] }}\n"
    );
    for (more, flags, status) in [
        ("", &[][..], 0),
        ("", &["--strict"], 1),
        ("expect.outcome = 'success'", &[], 1),
        ("expect = { check = 'malformed-message', party = 2, culprit = '1' }", &[], 0),
        ("expect = { check = 'malformed-message', party = 3 }", &[], 1),
        ("expect.culprit = 'none'", &[], 1),
        ("", &["--set", "adversary.rule.1.nth=2"], 1),
    ] {
        let finished = run(&format!("{cheat}{more}"), flags);
        assert_eq!(finished.status, status, "{more} {flags:?}: {}", finished.stderr);
        assert_eq!(finished.stderr.starts_with("failed: s.toml:"), status == 1);
        assert!(finished.stdout.contains("| exchange |"));
    }
}

#[test]
fn several_files_give_one_document() {
    let finished = uclab(
        &[("a.toml", EXCHANGE), ("b.toml", EXCHANGE)],
        &["run", "a.toml", "b.toml", "--json"],
    );
    let document = finished.json();
    assert_eq!(
        Vec::from_iter(items(&document["points"]).iter().map(|p| &p["file"])),
        ["a.toml", "b.toml"]
    );
    assert_eq!((&document["format"], &document["points"][0]["case"]), (&json!(1), &json!(null)));
    assert_eq!(document["provenance"]["version"], env!("CARGO_PKG_VERSION"));
    assert_eq!(finished.stderr, "");
}

#[test]
fn check_prints_points_and_memory_without_running() {
    let scenario =
        "protocol = 'tbbs'\nparams = { n = 256, t = 2 }\nsweep.params.batch = [2048, 16777216]";
    let finished = uclab(&[("s.toml", scenario)], &["check", "s.toml"]);
    assert_eq!(finished.status, 0);
    assert!(finished.stdout.contains("with 2 points") && finished.stdout.contains("TiB"));
    let refused = run(scenario, &[]);
    assert!(refused.status == 2 && refused.stderr.contains("of memory"), "{}", refused.stderr);
}

#[test]
fn every_log_line_has_the_virtual_time_and_the_party() {
    let finished = run(
        &format!("{EXCHANGE}network = {{ rtt = '146us', bandwidth = 'unlimited' }}"),
        &["-vvv", "--json"],
    );
    assert_eq!(finished.stderr.lines().filter(|line| line.contains("time=73µs party=")).count(), 6);
    assert!(finished.stderr.lines().all(|line| line.contains("time=") && line.contains("party=")));
    assert_eq!(finished.points().len(), 1);
}

#[test]
fn uclab_cpu_caps_the_instructions_and_changes_no_byte() {
    let scenario = "protocol = 'tbbs'\ncompute.mode = 'free'\nrealize = { keygen = 'ideal', setup = 'distributed' }\n\
        params = { n = 2, batch = 2048, weight = 1 }";
    let folder = crate::harness::folder_with(&[("s.toml", scenario)]);
    let under = |limit: &str| {
        let mut uclab = std::process::Command::new(crate::harness::UCLAB);
        crate::harness::finish(
            uclab.env("UCLAB_CPU", limit).current_dir(&folder).args(["run", "s.toml", "--json"]),
        )
    };
    let (limits, portable) = (["portable", "aes", "avx2", "avx512"], under("portable").points());
    for (position, limit) in limits.into_iter().enumerate() {
        let results = under(limit).json();
        let mut in_use = results["provenance"]["engine"].as_str().unwrap().split('+');
        assert!(in_use.all(|own| limits[..=position].contains(&own)), "{limit}");
        assert_eq!(results["points"][0], portable[0], "{limit}");
    }
    under("sse").refused_with("UCLAB_CPU");
}
