//! Presignatures without a dealer, and without a batch.

use serde_json::json;

use crate::harness::{figure, items, points, run, uclab};
use crate::oracle::valid_signatures;

const DISTRIBUTED: &str = "protocol = 'tbbs'\nrealize.setup = 'distributed'\n";

#[test]
fn nothing_is_ideal_from_key_generation_to_signature_simulated_or_live() {
    let full = points(&format!("{DISTRIBUTED}params = {{ n = 2, variant = 'lean' }}"));
    let live = run(
        &format!("{DISTRIBUTED}params = {{ n = 3, t = 2, weight = 2 }}"),
        &["--live", "--json"],
    )
    .points();
    for point in [&full[0], &live[0]] {
        assert_eq!((&point["ideal"], valid_signatures(&point["runs"][0])), (&json!([]), 1));
        assert!(point["caveats"].to_string().contains("unproved"));
        assert_eq!(
            point["caveats"].to_string().contains("toy"),
            point["settings"]["params.weight"] == 2
        );
    }
}

#[test]
fn the_setups_rounds_and_traffic_grow_with_the_logarithm_of_the_batch() {
    let both = points(&format!(
        "{DISTRIBUTED}params = {{ n = 2, weight = 2 }}\nsweep.params.batch = [256, 4096]"
    ));
    let [[small, large], [few, many]] =
        ["bytes", "rounds"].map(|key| [0, 1].map(|k| figure(&both[k], "setup", key)));
    // Each doubling adds a carry, of two rounds, and a level, of three.
    assert_eq!(many - few, 4 * 5);
    assert!(
        large < small * 3 / 2 && both.iter().all(|point| valid_signatures(&point["runs"][0]) == 1)
    );
}

#[test]
fn two_servers_make_a_full_batch_with_at_most_80_megabytes() {
    let point = &points(&format!("{DISTRIBUTED}params = {{ n = 2, batch = 4096 }}"))[0];
    assert!(figure(point, "setup", "bytes") <= 80_000_000);
    assert_eq!((&point["ideal"], valid_signatures(&point["runs"][0])), (&json!([]), 1));
}

#[test]
fn any_three_of_five_sign_from_it_with_either_noise_and_after_refills_and_a_refresh() {
    let keys = "params = { n = 5, t = 3, batch = 16, compression = 2, weight = 2, refresh = 30 }\n\
        realize.base_ot = 'ideal'\nsweep.params.noise = ['regular', 'uniform']\ncompute.mode = 'free'\n\
        workload = { rate = 40, arrivals = 'constant', duration = '1s', signers = 'random', refill = 'background' }";
    for point in points(&format!("{DISTRIBUTED}{keys}")) {
        assert_eq!(valid_signatures(&point["runs"][0]), 40);
    }
}

#[test]
fn whether_a_changed_correction_passes_says_nothing_about_the_key_and_spoils_nothing() {
    let keys = "runs = 12\nparams = { n = 2, batch = 16, weight = 1 }\nrealize.base_ot = 'ideal'\n\
        adversary = { corrupt = [2], rule = [{ message = 'setup-corrections', nth = 1, action = 'tamper', field = 'values' }] }";
    let point = &points(&format!("{DISTRIBUTED}{keys}"))[0];
    let was_caught = |run: &&serde_json::Value| run["aborts"][0]["check"] == "setup-products";
    let (caught, passed): (Vec<_>, Vec<_>) = items(&point["runs"]).iter().partition(was_caught);
    assert!(!caught.is_empty() && caught.iter().all(|run| run["aborts"][0]["culprit"] == "2"));
    assert!(passed.iter().all(|run| run["outcome"] == "success" && valid_signatures(run) == 1));
}

#[test]
fn the_search_finds_a_cheat_that_spoils_the_batch_only_without_the_check() {
    let explore = |more: &str| {
        let keys = "params = { n = 2, batch = 16, compression = 2, weight = 1, variant = 'lean' }\n\
            realize.keygen = 'ideal'\nrealize.base_ot = 'ideal'\nexplore.trials = 150\n";
        uclab(&[("s.toml", &format!("{DISTRIBUTED}{keys}{more}"))], &["explore", "s.toml"])
    };
    explore("").text();
    let found = explore("weaken.skip = ['setup-products']");
    assert!(found.status == 1 && (found.stdout + &found.stderr).contains("spoilt-batch"));
}

#[test]
fn a_pcf_serves_any_index_and_the_real_one_is_marked() {
    let scenario = "protocol = 'tbbs'\nrealize.prep = 'pcf'\nparams = { n = 3, t = 2 }\nsweep.realize.pcf = ['vdlpn', 'ideal']\n\
        request = [{ index = 1_000_000_000_000 }, { signers = [2, 3] }]";
    let both = points(scenario);
    assert!(both.iter().all(|point| valid_signatures(&point["runs"][0]) == 2));
    assert_eq!([&both[0]["ideal"], &both[1]["ideal"]], [&json!(["setup"]), &json!(["pcf"])]);
    let checked = uclab(&[("s.toml", scenario)], &["check", "s.toml"]).text();
    assert!(checked.contains("insecure") && checked.contains("GB"), "{checked}");
}
