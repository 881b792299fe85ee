//! The examples under the commands that a user would try.

use std::process::Command;

/// Whether the command succeeds, and all that it prints.
fn uclab(line: &str) -> (bool, String) {
    let output = Command::new(env!("CARGO_BIN_EXE_uclab-examples"))
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .args(line.split(' '))
        .output()
        .unwrap();
    let text = [output.stdout, output.stderr].concat();
    (output.status.success(), String::from_utf8(text).unwrap())
}

fn printed(line: &str) -> String {
    let (succeeded, text) = uclab(line);
    assert!(succeeded, "{line}: {text}");
    text
}

#[test]
fn pedpop_runs_under_three_protocols_and_brings_its_caveat() {
    let text = printed("run scenarios/pedpop.toml");
    assert!(text.contains("a server can bias the key"), "{text}");
}

#[test]
fn frost_runs_in_scripts_under_load_live_and_with_a_cheater() {
    assert!(printed("run scenarios/frost.toml").contains("share-verifies"));
}

#[test]
fn the_search_finds_nothing() {
    assert!(printed("explore scenarios/explore.toml").contains("frost"));
}

#[test]
fn every_protocol_with_a_key_lists_the_realization_and_its_checks() {
    for protocol in ["tbbs", "dkl23", "vrf", "dkls19", "frost"] {
        let text = printed(&format!("list {protocol} --json"));
        assert!(
            text.contains("\"pedpop\"") && text.contains("share-matches"),
            "{protocol}"
        );
    }
    assert!(!printed("list mul --json").contains("pedpop"));
}

#[test]
fn a_key_that_only_another_realization_reads_is_refused() {
    let (succeeded, text) = uclab("check scenarios/explore.toml --set realize.zk=ideal");
    assert!(!succeeded && text.contains("no effect"), "{text}");
}

#[test]
fn a_verdict_on_the_bundled_key_generation_does_not_pass_for_one_on_pedpop() {
    let (succeeded, text) =
        uclab("distinguish scenarios/explore.toml --set distinguish.layer=keygen");
    assert!(!succeeded && text.contains("has no simulator"), "{text}");
}
