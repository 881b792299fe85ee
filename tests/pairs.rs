//! Every two features go together under every protocol, unless the table of conflicts says why not.

use std::collections::BTreeMap;

use crate::harness::{Finished, command, folder_with, items, uclab};

/// What a feature is to the others.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// Every protocol has it.
    General,
    /// A protocol may have it.
    Optional,
    /// A choice within a protocol. Whether two of these go together is that protocol's business.
    Variant,
}

use Kind::{General, Optional, Variant};

/// Its name, its kind, and its keys. The key `command` stands for the command line.
const FEATURES: &[(&str, Kind, &str)] = &[
    (
        "workload",
        General,
        "workload.rate = 100; workload.duration = '50ms'; workload.arrivals = 'constant'; workload.timeout = '500ms'",
    ),
    (
        "refill",
        Optional,
        "workload.rate = 400; workload.duration = '50ms'; workload.refill = 'blocking'; workload.clients = 2",
    ),
    (
        "hedged and concurrent",
        Optional,
        "workload.concurrency = 2; workload.duration = '25ms'; network.rtt = '10ms'; workload.hedge = true; params.n = 3; params.t = 2",
    ),
    ("requests", Optional, "request = [{ index = 3 }, { at = '1ms' }]"),
    ("measured", General, "compute.mode = 'measured'"),
    ("declared", General, "compute.mode = 'declared'; compute.costs.'start:server' = '1ms'"),
    ("flow", General, "network.model = 'flow'"),
    ("tcp", General, "network.model = 'paced'; network.transport = 'tcp'; network.nagle = true"),
    ("warmup", General, "warmup = 2"),
    ("host", General, "host = [{ parties = [1], up = '50Mbps', delay = '1ms' }]"),
    ("quic", General, "network.model = 'quic'"),
    ("loss", General, "network.model = 'quic'; network.loss = '2%'"),
    ("cold", General, "network.connections = 'cold'"),
    ("live", General, "network.model = 'live'; live.dealer = true"),
    ("jitter", General, "network.jitter = '1ms'"),
    (
        "down",
        General,
        "fault.1.kind = 'down'; fault.1.parties = [1]; fault.1.at = '0s'; fault.1.until = '2ms'",
    ),
    ("restart", General, "fault.2.kind = 'restart'; fault.2.parties = [2]; fault.2.at = '10.1ms'"),
    (
        "slow",
        General,
        "fault.3.kind = 'slow'; fault.3.parties = [1]; fault.3.at = '0s'; fault.3.factor = 2",
    ),
    (
        "partition",
        General,
        "fault.4.kind = 'partition'; fault.4.parties = [1]; fault.4.at = '20ms'; fault.4.until = '22ms'",
    ),
    (
        "outage",
        General,
        "fault.5.kind = 'outage'; fault.5.parties = [1]; fault.5.at = '0s'; fault.5.until = '3ms'",
    ),
    (
        "rollback",
        General,
        "fault.6 = { kind = 'snapshot', parties = [1], at = '0s' }; fault.7 = { kind = 'restore', parties = [1], at = '9ms' }",
    ),
    (
        "rule",
        General,
        "adversary.corrupt = [1]; adversary.rule = [{ action = 'delay', by = '1ms', probability = 0.9, before = '1s' }]",
    ),
    (
        "move",
        General,
        "adversary.corrupt = [1]; adversary.move = [{ before = 'FIRST', corrupt = [] }]",
    ),
    ("rushing", General, "adversary.corrupt = [1]; adversary.rushing = true"),
    ("attack", Optional, "adversary.corrupt = [1]; adversary.attack = 'pooled-shares'"),
    (
        "eavesdrop",
        Optional,
        "adversary.corrupt = [1]; adversary.attack = 'pooled-shares'; weaken.eavesdrop = true",
    ),
    ("skip", Optional, "weaken.skip = ['signature-verifies']"),
    (
        "volatile",
        General,
        "fault.2.kind = 'restart'; fault.2.parties = [2]; fault.2.at = '10.1ms'; weaken.volatile_store = true",
    ),
    ("referee", General, "expect.adversary_won = []"),
    ("trace", General, "command = run --trace"),
    ("replay", General, "command = replay"),
    ("explore", General, "command = explore; explore.trials = 2"),
    ("distinguish", Optional, "command = distinguish; distinguish.trials = 1"),
    ("refresh", Variant, "params.refresh = 2"),
    ("presign", Variant, "params.presign = 'ahead'"),
    ("no client", Variant, "params.receiver = 'signers'"),
    ("blind", Variant, "params.blind = 'partial'"),
    ("strongly blind", Variant, "params.blind = 'strong'"),
    ("authorities", Variant, "params.blind = 'partial'; params.authorities = [2]"),
    ("show", Variant, "params.variant = 'ietf'; params.disclose = [0]"),
    ("reused", Variant, "params.usage = 'reused'"),
];

struct Protocol {
    /// What every run has.
    keys: &'static str,
    /// What makes it quick, where the run is simulated.
    ideal: &'static str,
    /// The key that gives it several requests, where there is no other driver.
    several: &'static str,
    first_phase: &'static str,
}

type Keys<'a> = BTreeMap<&'a str, &'a str>;

fn parse(text: &str) -> Keys<'_> {
    text.split("; ").filter_map(|assignment| assignment.split_once(" = ")).collect()
}

impl Protocol {
    /// `None` if the features are alternatives, which give one key different values.
    fn run(&self, features: &[&'static str]) -> Option<Finished> {
        let mut keys = Keys::new();
        for (key, value) in features.iter().flat_map(|feature| parse(feature)) {
            if keys.insert(key, value).is_some_and(|other| other != value) {
                return None;
            }
        }
        for (key, value) in parse(self.keys) {
            keys.entry(key).or_insert(value);
        }
        if keys.get("network.model") != Some(&"'live'") {
            keys.extend(parse(self.ideal));
            keys.entry("compute.mode").or_insert("'free'");
        } else if keys.get("compute.mode") == Some(&"'declared'") {
            // A live party computes for real, which is one more value of that key.
            return None;
        }
        if !keys.contains_key("workload.duration") && !keys.contains_key("request") {
            keys.extend(parse(self.several));
        } else if keys.contains_key("request") && keys.contains_key("params.refresh") {
            keys.insert("params.refresh", "1");
        }
        let line = keys.remove("command").unwrap_or("run");
        let mut text =
            String::from_iter(keys.iter().map(|(key, value)| format!("{key} = {value}\n")));
        text = text.replace("FIRST", self.first_phase);
        if self.keys.contains("'bbs'") {
            text = text.replace("parties = [2]", "parties = [1]");
        }
        let folder = folder_with(&[("s.toml", &text)]);
        if line != "replay" {
            return Some(command(&folder, &format!("{line} s.toml --json --jobs=1")));
        }
        let first = command(&folder, "run s.toml --out saved --json");
        Some(if first.status == 2 { first } else { command(&folder, "replay saved --json") })
    }

    fn walk(&self) {
        let listing = uclab(&[], &["list", "--json"]).json();
        let reasons = Vec::from_iter(
            items(&listing["conflicts"]).iter().map(|row| row["reason"].as_str().unwrap()),
        );
        // A fault, a rule or a skipped check may have nothing to do in so short a run. And
        // `explore` is right to find what a skipped check lets through.
        let is_expected = |line: &str| {
            [
                "had no effect",
                "never fired",
                "never failed",
                "never moved",
                "valid-outputs does not hold",
            ]
            .iter()
            .any(|why| line.contains(why))
        };
        let has_run = |finished: &Finished| {
            let mut failures = finished.stderr.lines().filter(|line| line.starts_with("failed:"));
            finished.status < 2
                && failures.all(is_expected)
                && !items(&finished.json()["points"]).is_empty()
        };
        let is_offered = |(name, kind, keys): &&(&str, Kind, &'static str)| {
            let alone = self.run(&[keys]).unwrap();
            assert!(has_run(&alone) || *kind != General, "{name}: {}", alone.stderr);
            has_run(&alone)
        };
        let features = Vec::from_iter(FEATURES.iter().filter(is_offered));
        let mut faults = Vec::new();
        for (position, first) in features.iter().enumerate() {
            for second in features[..position]
                .iter()
                .filter(|second| (first.1, second.1) != (Variant, Variant))
            {
                let Some(finished) = self.run(&[first.2, second.2]) else { continue };
                let said =
                    Vec::from_iter(finished.stderr.split_whitespace().filter(|word| *word != "│"))
                        .join(" ");
                let is_listed =
                    finished.status == 2 && reasons.iter().any(|reason| said.contains(reason));
                if !is_listed && !has_run(&finished) {
                    faults.push(format!("{} with {}: {}", first.0, second.0, finished.stderr));
                }
            }
        }
        assert!(faults.is_empty(), "{}", faults.join("\n"));
    }
}

#[test]
fn pairs_under_tbbs() {
    let keys = "protocol = 'tbbs'; params.n = 2; params.batch = 16";
    let ideal = "realize.keygen = 'ideal'; realize.prep = 'dealt'";
    Protocol { keys, ideal, several: "params.signatures = 3", first_phase: "setup" }.walk();
}

#[test]
fn pairs_under_dkl23() {
    let keys = "protocol = 'dkl23'; params.n = 2";
    let ideal = "realize.keygen = 'ideal'; realize.mul = 'ideal'";
    Protocol { keys, ideal, several: "params.signatures = 3", first_phase: "setup" }.walk();
}

#[test]
fn pairs_under_dkls19() {
    let keys = "protocol = 'dkls19'; params.n = 2";
    let ideal = "realize.keygen = 'ideal'; realize.mul = 'ideal'";
    Protocol { keys, ideal, several: "params.signatures = 3", first_phase: "setup" }.walk();
}

#[test]
fn pairs_under_the_vrf() {
    let keys = "protocol = 'vrf'; params.n = 2";
    let ideal = "realize.keygen = 'ideal'; realize.mul = 'ideal'";
    Protocol { keys, ideal, several: "params.evaluations = 3", first_phase: "setup" }.walk();
}

#[test]
fn pairs_under_plain_bbs() {
    let keys = "protocol = 'bbs'";
    Protocol { keys, ideal: "", several: "params.signatures = 3", first_phase: "keygen" }.walk();
}

#[test]
fn pairs_under_one_multiplier() {
    let (keys, ideal) = ("protocol = 'mul'", "realize.mul = 'ideal'");
    Protocol { keys, ideal, several: "params.multiplications = 3", first_phase: "setup" }.walk();
}

#[test]
fn pairs_under_the_protocols_without_cryptography() {
    let keys = "protocol = 'all-to-all'; params.n = 2";
    Protocol { keys, ideal: "", several: "", first_phase: "exchange" }.walk();
    let keys = "protocol = 'constant'; params.n = 2";
    Protocol { keys, ideal: "", several: "", first_phase: "request" }.walk();
}
