//! Message diagrams, read as a person would: by their words, from top to bottom.

use crate::harness::{command, folder_with, items, read, uclab};

fn words(svg: &str) -> String {
    let document = roxmltree::Document::parse(svg).unwrap();
    let texts = document.descendants().filter(|node| node.has_tag_name("text"));
    Vec::from_iter(texts.filter_map(|node| node.text())).join(" ")
}

fn diagram(arguments: &str) -> String {
    let folder = folder_with(&[]);
    command(&folder, &format!("run {arguments} --trace --out o")).text();
    words(&command(&folder, "report o --diagram").text())
}

#[track_caller]
fn assert_tells(diagram: &str, story: &[&str]) {
    story.iter().fold(diagram, |rest, step| {
        rest.split_once(step).unwrap_or_else(|| panic!("no `{step}` in its place: {diagram}")).1
    });
}

#[test]
fn a_caught_cheater_is_shown_with_its_message_and_the_check() {
    let story = [
        "Corrupt: server 3.",
        "opening: the field “value” is changed",
        "The check commitment-opens fails, blaming server 3.",
        "The referee confirms no win",
    ];
    assert_tells(&diagram("rogue-key"), &story);
    assert_tells(
        &diagram("split-broadcast"),
        &["broadcast: replaced by another", "echo-matches fails."],
    );
    assert_tells(&diagram("silent-signer"), &["withheld", "Still waits for"]);
}

#[test]
fn a_win_is_shown_with_the_check_that_was_off() {
    let story = [
        "Switched off: presignature-unspent.",
        "Phase sign/2",
        "sign-request: what the check below is about",
        "The check presignature-unspent is off. It would have failed here.",
        "The adversary reads the value Presignature.",
        "The referee confirms a win of the adversary: secret-key.",
    ];
    assert_tells(&diagram("two-signer-sets-unguarded"), &story);
    let story = [
        "controls the value Matrix",
        "ot-extension: made from the adversary's value",
        "Not shown: 125 phases",
    ];
    assert_tells(&diagram("selective-abort-unguarded"), &story);
}

#[test]
fn an_honest_run_shows_no_cheating_and_many_parties_share_a_lane() {
    let honest = diagram("wan --set realize.prep=dealt");
    assert!(
        honest.contains("partial-signature")
            && !honest.contains("adversary:")
            && !honest.contains("check"),
        "{honest}"
    );
    let large = diagram("rogue-key --set params.n=30 --set params.t=30");
    assert_tells(&large, &["Server 3 (corrupt)", "Other parties", "(29 messages)"]);
}

#[test]
fn a_diagram_needs_one_traced_point() {
    let folder = folder_with(&[("s.toml", "protocol = 'all-to-all'\nsweep.params.n = [2, 3]")]);
    command(&folder, "run s.toml --out o").text();
    command(&folder, "report o --diagram").refused_with("there are 2");
    command(&folder, "report o --diagram --where n=2").refused_with("needs a traced run");
}

#[test]
fn explore_saves_a_diagram_with_each_finding() {
    let folder = folder_with(&[]);
    let line = "explore rogue-key-unguarded --set explore.trials=1 --json --out found";
    let violation = command(&folder, line).json()["points"][0]["violation"].take();
    assert_eq!(violation["diagram"], read(&folder, "found/finding-1.svg"));
    assert!(words(&read(&folder, "found/finding-1.svg")).contains("is off"));
    assert_eq!(
        items(
            &uclab(
                &[("f.toml", &read(&folder, "found/finding-1.toml"))],
                &["run", "f.toml", "--json"]
            )
            .json()["points"]
        )
        .len(),
        1
    );
    command(&folder, line).refused_with("not an empty folder");
}
