//! Parties as processes, over QUIC on loopback.

use std::net::UdpSocket;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::harness::{UCLAB, command, folder_with, items, phase, points, read, run};
use crate::oracle::valid_signatures;

const TBBS: &str = "protocol = 'tbbs'\nlive.dealer = true\nparams = { n = 2, batch = 16 }\n";
const PAYLOADS: &str = "protocol = 'all-to-all'\nlive.timeout = '3s'\nparams.n = 2\n";

fn live(scenario: &str) -> Value {
    run(scenario, &["--live", "--json"]).points().remove(0)
}

/// All of a run that depends on neither time nor randomness.
fn course(point: &Value) -> Value {
    let run = &point["runs"][0];
    let counts = |phase: &Value| {
        json!(
            ["name", "outcome", "rounds", "messages", "bytes", "stored_bytes"]
                .map(|key| &phase[key])
        )
    };
    let phases = Value::from_iter(items(&run["phases"]).iter().map(counts));
    json!([
        phases,
        point["ideal"],
        run["outcome"],
        run["aborts"],
        run["waiting"],
        run["rule_firings"]
    ])
}

#[test]
fn every_protocol_takes_the_same_course_live_as_simulated() {
    let others =
        ["dkl23", "vrf", "bbs", "mul", "all-to-all"].map(|name| format!("protocol = '{name}'"));
    for scenario in others.iter().map(String::as_str).chain([TBBS]) {
        let (live, simulated) = (live(scenario), points(scenario).remove(0));
        assert_eq!(course(&live), course(&simulated), "{scenario}");
        let artifacts = [&live, &simulated].map(|point| &point["runs"][0]["artifacts"]);
        assert_eq!(artifacts[0].to_string().len(), artifacts[1].to_string().len());
        assert!(
            artifacts[0]["public_key"].is_null()
                || artifacts[0]["public_key"] != artifacts[1]["public_key"]
        );
    }
}

#[test]
fn live_signatures_verify_elsewhere_under_keys_that_no_seed_fixes() {
    let [first, second] = [(); 2].map(|()| live(&format!("{TBBS}network.rtt = '40ms'")));
    assert_eq!(valid_signatures(&first["runs"][0]), 1);
    assert_ne!(
        first["runs"][0]["artifacts"]["public_key"],
        second["runs"][0]["artifacts"]["public_key"]
    );
    assert!(first["caveats"].to_string().contains("trusted dealer"));
    let sign = phase(&first, "sign");
    assert!(
        sign["latency_ns"].as_u64() > Some(40_000_000)
            && sign["wire_bytes"].as_u64() > sign["bytes"].as_u64()
    );
}

#[test]
fn rules_have_the_same_effect_live() {
    let actions = [
        "'tamper', field = 'delta'",
        "'drop'",
        "'crash'",
        "'truncate'",
        "'duplicate'",
        "'delay', by = '50ms'",
    ];
    for action in actions {
        let rule = format!("{{ message = 'partial-signature', action = {action} }}");
        let scenario = format!("{TBBS}adversary = {{ corrupt = [2], rule = [{rule}] }}");
        assert_eq!(course(&live(&scenario)), course(&points(&scenario)[0]), "{action}");
    }
    let twofaced =
        "protocol = 'dkl23'\nadversary = { corrupt = [1], rule = [{ action = 'equivocate' }] }";
    assert_eq!(course(&live(twofaced)), course(&points(twofaced)[0]));
}

#[test]
fn cold_and_lossy_links_deliver_everything() {
    let point =
        live("protocol = 'mul'\nnetwork = { rtt = '2ms', loss = '2%', connections = 'cold' }");
    assert_eq!(point["runs"][0]["artifacts"]["correct_products"], 1);
}

#[test]
fn what_has_no_live_form_is_refused_with_the_reason() {
    for (scenario, cause) in [
        ("protocol = 'tbbs'\nrealize.setup = 'ideal'".to_owned(), "live.dealer=true"),
        (format!("{TBBS}realize.keygen = 'ideal'"), "an ideal functionality does not go with"),
        (format!("{TBBS}realize.prep = 'dealt'"), "an ideal functionality does not go with"),
        (format!("{TBBS}weaken.skip = ['signature-verifies']"), "never switches a defence off"),
        (format!("{TBBS}adversary.rushing = true"), "rushing does not go with a live run"),
        ("protocol = 'all-to-all'\nparams.n = 34".to_owned(), "cannot handle 34 parties"),
    ] {
        run(&scenario, &["--live"]).refused_with(cause);
    }
}

/// A process that does not outlive its test.
pub struct Process(Option<Child>);

impl Process {
    fn start(folder: &TempDir, line: &str) -> Self {
        let mut command = Command::new(UCLAB);
        command.current_dir(folder).env("TMPDIR", folder.path()).args(line.split_whitespace());
        Self(Some(command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()))
    }

    pub fn party(folder: &TempDir, id: &str) -> Self {
        Self::start(folder, &format!("party --roster roster.toml --id {id}"))
    }

    pub fn finish(mut self) -> crate::harness::Finished {
        self.0.take().unwrap().wait_with_output().unwrap().into()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.0.iter_mut().for_each(|child| drop((child.kill(), child.wait())));
    }
}

/// A folder with `scenario` and a roster of two servers.
fn rostered(scenario: &str) -> TempDir {
    let folder = folder_with(&[("s.toml", scenario)]);
    let place = |id| (id, UdpSocket::bind("127.0.0.1:0").unwrap());
    let sockets = ["1", "2", "client", "dealer", "coordinator"].map(place);
    let flags =
        sockets.map(|(id, socket)| format!("--address {id}={}", socket.local_addr().unwrap()));
    command(&folder, &format!("roster . --servers 2 --dealer {}", flags.join(" "))).text();
    folder
}

fn eventually<T>(mut look: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(began.elapsed() < Duration::from_secs(120), "it never happened");
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// The state file of party 1, once it holds `text`.
fn state_with(folder: PathBuf, text: &str) -> Option<PathBuf> {
    let mut files = std::fs::read_dir(folder.join("state")).ok()?.flatten();
    let path = files.find(|file| file.file_name().to_string_lossy().starts_with("1-"))?.path();
    String::from_utf8_lossy(&std::fs::read(&path).ok()?).contains(text).then_some(path)
}

/// A state file that is longer than this has begun a phase.
const STATE_HEADER_BYTES: u64 = 30;

fn aborts(run: &Value) -> Vec<String> {
    items(&run["aborts"])
        .iter()
        .map(|a| format!("{} {}", a["party"], a["check"]).replace('"', ""))
        .collect()
}

#[test]
fn a_signer_that_is_killed_and_restarted_never_reuses_a_presignature() {
    // Signer 2 holds the first request open, so that signer 1 dies within it, after its reply.
    let slow = "adversary = { corrupt = [2], rule = [{ message = 'partial-signature', nth = 1, action = 'delay', by = '3s' }] }";
    let folder = rostered(&format!(
        "{TBBS}live.timeout = '60s'\n{slow}\nrequest = [{{ index = 5 }}, {{ index = 5 }}, {{ index = 6 }}]"
    ));
    let [first, others @ ..] = ["1", "2", "client", "dealer"].map(|id| Process::party(&folder, id));
    let coordinator = Process::start(&folder, "run s.toml --roster roster.toml --json");
    let state = eventually(|| state_with(folder.path().into(), "spent presignatures"));
    std::thread::sleep(Duration::from_millis(300));
    drop(first);
    #[cfg(unix)]
    for private in [&state, &folder.path().join("keys/1.key")] {
        assert_eq!(
            std::os::unix::fs::PermissionsExt::mode(&private.metadata().unwrap().permissions())
                & 0o777,
            0o600
        );
    }
    let again = Process::party(&folder, "1");

    let run = &coordinator.finish().points()[0]["runs"][0];
    assert_eq!(aborts(run), ["1 restarted", "1 presignature-unspent", "client peer-aborted"]);
    assert_eq!(items(&run["phases"]).last().unwrap()["outcome"], "success");
    assert_eq!(valid_signatures(run), 2);
    others.into_iter().chain([again]).for_each(|party| drop(party.finish().text()));
    assert!(!state.exists());
}

#[test]
fn killing_a_party_ends_the_others_with_a_timeout() {
    let folder = rostered(&format!("{PAYLOADS}params.rounds = 1000000"));
    let [first, second] = ["1", "2"].map(|id| Process::party(&folder, id));
    let coordinator =
        Process::start(&folder, "run s.toml --roster roster.toml --json --set live.allowance=9GB");
    eventually(|| {
        state_with(folder.path().into(), "")
            .filter(|path| path.metadata().unwrap().len() > STATE_HEADER_BYTES)
    });
    drop(first);
    let run = &coordinator.finish().points()[0]["runs"][0];
    assert_eq!(aborts(run), ["2 timeout"]);
    assert_eq!(
        (&run["halted"], &run["waiting"][0]["from"]),
        (&json!("party 1 was silent for 3s"), &json!(["1"]))
    );
    let second = second.finish();
    assert!(
        second.status == 1 && second.stderr.contains("timeout: party 1 was silent"),
        "{}",
        second.stderr
    );
}

#[cfg(target_os = "linux")]
#[test]
fn a_live_run_leaves_no_process_behind_whoever_is_killed() {
    for kills_a_party in [true, false] {
        let folder = folder_with(&[(
            "s.toml",
            &format!("{PAYLOADS}params.rounds = 100000\nnetwork.rtt = '10ms'"),
        )]);
        let is_party = |entry: &std::fs::DirEntry| {
            let line = std::fs::read(entry.path().join("cmdline")).unwrap_or_default();
            String::from_utf8_lossy(&line).contains(folder.path().to_str().unwrap())
        };
        let parties =
            || Vec::from_iter(std::fs::read_dir("/proc").unwrap().flatten().filter(is_party));
        let coordinator = Process::start(&folder, "run s.toml --live --json");
        let has_begun = |entry: std::fs::DirEntry| {
            state_with(entry.path(), "")
                .filter(|path| path.metadata().unwrap().len() > STATE_HEADER_BYTES)
        };
        eventually(|| std::fs::read_dir(&folder).unwrap().flatten().find_map(has_begun));
        assert_eq!(parties().len(), 2);
        if kills_a_party {
            let kill = format!("kill -9 {}", parties()[0].file_name().display());
            assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
            assert_eq!(
                coordinator.finish().points()[0]["runs"][0]["aborts"][0]["check"],
                "timeout"
            );
            assert!(parties().is_empty());
        } else {
            drop(coordinator);
            eventually(|| parties().is_empty().then_some(()));
        }
    }
}

#[test]
fn a_peer_beyond_its_allowance_is_cut_off() {
    let limits = "params.size = 200000\nlive.allowance = '100kB'\nlive.deadline = '2s'";
    let finished = run(&format!("{PAYLOADS}{limits}"), &["--live", "--json"]);
    assert!(finished.stderr.contains("went beyond live.allowance"));
    assert_eq!(aborts(&finished.points()[0]["runs"][0]), ["1 timeout", "2 timeout"]);
}

#[test]
fn a_party_with_a_strangers_key_or_another_partys_is_refused() {
    let (folder, stranger) = (rostered(PAYLOADS), rostered(""));
    let key_of = |folder: &TempDir, id: &str| {
        let roster = read(folder, "roster.toml");
        roster
            .split(&format!("id = \"{id}\""))
            .nth(1)
            .unwrap()
            .split('"')
            .nth(3)
            .unwrap()
            .to_owned()
    };
    command(&folder, "party --roster roster.toml --id 2 --key keys/1.key")
        .refused_with("pins another key");
    let [own, clients] = ["2", "client"].map(|id| key_of(&folder, id));
    for (key, file) in [
        (key_of(&stranger, "2"), stranger.path().join("keys/2.key")),
        (clients.clone(), "keys/client.key".into()),
    ] {
        let forged =
            read(&folder, "roster.toml").replace(&clients, &"0".repeat(64)).replace(&own, &key);
        std::fs::write(folder.path().join("forged.toml"), forged).unwrap();
        let _parties = [
            Process::party(&folder, "1"),
            Process::start(
                &folder,
                &format!("party --roster forged.toml --id 2 --key {}", file.display()),
            ),
        ];
        let finished = command(&folder, "run s.toml --roster roster.toml");
        assert!(finished.stderr.contains("refused: the keys"), "{}", finished.stderr);
        finished.refused_with("party 2 was silent");
    }
}

#[test]
fn signers_whose_state_was_cut_short_refuse_to_go_on() {
    // The client waits before its second request, which leaves time for the kill.
    let waits = "adversary = { corrupt = ['client'], rule = [{ phase = 'sign', nth = 2, action = 'delay', by = '4s' }] }";
    let requests = "request = [{ index = 5 }, { index = 6 }, { index = 5 }]";
    let folder = rostered(&format!("{TBBS}live.timeout = '20s'\n{waits}\n{requests}"));
    let [first, _others @ ..] =
        ["1", "2", "client", "dealer"].map(|id| Process::party(&folder, id));
    let coordinator = Process::start(&folder, "run s.toml --roster roster.toml --json");
    let state = eventually(|| state_with(folder.path().into(), "spent presignatures"));
    std::thread::sleep(Duration::from_millis(500));
    drop(first);
    let whole = std::fs::read(&state).unwrap();
    let mark = whole.windows(5).position(|bytes| bytes == b"spent").unwrap();
    std::fs::write(&state, &whole[..mark]).unwrap();
    let _again = Process::party(&folder, "1");

    let run = &coordinator.finish().json()["points"][0]["runs"][0];
    assert!(run["halted"].as_str().unwrap().contains("cut short"), "{run}");
    assert!(valid_signatures(run) <= 1);
}

#[test]
fn a_file_may_ask_for_shaped_links_on_a_roster() {
    let folder = rostered("protocol = 'bbs'\nnetwork.rtt = '300ms'\nlive.shape = true");
    let _parties = ["1", "client"].map(|id| Process::party(&folder, id));
    let point = &command(&folder, "run s.toml --roster roster.toml --json").points()[0];
    assert!(!point["caveats"].to_string().contains("the links were real"));
    assert!(crate::harness::figure(point, "sign", "latency_ns") >= 300_000_000);
}

#[test]
fn a_signer_that_is_killed_under_a_workload_serves_again_after_the_next_refresh() {
    let workload = "workload = { rate = 4, arrivals = 'constant', duration = '4s', timeout = '2s', retries = 0 }";
    let folder = rostered(&format!("{TBBS}live.timeout = '60s'\n{workload}"));
    let [first, _others @ ..] =
        ["1", "2", "client", "dealer"].map(|id| Process::party(&folder, id));
    let coordinator =
        Process::start(&folder, "run s.toml --roster roster.toml --json --set params.refresh=12");
    eventually(|| state_with(folder.path().into(), "spent presignatures"));
    drop(first);
    let _again = Process::party(&folder, "1");

    let point = &coordinator.finish().points()[0];
    let (run, load) = (&point["runs"][0], &phase(point, "load")["load"]);
    assert!(run["halted"].is_null() && load["failures"]["timeout"].as_u64() > Some(0), "{run}");
    assert!(
        load["completed"].as_u64() >= Some(4) && load["completed"] == valid_signatures(run),
        "{load}"
    );
}
