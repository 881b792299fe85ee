use serde_json::Value;

use crate::harness::{command, figure, folder_with, items, phase, points, read, run, uclab};

const SIGNING: &str = r#"
    protocol = "tbbs"
    params = { n = 4, t = 2 }
    realize = { prep = "ideal", keygen = "ideal" }
    compute.mode = "free"
    [network]
    bandwidth = "unlimited"
"#;

fn latencies(points: &[Value], phase: &str) -> Vec<u64> {
    points.iter().map(|point| figure(point, phase, "latency_ns")).collect()
}

#[test]
fn signing_takes_exactly_one_round_trip() {
    let points = points(&format!("{SIGNING}\n[sweep]\nnetwork.rtt = ['146us', '300ms', '7ns']"));
    assert_eq!(latencies(&points, "sign"), [146_000, 300_000_000, 7]);
    assert!(points.iter().all(|point| figure(point, "sign", "rounds") == 2));
}

#[test]
fn the_slowest_signer_decides_whatever_form_the_matrix_has() {
    let scenario = format!(
        "{SIGNING}
        matrix = 'rtt.csv'
        servers = ['a', 'b', 'c']
        client = 'a'
        [sweep]
        params.signers = [[1, 4], [1, 2], [2, 3]]"
    );
    for matrix in [
        ",a,b,c\na,0.146,20,290\nb,20,,50\nc,310,50,\n",
        "src,dst,rtt_ms\na,a,0.146\nb,a,20\na,c,290\nc,a,310\nb,c,50\n",
        "\u{feff}Round trips;;\r\n\r\nRTT_ms; dst ;src\r\n0,146;a;a\r\n20;a;b\r\n3e2;c;a\r\n50;c;b\r\n;;\r\n",
        "# by hand\nsite\tc\tb\ta\na\t300\t20\t0.146\nb\t50\t-\n",
    ] {
        let files = [("sub/s.toml", scenario.as_str()), ("sub/rtt.csv", matrix)];
        let points = uclab(&files, &["run", "sub/s.toml", "--json"]).points();
        assert_eq!(latencies(&points, "sign"), [146_000, 20_000_000, 300_000_000], "{matrix}");
    }
}

#[test]
fn transfers_follow_the_formula() {
    let points = points(
        r#"
        protocol = "all-to-all"
        params = { n = 2, size = 999_992 } # a million bytes with its length
        network = { model = "flow", rtt = "100ms", bandwidth = "100Mbps" }
        compute.mode = "free"
        case = [
            { name = "idle" },
            { name = "shared", params.n = 5 },
            { name = "rounds", params.rounds = 3 },
            { name = "window", network.window = "250kB" },
        ]
        "#,
    );
    assert_eq!(figure(&points[0], "exchange", "bytes"), 2_000_000);
    let milliseconds = [80 + 50, 4 * 80 + 50, 3 * (80 + 50), 4 * 100 + 50];
    assert_eq!(latencies(&points, "exchange"), milliseconds.map(|ms| ms * 1_000_000));
}

#[test]
fn jitter_changes_times_and_never_rounds() {
    let sweep = "rtt = '10ms'\njitter = '30ms'\n[sweep]\nseed = { from = 1, to = 8 }";
    let points = points(&format!("{SIGNING}\n{sweep}"));
    let latencies = latencies(&points, "sign");
    assert!(latencies.iter().all(|latency| (10_000_001..=70_000_000).contains(latency)));
    assert!(latencies.windows(2).all(|pair| pair[0] != pair[1]));
    assert!(points.iter().all(|point| figure(point, "sign", "rounds") == 2));
}

#[test]
fn the_quic_model_repeats_and_counts_what_flow_leaves_out() {
    let sweep = "[sweep]\nnetwork.connections = ['warm', 'cold']";
    let scenario = format!("{SIGNING}rtt = '20ms'\nmodel = 'quic'\n{sweep}");
    let both = points(&scenario);
    assert_eq!(latencies(&both, "sign"), [20_000_000, 40_000_000]);
    let [bytes, warm, cold] = [(0, "bytes"), (0, "wire_bytes"), (1, "wire_bytes")]
        .map(|(k, key)| figure(&both[k], "sign", key));
    assert!(bytes < warm && warm + 2 * 2400 < cold, "{bytes} {warm} {cold}");
    let lossy = "protocol = 'dkl23'\ncompute.mode = 'free'\nnetwork = { model = 'quic', preset = 'wan', loss = '5%', jitter = '3ms' }";
    assert_eq!(points(lossy), points(lossy));
}

#[test]
fn measured_quic_runs_pay_for_the_stack_and_replay_with_the_recorded_one() {
    let scenario = "protocol = 'all-to-all'\nnetwork = { model = 'quic', connections = 'cold' }";
    let folder = folder_with(&[("s.toml", scenario)]);
    command(&folder, "run s.toml --out o").text();
    command(&folder, "replay o").text();
    let mut record: Value = serde_json::from_str(&read(&folder, "o/runs.jsonl")).unwrap();
    assert!(record["stack"].take().is_object());
    std::fs::write(folder.path().join("o/runs.jsonl"), format!("{record}\n")).unwrap();
    assert_eq!(command(&folder, "replay o").status, 1);
}

#[test]
fn a_model_refuses_what_it_cannot_handle() {
    for (keys, cause) in [
        ("network.loss = '1%'", "packet loss does not go with the paced model"),
        ("host = [{ parties = [1], loss = '1%' }]", "packet loss does not go with the paced model"),
        (
            "network = { model = 'flow', loss = '1%' }",
            "packet loss does not go with the flow model",
        ),
        ("network = { model = 'flow', connections = 'cold' }", "that model has no handshakes"),
        ("network = { model = 'quic', transport = 'tcp' }", "only the paced model has TCP"),
        ("network.nagle = true", "has no effect"),
        (
            "network.model = 'quic'\nhost = [{ parties = [1], up = '1kbps' }]",
            "cannot handle less than",
        ),
        ("network = { model = 'quic', loss = 1 }", "a share of up to 50%"),
        ("network.model = 'quic'\nparams.n = 130", "cannot handle 130 parties"),
        ("network = { model = 'quic', rtt = '1min' }", "cannot handle a round trip"),
        ("network = { model = 'quic', bandwidth = '1kbps' }", "cannot handle less than"),
    ] {
        run(&format!("protocol = 'all-to-all'\n{keys}"), &[]).refused_with(cause);
    }
}

#[test]
fn the_default_model_has_slow_start_and_agrees_with_real_quic() {
    let scenario = "protocol = 'dkl23'\nparams = { n = 2, signatures = 3 }\ncompute.mode = 'free'\nnetwork.preset = 'wan'";
    let times = |keys: &str| {
        let point = points(&format!("{scenario}\n{keys}")).remove(0);
        let signatures =
            items(&point["runs"][0]["phases"]).iter().filter(|phase| phase["name"] == "sign");
        Vec::from_iter(signatures.map(|phase| phase["latency_ns"].as_u64().unwrap()))
    };
    let (default, real) = (times(""), times("network.model = 'quic'"));
    let formula = times("network.model = 'flow'");
    assert!(default[0] > 2 * formula[0] && default[2] < default[0] / 2, "{default:?}");
    assert!(
        default.iter().zip(&real).all(|(own, &real)| own.abs_diff(real) < real / 10),
        "{default:?} {real:?}"
    );
}

#[test]
fn first_and_later_requests_never_share_a_median() {
    let scenario = "protocol = 'dkl23'\nparams.n = 2\nrealize.base_ot = 'ideal'\ncompute.mode = 'free'\n\
        network.preset = 'wan'\nsweep.params.signatures = [1, 4]";
    let folder = folder_with(&[("s.toml", scenario)]);
    let table = command(&folder, "run s.toml --out o").text();
    assert_eq!(
        ["sign (first)", "sign (later)"].map(|name| table.matches(name).count()),
        [2, 1],
        "{table}"
    );
    let report = command(&folder, "report o --format markdown").text();
    let header = Vec::from_iter(report.lines().next().unwrap().split('|').map(str::trim));
    assert_eq!(header, ["", "signatures", "first", "later", ""]);
    assert!(
        report.contains("the paced model of QUIC") && report.contains("1 to 3 samples"),
        "{report}"
    );
    assert!(!command(&folder, "run s.toml --set network.model=flow").text().contains("(first)"));
}

#[test]
fn a_warmup_takes_the_first_requests_and_leaves_no_artifacts() {
    for protocol in ["dkl23'", "tbbs'\nparams.batch = 16", "dkls19'\nparams.presign = 'ahead'"] {
        let scenario = format!(
            "protocol = '{protocol}\nparams.n = 2\ncompute.mode = 'free'\nnetwork.preset = 'wan'"
        );
        let [third, warmed] = ["params.signatures = 3", "warmup = 2"]
            .map(|keys| points(&format!("{scenario}\n{keys}")).remove(0));
        let [third, warmed] = [&third["runs"][0], &warmed["runs"][0]];
        let times = [third, warmed]
            .map(|run| items(&run["phases"]).last().unwrap()["latency_ns"].as_u64().unwrap());
        assert!(times[0].abs_diff(times[1]) < times[0] / 100, "{protocol} {times:?}");
        assert_eq!(
            (items(&warmed["artifacts"]["signatures"]).len(), &warmed["outcome"]),
            (1, &"success".into())
        );
    }
    let loaded = "protocol = 'tbbs'\nparams.batch = 16\nwarmup = 5\n\
        workload = { rate = 100, arrivals = 'constant', duration = '200ms', retries = 0 }";
    assert_eq!(phase(&points(loaded)[0], "load")["load"]["completed"], 11);
    run("protocol = 'tbbs'\nparams.batch = 16\nwarmup = 16", &[])
        .refused_with("17 signatures need more");
}
