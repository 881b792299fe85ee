//! `uclab explore` with faults, workloads and the scenario's own network.

use serde_json::Value;

use crate::harness::{Finished, run, uclab};

const TBBS: &str = "protocol = 'tbbs'\nparams.n = 2\nparams.batch = 16
    realize = { keygen = 'ideal', prep = 'dealt' }";

fn explore(scenario: &str) -> Finished {
    uclab(
        &[("s.toml", scenario), ("m.csv", ",a,b\na,1,30\nb,30,1\n")],
        &["explore", "s.toml", "--json"],
    )
}

fn violation(scenario: &str) -> Value {
    let finished = explore(scenario);
    assert_eq!(finished.status, 1, "{}", finished.stderr);
    finished.json()["points"][0]["violation"].take()
}

#[test]
fn it_finds_the_reuse_of_a_presignature_when_the_store_is_volatile() {
    let found = violation(&format!(
        "{TBBS}\nparams.signatures = 3\nweaken.volatile_store = true\nexplore.trials = 20000"
    ));
    assert_eq!(found["invariant"], "no-index-reused");
    let scenario = found["scenario"].as_str().unwrap();
    assert_eq!(
        ["[[fault]]", "[[adversary.rule]]"].map(|table| scenario.matches(table).count()),
        [1, 1],
        "{scenario}"
    );
    assert!(run(scenario, &[]).text().contains("used one of its presignatures twice"));
}

#[test]
fn it_tries_faults_and_refills_on_the_scenarios_network() {
    let scenario = format!(
        "{TBBS}\nnetwork = {{ matrix = 'm.csv', servers = ['a', 'b'], client = 'a' }}
         workload = {{ rate = 50, duration = '400ms', timeout = '100ms', refill = 'background' }}
         explore = {{ trials = 60, faults = '100%' }}"
    );
    let point = explore(&scenario).points().remove(0);
    assert!(point["trials_with_faults"].as_u64().unwrap() > 20, "{point}");
    // On the default network no request would wait for longer than this.
    let found = violation(&scenario.replace("100ms", "20ms"));
    assert_eq!(found["invariant"], "honest-run-succeeds");
    assert!(found["scenario"].as_str().unwrap().contains("m.csv"));
}

#[test]
fn a_service_that_does_not_recover_from_a_fault_is_a_finding() {
    // At 80% load, a pause leaves a backlog, and the clients' retries keep it from ever draining.
    let found = violation(
        "protocol = 'constant'\nparams.service = '8ms'\nexplore.trials = 300
         workload = { rate = 100, arrivals = 'constant', duration = '2s', timeout = '50ms', retries = 3 }",
    );
    assert_eq!(found["invariant"], "progress");
    assert!(run(found["scenario"].as_str().unwrap(), &[]).text().contains("Failed requests"));
}
