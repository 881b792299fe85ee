//! Follows the tour and the how-to pages word for word, in an empty folder.

use std::path::Path;
use std::process::Command;

use crate::harness::{UCLAB, code_blocks, finish, folder_with};

/// Saves each file that `page` shows, under the name in its first line, and runs all of its commands.
/// Returns what they printed.
fn follow(page: &str) -> String {
    let blocks = [code_blocks(page, "toml"), code_blocks(page, "csv")].concat();
    let files = Vec::from_iter(
        blocks
            .iter()
            .map(|text| (text.lines().next().unwrap().strip_prefix("# ").unwrap(), text.as_str())),
    );
    let folder = folder_with(&files);
    let binaries = Path::new(UCLAB).parent().unwrap().display();
    let mut shell = Command::new("sh");
    shell.current_dir(&folder).env("PATH", format!("{binaries}:{}", env!("PATH")));
    finish(shell.args(["-e", "-c", &code_blocks(page, "sh").concat()])).text()
}

#[track_caller]
fn assert_shows(printed: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(printed.contains(phrase), "{phrase} is missing from:\n{printed}");
    }
}

#[test]
fn the_tour_swaps_a_functionality_and_catches_a_cheater() {
    let printed = follow("docs/tour.md");
    let ideal = ["traffic: setup, storage.", "traffic: storage."];
    assert_shows(&printed, &[&ideal[..], &["signature-verifies", "not distinguished"]].concat());
}

#[test]
fn the_guide_to_latency_compares_two_protocols_on_a_matrix() {
    assert_shows(&follow("docs/latency.md"), &["interactive", "critical path"]);
}

#[test]
fn the_guide_to_faults_meets_its_expectations() {
    assert_shows(
        &follow("docs/faults.md"),
        &["stalled", "malformed-message", "The adversary won", "no violation"],
    );
}
