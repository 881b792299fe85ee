//! How a workload's clients choose signers, and when their requests come.

use serde_json::{Value, json};

use crate::harness::{items, load, points, run};
use crate::oracle::valid_signatures;

const FREE: &str =
    "compute.mode = 'free'\nnetwork = { model = 'flow', rtt = '20ms', bandwidth = 'unlimited' }\n";
const IDEAL: &str = "realize = { keygen = 'ideal', prep = 'dealt', mul = 'ideal' }\n";
const MS: u64 = 1_000_000;

fn only_load(scenario: &str) -> Value {
    load(&points(&format!("{FREE}{scenario}"))[0]).clone()
}

#[test]
fn a_suspected_server_gets_one_probe_after_each_pause() {
    let scenario = "protocol = 'constant'\nparams.n = 2\nfault = [{ kind = 'down', parties = [1], at = '0s' }]\n\
        workload = { rate = 100, arrivals = 'constant', duration = '10s', timeout = '995ms', avoid = '2s' }";
    // The 100 requests of the first second time out, the last at 1.985 s. Probes follow at 3.99 s,
    // 6.99 s and 9.99 s.
    assert_eq!(only_load(scenario)["retries"], json!({ "timeout": 103 }));
}

#[test]
fn clients_that_share_their_suspicions_pay_for_a_dead_server_once() {
    let scenario = "protocol = 'constant'\nparams.n = 2\nfault = [{ kind = 'down', parties = [1], at = '0s' }]\n\
        workload = { rate = 10, arrivals = 'constant', clients = 8, timeout = '50ms', avoid = '1min' }\n\
        sweep.workload.suspicion = ['own', 'shared']";
    let both = points(&format!("{FREE}{scenario}"));
    assert_eq!([0, 1].map(|point| load(&both[point])["retries"]["timeout"].clone()), [8, 1]);
}

#[test]
fn any_client_gets_any_presignature_unless_they_are_owned() {
    let scenario = "protocol = 'tbbs'\nparams = { n = 2, batch = 64 }\nrealize.prep = 'dealt'\n\
        workload = { rate = 64, arrivals = 'constant', duration = '1s', clients = 16 }\n\
        sweep.workload.indices = ['pooled', 'owned']";
    let both = points(&format!("{FREE}{scenario}"));
    assert_eq!(valid_signatures(&both[0]["runs"][0]), 64);
    assert!(load(&both[1])["failures"]["exhausted"].as_u64() > Some(0));
}

/// One request to 5 of 9 servers, of which `silent` drop all that they would send to other parties.
fn with_silent_signers(silent: &[u16], workload: &str) -> Vec<Value> {
    let rules = (1..=9).map(|to| to.to_string()).chain(["'client'".to_owned()]);
    let rules =
        Vec::from_iter(rules.map(|to| format!("{{ phase = 'load', action = 'drop', to = {to} }}")));
    let scenario = format!(
        "{FREE}params = {{ n = 9, t = 5, profile = 'paper' }}\nrealize = {{ keygen = 'ideal', prep = 'dealt', base_ot = 'ideal' }}\n\
        workload = {{ rate = 1, arrivals = 'constant', duration = '1s', {workload} }}\n\
        adversary = {{ corrupt = {silent:?}, rule = [{}] }}\nsweep.protocol = ['tbbs', 'dkl23', 'dkls19']",
        rules.join(", ")
    );
    // Some of the rules have nothing to drop, which fails the scenario and leaves its figures.
    items(&run(&scenario, &["--json"]).json()["points"]).to_vec()
}

#[test]
fn signers_that_wait_for_a_silent_one_are_not_suspected_with_it() {
    for point in with_silent_signers(&[2, 4, 6, 7], "timeout = '500ms', retries = 4") {
        // Attempts go to 1 to 5, then to 1, 3, 5, 6 and 7, and then to honest ones alone.
        assert_eq!(
            [&load(&point)["completed"], &load(&point)["attempts"]],
            [1, 3],
            "{}",
            point["label"]
        );
    }
}

#[test]
fn with_hedging_f_silent_signers_cost_at_most_f_further_attempts_and_no_timeout() {
    for silent in [&[1][..], &[1, 6], &[2, 6, 7], &[5, 6, 7, 8], &[1, 2, 3, 4]] {
        for point in with_silent_signers(silent, "timeout = '1min', retries = 0, hedge = true") {
            let (load, about) = (load(&point), format!("{} {silent:?}", point["label"]));
            assert_eq!([&load["completed"], &load["retries"]], [&json!(1), &json!({})], "{about}");
            assert!(load["most_attempts"].as_u64().unwrap() <= silent.len() as u64 + 1, "{about}");
            assert!(load["mean_ns"].as_u64().unwrap() < 1000 * MS, "{about}");
        }
    }
    // The worst case of ROAST: each attempt takes in one more silent signer, and costs a round trip.
    let worst = &with_silent_signers(&[5, 6, 7, 8], "hedge = true")[0];
    assert_eq!([&load(worst)["attempts"], &load(worst)["mean_ns"]], [5, 5 * 20 * MS]);
}

#[test]
fn a_hedged_request_has_one_result_and_its_client_learns_who_is_dead() {
    let scenario = "protocol = 'tbbs'\nparams = { n = 5, t = 2 }\nrealize = { keygen = 'ideal', prep = 'dealt' }\n\
        workload = { rate = 10, arrivals = 'constant', duration = '2s', timeout = '250ms', hedge = true }\n\
        fault = [{ kind = 'down', parties = [1], at = '950ms' }]";
    let point = &points(&format!("{FREE}{scenario}"))[0];
    assert_eq!(
        [valid_signatures(&point["runs"][0]) as u64, load(point)["mean_ns"].as_u64().unwrap()],
        [20, 20 * MS]
    );
    // Server 1 is asked at 1.0 s, 1.1 s and 1.2 s, and is suspected from 1.25 s on. Each time, the
    // fault takes a request from it, and the task that would have served it.
    assert_eq!(point["runs"][0]["fault_hits"], json!([2 * 3]));
}

#[test]
fn a_fixed_concurrency_obeys_littles_law_also_across_refreshes() {
    let scenario = "protocol = 'constant'\nworkload = { concurrency = 4, duration = '2.1s', clients = 3 }\ncompute.cores = 4";
    // A request takes 21 ms, so each of four places has room for 100.
    let load = only_load(scenario);
    assert_eq!([&load["completed"], &load["mean_ns"]], [400, 21 * MS]);
    let refreshing = format!(
        "{IDEAL}params = {{ n = 2, refresh = 5 }}\nworkload = {{ concurrency = 2, duration = '1s' }}\nsweep.protocol = ['tbbs', 'dkl23']"
    );
    for point in points(&format!("{FREE}{refreshing}")) {
        assert!(valid_signatures(&point["runs"][0]) > 10);
    }
}

#[test]
fn a_fixed_concurrency_never_spins_without_time_passing() {
    let exhausted = "protocol = 'tbbs'\nparams = { n = 2, batch = 16 }\nrealize.prep = 'dealt'\n\
        workload = { concurrency = 2, duration = '3s' }";
    // The batch lasts 160 ms. Then each of the two tries again after every timeout.
    assert_eq!(only_load(exhausted)["failures"], json!({ "exhausted": 6 }));
    let instant = "protocol = 'bbs'\ncompute.mode = 'free'\nworkload.concurrency = 1\n\
        network = { model = 'flow', rtt = '0ms', bandwidth = 'unlimited' }";
    run(instant, &[]).refused_with("requests must take time");
}

#[test]
fn a_rate_follows_its_ramps() {
    let stages = "[{ at = '1s', rate = 0 }, { at = '3s', rate = 400 }, { at = '3s', rate = 100 }]";
    let scenario = format!(
        "protocol = 'constant'\nworkload = {{ rate = {stages}, duration = '4s' }}\nsweep.workload.arrivals = ['constant', 'poisson']"
    );
    let both = points(&format!("{FREE}{scenario}"));
    assert_eq!(load(&both[0])["requests"], 500);
    assert!(load(&both[1])["requests"].as_u64().unwrap().abs_diff(500) < 70);
    let throughput =
        |tenth: usize| load(&both[0])["intervals"][tenth]["throughput"].as_f64().unwrap();
    assert!(
        throughput(5) == 0.0 && (throughput(20) - 206.0).abs() < 11.0 && throughput(35) == 100.0
    );
}

#[test]
fn arrivals_that_cannot_be_are_refused() {
    for (keys, cause) in [
        ("rate = 1, concurrency = 2", "both say when requests come"),
        ("concurrency = 2, arrivals = 'constant'", "`workload.arrivals` has no effect"),
        (
            "rate = [{ at = '2s', rate = 1 }, { at = '1s', rate = 2 }]",
            "in the order of their times",
        ),
        ("rate = [{ at = '0s', rate = 1, until = '1s' }]", "give each stage as"),
        ("rate = [{ at = '0s', rate = 0 }]", "no request ever comes"),
        ("rate = [{ at = '10s', rate = 1 }, { at = '20s', rate = 2 }]", "last stage has no effect"),
        ("rate = 1, suspicion = 'shared'", "only one client"),
        ("rate = 1, hedge = true", "every request needs all servers"),
    ] {
        run(&format!("protocol = 'constant'\nworkload = {{ {keys} }}"), &[]).refused_with(cause);
    }
    let overridden = ["--set", "workload.concurrency=1", "--json"];
    let point =
        &run("protocol = 'constant'\nworkload = { rate = 1, duration = '1s' }", &overridden)
            .points()[0];
    assert!(load(point)["requests"].as_u64() > Some(100));
}
