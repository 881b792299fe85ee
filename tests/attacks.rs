//! `uclab explore`

use crate::harness::{built_in_protocols, command, folder_with};

const SMALL: &str =
    "protocol = 'tbbs'\n[params]\nn = 3\nt = 2\nsignatures = 2\n[realize]\nprep = 'dealt'\n";

#[test]
fn a_missing_check_is_found_and_shrunk_to_a_scenario_that_shows_it() {
    for (check, damage) in [
        ("signature-verifies", "invalid-signature"),
        ("shares-on-polynomial", "invalid-key-sharing"),
    ] {
        let folder = folder_with(&[("s.toml", SMALL)]);
        let found = command(
            &folder,
            &format!("explore s.toml --set weaken.skip=['{check}'] --set explore.trials=100"),
        );
        assert_eq!(
            (found.status, found.stdout.matches("[[adversary.rule]]").count()),
            (1, 1),
            "{}",
            found.stdout
        );
        let again = folder_with(&[("found.toml", &found.stdout)]);
        let points = command(&again, "run found.toml --json").points();
        assert_eq!(points[0]["runs"][0]["damage"][0], damage);
    }
}

#[test]
fn with_all_checks_a_short_search_of_every_protocol_finds_nothing() {
    let protocols = Vec::from_iter(built_in_protocols().iter().map(|name| format!("'{name}'")));
    let scenario = format!(
        "params = {{ n = 2, batch = 16, profile = 'paper' }}\nexplore.trials = 48\nsweep.protocol = [{}]",
        protocols.join(",")
    );
    for point in command(folder_with(&[("s.toml", &scenario)]), "explore s.toml --json").points() {
        assert!(point["violation"].is_null() && point["trials"] == 48, "{point}");
        let has_checks = point["settings"]["protocol"] != "constant";
        assert!(!has_checks || !point["tripped"].as_object().unwrap().is_empty(), "{point}");
    }
}

#[test]
fn a_search_repeats_whatever_the_number_of_jobs() {
    let folder = folder_with(&[("s.toml", SMALL)]);
    let [one, two] = [1, 2].map(|jobs| {
        command(&folder, &format!("explore s.toml --set explore.trials=20 --jobs {jobs}")).text()
    });
    assert_eq!(one, two);
}

#[test]
fn a_run_with_too_many_messages_to_list_is_not_called_safe() {
    let scenario = "protocol = 'all-to-all'\nparams = { n = 64, rounds = 125 }";
    command(folder_with(&[("s.toml", scenario)]), "explore s.toml")
        .refused_with("too many messages");
}
