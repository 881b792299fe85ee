//! `[[expect.bound]]`, the figures of each party and site, and the guide that puts them to use.

use serde_json::json;

use crate::harness::{Finished, code_blocks, command, folder_with, load, phase, run};

const SIGNING: &str = "protocol = 'tbbs'\nparams = { n = 3, t = 2, signatures = 2 }\ncompute.mode = 'free'\n\
    realize = { keygen = 'ideal', prep = 'dealt' }\nnetwork = { model = 'flow', rtt = '100ms', bandwidth = 'unlimited' }\n";

const SITES: &str = "protocol = 'constant'\nparams.n = 1\ncompute.mode = 'free'\n\
    network = { model = 'flow', matrix = 'm.csv', servers = ['a'], bandwidth = 'unlimited' }\n\
    workload = { rate = 10, arrivals = 'constant', sites = ['a', 'B.2', '9'], timeout = '200ms', retries = 0 }\n";
const MATRIX: &str = "rtt_ms,a,b.2,9\na,1,30,500\nb.2,30,1,500\n9,500,500,1\n";

fn with_bound(keys: &str, more: &str) -> Finished {
    run(&format!("{SIGNING}{more}\nexpect.bound = [{{ {keys} }}]"), &[])
}

#[track_caller]
fn fails_with(finished: Finished, message: &str) {
    assert!(finished.status == 1 && finished.stderr.contains(message), "{}", finished.stderr);
}

#[test]
fn a_bound_includes_its_limits_and_a_failure_names_bound_value_and_point() {
    for keys in [
        "max = '100ms', min = '0.1s'",
        "phase = 'sign/2', metric = 'rounds', max = 2",
        "metric = 'sent-bytes.client', min = 1, max = '1kB'",
        "metric = 'received-bytes.3', phase = 'sign', max = 0",
        "metric = 'path.propagation', min = '100ms'",
    ] {
        assert!(with_bound(keys, "").text().contains("The expectations hold."), "{keys}");
    }
    let swept = with_bound("max = '105ms'", "runs = 2\nsweep.network.rtt = ['100ms', '110ms']");
    let message = "s.toml:8: expected latency of sign to be at most 105.0 ms, but it is 110.0 ms in sign/1 in \
        run 1, the worst of 4 that fail among 4 (with rtt=110ms)";
    assert_eq!(swept.stderr.matches("failed:").count(), 1);
    fails_with(swept, message);
    fails_with(
        with_bound("max = '99.999999ms'", ""),
        "at most 99999999 ns, but it is 100000000 ns",
    );
    fails_with(with_bound("metric = 'messages', min = 5", ""), "at least 5, but it is 4");
}

#[test]
fn a_bound_fails_where_there_is_no_true_figure() {
    fails_with(with_bound("phase = 'sign/3', max = '1s'", ""), "that phase never ran");
    fails_with(
        with_bound("phase = 'setup', max = '1s'", ""),
        "an ideal functionality does the work",
    );
    fails_with(
        with_bound("phase = 'sign', metric = 'wire-bytes', max = '1MB'", ""),
        "no such figure",
    );
    let garbled = "adversary = { corrupt = [1], rule = [{ phase = 'sign', action = 'truncate' }] }";
    fails_with(with_bound("phase = 'sign', max = '1s'", garbled), "the outcome is abort");
    with_bound("phase = 'sign', max = '1s'", &format!("{garbled}\nexpect.outcome = 'abort'"))
        .text();
}

#[test]
fn explore_and_distinguish_check_bounds_too() {
    let scenario = format!(
        "{SIGNING}explore.trials = 1\ndistinguish.trials = 1\nexpect.bound = [{{ max = '1ms' }}]"
    );
    let folder = folder_with(&[("s.toml", &scenario)]);
    for line in ["explore s.toml", "distinguish s.toml"] {
        fails_with(command(&folder, line), "to be at most 1.000 ms");
    }
}

#[test]
fn a_bound_that_cannot_be_is_refused() {
    for (keys, cause) in [
        ("metric = 'latncy', max = '1s'", "did you mean `latency`"),
        ("max = 105", "the unit is missing"),
        ("metric = 'rounds', max = '2ms'", "give a whole number"),
        ("metric = 'rounds'", "the bound has no limit"),
        ("min = '2s', max = '1s'", "`min` is above `max`"),
        ("metric = 'cpu', max = '1s'", "computation is free"),
        ("metric = 'p99', max = '1s'", "only a [workload]"),
        ("metric = 'sent-bytes.4', max = 1", "the parties are 1, 2, 3, client"),
    ] {
        with_bound(keys, "").refused_with(cause);
    }
}

#[test]
fn each_site_has_its_own_quantiles_in_the_json_the_tables_the_reports_and_for_bounds() {
    let folder = folder_with(&[("s.toml", SITES), ("m.csv", MATRIX)]);
    let point = &command(&folder, "run s.toml --out o --json").points()[0];
    let sites = &load(point)["sites"];
    assert_eq!([&sites["a"]["mean_ns"], &sites["b.2"]["mean_ns"]], [2_000_000, 31_000_000]);
    assert_eq!(sites["9"]["failures"], json!({ "timeout": sites["9"]["requests"] }));
    let requests =
        sites.as_object().unwrap().values().map(|site| site["requests"].as_u64().unwrap());
    assert_eq!(requests.sum::<u64>(), 100);

    let row = |text: &str, start: &str| {
        text.lines().find(|line| line.starts_with(start)).unwrap().to_owned()
    };
    let tables = command(&folder, "run s.toml").text();
    assert!(
        row(&tables, "| b.2 ").contains("| 31.00 ms |") && row(&tables, "| 9 ").contains("failed")
    );
    let table = command(&folder, "report o --x site --y mean --format markdown").text();
    assert!(row(&table, "| b.2 ").contains("31.00") && row(&table, "| 9 ").contains("failed"));

    let bound = |metric: &str, max: &str| {
        command(
            &folder,
            &format!(
                "run s.toml --set expect.bound.1.metric={metric} --set expect.bound.1.max={max}"
            ),
        )
    };
    bound("sites.B.2.p99.9", "32ms").text();
    fails_with(bound("sites.9.p50", "1min"), "it is that of a request that failed");
    bound("sites.c.p50", "1s").refused_with("no client is at that site");
}

#[test]
fn each_party_has_its_own_bytes_in_the_tables_and_the_reports() {
    let folder = folder_with(&[("s.toml", SIGNING)]);
    let point = &command(&folder, "run s.toml --out o --json").points()[0];
    let sign = phase(point, "sign");
    let [answer, requests] =
        ["1", "client"].map(|party| sign["sent_bytes"][party].as_u64().unwrap());
    let squeeze = |text: String| text.replace(' ', "");
    let tables = squeeze(command(&folder, "run s.toml").text());
    assert!(tables.contains(&format!("|sign|1to2|{answer}B|{}B|", requests / 2)), "{tables}");
    let table =
        squeeze(command(&folder, "report o --x party --y received-bytes --format markdown").text());
    assert!(table.contains(&format!("|client|{}|", 2 * answer)), "{table}");
}

#[test]
fn the_scenario_of_the_guide_for_operators_passes_and_fails_with_a_slower_link() {
    let scenario = code_blocks("docs/operators.md", "toml").concat();
    let folder = folder_with(&[("issuer/one-down.toml", &scenario)]);
    let passed = command(&folder, "run issuer --junit verdicts.xml").text();
    assert!(passed.ends_with("1 scenario: 1 passed, 0 failed.\n"));
    let slower = command(&folder, "run issuer --set host=[{parties=[2],delay='20ms'}]");
    let shown = code_blocks("docs/operators.md", "text").concat();
    fails_with(slower, shown.lines().find(|line| line.starts_with("failed:")).unwrap());
}
