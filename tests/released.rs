//! What earlier releases have stored still opens. `released/` has a folder of results from each.

use std::fs;

use serde_json::Value;

use crate::harness::{folder_with, items, read, repository, uclab_in};

fn runs(points: &[Value]) -> Vec<&Value> {
    points.iter().flat_map(|point| items(&point["runs"])).collect()
}

#[test]
fn stored_results_report_replay_and_merge_and_their_scenarios_run() {
    let releases = Vec::from_iter(fs::read_dir(repository().join("tests/released")).unwrap());
    assert!(!releases.is_empty());
    for release in releases {
        let (path, scratch) = (release.unwrap().path(), folder_with(&[]));
        let stored: Value = serde_json::from_str(&read(&path, "results.json")).unwrap();
        let (stored, folder) = (runs(items(&stored["points"])), path.to_str().unwrap());
        let uclab = |arguments: &[&str]| uclab_in(scratch.path(), arguments);

        let table = uclab(&["report", folder, "--x", "case", "--format", "csv"]).text();
        let latency = &items(&stored[0]["phases"]).last().unwrap()["latency_ns"];
        assert!(table.contains(&format!(",sign,{latency},")), "{table}");
        assert_eq!(runs(&uclab(&["replay", folder, "--json"]).points()), stored);
        assert_eq!(runs(&uclab(&["merge", folder, "--out", "o", "--json"]).points()), stored);
        let scenario = format!("{folder}/resolved/scenario.toml");
        assert_eq!(runs(&uclab(&["run", &scenario, "--json"]).points()).len(), stored.len());
    }
}
