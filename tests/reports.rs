//! `uclab report`

use std::process::Command;

use crate::harness::{command, folder_with, read};

const SWEEP: &str = r#"protocol = "tbbs"
realize = { keygen = "ideal", prep = "dealt", base_ot = "ideal" }
compute.mode = "free"
network = { model = "flow", bandwidth = "unlimited" }
[sweep]
params.t = [2, 3]
network.rtt = ["100ms", "1ms", "0.01s"]
protocol = ["tbbs", "dkl23"]
"#;
pub const HOSTILE: &str = r#"title = "</title><script>alert(1)</script> \\input{x} 100% & $_\u0001"
protocol = "all-to-all"
runs = 7
network.jitter = "1ms"
sweep.params.n = [2, 3, 4]
[[case]]
name = "=cmd|' /C calc'!A0"
[[case]]
name = "<img src=x onerror=alert(1)>"
adversary = { corrupt = [2], rule = [{ action = "truncate" }] }
"#;

pub fn results(scenario: &str) -> tempfile::TempDir {
    let folder = folder_with(&[("s.toml", scenario)]);
    command(&folder, "run s.toml --trace --out o").text();
    folder
}

#[test]
fn a_figure_has_every_points_own_value_in_every_format() {
    let folder = results(SWEEP);
    let report = |options: &str| command(&folder, &format!("report o {options}"));
    let latex = report("--x rtt --series protocol --where t=3 --format latex").text();
    let rows = "rtt & tbbs & dkl23 \\\\\n\\hline\n1ms & 1.000 & 2.000 \\\\\n0.01s & 10.00 & 20.00 \\\\\n100ms & 100.0 & 200.0 \\\\";
    assert!(latex.contains(rows) && latex.contains("base\\_ot"), "{latex}");
    let csv = report("--x t --y rounds --format csv").text();
    assert!(
        csv.lines().count() == 13
            && csv.contains("1,rtt = 1ms,dkl23,3,sign,4,4,4,0.0000,1,0,\"base_ot, keygen\","),
        "{csv}"
    );
    assert!(
        report("--x protocol --y messages --where rtt=10ms --format markdown")
            .text()
            .contains("| tbbs     |     4 |     6 |")
    );
    let svg = report("--x rtt --series protocol").text();
    assert_eq!(
        (svg.matches("class=\"series\"").count(), svg.matches("from 1 sample").count()),
        (4, 12)
    );
    for (options, cause) in [
        ("--x rtts", "no key"),
        ("--y cpu", "no `cpu`"),
        ("--phase sing", "`sign`"),
        ("--where t=9", "no point"),
    ] {
        report(options).refused_with(cause);
    }
}

#[test]
fn no_point_vanishes_joins_anothers_line_or_loses_its_name() {
    let free = "protocol = 'tbbs'\nrealize.prep = 'dealt'\ncompute.mode = 'free'\n";
    let cases = "case = [{ name = 'small', sweep.params.t = [2, 3] }, { name = 'large', sweep.params.t = [4, 5] }]";
    let cheat = "params.t = 6\nadversary = { corrupt = [2], rule = [{ action = 'truncate' }] }";
    let [sweeps, aborts] = [cases, cheat].map(|keys| format!("{free}{keys}"));
    let folder = folder_with(&[("sweeps.toml", &sweeps), ("aborts.toml", &aborts)]);
    command(&folder, "run sweeps.toml aborts.toml --out o").text();
    let report =
        |options| command(&folder, &format!("report o --x t --series protocol {options}")).text();
    let rows = report("--format csv");
    let panels = Vec::from_iter(rows.lines().skip(1).map(|row| row.split(",tbbs,").next()));
    assert!(panels.len() == 5 && panels[0] == panels[1] && panels[1] != panels[2], "{rows}");
    let table = report("--format markdown");
    assert!(table.contains("failed") && table.contains("With sweeps.toml: Ideal"), "{table}");
}

#[test]
fn users_text_stays_text_and_failed_phases_are_no_latencies() {
    let folder = results(HOSTILE);
    let report = |format: &str| command(&folder, &format!("report o --format {format}")).text();
    report("html");
    for markup in [read(&folder, "o/report.html"), report("svg")] {
        assert!(
            !markup.contains("<script") && !markup.contains("<img") && markup.contains("&lt;img")
        );
    }
    assert!(!report("svg").contains('\u{1}') && report("svg").contains("class=\"interval\""));
    let latex = report("latex");
    assert!(
        latex.contains(r"\textbackslash{}input\{x\} 100\% \& \$\_") && latex.contains("& failed"),
        "{latex}"
    );
    assert!(report("markdown").contains(r"=cmd\|'"));
    for table in [report("csv"), read(&folder, "o/results.csv")] {
        assert!(table.contains(",'=cmd") && !table.contains(",=cmd"));
    }
}

#[test]
fn an_ideal_phase_has_no_figure_and_a_real_one_beside_it_has() {
    let folder = results(
        "params = { n = 2, batch = 16 }\nrealize.base_ot = 'ideal'\nsweep.protocol = ['tbbs', 'dkl23']",
    );
    let report =
        |format| command(&folder, &format!("report o --phase setup --format {format}")).text();
    let table = report("markdown").replace(' ', "");
    assert!(table.contains("|tbbs|ideal|") && !table.contains("|dkl23|ideal|"), "{table}");
    assert_eq!(report("svg").matches(" from 1 sample").count(), 1);
    let points = command(&folder, "run s.toml --json").points();
    assert_eq!(points[0]["assumes"], serde_json::json!(["storage"]));
    let synced = command(&folder, "run s.toml --json --set compute.sync=1ms").points();
    assert_eq!(synced[0]["assumes"], serde_json::json!([]));
}

#[test]
fn the_default_phase_is_the_last_and_a_log_axis_says_so() {
    let folder = results(
        "protocol = 'tbbs'\nparams = { n = 2, signatures = 3 }\nrealize.prep = 'dealt'\n\
        compute.mode = 'free'\nwarmup = 1\nsweep.params.refresh = [0, 1, 2]",
    );
    let table = command(&folder, "report o --format csv").text();
    assert_eq!(table.matches(",sign,").count(), 3, "{table}");
    let plot = |options| command(&folder, &format!("report o --format svg {options}")).text();
    assert!(plot("--y-scale log").contains(", log scale") && !plot("").contains("log scale"));
}

#[test]
fn a_report_replaces_only_an_untouched_report() {
    let folder = results("protocol = 'bbs'");
    std::fs::write(folder.path().join("mine.html"), "my own page").unwrap();
    for (file, cause) in [
        ("mine.html", "is not a report"),
        ("o/results.csv", "is not a report"),
        ("s.toml --format csv", "is not a report"),
        ("s.toml", "names no format"),
        ("new.svg --format csv", "another format"),
    ] {
        command(&folder, &format!("report o --out {file}")).refused_with(cause);
    }
    assert_eq!(read(&folder, "mine.html"), "my own page");
    for (file, start) in
        [("a.svg", "<svg"), ("a.tex", "\\begin"), ("a.csv", "format,"), ("a.md", "|")]
    {
        let write = || command(&folder, &format!("report o --out {file}"));
        assert!(
            write().status == 0 && write().status == 0 && read(&folder, file).starts_with(start)
        );
    }
    std::fs::write(folder.path().join("a.tex"), read(&folder, "a.tex").replace("hline", "midrule"))
        .unwrap();
    command(&folder, "report o --out a.tex").refused_with("is not a report");
}

#[test]
fn a_shard_does_not_join_the_shards_of_another_scenario() {
    let folder = folder_with(&[("s.toml", "protocol = 'bbs'\nruns = 2")]);
    command(&folder, "run s.toml --out o --shard 1/2").text();
    for flags in ["--shard 2/2 --set seed=2", "--shard 2/3", "--set seed=2"] {
        command(&folder, &format!("run s.toml --out o {flags}"))
            .refused_with("holds the results of");
    }
}

#[test]
fn no_output_has_a_control_character_or_a_path_of_the_machine() {
    let scenario = r#"
        title = "\u001b[31m\u0007\u009b"
        protocol = "tbbs"
        realize.prep = "dealt"
        distinguish.trials = 1
        explore.trials = 1
        case = [{ name = "\u001b[2J\u009b", expect.outcome = "abort" }, { name = "b" }]
        network = { servers = ["a"], client = "a" }"#;
    let folder =
        folder_with(&[("s.toml", scenario), ("m.csv", ",a\na,1"), ("bad.toml", "\u{1b}[2J = 1")]);
    let home = folder.path().display();
    let files = format!("{home}/s.toml --set network.matrix={home}/m.csv");
    let mut lines = Vec::from_iter(
        ["run --out o", "run --json", "check", "distinguish", "explore"]
            .map(|verb| format!("{verb} {files}")),
    );
    lines.extend(
        ["svg", "csv", "latex", "markdown"].map(|format| format!("report o --format {format}")),
    );
    lines.extend(["report o".to_owned(), "run bad.toml".to_owned()]);
    for line in lines {
        let finished = command(&folder, &line);
        let mut printed = finished.stdout.chars().chain(finished.stderr.chars());
        assert!(!printed.any(|c| c.is_control() && c != '\n'), "{line}");
        assert!(
            line.starts_with("check") || !finished.stdout.contains(&home.to_string()),
            "{line}"
        );
    }
    for file in ["o/report.html", "o/results.json", "o/results.csv"] {
        assert!(!read(&folder, file).contains(&home.to_string()), "{file}");
    }
    assert!(read(&folder, "o/results.json").contains(r"\u001b[31m\u0007\u009b"));
}

#[test]
#[ignore = "it needs pdflatex"]
fn a_latex_table_compiles_whatever_its_labels() {
    let all = ('\u{20}'..'\u{500}').chain('\u{2000}'..'\u{2300}').chain(['東', '😀']);
    let escapes = Vec::from_iter(all.map(|character| format!("\\U{:08X}", u32::from(character))));
    let case = |name: &[String]| format!("[[case]]\nname = \"{}\"\n", name.concat());
    let cases = String::from_iter(escapes.chunks(40).map(case));
    let folder = results(&format!("protocol = 'constant'\ntitle = '] κ % \\par #'\n{cases}"));
    command(&folder, "report o --out table.tex").text();
    let document = r"\documentclass{article}\begin{document}\input{table}\end{document}";
    std::fs::write(folder.path().join("paper.tex"), document).unwrap();
    let mut pdflatex = Command::new("pdflatex");
    let compiled =
        pdflatex.args(["-halt-on-error", "paper.tex"]).current_dir(&folder).output().unwrap();
    assert!(compiled.status.success(), "{}", String::from_utf8_lossy(&compiled.stdout));
}
