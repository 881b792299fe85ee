//! The referee in every variant that it judges, and what commands make of its findings.

use serde_json::{Value, json};

use crate::harness::{command, folder_with, points, run, uclab};

const FREE: &str = "compute.mode = 'free'\nrealize.keygen = 'ideal'\n";
const REUSE: &str = "protocol = 'tbbs'\nparams = { n = 2, signatures = 2 }\nrealize.prep = 'dealt'\n\
    adversary = { corrupt = ['client'], attack = 'presignature-reuse' }\n\
    weaken.skip = ['presignature-unspent']\n";

#[track_caller]
fn all_find(scenario: &str, key: &str, findings: Value) {
    for point in points(&format!("{FREE}{scenario}")) {
        assert_eq!(point["runs"][0][key], findings, "{}", point["label"]);
    }
}

#[test]
fn one_signature_more_than_was_issued_is_a_forgery_in_every_variant() {
    let cases = "case = [\n\
        { name = 'clear', sweep.params.variant = ['bbs+', 'lean', 'ietf'] },\n\
        { name = 'repeated message', params.texts = ['the same'] },\n\
        { name = 'blind', params.blind = 'partial', sweep.params.variant = ['bbs+', 'lean'] },\n\
        { name = 'half blind', params = { blind = 'partial', attributes = 2, hidden = 1 } },\n\
        { name = 'under load', workload = { rate = 10, arrivals = 'constant', duration = '300ms' } },\n]";
    let steered = "protocol = 'dkl23'\nparams = { n = 2, signatures = 2 }\nrealize.mul = 'ideal'\n\
        adversary = { corrupt = [2, 'client'], attack = 'steered-e' }\n";
    let unguarded = format!("{steered}weaken.skip = ['commitment-opens']\n{cases}");
    all_find(&unguarded, "adversary_won", json!(["forgery"]));
    all_find(&format!("{steered}{cases}"), "adversary_won", json!([]));
    let cases = "sweep.params.variant = ['bbs+', 'lean', 'ietf']";
    all_find(&format!("{REUSE}{cases}"), "adversary_won", json!(["forgery"]));
}

#[test]
fn corrupt_parties_who_follow_the_protocol_have_forged_nothing() {
    let scenario = "protocol = 'dkl23'\nparams = { n = 3, t = 2, signatures = 2, texts = ['a', 'b'] }\n\
        realize.mul = 'ideal'\n[sweep]\nparams.blind = ['none', 'partial', 'strong']\n\
        adversary.corrupt = [['client'], [1, 'client'], [1, 2], [1, 2, 3, 'client']]";
    all_find(scenario, "adversary_won", json!([]));
}

#[test]
fn an_invalid_result_is_damage_in_every_protocol_and_variant() {
    let tampering = |message: &str, field: &str| {
        format!(
            "weaken.skip = ['signature-verifies']\n\
            adversary = {{ corrupt = [1], rule = [{{ message = '{message}', action = 'tamper', field = '{field}' }}] }}\n"
        )
    };
    let load = "workload = { rate = 10, arrivals = 'constant', duration = '200ms' }";
    let variants = "sweep.params.variant = ['bbs+', 'lean', 'ietf']";
    let blind = |modes| format!("sweep.params = {{ blind = {modes}, variant = ['bbs+', 'lean'] }}");
    let tbbs = format!(
        "protocol = 'tbbs'\nrealize.prep = 'dealt'\n{}",
        tampering("partial-signature", "delta")
    );
    let dkl23 =
        format!("protocol = 'dkl23'\nrealize.mul = 'ideal'\n{}", tampering("output-share", "u"));
    let ecdsa =
        format!("protocol = 'dkls19'\nrealize.mul = 'ideal'\n{}", tampering("share-reply", "s"));
    for scenario in [
        format!("{tbbs}{variants}"),
        format!("{tbbs}{}", blind("['partial']")),
        format!("{tbbs}params.receiver = 'signers'"),
        format!("{tbbs}{load}"),
        format!("{dkl23}{variants}"),
        format!("{dkl23}{}", blind("['partial', 'strong']")),
        format!("{dkl23}{load}"),
        format!("{ecdsa}{load}"),
    ] {
        all_find(&scenario, "damage", json!(["invalid-signature"]));
    }
    all_find(&dkl23.replace("dkl23", "vrf"), "damage", json!(["invalid-proof"]));
    for point in points(&format!("protocol = 'bbs'\n{}{variants}", tampering("signature", "e"))) {
        assert_eq!(point["runs"][0]["damage"], json!(["invalid-signature"]));
    }
}

#[test]
fn a_win_shows_in_every_format_and_fails_strict_unless_it_is_expected() {
    let folder = folder_with(&[("s.toml", REUSE)]);
    let strict = command(&folder, "run s.toml --strict --out r");
    assert!(strict.status == 1 && strict.stderr.contains("found forgery"), "{}", strict.stderr);
    command(&folder, "run s.toml --strict --set expect.adversary_won=forgery").text();
    for extension in ["html", "svg", "csv", "tex", "md"] {
        command(&folder, &format!("report r --out report.{extension}")).text();
        let report = crate::harness::read(&folder, &format!("report.{extension}"));
        assert!(report.contains("forgery"), "{extension}");
    }
    assert!(crate::harness::read(&folder, "r/results.csv").contains("forgery"));
}

#[test]
fn explore_reports_a_run_that_fails_with_nobody_cheating() {
    let scenario =
        "protocol = 'tbbs'\nrealize.prep = 'dealt'\nparams.batch = 16\nrequest = [{ index = 16 }]";
    let found = uclab(&[("s.toml", scenario)], &["explore", "s.toml"]);
    assert!(found.status == 1 && found.stdout.contains("honest-run-succeeds is violated"));
    assert!(run(&found.stdout, &[]).text().contains("index-in-batch"));
}

#[test]
fn no_command_passes_an_expectation_that_it_has_not_checked() {
    let base =
        "protocol = 'tbbs'\nrealize.prep = 'dealt'\ndistinguish.trials = 1\nexplore.trials = 1\n";
    let folder = folder_with(&[
        ("stalls.toml", &format!("{base}expect.outcome = 'stalled'")),
        ("differs.toml", &format!("{base}expect.verdict = 'distinguished'")),
    ]);
    for verb in ["distinguish", "explore"] {
        let finished = command(&folder, &format!("{verb} stalls.toml"));
        assert!(finished.status == 1 && finished.stderr.contains("expected stalled"), "{verb}");
    }
    for verb in ["run", "explore"] {
        command(&folder, &format!("{verb} differs.toml")).refused_with("compares no worlds");
    }
}
