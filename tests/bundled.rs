//! The bundled scenarios, and the docs that describe the product.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::harness::{items, read, repository, uclab};

fn listing() -> Value {
    uclab(&[], &["list", "--json"]).json()
}

fn names(list: &Value) -> Vec<&str> {
    items(list).iter().map(|item| item["name"].as_str().unwrap()).collect()
}

/// A scenario that takes long names its small form in a comment: `# Quick: --set KEY=VALUE ...`.
fn small_forms(folder: &str, command: &str) -> Vec<Value> {
    let (listing, mut points) = (listing(), Vec::new());
    for name in names(&listing["scenarios"]).into_iter().filter(|name| name.starts_with(folder)) {
        let text = read(repository(), &format!("scenarios/{name}.toml"));
        assert!(text.lines().any(|line| line == "format = 1"), "{name}");
        let quick = text.lines().filter_map(|line| line.strip_prefix("# Quick:"));
        uclab(&[], &["check", name]).text();
        let arguments =
            [command, name, "--json"].into_iter().chain(quick.flat_map(str::split_whitespace));
        for point in uclab(&[], &Vec::from_iter(arguments)).points() {
            let keys = point["settings"].as_object().unwrap();
            let mut expected = keys.iter().filter(|(key, _)| key.starts_with("expect."));
            // That nothing is found says little, unless the outcome is expected too.
            assert!(expected.any(|(_, value)| *value != json!([])), "{name} expects nothing");
            points.push(point);
        }
    }
    assert!(!points.is_empty());
    points
}

#[test]
fn every_bundled_scenario_has_a_name_of_its_own_and_a_folder_that_is_tested() {
    let (listing, mut short_names) = (listing(), BTreeSet::new());
    for (folder, name) in
        names(&listing["scenarios"]).iter().filter_map(|name| name.split_once('/'))
    {
        assert!(short_names.insert(name), "{name} has a namesake");
        assert!(["latency", "compare", "faults", "attacks", "papers", "uc"].contains(&folder));
    }
}

#[test]
fn small_forms_of_the_measurements_meet_their_expectations() {
    small_forms("latency/", "run");
    small_forms("compare/", "run");
}

#[test]
fn faults_and_attacks_meet_their_expectations_and_trip_every_skippable_check() {
    let points = [small_forms("faults/", "run"), small_forms("attacks/", "run")].concat();
    let aborts =
        points.iter().flat_map(|point| items(&point["runs"])).flat_map(|run| items(&run["aborts"]));
    let tripped = Vec::from_iter(aborts.map(|abort| &abort["check"]));
    for check in
        items(&listing()["protocols"]).iter().flat_map(|protocol| items(&protocol["checks"]))
    {
        let name = &check["name"];
        assert!(
            check["skippable"] == false || tripped.contains(&name),
            "no bundled scenario trips {name}"
        );
    }
}

#[test]
fn every_layer_has_sound_scenarios_that_are_not_distinguished_and_a_weakened_one_that_is() {
    let points = small_forms("uc/", "distinguish");
    for layer in
        items(&listing()["protocols"]).iter().flat_map(|protocol| names(&protocol["layers"]))
    {
        let own = points.iter().filter(|point| point["settings"]["distinguish.layer"] == layer);
        let verdicts = BTreeSet::from_iter(own.map(|point| point["verdict"].as_str().unwrap()));
        assert_eq!(verdicts, ["distinguished", "not-distinguished"].into(), "{layer}");
    }
}

#[test]
fn the_manual_names_every_scenario_key() {
    let manual = read(repository(), "docs/scenarios.md");
    for key in names(&listing()["keys"]) {
        let name = key.trim_end_matches(".STEP").rsplit('.').next().unwrap();
        assert!(manual.contains(&format!("| `{name}`")), "docs/scenarios.md lacks {key}");
    }
}

/// `UCLAB_BLESS=1 cargo test reference` rewrites the page.
#[test]
fn the_reference_is_what_the_registry_declares() {
    let mut page =
        "# Reference\n\nThis page is the output of `uclab list`; a test keeps it so.\n\n"
            .to_owned();
    page += &uclab(&[], &["list"]).stdout;
    for protocol in names(&listing()["protocols"]) {
        page += &format!("\n## {}\n", uclab(&[], &["list", protocol]).stdout.trim_end());
    }
    if std::env::var_os("UCLAB_BLESS").is_some() {
        std::fs::write(repository().join("docs/reference.md"), &page).unwrap();
    }
    assert!(
        read(repository(), "docs/reference.md") == page,
        "run `UCLAB_BLESS=1 cargo test reference`"
    );
}
