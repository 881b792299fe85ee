//! Workloads, faults, traces and the referee, with parties as processes.

use serde_json::{Value, json};

use crate::harness::{items, phase, run};
use crate::oracle::valid_signatures;

const TBBS: &str =
    "protocol = 'tbbs'\nlive.dealer = true\nparams.batch = 16\nnetwork.rtt = '20ms'\n";
const MS: u64 = 1_000_000;

fn live(scenario: &str, flags: &[&str]) -> Value {
    run(scenario, &[&["--live", "--json"], flags].concat()).points().remove(0)
}

#[test]
fn a_workload_has_refills_refreshes_and_follow_ups() {
    let scenario = format!(
        "{TBBS}params.n = 2\nparams.refresh = 25\nparams.variant = 'ietf'\nparams.disclose = [0]\nwarmup = 2
         workload = {{ rate = 40, arrivals = 'constant', duration = '1s', clients = 2, refill = 'blocking', timeout = '60s' }}"
    );
    let point = live(&scenario, &[]);
    let (report, load) = (&point["runs"][0], &phase(&point, "load")["load"]);
    assert_eq!(
        [&report["outcome"], &load["completed"]],
        [&json!("success"), &json!(40)],
        "{report}"
    );
    assert!(load["refills"].as_u64() > Some(0) && load["p50_ns"].as_u64() > Some(20 * MS));
    assert_eq!(items(&report["artifacts"]["presentations"]).len(), 40);
    // A request and a reply for each signer, and two messages for the presentation.
    assert_eq!(phase(&point, "load")["messages"], 40 * 6);
    assert_eq!(phase(&point, "refresh")["outcome"], "success");
}

#[test]
fn clients_fail_over_from_a_server_that_is_down() {
    let scenario = format!(
        "{TBBS}params.n = 3\nparams.t = 2\nfault = [{{ kind = 'down', parties = [1], at = '250ms' }}]
         workload = {{ rate = 10, arrivals = 'constant', duration = '600ms', timeout = '2s', retries = 3 }}"
    );
    let point = live(&scenario, &[]);
    let load = &phase(&point, "load")["load"];
    assert!(load["completed"] == 6 && load["retries"]["timeout"].as_u64() >= Some(3), "{load}");
    assert_eq!(valid_signatures(&point["runs"][0]), 6);
}

#[test]
fn a_trace_joins_both_ends_of_every_message() {
    let workload =
        "workload = { rate = 20, arrivals = 'constant', duration = '200ms', timeout = '60s' }";
    for (keys, name) in [("", "sign"), (workload, "load")] {
        let point = live(&format!("{TBBS}params.n = 2\n{keys}"), &["--trace"]);
        let transfers = items(&point["runs"][0]["trace"]["transfers"]);
        let replies =
            Vec::from_iter(transfers.iter().filter(|own| own["message"] == "partial-signature"));
        assert_eq!(replies.len() as u64, phase(&point, name)["messages"].as_u64().unwrap() / 2);
        assert!(
            replies.iter().all(|own| own["arrived_ns"].as_u64() >= own["departed_ns"].as_u64())
        );
        let path = if name == "load" {
            &phase(&point, name)["load"]["slowest"]
        } else {
            &phase(&point, name)["critical_path"]
        };
        assert_eq!(items(&path["transfers"]).len(), 2, "{path}");
        assert!(path["compute_ns"].as_u64() > Some(0) && path["propagation_ns"].as_u64() > Some(0));
    }
}

#[test]
fn a_presignature_that_another_process_uses_twice_is_reported() {
    let scenario = "protocol = 'tbbs'\nlive.dealer = true\nparams = { n = 2, batch = 16 }\n\
        fault = [{ kind = 'snapshot', parties = [1, 2], at = '0s' }, { kind = 'restore', parties = [1, 2], phase = 'sign/2' }]\n\
        request = [{ index = 3 }, { index = 3 }]";
    assert_eq!(live(scenario, &[])["runs"][0]["reused"], json!(["presignatures"]));
}

#[test]
fn without_a_dealer_the_setup_is_the_distributed_one() {
    let point = live("protocol = 'tbbs'\nparams = { n = 2, batch = 16, weight = 2 }", &[]);
    assert_eq!(
        [&point["settings"]["realize.setup"], &point["ideal"]],
        [&json!("distributed"), &json!([])]
    );
    assert_eq!(valid_signatures(&point["runs"][0]), 1);
}
