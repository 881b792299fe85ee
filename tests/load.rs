//! Workloads, faults, refills and refreshes.

use serde_json::{Value, json};

use crate::harness::{Finished, command, folder_with, items, load, phase, points, run, uclab};
use crate::oracle::valid_signatures;

const FREE: &str =
    "compute.mode = 'free'\nnetwork = { model = 'flow', rtt = '10ms', bandwidth = 'unlimited' }\n";
const MS: u64 = 1_000_000;

fn millis(load: &Value, key: &str) -> u64 {
    load[key].as_u64().unwrap() / MS
}

/// Ten seconds of a request every 100 ms, to two servers that take 1 ms.
fn run_with_faults(faults: &str) -> Finished {
    let workload =
        "workload = { rate = 10, arrivals = 'constant', timeout = '50ms', avoid = '1s' }";
    let scenario =
        format!("protocol = 'constant'\nparams.n = 2\n{FREE}{workload}\nfault = [{faults}]");
    run(&scenario, &["--json"])
}

fn with_faults(faults: &str) -> Value {
    load(&run_with_faults(faults).points()[0]).clone()
}

#[test]
fn one_server_matches_the_mean_wait_of_an_m_d_1_queue() {
    for (point, rho) in uclab(&[], &["run", "queue", "--json"]).points().iter().zip([0.5, 0.8]) {
        let wait = load(point)["mean_ns"].as_f64().unwrap() / 1e6 - 1.0;
        assert!((wait / (rho / (2.0 - 2.0 * rho)) - 1.0).abs() < 0.05, "{wait} at {rho}");
        assert!((load(point)["utilisation"]["1"].as_f64().unwrap() - rho).abs() < 0.01);
    }
}

#[test]
fn latency_counts_from_the_scheduled_arrival_and_cores_serve_side_by_side() {
    let workload =
        "workload = { rate = 2000, arrivals = 'constant', duration = '1s', timeout = '9s' }";
    let both =
        points(&format!("protocol = 'constant'\n{FREE}{workload}\nsweep.compute.cores = [1, 2]"));
    // With one core, request k ends after k + 1 ms, and arrived at k / 2 ms.
    assert_eq!(
        both.iter().map(|point| millis(load(point), "mean_ns")).collect::<Vec<_>>(),
        [510, 11]
    );
    assert_eq!([&load(&both[0])["throughput"], &load(&both[1])["throughput"]], [1000.0, 2000.0]);
}

#[test]
fn a_client_fails_over_and_comes_back() {
    for kind in ["down", "partition"] {
        let load = with_faults(&format!(
            "{{ kind = '{kind}', parties = [1], at = '950ms', until = '3s' }}"
        ));
        // It tries server 1 at 1.0 s and 2.1 s in vain, and at 3.2 s with success.
        assert_eq!([&load["completed"], &load["retries"]], [&json!(100), &json!({ "timeout": 2 })]);
        assert_eq!([millis(&load, "p50_ns"), millis(&load, "p999_ns")], [11, 61]);
        assert!((load["utilisation"]["2"].as_f64().unwrap() - 0.0022).abs() < 1e-9);
    }
    assert_eq!(
        with_faults("{ kind = 'down', parties = [1, 2], at = '5s' }")["failures"],
        json!({ "timeout": 50 })
    );
    // The request of 1 s arrives 5 ms later, and is answered after one more.
    let restart = |at| format!("{{ kind = 'restart', parties = [1], at = '{at}' }}");
    assert_eq!(with_faults(&restart("1005.5ms"))["retries"], json!({ "timeout": 1 }));
    let slow =
        with_faults("{ kind = 'slow', parties = [1], at = '1s', until = '2s', factor = 30 }");
    assert_eq!([millis(&slow, "p50_ns"), millis(&slow, "p95_ns")], [11, 40]);
}

#[test]
fn a_fault_that_affects_nothing_fails_the_scenario() {
    for fault in [
        "kind = 'restart', parties = [1], at = '1002ms'",
        "kind = 'restart', parties = [1], at = '1007ms'",
        "kind = 'down', parties = [1], at = '950ms', until = '1002ms'",
        "kind = 'down', parties = [2], at = '0s'",
        "kind = 'slow', parties = [2], at = '0s', factor = 10",
        "kind = 'partition', parties = [1, 2, 'client'], at = '0s'",
        "kind = 'snapshot', parties = [1], at = '1s'",
    ] {
        let finished = run_with_faults(&format!("{{ {fault} }}"));
        assert!(
            finished.status == 1 && finished.stderr.contains("fault 1 had no effect"),
            "{fault}"
        );
        assert_eq!(load(&finished.json()["points"][0])["retries"], json!({}));
    }
}

#[test]
fn a_failed_request_is_no_success_and_never_ends() {
    let exhausted = "protocol = 'tbbs'\nparams = { n = 2, batch = 16 }\nrealize.prep = 'dealt'\n\
        workload = { rate = 20, arrivals = 'constant', duration = '1s' }\nexpect.check = 'exhausted'";
    let stalled_refill = format!(
        "{}\nfault = [{{ kind = 'down', parties = [3], at = '0s' }}]",
        exhausted.replace("n = 2", "n = 3, t = 2").replace("'1s'", "'1s', refill = 'background'")
    );
    for scenario in [exhausted, &stalled_refill] {
        let finished = run(&format!("{FREE}{scenario}"), &["--json", "--strict"]);
        assert!(finished.status == 1 && finished.stderr.contains("1 run did not succeed"));
        let point = &finished.json()["points"][0];
        assert_eq!(
            (&point["runs"][0]["outcome"], &load(point)["completed"]),
            (&json!("abort"), &json!(16))
        );
        assert_eq!(millis(load(point), "p50_ns"), 10);
        assert!(["mean_ns", "p95_ns", "p99_ns"].iter().all(|key| load(point)[key].is_null()));
    }
    assert!(run(&format!("{FREE}{exhausted}"), &[]).text().contains("| failed | failed |"));
}

#[test]
fn throughput_and_utilisation_are_those_of_the_steady_state() {
    let workload =
        "workload = { rate = 100, arrivals = 'constant', duration = '1s', timeout = '9s' }";
    let sweep = "sweep.network.rtt = ['1ms', '500ms', '4s']";
    for point in points(&format!("protocol = 'constant'\n{FREE}{workload}\n{sweep}")) {
        assert_eq!([&load(&point)["throughput"], &load(&point)["utilisation"]["1"]], [100.0, 0.1]);
        assert_eq!(load(&point)["bottleneck"], "processor of server 1");
    }
}

#[test]
fn a_link_or_a_window_can_be_the_bottleneck() {
    let scenario = "protocol = 'bbs'\nparams.attributes = 100\ncompute.mode = 'free'\n\
        workload = { rate = 100, arrivals = 'constant', duration = '200ms', clients = 1 }\n\
        sweep.network = [{ bandwidth = '10Mbps' }, { rtt = '10ms', window = '8kB' }]";
    let both = points(scenario);
    // A request has 100 scalars, so 100 a second are 2.56 Mbit/s, or 3.2 kB per round trip.
    for (point, (names, share)) in
        both.iter().zip([("link of ", 0.256), ("window from client", 0.4)])
    {
        assert!(load(point)["bottleneck"].as_str().unwrap().contains(names), "{}", load(point));
        let measured = load(point)["bottleneck_utilisation"].as_f64().unwrap();
        assert!((measured / share - 1.0).abs() < 0.02, "{measured}");
    }
}

#[test]
fn every_protocol_serves_several_clients_through_an_outage() {
    let scenario = "params = { n = 3, t = 2, batch = 64, profile = 'paper' }\nrealize.base_ot = 'ideal'\n\
        workload = { rate = 100, duration = '300ms', clients = 3, signers = 'random', timeout = '90ms', retries = 2 }\n\
        fault = [{ kind = 'down', parties = [2], at = '100ms' }]\nsweep.protocol = ['tbbs', 'dkl23', 'dkls19']";
    for point in points(&format!("{FREE}{scenario}")) {
        let (run, load) = (&point["runs"][0], load(&point));
        assert!(
            load["failures"] == json!({})
                && load["retries"]["timeout"].as_u64() > Some(0)
                && run["aborts"] == json!([])
        );
        let count = if point["settings"]["protocol"] == "dkls19" {
            crate::ecdsa::accepted
        } else {
            valid_signatures
        };
        assert!(load["requests"] == count(run) && count(run) > 15);
    }
}

#[test]
fn a_refill_gives_fresh_presignatures_and_without_one_they_run_out() {
    let scenario = "protocol = 'tbbs'\nparams = { n = 2, batch = 16, weight = 1 }\nrealize.base_ot = 'ideal'\n\
        workload = { rate = 20, arrivals = 'constant', duration = '2s', low_water = '80%' }\n\
        case = [{ name = 'real', realize.setup = 'distributed' }, { name = 'dealt', realize.prep = 'dealt' }]\n\
        sweep.workload.refill = ['none', 'blocking', 'background']";
    let all = points(&format!("{FREE}{scenario}").replace("10ms", "40ms"));
    assert_eq!(load(&all[0])["failures"], json!({ "exhausted": 24 }));
    for point in all.iter().filter(|point| point["settings"]["workload.refill"] != "none") {
        let signatures = items(&point["runs"][0]["artifacts"]["signatures"]);
        let nonces = std::collections::BTreeSet::from_iter(
            signatures.iter().map(|signature| signature["e"].as_str()),
        );
        assert_eq!((valid_signatures(&point["runs"][0]), nonces.len()), (40, 40));
    }
    // A refill takes 560 ms, and 80% of a batch last 600 ms: only a blocking one shows.
    assert!(millis(load(&all[1]), "p99_ns") > 100 && millis(load(&all[2]), "p99_ns") == 40);
    assert!(
        load(&all[2])["cost"]["offline_bytes"].as_u64() > Some(0)
            && load(&all[2])["cost"]["incomplete"] == true
    );
}

#[test]
fn a_batch_stays_while_requests_for_it_are_under_way() {
    let scenario = "protocol = 'tbbs'\nparams = { n = 2, batch = 16, weight = 1 }\n\
        workload = { rate = 1000, arrivals = 'constant', duration = '80ms', refill = 'blocking' }";
    let point = &points(&format!("{FREE}{scenario}").replace("'10ms", "'100ms"))[0];
    assert_eq!([&load(point)["completed"], &load(point)["retries"]], [&json!(80), &json!({})]);
}

#[test]
fn a_refill_that_never_ends_has_stalled() {
    let scenario = "protocol = 'tbbs'\nparams = { n = 2, batch = 16, weight = 1 }\n\
        workload = { rate = 20, arrivals = 'constant', duration = '1s', refill = 'blocking' }\n\
        adversary = { corrupt = [2], rule = [{ action = 'drop', phase = 'refill' }] }";
    let point = &points(&format!("{FREE}{scenario}"))[0];
    assert_eq!(phase(point, "refill")["outcome"], "stalled");
    assert_eq!(point["runs"][0]["waiting"][0]["phase"], "refill");
}

#[test]
fn a_refill_that_a_fault_cuts_short_is_not_counted_as_one() {
    let scenario = "protocol = 'tbbs'\nparams = { n = 2, batch = 16, weight = 1 }\n\
        realize = { base_ot = 'ideal', setup = 'distributed' }\n\
        workload = { rate = 20, arrivals = 'constant', duration = '1s', refill = 'blocking' }\n\
        fault = [{ kind = 'restart', parties = [2], at = '850ms' }]";
    let point = &points(&format!("{FREE}{scenario}"))[0];
    let names = items(&point["runs"][0]["phases"]).iter().map(|phase| &phase["name"]);
    assert_eq!(Vec::from_iter(names.skip(3)), ["load", "abandoned-refill", "refill"]);
    assert_eq!([&load(point)["refills"], &load(point)["completed"]], [1, 20]);
}

#[test]
fn a_figure_shows_the_requests_that_failed() {
    let workload =
        "workload = { arrivals = 'constant', duration = '2s', timeout = '20ms', retries = 0 }";
    let scenario =
        format!("protocol = 'constant'\n{FREE}{workload}\nsweep.workload.rate = [0.5, 2000]");
    let folder = folder_with(&[("s.toml", &scenario)]);
    let overloaded = load(&command(&folder, "run s.toml --out r --json").points()[1]).clone();
    let failed = &overloaded["failures"]["timeout"];
    let report = |options| command(&folder, &format!("report r --x rate {options}")).text();
    assert!(report("--y p99 --format markdown").contains(&format!("{failed} requests failed")));
    assert!(report("--y p99 --format markdown").contains(" failed |"));
    let crosses = |options| report(options).matches("class=\"failures\"").count();
    assert_eq!([crosses("--y p99 --format svg"), crosses("--y throughput --format svg")], [1, 0]);
    assert!(report("--y p99 --format csv").contains(&format!(",,,,,0,0,,,{failed},")));
    assert!(report("--y throughput --format csv").contains(",load,0.5,0.5,0.5,"));
    assert_eq!(
        report("--y failed --format csv").lines().next().unwrap().matches(",failed,").count(),
        1
    );
}

#[test]
fn the_referee_judges_refreshed_shares() {
    let scenario = "params = { n = 3, t = 2, batch = 16, signatures = 3, refresh = 1 }\n\
        sweep.protocol = ['tbbs', 'dkls19']\nweaken.skip = ['shares-on-polynomial']\nadversary.corrupt = [2]\n\
        [[adversary.rule]]\naction = 'tamper'\nphase = 'refresh'\nmessage = 'key-share'\nto = 3\n\
        field = 'share'\nwith = 'plus-one'";
    for point in points(scenario) {
        assert!(items(&point["runs"][0]["damage"]).contains(&json!("invalid-key-sharing")));
    }
}

#[test]
fn a_refresh_keeps_the_key_and_sets_everything_up_again() {
    let scenario = "params = { n = 3, t = 2, batch = 16, signatures = 3, refresh = 2 }\nsweep.protocol = ['tbbs', 'dkl23', 'dkls19']";
    for point in points(scenario) {
        let run = &point["runs"][0];
        let names = Vec::from_iter(
            items(&run["phases"])
                .iter()
                .map(|phase| &phase["name"])
                .filter(|name| *name != "expand"),
        );
        assert_eq!(names, ["keygen", "setup", "sign", "sign", "refresh", "setup", "sign"]);
        assert_eq!(
            if point["settings"]["protocol"] == "dkls19" {
                crate::ecdsa::accepted(run)
            } else {
                valid_signatures(run)
            },
            3
        );
    }
}

#[test]
fn results_plot_over_time_and_against_the_rate_and_replay() {
    let scenario = "protocol = 'tbbs'\nrealize.prep = 'dealt'\nparams.batch = 16\nworkload = { duration = '1s', refill = 'background' }\noutput.artifacts = false\nsweep.workload.rate = [20, 40]";
    let folder = folder_with(&[("s.toml", scenario)]);
    assert_eq!(
        command(&folder, "run s.toml --out r --json").points()[0]["runs"][0]["artifacts"],
        json!({})
    );
    assert!(command(&folder, "report r --x time --y p99 --format svg").text().contains("Time (s)"));
    assert!(
        command(&folder, "report r --x rate --y throughput --format markdown")
            .text()
            .contains("per second")
    );
    command(&folder, "replay r").text();
}

#[test]
fn a_workload_that_cannot_be_is_refused() {
    let fault = |text: &str| format!("workload.rate = 1\nfault = [{{ parties = [1], {text} }}]");
    for (keys, cause) in [
        ("workload.duration = '1s'".to_owned(), "`workload.rate` is missing"),
        ("workload.rate = 1e6".to_owned(), "requests arrive within the timeout"),
        ("workload.rate = 1\nrequest = [{ index = 3 }]".to_owned(), "does not go with a workload"),
        (fault("kind = 'restore', at = '1s'"), "no snapshot"),
        (fault("kind = 'down', at = '2s', until = '1s'"), "ends before it begins"),
        (fault("kind = 'down', at = '1min'"), "after the last request"),
    ] {
        run(&format!("protocol = 'tbbs'\n{keys}"), &[]).refused_with(cause);
    }
}

#[test]
fn clients_do_not_queue_for_their_cores_and_a_blocking_refill_has_all_of_a_servers() {
    // Verifying costs several times what signing does, so one core of a client's would end last.
    let slow_client = "protocol = 'bbs'\ncompute.scale = 1000\n\
        workload = { rate = 1000, arrivals = 'constant', duration = '10ms', timeout = '60s' }";
    let crowd = &points(slow_client)[0];
    let client_cpu = phase(crowd, "load")["cpu_ns"]["client"].as_u64().unwrap();
    assert!(phase(crowd, "load")["latency_ns"].as_u64().unwrap() < client_cpu);

    let refilling = "protocol = 'tbbs'\nparams = { n = 2, batch = 16 }\ncompute.cores = 8\n\
        workload = { rate = 20, arrivals = 'constant', duration = '1s', timeout = '60s' }\n\
        sweep.workload.refill = ['blocking', 'background']";
    let is_spread = |point: &Value| {
        let refill = phase(point, "refill");
        assert!(refill.get("ideal").is_none(), "its expansion is real");
        refill["latency_ns"].as_u64() < refill["cpu_ns"]["1"].as_u64()
    };
    assert_eq!(Vec::from_iter(points(refilling).iter().map(is_spread)), [true, false]);
}
