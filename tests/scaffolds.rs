//! `uclab new`, the schema and completions.

use std::path::Path;
use std::process::Command;

use crate::harness::{built_in_protocols, command, finish, folder_with, read, repository};
use crate::released::released;

#[test]
fn a_new_scenario_is_valid_for_every_protocol_and_overwrites_nothing() {
    let folder = folder_with(&[]);
    for name in built_in_protocols() {
        command(&folder, &format!("new {name}.toml --protocol {name}")).text();
        command(&folder, &format!("check {name}.toml")).text();
    }
    command(&folder, "new p.toml --protocol process").text();
    command(&folder, "check p.toml").refused_with("no command to run");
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
    passes_the_tutorial(&home);
    assert!(cargo_run(&home, "run dealer.toml").contains("server 1 knows the whole key"));
    assert!(cargo_run(&home, "distinguish dealer.toml").contains("simulator-never-fails"));
    let formatted =
        Command::new(env!("CARGO")).args(["fmt", "--check"]).current_dir(&home).status();
    assert!(formatted.unwrap().success());
    assert!(read(&home, "clippy.toml").contains("tokio::select"));
}

#[test]
#[ignore = "it builds a crate of its own"]
fn the_crate_that_version_0_1_1_wrote_still_does() {
    let stored = |name| read(released("0.1.1/crate"), name);
    let uclab = repository().join("scenarios").display().to_string();
    let folder = folder_with(&[
        ("Cargo.toml", &stored("Cargo.toml.in").replace("../../../../scenarios", &uclab)),
        ("src/main.rs", &stored("src/main.rs")),
        ("toss.toml", &stored("toss.toml")),
        ("attack.toml", &stored("attack.toml")),
    ]);
    passes_the_tutorial(folder.path());
}

/// It has an attack of its own on a bundled protocol, as the manual describes.
#[test]
#[ignore = "it builds a crate of its own"]
fn a_crate_adds_an_attack_to_a_bundled_protocol() {
    let program = r#"
        use uclab::runtime::adversary::{Adversary, Packet, Port};
        use uclab::runtime::registry::Attack;

        struct Mute;

        impl Adversary for Mute {
            fn intercept(&mut self, port: &mut Port, packet: Packet) {
                if packet.header().name != "partial-signature" {
                    port.send(packet);
                }
            }
        }

        fn main() -> std::process::ExitCode {
            let mute = Attack::new("mute", "Never answers a request", |_| Ok(Box::new(Mute)));
            uclab::main(uclab::registry().with_attack("tbbs", mute))
        }"#;
    let scenario =
        "protocol = 'tbbs'\nrealize.prep = 'dealt'\nadversary = { corrupt = [2], attack = 'mute' }";
    let folder = folder_with(&[]);
    command(&folder, "new --crate attacker").text();
    let home = folder.path().join("attacker");
    std::fs::write(home.join("src/main.rs"), program).unwrap();
    std::fs::write(home.join("s.toml"), scenario).unwrap();
    assert!(cargo_run(&home, "list tbbs").contains("Never answers a request"));
    assert!(cargo_run(&home, "run s.toml").contains("client waits for partial-signature from 2"));
}

fn passes_the_tutorial(home: &Path) {
    for line in [
        "run toss.toml attack.toml",
        "distinguish toss.toml attack.toml",
        "explore toss.toml --set explore.trials=50",
    ] {
        assert!(cargo_run(home, line).contains("toss.toml"));
    }
}

/// Builds the crate in `home`, and returns what it prints for the arguments in `line`.
fn cargo_run(home: &Path, line: &str) -> String {
    // The same versions, so that nothing has to be fetched.
    if !home.join("Cargo.lock").exists() {
        std::fs::copy(repository().join("Cargo.lock"), home.join("Cargo.lock")).unwrap();
    }
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["run", "--offline", "--quiet", "--config=profile.dev.debug=false"]);
    // All of these crates then share one quick build of uclab.
    cargo.args([r#"--config=profile.dev.package."*".opt-level=0"#, "--"]);
    cargo.env("CARGO_TARGET_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("outside"));
    finish(cargo.args(line.split(' ')).current_dir(home)).text()
}
