//! Every key and sweep has an effect, or is refused where it was written.

use crate::harness::{figure, points, run};

const BASE: &str = "protocol = 'tbbs'\ncompute.mode = 'free'\nrealize.prep = 'dealt'\n";
const LOAD: &str = "workload.rate = 5\n";

#[test]
fn a_key_without_effect_is_refused_at_its_line() {
    for (context, line) in [
        ("", "params.hidden = 1"),
        ("", "params.authorities = [1]"),
        ("", "params.header = 'x'"),
        ("", "params.suite = 'shake-256'"),
        ("", "params.weight = 2"),
        ("", "params.pcf_depth = 2"),
        ("", "params.refresh = 1"),
        ("", "realize.setup = 'distributed'"),
        ("", "realize.pcf = 'vdlpn'"),
        ("", "realize.base_ot = 'ideal'"),
        ("realize.keygen = 'ideal'\n", "realize.commit = 'ideal'"),
        ("network.model = 'flow'\n", "network.queue = '1ns'"),
        ("", "network.one_way = true"),
        ("", "compute.scale = 2"),
        ("", "compute.cores = 2"),
        ("", "compute.sync = '1ms'"),
        ("", "adversary.rushing = true"),
        ("", "weaken.eavesdrop = true"),
        ("", "output.phases = ['multiply']"),
        (LOAD, "params.signatures = 9"),
        (LOAD, "workload.low_water = '10%'"),
        ("workload = { rate = 5, signers = 'random' }\n", "params.signers = [3, 2, 1]"),
    ] {
        let (key, before) = (line.split(' ').next().unwrap(), format!("{BASE}{context}"));
        let place = format!("s.toml:{}", before.lines().count() + 1);
        run(&format!("{before}{line}"), &[])
            .refused_with(&format!("{place}: `{key}` has no effect"));
    }
    run("protocol = 'bbs'\nworkload = { rate = 5, refill = 'blocking' }", &[])
        .refused_with("no batch");
    run(BASE, &["--set", "params.weight=2"]).refused_with("--set:1: `params.weight` has no effect");
    let nobody = "fault = [{ kind = 'down', parties = [], at = '0s' }]";
    run(&format!("{BASE}{LOAD}{nobody}"), &[]).refused_with("affects no party");
}

#[test]
fn a_key_is_fine_if_some_point_reads_it_or_it_is_the_default() {
    run(&format!("{BASE}params.hidden = 1\nsweep.params.blind = ['none', 'partial']"), &[]).text();
    run(&format!("{BASE}params.weight = 16"), &[]).text();
    // `--set` cannot take a key away.
    let weighted = "protocol = 'tbbs'\nparams = { batch = 16, weight = 2 }";
    run(weighted, &["--set", "realize.prep=dealt"]).text();
}

#[test]
fn a_sweep_whose_labels_would_lie_is_refused() {
    let tables = format!("{BASE}sweep.network = [{{ rtt = '2ms' }}, {{ rtt = '200ms' }}]");
    run(&tables, &["--set", "network.rtt=50ms"])
        .refused_with("the sweep of `network` has no effect");
    let times = format!("{BASE}sweep.network.rtt = ['2ms', '200ms']");
    run(&times, &["--set", "network.preset=wan"]).refused_with("the sweep of `network.rtt`");
    run(&format!("{BASE}sweep.params.weight = [16, 2]"), &[]).refused_with("has no effect");
}

#[test]
fn a_preset_in_a_higher_layer_gives_the_round_trips() {
    let scenario = "protocol = 'constant'\nparams.service = '0ms'\ncompute.mode = 'free'\n\
        network = { model = 'flow', rtt = '7ms', preset = 'wan' }\n\
        case = [{ name = 'own' }, { name = 'lan', network.preset = 'lan' }, { name = 'ranged', \
        sweep.network.rtt = { from = '10ms', to = '50ms', step = '20ms' } }]";
    let micros =
        points(scenario).into_iter().map(|point| figure(&point, "request", "latency_ns") / 1000);
    assert_eq!(Vec::from_iter(micros), [7000, 300, 10_000, 30_000, 50_000]);
}

#[test]
fn what_a_result_could_not_hold_is_refused() {
    run("protocol = 'bbs'\nseed = 9007199254740992", &[]).refused_with("9007199254740991");
    run("protocol = 'bbs'\nparams = { variant = 'ietf', texts = [] }", &[])
        .refused_with("at least one");
    let endless = "protocol = 'all-to-all'\nparams = { n = 2, rounds = 3000, size = 1000000 }\nnetwork.bandwidth = '1bps'";
    run(endless, &[]).refused_with("584 years");
}
