//! Declared costs, and their calibration.

use serde_json::{Value, json};

use crate::harness::{command, figure, folder_with, items, load, phase, points, run};

const SIGNING: &str = "protocol = 'tbbs'\nparams = { n = 3, t = 2 }\nrealize = { keygen = 'ideal', prep = 'dealt' }\n\
    network = { model = 'flow', rtt = '10ms', bandwidth = 'unlimited' }\n";
const US: u64 = 1000;

fn declared(costs: &str) -> String {
    format!("{SIGNING}compute.mode = 'declared'\ncompute.costs = {{ {costs} }}\n")
}

#[test]
fn a_latency_among_unequal_hosts_equals_its_closed_form() {
    let costs = "adapt = '7us', sign = '200us', reconstruct = '150us', verify = '1.1ms', 'received:partial-signature' = '20us'";
    let hosts = "compute.scale = 2\ncompute.sync = '300us'\nhost = [\
        { parties = [2], scale = 6, delay = '3ms', up = '1Mbps' }, { parties = 'clients', scale = 0.5 }]";
    let point = &points(&(declared(costs) + hosts))[0];
    let answer = phase(point, "sign")["sent_bytes"]["2"].as_u64().unwrap();
    // Server 2 is the last to answer. At 1 Mbit/s, a byte takes 8 us.
    let (links, server) = (10_000 + 2 * 3000 + 8 * answer, 6 * (7 + 200) + 300);
    let client = (2 * 20 + 150 + 1100) / 2;
    assert_eq!(figure(point, "sign", "latency_ns"), (links + server + client) * US);
    let cpu = json!({ "1": 2 * 207 * US, "2": 6 * 207 * US, "client": client * US });
    assert_eq!((&phase(point, "sign")["cpu_ns"], &point["caveats"][1]), (&cpu, &Value::Null));
}

#[test]
fn runs_repeat_byte_for_byte_under_load_faults_and_every_model() {
    let scenario = "params = { n = 3, t = 2, profile = 'paper', batch = 16, weight = 1 }\nrealize.base_ot = 'ideal'\n\
        compute = { mode = 'declared', cores = 2, costs = { sign = '3ms', multiply = '2ms', parallel = '1ms' } }\n\
        workload = { rate = 100, duration = '200ms', clients = 2, hedge = true, refill = 'background' }\n\
        fault = [{ kind = 'slow', parties = [1], at = '50ms', factor = 4 }]\n\
        sweep = { protocol = ['tbbs', 'dkl23'], network.model = ['paced', 'quic'] }";
    let folder = folder_with(&[("s.toml", scenario)]);
    let first = command(&folder, "run s.toml --json --trace --out o").text();
    assert!(first == command(&folder, "run s.toml --json --trace --jobs 1").text());
    assert!(first == command(&folder, "replay o --json").text());
    command(&folder, "run o/resolved/scenario.toml").text();
}

#[test]
fn parallel_work_shares_the_cores_and_a_phase_can_have_a_cost_of_its_own() {
    let scenario = "protocol = 'tbbs'\nparams = { n = 2, batch = 16, weight = 1 }\nwarmup = 1\nnetwork.rtt = '0ms'\n\
        compute = { mode = 'declared', costs = { parallel = '1ms', verify = '1s', 'warmup/verify' = '2s' } }\n\
        sweep.compute.cores = [1, 2]";
    let both = points(scenario);
    let expand = |point: usize| phase(&both[point], "expand");
    assert_eq!(expand(0)["latency_ns"], expand(1)["cpu_ns"]["1"]);
    assert!(expand(1)["latency_ns"].as_u64() < expand(0)["latency_ns"].as_u64());
    assert_eq!(
        ["warmup", "sign"].map(|name| figure(&both[0], name, "latency_ns") / 1_000_000_000),
        [2, 1]
    );
}

#[test]
fn a_message_that_a_span_sends_leaves_after_the_cost_of_that_span() {
    // The client takes `blind` twice, and sends its proof from within the second.
    let scenario = "protocol = 'tbbs'\nparams = { n = 2, blind = 'partial' }\nrealize.prep = 'dealt'\n\
        network = { model = 'flow', rtt = '100ms', bandwidth = 'unlimited' }\n\
        compute = { mode = 'declared', costs = { blind = '7ms' } }";
    assert_eq!(figure(&points(scenario)[0], "sign", "latency_ns"), 114_000_000);
}

#[test]
fn a_declared_cost_makes_requests_queue() {
    let workload = "workload = { rate = 100, arrivals = 'constant', duration = '1s' }";
    let point = &points(&(declared("sign = '4ms'") + workload))[0];
    assert_eq!(
        [&load(point)["utilisation"]["1"], &load(point)["mean_ns"]],
        [&json!(0.4), &json!(14_000 * US)]
    );
}

#[test]
fn no_cost_is_ignored_and_no_span_is_free_in_silence() {
    let misspelt = run(&declared("sing = '1ms', sign = '1ms'"), &[]);
    assert!(misspelt.status == 1 && misspelt.stderr.contains("the cost of `sing` had no effect"));
    assert!(
        misspelt.stdout.contains("Caveat: no cost is declared for adapt, reconstruct, verify.")
    );
    for (scenario, cause) in [
        (declared(""), "no cost is declared"),
        (declared("sign = 2"), "the unit is missing"),
        (declared("sign = '1ms', 'sign.x' = '1ms'"), "is a time"),
        (declared("sign = '1ms'") + "compute.sync = 'measured'", "measures nothing"),
        (format!("{SIGNING}compute.costs.sign = '1ms'"), "has no effect"),
    ] {
        run(&scenario, &[]).refused_with(cause);
    }
}

/// How close the prediction comes is a matter of timing, which `scripts/try-calibration` measures.
#[test]
fn calibrated_costs_cover_every_span_and_every_phase_that_computes() {
    for protocol in ["tbbs", "dkl23", "dkls19", "all-to-all"] {
        let scenario = format!("protocol = '{protocol}'\nparams.n = 2\n[compute]\n");
        let folder = folder_with(&[("s.toml", &scenario)]);
        let costs = command(&folder, "calibrate s.toml").text();
        let point = &points(&format!("{scenario}mode = 'declared'\n{costs}"))[0];
        assert!(!point["caveats"].to_string().contains("no cost"), "{costs}");
        for phase in
            items(&point["runs"][0]["phases"]).iter().filter(|phase| phase["ideal"] != true)
        {
            assert!(phase["cpu_ns"]["1"].as_u64() > Some(0), "{protocol}: {}", phase["name"]);
        }
    }
}
