//! Sums, stacks, ratios and break-even points, against closed forms; and figures that a scenario describes.

use crate::harness::{command, figure, folder_with, items, read};
use crate::reports::results;

/// Key generation takes 15 ms, `tbbs` has an ideal setup and signs in 10 ms, and `dkl23` signs in 20.
const BOTH: &str = r#"
params = { n = 2, signatures = 3, batch = 16, profile = "paper" }
realize.prep = "dealt"
compute.mode = "free"
network = { model = "flow", rtt = "10ms", bandwidth = "unlimited" }
sweep.protocol = ["tbbs", "dkl23"]
"#;

/// The series, the value along x, the figure and the note of each row of a CSV report.
fn rows(folder: &tempfile::TempDir, options: &str) -> Vec<[String; 4]> {
    let text = command(folder, &format!("report o --format csv {options}")).text();
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    let cells = |row: csv::StringRecord| [2, 3, 5, 18].map(|column| row[column].to_owned());
    reader.records().map(|row| cells(row.unwrap())).collect()
}

fn values(rows: &[[String; 4]]) -> Vec<f64> {
    rows.iter().filter_map(|row| row[2].parse().ok()).collect()
}

#[test]
fn a_total_is_the_sum_of_its_phases_and_a_bound_if_one_is_ideal() {
    let folder = results(BOTH);
    let points = command(&folder, "run s.toml --json").points();
    for (metric, key) in [("latency", "latency_ns"), ("bytes", "bytes"), ("rounds", "rounds")] {
        let sum = |point: &serde_json::Value| {
            items(&point["runs"][0]["phases"])
                .iter()
                .map(|phase| phase[key].as_f64().unwrap())
                .sum()
        };
        let totals = rows(&folder, &format!("--phase total --y {metric}"));
        assert_eq!(values(&totals), Vec::<f64>::from_iter(points.iter().map(sum)));
        assert_eq!([&totals[0][3], &totals[1][3]], ["at least", ""]);
    }
    assert_eq!(values(&rows(&folder, "--phase keygen,sign")), [45e6, 75e6]);
    assert!(
        command(&folder, "report o --phase total --format markdown")
            .text()
            .contains("at least 45.00")
    );

    let parts = rows(&folder, "--stack phase --where protocol=dkl23");
    assert_eq!(values(&parts), [15e6, figure(&points[1], "setup", "latency_ns") as f64, 60e6]);
    assert_eq!(values(&rows(&folder, "--stack path --where protocol=tbbs")), [0.0, 10e6, 0.0, 0.0]);
    command(&folder, "report o --phase keygen,sing").refused_with("no phase `sing`");
}

#[test]
fn overlapping_phases_count_once_and_a_failed_run_has_no_total() {
    let together = "protocol = 'tbbs'\nrealize = { keygen = 'ideal', prep = 'dealt' }\ncompute.mode = 'free'\n\
        network = { model = 'flow', rtt = '10ms', bandwidth = 'unlimited' }\n";
    let folder = results(&format!("{together}request = [{{ index = 0 }}, {{ at = '4ms' }}]"));
    assert!(values(&rows(&folder, "--phase total"))[0] < 15e6);
    let folder = results(&format!(
        "{together}adversary = {{ corrupt = [1], rule = [{{ phase = 'sign', action = 'drop' }}] }}"
    ));
    command(&folder, "report o --phase total").refused_with("has no `latency`");
}

#[test]
fn steps_add_up_to_the_latency() {
    let costs = "compute = { mode = 'declared', costs = { sign = '2ms', verify = '3ms' } }";
    let scenario = BOTH.replace("compute.mode = \"free\"", costs);
    let parts = rows(&results(&scenario), "--stack step --where protocol=tbbs");
    let part = |name: &str| parts.iter().find(|row| row[0] == name).unwrap()[2].as_str();
    assert_eq!(
        ["sign", "verify", "network and other"].map(part),
        ["2000000", "3000000", "10000000"]
    );
}

#[test]
fn a_ratio_pairs_each_point_with_its_own_baseline() {
    let folder = results(
        &format!("{BOTH}sweep.network.rtt = ['10ms', '30ms']").replace("rtt = \"10ms\", ", ""),
    );
    assert_eq!(values(&rows(&folder, "--x rtt --baseline protocol=tbbs")), [2.0, 2.0]);
    assert_eq!(values(&rows(&folder, "--x rtt --baseline rtt=10ms")), [3.0, 3.0]);
    let bounded = rows(&folder, "--x rtt --phase total --baseline protocol=tbbs");
    assert!(bounded.iter().all(|row| row[3] == "at most"), "{bounded:?}");
    command(&folder, "report o --baseline protocol=bbs").refused_with("no point has");
    command(&folder, "report o --baseline protocol=tbbs --stack phase")
        .refused_with("does not go with");
}

#[test]
fn the_break_even_point_is_where_real_runs_of_that_length_cross() {
    let scenario = BOTH
        .replace("realize.prep = \"dealt\"", "realize.setup = 'distributed'")
        .replace("batch = 16", "batch = 64, weight = 1");
    let folder = results(&scenario);
    let method = command(&folder, "report o --x requests --y bytes --format markdown").text();
    let (_, rest) = method.split_once("tbbs first costs no more than dkl23 after ").unwrap();
    let even: u64 = rest.split(' ').next().unwrap().parse().unwrap();
    let totals = |signatures: u64| {
        let line = format!("run s.toml --json --set params.signatures={signatures}");
        let bytes = |point: &serde_json::Value| -> f64 {
            items(&point["runs"][0]["phases"])
                .iter()
                .map(|phase| phase["bytes"].as_f64().unwrap())
                .sum()
        };
        Vec::from_iter(command(&folder, &line).points().iter().map(bytes))
    };
    let (before, then) = (totals(even - 1), totals(even));
    assert!(before[0] > before[1] && then[0] <= then[1], "{even}: {before:?} {then:?}");

    let curve = rows(&folder, "--x requests --y bytes");
    let at = |count: u64| {
        values(&Vec::from_iter(curve.iter().filter(|row| row[1] == count.to_string()).cloned()))
    };
    assert_eq!(at(even), then);
    // The 65th request needs a second batch of `tbbs`, and nothing new of `dkl23`.
    assert!(at(65)[0] > 1.9 * at(64)[0] && at(65)[1] < 1.1 * at(64)[1]);
}

const DESCRIBED: &str = r#"
[[figure]]
name = "rounds"
title = "Rounds & <more>"
y = "rounds"
x = "protocol"
order = ["dkl23"]
labels = { dkl23 = "DKL+23", tbss = "Misspelt" }
published = [{ source = "Someone", values = { dkl23 = 4, other = 7 } }]
"#;

#[test]
fn a_run_saves_its_figures_and_new_labels_need_no_new_runs() {
    let folder = folder_with(&[("s.toml", &format!("{BOTH}{DESCRIBED}"))]);
    let finished = command(&folder, "run s.toml --out o");
    assert!(
        finished.status == 0 && finished.stderr.contains("is called `tbss`"),
        "{}",
        finished.stderr
    );
    let table =
        command(&folder, "report o --figure rounds --format markdown").text().replace(' ', "");
    assert!(table.contains("|DKL+23|4|4|\n|tbbs|2||\n|other||7|"), "{table}");
    for (file, text) in [
        ("rounds.tex", "Computation is free"),
        ("rounds.pgf", "DKL+23"),
        ("rounds.csv", "published"),
    ] {
        assert!(read(&folder, &format!("o/figures/{file}")).contains(text), "{file}");
    }

    std::fs::write(
        folder.path().join("s.toml"),
        format!("{BOTH}{}", DESCRIBED.replace("DKL+23", "Theirs")),
    )
    .unwrap();
    assert!(command(&folder, "run s.toml --out o").stderr.contains("Resuming: 2 of 2"));
    assert!(read(&folder, "o/figures/rounds.pgf").contains("Theirs"));
    let pdf = folder.path().join("o/figures/rounds.pdf");
    let annotated = [std::fs::read(&pdf).unwrap(), b"\n%%EOF".into()].concat();
    std::fs::write(&pdf, annotated).unwrap();
    command(&folder, "report o --figures o/figures").refused_with("is not a report");
}

#[test]
fn a_mistake_in_a_figure_is_found_before_any_run() {
    for (keys, cause) in [
        ("name = '../x'", "small letters"),
        ("title = 'x'", "`figure.1.name` is missing"),
        ("name = 'a'\nlables = {}", "did you mean `labels`"),
        ("name = 'a'\nx = 'rtts'", "cannot be"),
        ("name = 'a'\ny = 'latencies'", "latency"),
        ("name = 'a'\nphase = 'setup,sing'", "sign"),
        ("name = 'a'\nwidth = '2cm'", "6cm"),
        ("name = 'a'\npublished = [{ source = 's', values = { 2 = 5 } }]", "unit is missing"),
        ("name = 'a'\n[[figure]]\nname = 'a'", "another has it"),
        ("name = 'a'\n[[case]]\nname = 'c'\nfigure = [{ name = 'b' }]", "the whole file"),
    ] {
        let folder = folder_with(&[("s.toml", &format!("{BOTH}[[figure]]\n{keys}"))]);
        command(&folder, "check s.toml").refused_with(cause);
    }
}
