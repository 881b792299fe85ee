//! `--out`, resuming, shards, `merge` and `replay`.

use std::fs;
use std::process::Command;

use crate::harness::{UCLAB, command, finish, folder_with, items, read};

const FREE: &str = "protocol = 'all-to-all'\nruns = 3\ncompute.mode = 'free'\nsweep.params.n = [2, 3, 4]\n\
    [network]\nmatrix = 'm.csv'\nservers = ['a', 'b']\njitter = '1ms'\n";
const MATRIX: &str = "rtt,a,b\na,1,20\nb,,1\n";

fn folder() -> tempfile::TempDir {
    folder_with(&[("s.toml", FREE), ("m.csv", MATRIX)])
}

#[test]
fn a_folder_holds_json_csv_and_a_scenario_that_gives_the_same_runs() {
    let folder = folder();
    let printed = command(&folder, "run s.toml --out o --json");
    assert_eq!(read(&folder, "o/results.json"), printed.stdout);
    let table = read(&folder, "o/results.csv");
    let mut table = csv::Reader::from_reader(table.as_bytes());
    let column = table.headers().unwrap().iter().position(|name| name == "latency_ns").unwrap();
    let points = printed.points();
    let latencies = points
        .iter()
        .flat_map(|p| items(&p["runs"]))
        .map(|run| run["phases"][0]["latency_ns"].to_string());
    assert_eq!(
        Vec::from_iter(table.records().map(|row| row.unwrap()[column].to_owned())),
        Vec::from_iter(latencies)
    );
    fs::remove_file(folder.path().join("m.csv")).unwrap();
    let again = command(&folder, "run o/resolved/scenario.toml --json").points();
    assert!(again.iter().map(|p| &p["runs"]).eq(points.iter().map(|p| &p["runs"])));
}

#[test]
fn a_command_that_was_cut_off_in_any_line_resumes_and_keeps_what_it_had_measured() {
    let (folder, line) = (folder(), "run s.toml --set compute.mode=measured --out o --json");
    command(&folder, line).text();
    let journal = read(&folder, "o/runs.jsonl");
    let whole =
        |lines: usize| journal.split_inclusive('\n').take(lines).map(str::len).sum::<usize>();
    for (cut, kept) in [(0, 0), (10, 0), (whole(4) - 1, 3), (whole(4), 4), (whole(9), 9)] {
        fs::write(folder.path().join("o/runs.jsonl"), &journal[..cut]).unwrap();
        fs::remove_file(folder.path().join("o/results.json")).unwrap();
        command(&folder, "report o").refused_with("not finished");
        assert!(
            command(&folder, line).points().iter().all(|point| items(&point["runs"]).len() == 3)
        );
        let resumed = read(&folder, "o/runs.jsonl");
        assert!(resumed.starts_with(&journal[..whole(kept)]) && resumed.lines().count() == 9);
    }
}

#[cfg(unix)]
#[test]
fn a_full_disk_loses_no_finished_run() {
    let folder = folder();
    let limited = "trap '' XFSZ; ulimit -f 4; exec \"$0\" run s.toml --out o";
    finish(Command::new("sh").args(["-c", limited, UCLAB]).current_dir(&folder))
        .refused_with("runs.jsonl");
    let resumed = command(&folder, "run s.toml --out o --json");
    assert!(resumed.stderr.contains("Resuming"), "{}", resumed.stderr);
    assert_eq!(resumed.text(), command(&folder, "run s.toml --json").text());
}

#[test]
fn other_results_and_strangers_files_are_never_overwritten() {
    let folder =
        folder_with(&[("s.toml", FREE), ("m.csv", MATRIX), ("mine/results.csv", "precious")]);
    let results = command(&folder, "run s.toml --out o --json").text();
    command(&folder, "run s.toml --out o --set seed=2").refused_with("another scenario");
    command(&folder, "run s.toml --out o --trace").refused_with("without --trace");
    command(&folder, "run s.toml --out mine").refused_with("results.csv");
    fs::write(folder.path().join("m.csv"), MATRIX.replace("20", "21")).unwrap();
    command(&folder, "run s.toml --out o").refused_with("another scenario");
    assert_eq!(
        [read(&folder, "o/results.json"), read(&folder, "mine/results.csv")],
        [&*results, "precious"]
    );
}

#[test]
fn a_damaged_or_later_file_is_named() {
    let folder = folder();
    command(&folder, "run s.toml --out o").text();
    let (journal, path) = (read(&folder, "o/runs.jsonl"), folder.path().join("o/runs.jsonl"));
    let first = journal.lines().next().unwrap();
    for (line, cause) in [
        ("{", "line 10 is damaged"),
        (first, "repeats a run"),
        (&first.replace("\"seed\":", "\"seed\":1"), "no run of"),
    ] {
        fs::write(&path, format!("{journal}{line}\n")).unwrap();
        command(&folder, "run s.toml --out o").refused_with(cause);
    }
    fs::write(folder.path().join("o/results.json"), r#"{"format": 2}"#).unwrap();
    command(&folder, "report o").refused_with("format 2");
}

#[test]
fn merged_shards_equal_the_whole_and_a_missing_or_doubled_one_is_named() {
    let folder = folder();
    command(&folder, "run s.toml --out whole").text();
    for (shard, out) in [(1, "a"), (2, "a"), (4, "b"), (2, "c")] {
        command(&folder, &format!("run s.toml --shard {shard}/4 --out {out}")).text();
    }
    command(&folder, "merge a b").refused_with("shard 3/4 is missing");
    command(&folder, "report a").refused_with("uclab merge");
    command(&folder, "run s.toml --shard 3/4 --out d --set seed=2").text();
    command(&folder, "merge a b d").refused_with("another scenario");
    command(&folder, "run s.toml --shard 3/4 --out b").text();
    command(&folder, "merge a b c").refused_with("shard 2/4 is doubled");
    command(&folder, "merge b a --out a").text();
    for name in ["results.json", "results.csv"] {
        assert_eq!(read(&folder, &format!("a/{name}")), read(&folder, &format!("whole/{name}")));
    }
    command(&folder, "run s.toml --shard 0/4").refused_with("from 1 to N");
}

#[test]
fn a_measured_run_replays_exactly_and_a_changed_record_does_not() {
    let folder = folder_with(&[]);
    let first =
        command(&folder, "run wan --set params.batch=32 --set params.signatures=2 --out o --json")
            .text();
    assert_eq!(command(&folder, "replay o --json").text(), first);
    let traced = command(&folder, "replay o --trace --out t --json").points();
    for phase in items(&traced[0]["runs"][0]["phases"]) {
        let part = |name: &str| phase["critical_path"][format!("{name}_ns")].as_u64().unwrap();
        assert_eq!(
            ["compute", "propagation", "transmission", "waiting"].map(part).iter().sum::<u64>(),
            phase["latency_ns"]
        );
        assert!(
            phase["name"] != "sign" || (part("propagation"), part("waiting")) == (100_000_000, 0),
            "{phase}"
        );
    }
    let chrome: serde_json::Value =
        serde_json::from_str(&read(&folder, "t/traces/point-1-run-1.json")).unwrap();
    let partials = items(&chrome["traceEvents"])
        .iter()
        .filter(|e| e["name"] == "partial-signature" && e["ph"] == "b");
    assert_eq!(partials.count(), 6);
    let changed = read(&folder, "o/runs.jsonl")
        .replace("\"compute_times_ns\":[", "\"compute_times_ns\":[77777,");
    fs::write(folder.path().join("o/runs.jsonl"), changed).unwrap();
    assert_eq!(command(&folder, "replay o").status, 1);
}

#[cfg(unix)]
#[test]
fn the_slurm_script_runs_its_shard_and_takes_no_text_for_code() {
    let (folder, title) =
        (folder(), "a'b\"\n#SBATCH --x $(touch pwned) `touch pwned`; touch pwned");
    let set = format!("title={}", serde_json::Value::from(title));
    let arguments = ["slurm", "s.toml", "--shards", "2", "--out", "o $HOME", "--set", &set];
    fs::write(
        folder.path().join("job"),
        crate::harness::uclab_in(folder.path(), &arguments).text(),
    )
    .unwrap();
    for task in ["1", "2"] {
        finish(
            Command::new("bash").arg(folder.path().join("job")).env("SLURM_ARRAY_TASK_ID", task),
        )
        .text();
    }
    let points = crate::harness::uclab_in(folder.path(), &["merge", "o $HOME", "--json"]).points();
    assert!(points[0]["settings"]["title"] == title && !folder.path().join("pwned").exists());
}
