//! `uclab new`, the schema and completions.

use std::path::Path;
use std::process::Command;

use crate::harness::{command, finish, folder_with, items, read, repository};

#[test]
fn a_new_scenario_is_valid_for_every_protocol_and_overwrites_nothing() {
    let folder = folder_with(&[]);
    for protocol in items(&command(".", "list --json").json()["protocols"]) {
        let name = protocol["name"].as_str().unwrap();
        command(&folder, &format!("new {name}.toml --protocol {name}")).text();
        command(&folder, &format!("check {name}.toml")).text();
    }
    assert_eq!(command(&folder, "run all-to-all.toml --json").points().len(), 2);
    command(&folder, "new tbbs.toml").refused_with("exists");
}

#[test]
fn the_schema_and_the_completions_know_the_registrys_names() {
    let schema = command(".", "schema").json();
    let prep = &schema["properties"]["realize"]["properties"]["prep"];
    assert_eq!(prep["anyOf"][0]["enum"][0], "pcg");
    let rule =
        &schema["properties"]["case"]["items"]["properties"]["adversary"]["properties"]["rule"];
    assert!(
        rule["anyOf"][0]["items"]["properties"]["message"]
            .to_string()
            .contains("partial-signature")
    );
    assert!(command(".", "completions bash").text().contains("--shard"));
}

#[test]
#[ignore = "builds uclab once more"]
fn a_new_crate_builds_outside_the_workspace_and_does_what_the_tutorial_says() {
    let folder = folder_with(&[]);
    command(&folder, "new --crate coin").text();
    let home = folder.path().join("coin");
    assert!(read(&home, "src/main.rs").lines().count() < 200);
    // The same versions, so that nothing has to be fetched.
    std::fs::copy(repository().join("Cargo.lock"), home.join("Cargo.lock")).unwrap();
    for line in [
        "run toss.toml attack.toml",
        "distinguish toss.toml attack.toml",
        "explore toss.toml --set explore.trials=50",
    ] {
        let mut cargo = Command::new(env!("CARGO"));
        cargo
            .args(["run", "--offline", "--quiet", "--config=profile.dev.debug=false", "--"])
            .args(line.split(' '));
        cargo.env("CARGO_TARGET_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("outside"));
        assert!(finish(cargo.current_dir(&home)).text().contains("toss.toml"));
    }
}
