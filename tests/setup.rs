//! Presignatures without a dealer, and without a batch.

use serde_json::json;

use crate::harness::{figure, points, run, uclab};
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
        assert!(point["caveats"].to_string().contains("semi-honest"));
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
fn a_pcf_serves_any_index_and_the_real_one_is_marked() {
    let scenario = "protocol = 'tbbs'\nrealize.prep = 'pcf'\nparams = { n = 3, t = 2 }\nsweep.realize.pcf = ['vdlpn', 'ideal']\n\
        request = [{ index = 1_000_000_000_000 }, { signers = [2, 3] }]";
    let both = points(scenario);
    assert!(both.iter().all(|point| valid_signatures(&point["runs"][0]) == 2));
    assert_eq!([&both[0]["ideal"], &both[1]["ideal"]], [&json!(["setup"]), &json!(["pcf"])]);
    let checked = uclab(&[("s.toml", scenario)], &["check", "s.toml"]).text();
    assert!(checked.contains("insecure") && checked.contains("GB"), "{checked}");
}
