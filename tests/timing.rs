//! Faults and adversaries at chosen times, under scripts and workloads.

use serde_json::{Value, json};

use crate::harness::{figure, items, phase, points, run};

const MS: u64 = 1_000_000;
const FREE: &str =
    "compute.mode = 'free'\nnetwork = { model = 'flow', rtt = '20ms', bandwidth = 'unlimited' }";
const DEALT: &str = "protocol = 'tbbs'\nrealize = { keygen = 'ideal', prep = 'dealt' }";

fn one(scenario: &str) -> Value {
    points(&format!("{FREE}\n{scenario}")).remove(0)
}

fn of_phases(point: &Value, name: &str, key: &str) -> Vec<Value> {
    let phases = items(&point["runs"][0]["phases"]).iter().filter(|phase| phase["name"] == name);
    phases.map(|phase| phase[key].clone()).collect()
}

#[test]
fn an_outage_holds_messages_back_in_the_directions_that_it_names() {
    let latency = |fault: &str| {
        let scenario =
            format!("protocol = 'constant'\nfault = [{{ kind = 'outage', at = '0s', {fault} }}]");
        figure(&one(&scenario), "request", "latency_ns")
    };
    assert_eq!(latency("parties = [1], until = '50ms'"), 71 * MS);
    assert_eq!(latency("parties = [1], to = ['client'], until = '50ms'"), 60 * MS);
    assert_eq!(latency("parties = ['client'], to = [1], until = '5ms'"), 26 * MS);
}

#[test]
fn a_brief_outage_loses_no_request_where_a_partition_does() {
    for model in ["flow", "paced", "quic"] {
        let completed = |kind: &str| {
            let scenario = format!(
                "protocol = 'constant'\ncompute.mode = 'free'\nnetwork = {{ model = '{model}', rtt = '20ms' }}
                 workload = {{ rate = 200, arrivals = 'constant', duration = '1s', timeout = '5s', retries = 0 }}
                 fault = [{{ kind = '{kind}', parties = [1], at = '500ms', until = '520ms' }}]"
            );
            phase(&points(&scenario)[0], "load")["load"]["completed"].as_u64().unwrap()
        };
        assert_eq!(completed("outage"), 200, "{model}");
        assert!(completed("partition") < 197, "{model}");
    }
}

#[test]
fn a_fault_strikes_in_the_phase_that_it_names() {
    let in_keygen = one(
        "protocol = 'dkl23'\nfault = [{ kind = 'restart', parties = [2], phase = 'keygen', at = '15ms' }]",
    );
    let report = &in_keygen["runs"][0];
    assert_eq!((&report["outcome"], items(&report["phases"]).len()), (&json!("stalled"), 1));
    assert_eq!(report["interrupted"], json!([{ "party": "2", "phase": "keygen" }]));

    let fault = "fault = [{ kind = 'partition', parties = [1], phase = 'sign/2', at = '5ms', until = '12ms' }]";
    let in_signing = one(&format!("{DEALT}\nparams.signatures = 3\n{fault}"));
    assert_eq!(of_phases(&in_signing, "sign", "outcome"), ["success", "stalled", "success"]);
    assert_eq!(items(&in_signing["runs"][0]["artifacts"]["signatures"]).len(), 2);
}

#[test]
fn a_fault_or_a_move_whose_phase_never_begins_fails_the_scenario() {
    for (late, complaint) in [
        ("fault = [{ kind = 'down', parties = [1], phase = 'sign/2' }]", "fault 1 had no effect"),
        ("adversary.move = [{ before = 'sign/2', corrupt = [1] }]", "the adversary never moved"),
    ] {
        let finished = run(&format!("{DEALT}\n{late}"), &[]);
        assert!(finished.status == 1 && finished.stderr.contains(complaint), "{}", finished.stderr);
    }
}

#[test]
fn a_slowdown_ends_in_the_middle_of_a_computation() {
    let fault =
        "fault = [{ kind = 'slow', parties = [1], at = '10ms', until = '11ms', factor = 100 }]";
    let point = one(&format!("protocol = 'constant'\nparams.service = '1s'\n{fault}"));
    assert_eq!(figure(&point, "request", "latency_ns"), 1020 * MS + 990_000);
}

#[test]
fn a_server_that_is_down_does_no_work() {
    let point = one("protocol = 'constant'\nparams.service = '8s'
        workload = { rate = 0.5, arrivals = 'constant', duration = '10s', timeout = '20s', retries = 0 }
        fault = [{ kind = 'down', parties = [1], at = '1010ms' }]");
    assert_eq!(phase(&point, "load")["load"]["utilisation"]["1"], 0.1);
    assert_eq!(phase(&point, "load")["cpu_ns"]["1"], 1000 * MS);
}

#[test]
fn a_critical_path_does_not_reach_into_an_aborted_phase() {
    let scenario =
        format!("{FREE}\n{DEALT}\nrequest = [{{ index = 0 }}, {{ index = 0 }}, {{ index = 1 }}]");
    let point = run(&scenario, &["--json", "--trace"]).points().remove(0);
    for path in of_phases(&point, "sign", "critical_path") {
        assert_eq!((&path["propagation_ns"], &path["waiting_ns"]), (&json!(20 * MS), &json!(0)));
    }
}

#[test]
fn the_slowest_request_of_a_traced_workload_is_taken_apart() {
    let scenario = format!(
        "{FREE}\nprotocol = 'constant'\nparams.service = '3ms'
         workload = {{ rate = 1000, arrivals = 'constant', duration = '5ms' }}"
    );
    let point = run(&scenario, &["--json", "--trace"]).points().remove(0);
    let slowest = &phase(&point, "load")["load"]["slowest"];
    // The fifth arrives at 4 ms, and its turn comes after four others, at 12 ms.
    assert_eq!(
        ["compute_ns", "propagation_ns", "waiting_ns"].map(|part| &slowest[part]),
        [3 * MS, 20 * MS, 8 * MS]
    );
}

#[test]
fn rules_select_by_time_by_range_and_by_chance() {
    let firings = |selectors: &str| {
        let point = one(&format!(
            "protocol = 'constant'\nworkload = {{ rate = 100, arrivals = 'constant', retries = 0 }}
             adversary = {{ corrupt = [1], rule = [{{ action = 'drop', {selectors} }}] }}"
        ));
        assert_eq!(
            point["runs"][0]["rule_firings"][0],
            phase(&point, "load")["load"]["failures"]["timeout"]
        );
        point["runs"][0]["rule_firings"][0].as_u64().unwrap()
    };
    assert_eq!(firings("after = '2s', before = '5s'"), 300);
    assert_eq!(firings("nth = { from = 30, to = 60 }"), 31);
    assert_eq!(firings("nth = { from = 991 }"), 10);
    // Five standard deviations around 100 of 1000.
    assert!((53..=147).contains(&firings("probability = 0.1")));
    for (selectors, cause) in [
        ("nth = { from = 3, to = 2 }", "a range"),
        ("after = '2s', before = '1s'", "ends before it begins"),
    ] {
        run(&format!("protocol = 'constant'\nadversary = {{ corrupt = [1], rule = [{{ action = 'drop', {selectors} }}] }}"), &[]).refused_with(cause);
    }
}

#[test]
fn an_offset_changes_one_byte_of_a_field_or_of_the_message() {
    let tampered = |place: &str| {
        let rule = format!("{{ message = 'partial-signature', action = 'tamper', {place} }}");
        run(
            &format!("{FREE}\n{DEALT}\nadversary = {{ corrupt = [1], rule = [{rule}] }}"),
            &["--json"],
        )
    };
    let hash = |place| tampered(place).points()[0]["runs"][0]["trace_hash"].clone();
    // The point `a` has 48 bytes, and `delta` follows it.
    assert_eq!(hash("offset = 53"), hash("field = 'delta', offset = 5"));
    assert_ne!(hash("offset = 53"), hash("offset = 54"));
    assert!(tampered("field = 'delta', offset = 32").stderr.contains("never fired"));
}

#[test]
fn an_adversary_that_moves_collects_the_key_unless_the_shares_are_refreshed() {
    for protocol in [
        "tbbs'\nrealize.prep = 'dealt",
        "dkl23'\nrealize.mul = 'ideal",
        "dkls19'\nrealize.mul = 'ideal",
    ] {
        let wins = |refresh: u64| {
            let point = one(&format!(
                "protocol = '{protocol}'\nparams = {{ n = 3, t = 2, signatures = 2, refresh = {refresh} }}
                 [adversary]\ncorrupt = [1]\nattack = 'pooled-shares'
                 [[adversary.move]]\nbefore = 'sign/1'\ncorrupt = []
                 [[adversary.move]]\nbefore = 'sign/2'\ncorrupt = [3]"
            ));
            point["runs"][0]["adversary_won"].clone()
        };
        assert_eq!((wins(0), wins(1)), (json!(["secret-key"]), json!([])), "{protocol}");
    }
}

#[test]
fn rules_follow_the_adversary_from_party_to_party() {
    let point = one(&format!(
        "{DEALT}\nparams.signatures = 3
         adversary.rule = [{{ message = 'partial-signature', action = 'truncate' }}]
         adversary.move = [{{ before = 'sign/2', corrupt = [1, 3] }}, {{ before = 'sign/3', corrupt = [2] }}]"
    ));
    assert_eq!(of_phases(&point, "sign", "outcome"), ["success", "abort", "abort"]);
    let culprits =
        Vec::from_iter(items(&point["runs"][0]["aborts"]).iter().map(|abort| &abort["culprits"]));
    assert_eq!(culprits, [&json!(["1", "3"]), &json!(["2"])]);
}

#[test]
fn an_abort_names_all_who_opened_a_commitment_wrongly() {
    let rule = "{ message = 'opening', action = 'tamper', field = 'salt' }";
    let point =
        one(&format!("protocol = 'dkls19'\nadversary = {{ corrupt = [1, 3], rule = [{rule}] }}"));
    let abort = &point["runs"][0]["aborts"][0];
    assert_eq!(
        [&abort["check"], &abort["culprit"], &abort["culprits"]],
        [&json!("commitment-opens"), &json!("1"), &json!(["1", "3"])]
    );
}

#[test]
fn a_workload_goes_on_when_a_refresh_fails() {
    let point = one(&format!(
        "{DEALT}\nparams = {{ n = 3, t = 2, refresh = 4, batch = 16 }}
         workload = {{ rate = 10, arrivals = 'constant', duration = '1s' }}
         fault = [{{ kind = 'restart', parties = [3], phase = 'refresh/1', at = '5ms' }}]"
    ));
    assert_eq!(of_phases(&point, "refresh", "outcome"), ["stalled", "success"]);
    assert_eq!(phase(&point, "load")["load"]["completed"], 10);
}
