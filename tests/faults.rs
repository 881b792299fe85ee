use serde_json::{Value, json};

use crate::harness::{declarations, items, points, run};
use crate::oracle::valid_signatures;

#[test]
fn every_tampering_with_a_partial_signature_ends_in_a_named_abort() {
    let mut scenario = r#"
        protocol = "tbbs"
        params = { n = 3, t = 2, batch = 16 }
        realize.keygen = "ideal"
        compute.mode = "free"
        adversary.corrupt = [2]
        sweep.params.receiver = ["client", "signers"]
    "#
    .to_owned();
    let tbbs = declarations("tbbs");
    let partial =
        items(&tbbs["messages"]).iter().find(|m| m["name"] == "partial-signature").unwrap();
    assert_eq!(
        Vec::from_iter(items(&partial["fields"]).iter().map(|f| &f["name"])),
        ["a", "delta", "e", "s"]
    );
    for field in items(&partial["fields"]) {
        for with in items(&field["with"]) {
            let field = &field["name"];
            scenario += &format!(
                "[[case]]\nname = '{field} {with}'\n[[case.adversary.rule]]\n\
                 message = 'partial-signature'\naction = 'tamper'\nfield = {field}\nwith = {with}\n"
            );
        }
    }
    let points = points(&scenario);
    assert_eq!(points.len(), 2 * (7 + 3 * 5));
    for point in &points {
        let (settings, run) = (&point["settings"], &point["runs"][0]);
        let with = settings["adversary.rule.1.with"].as_str().unwrap();
        let (check, culprit) = match with {
            "off-curve" | "small-order" | "non-canonical" => ("malformed-message", json!("2")),
            _ => ("signature-verifies", Value::Null),
        };
        let party = if settings["params.receiver"] == "client" { "client" } else { "1" };
        let abort = json!({ "party": party, "check": check, "culprit": culprit, "phase": "sign" });
        assert_eq!(run["aborts"], json!([abort]), "{}", point["case"]);
        assert_eq!(valid_signatures(run), 0);
    }
}

/// Runs `base` with each action on each message of its protocol, and each tampering with each
/// field. Returns the messages that some rule hit.
pub fn survives_every_rule(base: &str, protocol: &str) -> Vec<String> {
    let mut rules = Vec::new();
    for message in items(&declarations(protocol)["messages"]) {
        let mut actions = Vec::from_iter(
            ["drop", "duplicate", "replay", "truncate", "garbage", "crash"]
                .map(|a| format!("'{a}'")),
        );
        for field in items(&message["fields"]) {
            let tamper = |with| format!("'tamper', field = {}, with = {with}", field["name"]);
            actions.extend(items(&field["with"]).iter().map(tamper));
        }
        let rule = |action| format!("[{{ message = {}, action = {action} }}]", message["name"]);
        rules.extend(actions.iter().map(rule));
    }
    let sweep = format!("sweep.adversary.rule = [{}]", rules.join(","));
    let finished = run(
        &format!("protocol = '{protocol}'\ncompute.mode = 'free'\n{sweep}\n{base}"),
        &["--json"],
    );
    assert!(finished.status <= 1, "{}", finished.stderr);
    let mut hit = Vec::new();
    for point in items(&finished.json()["points"]).iter().filter(|p| p["failures"] == json!([])) {
        let (settings, run) = (&point["settings"], &point["runs"][0]);
        let corrupt = items(&settings["adversary.corrupt"])[0].to_string().replace('"', "");
        let blamed = items(&run["aborts"]).iter().map(|abort| &abort["culprit"]);
        assert!(blamed.into_iter().all(|c| c.is_null() || *c == corrupt), "{settings}");
        valid_signatures(run);
        if ["drop", "truncate", "crash"]
            .contains(&settings["adversary.rule.1.action"].as_str().unwrap())
        {
            let reported = items(&run["aborts"]).len() + items(&run["waiting"]).len();
            assert!(run["outcome"] != "success" && reported > 0, "{settings}");
        }
        hit.push(settings["adversary.rule.1.message"].as_str().unwrap().to_owned());
    }
    hit.sort();
    hit.dedup();
    hit
}

#[test]
fn no_rule_on_any_tbbs_message_panics_blames_the_honest_or_gives_a_bad_signature() {
    let hit = survives_every_rule(
        r#"
        params = { n = 3, t = 2, batch = 16, signatures = 2 }
        adversary.corrupt = [2]
        case = [
            { name = "real", realize.prep = "dealt" },
            { name = "ideal commit", realize = { commit = "ideal", prep = "ideal" } },
            { name = "ideal zk", realize = { zk = "ideal", prep = "ideal" } },
            { name = "pcg", realize.keygen = "ideal", params.n = 2 },
            { name = "client", realize = { keygen = "ideal", prep = "dealt" }, adversary.corrupt = ["client"], sweep.params.blind = ["none", "partial"] },
            { name = "blind, ideal zk", realize = { keygen = "ideal", prep = "ideal", zk = "ideal" }, params.blind = "partial", sweep.adversary.corrupt = [["client"], [2]] },
        ]
        "#,
        "tbbs",
    );
    assert_eq!(hit.len(), items(&declarations("tbbs")["messages"]).len(), "{hit:?}");
}

#[test]
fn later_requests_go_on_after_an_abort_and_a_replayed_request_is_refused() {
    let point = &points(
        r#"
        protocol = "tbbs"
        params = { n = 2, batch = 16, signatures = 3 }
        adversary = { corrupt = ["client"], rule = [{ action = "replay", nth = 2 }] }
        "#,
    )[0];
    let run = &point["runs"][0];
    let signing = items(&run["phases"]).iter().filter(|phase| phase["name"] == "sign");
    assert_eq!(
        Vec::from_iter(signing.map(|phase| &phase["outcome"])),
        ["success", "abort", "success"]
    );
    assert!(items(&run["aborts"]).iter().all(|abort| abort["check"] == "presignature-unspent"));
    assert_eq!((items(&run["aborts"]).len(), valid_signatures(run)), (2, 2));
}
