//! Programs as parties. These are shell scripts, so that they need nothing to be installed.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};

use crate::harness::{
    Finished, UCLAB, code_blocks, command, figure, folder_with, items, phase, read,
};

const OUTPUT: &str = r#"echo '{"type": "output"}'"#;
const BURN: &str = "i=0; while [ $i -lt 50000 ]; do i=$((i + 1)); done";

/// The manual's example, in which each party sends one byte to the next.
fn greeting() -> String {
    code_blocks("docs/programs.md", "sh").remove(0)
}

fn folder(script: &str, keys: &str) -> tempfile::TempDir {
    let scenario = format!("protocol = 'process'\nparams.command = ['sh', 'p.sh']\n{keys}");
    folder_with(&[("here/s.toml", &scenario), ("here/p.sh", script)])
}

fn run(script: &str, keys: &str) -> Finished {
    command(folder(script, keys), "run here/s.toml --allow-exec --json")
}

fn first_run(script: &str, keys: &str) -> Value {
    run(script, keys).points()[0]["runs"][0].take()
}

/// The error, without the breaks between its lines.
#[track_caller]
fn failure(finished: &Finished) -> String {
    assert_eq!(finished.status, 2, "{}", finished.stderr);
    Vec::from_iter(finished.stderr.split_whitespace().filter(|word| *word != "│")).join(" ")
}

/// Waits until each process whose number is in the file `pids` has ended.
fn await_end(folder: &Path) {
    let is_alive = |pid: &str| {
        let state = Command::new("ps").args(["-o", "stat=", "-p", pid]).output().unwrap().stdout;
        !matches!(state.trim_ascii().first(), None | Some(b'Z'))
    };
    let pids = read(folder, "here/pids");
    assert!(!pids.is_empty());
    wait_until(|| !pids.split_whitespace().any(is_alive));
}

#[track_caller]
fn wait_until(holds: impl Fn() -> bool) {
    let mut tries = (0..3000).inspect(|_| std::thread::sleep(Duration::from_millis(10)));
    assert!(tries.any(|_| holds()), "it never came to be");
}

#[test]
fn the_manuals_script_runs_with_its_rounds_bytes_and_outputs() {
    let keys = "params.n = 30\ncompute.mode = 'free'\nnetwork = { model = 'flow', rtt = '100ms' }";
    let point = &run(&greeting(), keys).points()[0];
    let figures = ["rounds", "messages", "bytes"].map(|key| figure(point, "run", key));
    assert_eq!((figures, figure(point, "run", "latency_ns") / 1_000_000), ([1, 30, 30], 50));
    let message = json!({ "type": "message", "from": "30", "name": "hello", "data": "2a" });
    assert_eq!(point["runs"][0]["artifacts"]["outputs"]["1"], message);
}

#[test]
fn nothing_starts_without_the_flag() {
    let folder = folder(&format!("touch started; {}", greeting()), "");
    for line in ["run here/s.toml", "explore here/s.toml", "calibrate here/s.toml", "run here"] {
        command(&folder, line).refused_with("--allow-exec");
    }
    command(&folder, "check here/s.toml").text();
    assert!(!folder.path().join("here/started").exists());
    command(&folder, "run here/s.toml --allow-exec --out saved").text();
    command(&folder, "replay saved").refused_with("--allow-exec");
    command(&folder, "replay saved --allow-exec").text();
}

#[test]
fn a_program_that_fails_ends_the_run_with_its_last_words_and_leaves_no_process() {
    let send = r#"'{"type": "send", "to": 2, "name": "a", "data": "00"}'"#;
    for (script, cause) in [
        ("exit 7".to_owned(), "exit status: 7"),
        ("read -r start; kill -9 $$".to_owned(), "signal: 9"),
        ("sleep 100".to_owned(), "did not read its input within"),
        ("read -r start; sleep 100".to_owned(), "did not end its turn within"),
        ("read -r start; yes ''".to_owned(), "did not end its turn within"),
        (format!("read -r start; yes {send}"), "more than 500 messages"),
        ("read -r start; echo hello; sleep 100".to_owned(), "wrote `hello`"),
        ("read -r start; printf '\\377\\n'; sleep 100".to_owned(), "cannot use"),
    ] {
        let script = format!("sleep 100 & echo $$ $! >> pids; echo last words >&2; {script}");
        let folder = folder(&script, "params.patience = '2s'\nparams.max_messages = 500");
        let error = failure(&command(&folder, "run here/s.toml --allow-exec"));
        assert!(error.contains(cause) && error.contains("last words"), "{script}: {error}");
        await_end(folder.path());
    }
}

#[test]
fn a_line_without_an_end_is_not_read_for_ever() {
    let error = failure(&run("read -r start; cat /dev/zero", ""));
    assert!(error.contains("more than 128 MiB"), "{error}");
}

#[test]
fn no_program_outlives_a_killed_uclab() {
    let folder = folder("sleep 100 & echo $$ $! > pid; mv pid pids; read -r start; sleep 100", "");
    let mut uclab = Command::new(UCLAB);
    uclab.current_dir(&folder).args(["run", "here/s.toml", "--allow-exec"]).stderr(Stdio::null());
    let mut uclab = uclab.spawn().unwrap();
    wait_until(|| folder.path().join("here/pids").exists());
    uclab.kill().unwrap();
    uclab.wait().unwrap();
    await_end(folder.path());
}

#[test]
#[cfg(target_os = "linux")]
fn computation_is_charged_even_in_a_child_but_neither_start_up_nor_sleep() {
    let cpu = |script: String| {
        let run = first_run(&format!("{script}; {OUTPUT}"), "params.n = 1");
        run["phases"][0]["cpu_ns"]["1"].as_u64().unwrap()
    };
    let busy = cpu(format!("read -r start; {BURN}"));
    assert!(cpu(format!("read -r start; ({BURN})")) > busy / 5);
    assert!(cpu(format!("{BURN}; read -r start")) < busy / 5);
    assert!(cpu("read -r start; sleep 0.5".to_owned()) < busy / 5);
}

#[test]
fn a_programs_own_clock_and_its_timeouts_count_in_virtual_time() {
    let script = r#"read -r start
        echo '{"type": "wait", "timeout_ns": 60000000000, "cpu_ns": 1000000000000}'; read -r line
        echo '{"type": "output", "cpu_ns": 1005000000000, "value": '"$line"'}'"#;
    let run = first_run(script, "params.n = 1\ncompute.scale = 2");
    assert_eq!(run["phases"][0]["latency_ns"].as_u64().unwrap() / 1_000_000_000, 60 + 2 * 5);
    assert_eq!(run["artifacts"]["outputs"]["1"], json!({ "type": "timeout" }));
}

#[test]
fn rules_and_faults_reach_programs_and_their_aborts_are_results() {
    let rule = "adversary.corrupt = [1]\n\
        adversary.rule = [{ message = 'hello', action = 'tamper', offset = 0 }]";
    assert_eq!(first_run(&greeting(), rule)["artifacts"]["outputs"]["2"]["data"], "2b");

    let down = first_run(&greeting(), "fault = [{ kind = 'down', parties = [1], at = '0s' }]");
    assert!(down["outcome"] == "stalled" && down["waiting"][0]["party"] == "2", "{down}");

    let script = r#"read -r start; echo '{"type": "abort", "check": "own", "culprit": "2"}'"#;
    let aborted = first_run(script, "expect = { check = 'own', culprit = 2 }");
    assert_eq!(items(&aborted["aborts"]).len(), 3);
}

#[test]
fn programs_run_live_under_a_workload_and_in_a_search() {
    let live = first_run(&greeting(), "network = { model = 'live', rtt = '20ms' }");
    assert_eq!(live["artifacts"]["outputs"]["2"]["from"], "1");
    assert!(live["phases"][0]["latency_ns"].as_u64() > Some(10_000_000), "{live}");
    let error =
        failure(&run("read -r start; echo last words >&2; exit 3", "network.model = 'live'"));
    assert!(error.contains("the program of party") && error.contains("last words"), "{error}");

    let workload = "workload = { rate = 10, duration = '1s', arrivals = 'constant' }";
    assert_eq!(phase(&run(&greeting(), workload).points()[0], "load")["load"]["completed"], 10);

    let folder = folder(&greeting(), "explore.trials = 20");
    command(&folder, "explore here/s.toml --allow-exec").text();
}

#[test]
fn results_of_an_edited_program_do_not_join_those_of_the_old_one() {
    let (folder, line) = (folder(&greeting(), ""), "run here/s.toml --allow-exec --out saved");
    command(&folder, line).text();
    command(&folder, line).text();
    std::fs::write(folder.path().join("here/p.sh"), greeting().replace("2a", "2a2a")).unwrap();
    assert_eq!(command(&folder, line).status, 2);
}
