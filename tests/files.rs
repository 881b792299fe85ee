//! Files as people save them, and files beyond the limits.

use serde_json::Value;

use crate::harness::{command, folder_with, points, run, uclab};

const CLEAN: &str = r#"protocol = "tbbs"
params = { n = 2, variant = "lean" }
realize = { keygen = "ideal", prep = "dealt" }
compute.mode = "free"
network = { rtt = "100ms", jitter = "146us", bandwidth = "1Gbps" }
adversary = { corrupt = ["client"], rule = [{ message = "sign-request", action = "delay", by = "1ms" }] }
"#;
const PLACED: &str = "protocol = 'all-to-all'\ncompute.mode = 'free'\nparams.rounds = 2\n\
    network = { matrix = 'm.csv', servers = ['Oslo', 'rome', 'lima'] }";

#[test]
fn a_scenario_gives_one_result_however_it_is_spelt() {
    let clean = &points(CLEAN)[0];
    let units = [
        ("100ms", "100 ms"),
        ("100ms", "0.1s"),
        ("146us", "146µs"),
        ("1Gbps", "1 Gbit/s"),
        ("1Gbps", "125MB/s"),
    ];
    let saved = [format!("\u{feff}{CLEAN}"), CLEAN.replace('\n', "\r\n"), CLEAN.to_uppercase()];
    for text in saved.into_iter().chain(units.map(|(old, new)| CLEAN.replace(old, new))) {
        let point = &points(&text)[0];
        assert_eq!(point["runs"], clean["runs"], "{text}");
        assert_eq!(point["settings"]["realize.prep"], "dealt");
    }
    run(&CLEAN.replace("\"100ms\"", "100"), &[]).refused_with("the unit is missing");
    run(&CLEAN.replace("1Gbps", "1GBps"), &[]).refused_with("bits or bytes");
}

fn with_matrix(bytes: &[u8]) -> crate::harness::Finished {
    let folder = folder_with(&[("s.toml", PLACED)]);
    std::fs::write(folder.path().join("m.csv"), bytes).unwrap();
    command(&folder, "run s.toml --json")
}

#[test]
fn a_matrix_gives_one_result_however_it_is_saved() {
    let runs = |bytes: &[u8]| -> Value { with_matrix(bytes).points()[0]["runs"].take() };
    let text = "rtt,oslo,rome,lima\noslo,0,40.5,200\nrome,40.5,0,180\nlima,200,180,0\n";
    let (clean, tabs) = (runs(text.as_bytes()), text.replace(',', "\t"));
    for variant in [
        &text.replace(',', ";").replace('.', ","),
        &tabs,
        &tabs.replace('.', ","),
        &format!("Round trips, by us, in May, 2019\n\n{}", text.replace('\n', "\r\n,,,\r\n")),
        &text.to_uppercase(),
        ",oslo,rome,lima\noslo,,40.5,200\nrome,,,180\n",
        ",oslo,rome,lima\noslo\nrome,40.5\nlima,200,180\n",
        "Src,Dst,RTT (ms)\noslo,rome,40500 us\noslo,lima,0.2s\nlima,rome,180 ms\n",
    ] {
        assert_eq!(runs(variant.as_bytes()), clean, "{variant}");
    }
    assert_eq!(
        runs(&Vec::from_iter(format!("\u{feff}{tabs}").encode_utf16().flat_map(u16::to_le_bytes))),
        clean
    );
    with_matrix(tabs.replace("200", "1,200").as_bytes()).refused_with("thousands");
    for corner in ["rtt_us", "rtt_usec", "rtt (microseconds)", "nanos", "secs"] {
        with_matrix(text.replace("rtt", corner).as_bytes()).refused_with("milliseconds");
    }
    with_matrix(b",oslo,rome,lima\noslo,0,40.5,200\nrome,0,180\nlima,0\n")
        .refused_with("one cell shorter");
}

#[test]
fn what_is_beyond_a_limit_is_refused_before_it_runs() {
    let long_list = format!(
        "params.signers = [{}]\nsweep.seed = {{ from = 1, to = 20000 }}",
        "1,".repeat(10_000)
    );
    for (keys, cause) in [
        ("#".repeat(5 << 20), "larger than 4 MiB"),
        (
            format!(
                "sweep.seed = {{ from = 1, to = 20000 }}\ncase = [{{ name = '{}' }}]",
                "a".repeat(1 << 20)
            ),
            "the keys of all points",
        ),
        ("params.n = 257".into(), "1 to 256"),
        ("params.batch = 1099511627776".into(), "params.batch"),
        ("sweep.seed = { from = 0, to = 9000000000000000000 }".into(), "more than 20000 points"),
        (long_list, "keys of all points"),
        ("params = { n = 256, t = 2, batch = 1048576 }".into(), "of memory"),
        ("runs = 1000000\nparams = { signatures = 1048576, batch = 1048576 }".into(), "of memory"),
    ] {
        uclab(&[("s.toml", &format!("protocol = 'tbbs'\n{keys}"))], &["run", "s.toml"])
            .refused_with(cause);
    }
}
