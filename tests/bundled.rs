//! The bundled scenarios, and the docs that describe the product.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::harness::{items, uclab};

fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

fn read(path: &str) -> String {
    std::fs::read_to_string(repository(path)).unwrap()
}

fn listing() -> Value {
    uclab(&[], &["list", "--json"]).json()
}

fn names(list: &Value) -> Vec<&str> {
    items(list).iter().map(|item| item["name"].as_str().unwrap()).collect()
}

/// A scenario that takes long names its small form in a comment: `# Quick: --set KEY=VALUE ...`.
#[test]
fn a_small_form_of_every_bundled_scenario_meets_its_expectations() {
    let listing = listing();
    let mut short_names = BTreeSet::new();
    for name in names(&listing["scenarios"]) {
        assert!(short_names.insert(name.rsplit('/').next()), "{name} has a namesake");
        let text = read(&format!("scenarios/{name}.toml"));
        assert!(text.contains("format = 1") && text.contains("expect"), "{name}");
        let quick = text.lines().filter_map(|line| line.strip_prefix("# Quick:"));
        let flags = Vec::from_iter(quick.flat_map(str::split_whitespace));
        for arguments in [vec!["check", name], [vec!["run", name], flags].concat()] {
            let finished = uclab(&[], &arguments);
            assert_eq!(finished.status, 0, "{arguments:?}: {}", finished.stderr);
        }
    }
    assert!(short_names.len() >= 3);
}

#[test]
fn the_manual_names_every_scenario_key() {
    let manual = read("docs/scenarios.md");
    for key in names(&listing()["keys"]) {
        let name = key.rsplit('.').next().unwrap();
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
        std::fs::write(repository("docs/reference.md"), &page).unwrap();
    }
    assert!(read("docs/reference.md") == page, "run `UCLAB_BLESS=1 cargo test reference`");
}
