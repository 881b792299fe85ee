//! What earlier releases have stored still opens. `released/` has what each of them wrote.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use serde_json::Value;

use crate::harness::{command, folder_with, items, read, repository, uclab, uclab_in};

const FOLDERS: [&str; 3] = ["0.1.0", "0.1.1/signing", "0.1.1/traced"];

pub fn released(name: &str) -> PathBuf {
    repository().join("tests/released").join(name)
}

fn runs(points: &[Value]) -> Vec<&Value> {
    points.iter().flat_map(|point| items(&point["runs"])).collect()
}

fn stored_points(folder: &str) -> Vec<Value> {
    let results: Value = serde_json::from_str(&read(released(folder), "results.json")).unwrap();
    items(&results["points"]).to_vec()
}

fn on_stored(verb: &str, name: &str, flags: &[&str]) -> crate::harness::Finished {
    uclab(&[], &[&[verb, released(name).to_str().unwrap()], flags].concat())
}

#[test]
fn stored_results_report_whole_and_their_scenarios_run() {
    for folder in FOLDERS {
        let stored = stored_points(folder);
        let flags = ["--x", "case", "--phase", "sign", "--format", "csv"];
        let table = on_stored("report", folder, &flags).text();
        let latency = &items(&runs(&stored)[0]["phases"]).last().unwrap()["latency_ns"];
        assert!(table.contains(&format!(",sign,{latency},")), "{table}");
        assert_eq!(table.lines().count(), 1 + stored.len());
        let again = on_stored("run", &format!("{folder}/resolved/scenario.toml"), &["--json"]);
        assert_eq!(runs(&again.points()).len(), runs(&stored).len());
    }
    on_stored("run", "0.1.1/new.toml", &[]).text();
}

#[test]
fn a_stored_shard_merges() {
    let merged = on_stored("merge", "0.1.0", &["--out", "o", "--json"]).points();
    assert_eq!(runs(&merged), runs(&stored_points("0.1.0")));
}

#[test]
fn stored_traces_are_drawn_and_runs_replay_if_their_protocol_is_the_same() {
    let (scratch, traced) = (folder_with(&[]), released("0.1.1/traced"));
    uclab_in(scratch.path(), &["report", traced.to_str().unwrap(), "--out", "page.html"]).text();
    assert!(read(&scratch, "page.html").contains("class=\"timeline\""));
    let replayed = on_stored("replay", "0.1.1/traced", &["--json"]).points();
    assert_eq!(runs(&replayed), runs(&stored_points("0.1.1/traced")));
    // Key generation has longer proofs since then, and replay does not hide that.
    let changed = on_stored("replay", "0.1.0", &[]);
    assert!(changed.status == 1 && changed.stderr.contains("is not as uclab 0.1.0 recorded it"));
}

#[test]
fn stored_results_are_shown_by_todays_rules() {
    let report = |phase| {
        let flags = ["--x", "case", "--phase", phase, "--format", "markdown"];
        on_stored("report", "0.1.1/signing", &flags).text()
    };
    let cell = |table: String, row: &str| {
        let line = table.lines().find(|line| line.starts_with(&format!("| {row}"))).unwrap();
        line.split('|').nth(2).unwrap().trim().to_owned()
    };
    assert_eq!(cell(report("setup"), "tbbs"), "ideal");
    assert_eq!(cell(report("load"), "exhausted"), "failed");
}

#[test]
fn a_stored_roster_and_its_keys_serve_a_live_run() {
    let scenario = "protocol = 'bbs'\nexpect.outcome = 'success'";
    let (stored, mut roster) =
        (released("0.1.1/live"), read(released("0.1.1/live"), "roster.toml"));
    // Other tests run at the same time, so the ports are free ones.
    let sockets = [(); 5].map(|()| std::net::UdpSocket::bind("127.0.0.1:0").unwrap());
    for (port, socket) in (7400..).zip(sockets) {
        roster = roster.replace(
            &format!("127.0.0.1:{port}\""),
            &format!("{}\"", socket.local_addr().unwrap()),
        );
    }
    let folder = folder_with(&[("s.toml", scenario), ("roster.toml", &roster), ("keys/none", "")]);
    for id in ["coordinator", "1", "client"] {
        let key = format!("keys/{id}.key");
        fs::copy(stored.join(&key), folder.path().join(&key)).unwrap();
        fs::set_permissions(folder.path().join(&key), fs::Permissions::from_mode(0o600)).unwrap();
    }
    let parties = ["1", "client"].map(|id| crate::live::Process::party(&folder, id));
    command(&folder, "run s.toml --roster roster.toml").text();
    parties.into_iter().for_each(|party| drop(party.finish().text()));
}
