//! `uclab run DIR`, and its JUnit file.

use crate::harness::{command, folder_with, read};

const PASSING: &str = "protocol = 'all-to-all'\ncompute.mode = 'free'\nexpect.outcome = 'success'";
const HOSTILE: &str = r#"title = "</testcase><b a='1'>&amp; ]]> \" \u0000\u0001\u001b[31m\u0085\uffff é"
protocol = "all-to-all"
expect.bound = [{ metric = "rounds", max = 1 }]
case = [{ name = "<one>\n\u0007" }, { name = "two & more", params.rounds = 2 }]
"#;
const WORLDS: &str = "protocol = 'tbbs'\nparams.n = 2\ndistinguish = { layer = 'commit', trials = 2 }\n\
    expect.verdict = 'distinguished'";

#[test]
fn every_scenario_below_a_folder_runs_whatever_becomes_of_the_others() {
    let folder = folder_with(&[
        ("suite/a.toml", PASSING),
        ("suite/b/broken.toml", "protocol = 'all-to-al'"),
        ("suite/b/hostile.TOML", HOSTILE),
        ("suite/worlds.toml", WORLDS),
        ("suite/Cargo.toml", "[package]"),
        ("suite/.cache/c.toml", "nonsense"),
    ]);
    let line = "run suite --junit out/junit.xml --out suite/results";
    let finished = command(&folder, line);
    let tally = "FAILED suite/b/hostile.TOML\nFAILED suite/worlds.toml\nINVALID suite/b/broken.toml\n\
        4 scenarios: 1 passed, 2 failed, 1 invalid.\n";
    assert!(finished.status == 2 && finished.stdout.ends_with(tally), "{}", finished.stdout);

    let text = read(&folder, "out/junit.xml");
    let document = roxmltree::Document::parse(&text).unwrap();
    let counts =
        ["tests", "failures", "errors"].map(|name| document.root_element().attribute(name));
    assert_eq!(counts, [Some("5"), Some("2"), Some("1")]);
    let cases = Vec::from_iter(document.descendants().filter(|node| node.has_tag_name("testcase")));
    let title = "</testcase><b a='1'>&amp; ]]> \"    [31m   é";
    assert_eq!(cases[3].attribute("name"), Some(&*format!("{title}: two & more")));
    let failure = cases[3].first_element_child().unwrap().attribute("message").unwrap();
    assert!(
        failure.contains("to be at most 1, but it is 2")
            && cases[2].first_element_child().is_none()
    );

    // The results within the folder are no scenarios, and the earlier verdicts are replaced.
    assert!(command(&folder, line).stdout.ends_with(tally));
    std::fs::remove_file(folder.path().join("suite/b/broken.toml")).unwrap();
    let as_json = command(&folder, "run suite --json");
    assert!(as_json.status == 1 && as_json.stderr.ends_with("1 passed, 2 failed.\n"));
    assert_eq!(as_json.json()["points"].as_array().unwrap().len(), 3);
}

#[test]
fn a_suite_needs_a_scenario_and_overwrites_no_other_file() {
    let folder = folder_with(&[("a.toml", PASSING), ("empty/notes.txt", "")]);
    command(&folder, "run empty").refused_with("there is no scenario below empty");
    command(&folder, "run a.toml --junit a.toml").refused_with("is no JUnit file");
    assert_eq!(read(&folder, "a.toml"), PASSING);
    assert!(command(&folder, "run .").text().ends_with("1 scenario: 1 passed, 0 failed.\n"));
}
