//! Memory estimates against the peak that the operating system reports.

use std::process::{Command, Stdio};

use wait4::Wait4;

use crate::harness::{UCLAB, command, folder_with};

/// The megabytes that `uclab slurm` asks for, and those that the first shard takes.
fn asked_and_taken(scenario: &str, shards: u32, flags: &str) -> [u64; 2] {
    let folder = folder_with(&[("s.toml", scenario)]);
    let script =
        command(&folder, &format!("slurm s.toml --shards {shards} --out o {flags}")).text();
    let asked = script.split_once("--mem=").and_then(|(_, rest)| rest.split_once('M')).unwrap().0;
    let line = format!("run s.toml --jobs=1 --out=o --shard=1/{shards} {flags}");
    let mut shard = Command::new(UCLAB);
    shard.args(line.split_whitespace()).current_dir(&folder).stdout(Stdio::null());
    #[allow(clippy::zombie_processes, reason = "`wait4` waits for it")]
    let ended = shard.spawn().unwrap().wait4().unwrap();
    assert!(ended.status.success());
    [asked.parse().unwrap(), ended.rusage.maxrss >> 20]
}

/// Linux counts the test process's own size in its child's peak, so this runs apart from most tests.
#[test]
#[ignore = "it needs a small test process"]
fn an_estimate_is_of_one_shard_and_within_twice_its_peak() {
    let overloaded = "protocol = 'dkl23'\nparams.n = 2\nnetwork.bandwidth = '10Mbps'\n\
        compute.mode = 'free'\nworkload = { rate = 200, duration = '1s', timeout = '5s' }";
    for (scenario, shards, flags) in [
        (overloaded, 1, ""),
        ("protocol = 'bbs'\nparams.attributes = 64", 1, ""),
        ("protocol = 'all-to-all'\nparams = { n = 50, rounds = 10 }\nruns = 8", 1, "--trace"),
        ("protocol = 'all-to-all'\nsweep.seed = { from = 1, to = 5000 }", 1, ""),
        ("protocol = 'all-to-all'\nruns = 1000000", 50, ""),
    ] {
        let [asked, taken] = asked_and_taken(scenario, shards, flags);
        assert!((taken..=2 * taken).contains(&asked), "{asked} MB for {taken}: {scenario}");
    }
}

#[test]
fn an_array_beyond_slurms_usual_limit_says_so() {
    let folder = folder_with(&[("s.toml", "protocol = 'bbs'\nruns = 5000")]);
    let mentions = |shards| {
        let script = command(&folder, &format!("slurm s.toml --shards {shards} --out o")).text();
        script.contains("MaxArraySize")
    };
    assert_eq!([1000, 1001].map(mentions), [false, true]);
}
