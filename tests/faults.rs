use serde_json::{Value, json};

use crate::harness::{declarations, items, points, run, uclab};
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
            _ if settings["params.receiver"] == "client" => ("signature-verifies", json!("2")),
            _ => ("signature-verifies", Value::Null),
        };
        let party = if settings["params.receiver"] == "client" { "client" } else { "1" };
        let culprits = Vec::from_iter(culprit.as_str());
        let abort = json!({ "party": party, "check": check, "culprit": culprit, "culprits": culprits, "phase": "sign" });
        assert_eq!(run["aborts"], json!([abort]), "{}", point["case"]);
        assert_eq!(valid_signatures(run), 0);
    }
}

/// Runs `base` with each action on each of the messages `names`, and each tampering with each of
/// their fields. Each message must be hit.
fn survives_every_rule(base: &str, protocol: &str, names: &[&str]) {
    let (mut rules, declared) = (Vec::new(), declarations(protocol));
    for message in
        items(&declared["messages"]).iter().filter(|m| names.contains(&m["name"].as_str().unwrap()))
    {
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
        if run["artifacts"]["generators"].is_array() {
            valid_signatures(run);
        }
        assert!(run["damage"] == json!([]) && run["adversary_won"] == json!([]), "{settings}");
        if ["drop", "truncate", "crash"]
            .contains(&settings["adversary.rule.1.action"].as_str().unwrap())
        {
            let reported = items(&run["aborts"]).len() + items(&run["waiting"]).len();
            assert!(run["outcome"] != "success" && reported > 0, "{settings}");
        }
        hit.push(settings["adversary.rule.1.message"].as_str().unwrap().to_owned());
    }
    names.iter().for_each(|name| assert!(hit.iter().any(|hit| hit == name), "no rule hit {name}"));
}

/// A protocol, a scenario without its `[adversary]`, the corrupt party, and the messages to try.
#[rustfmt::skip]
const TARGETS: &[(&str, &str, &str, &[&str])] = &[
    ("tbbs", "params = { n = 3, t = 2 }, realize.prep = 'dealt'", "2", &["key-share", "broadcast", "echo", "opening", "prep-call", "tuple-call", "partial-signature"]),
    ("tbbs", "params.n = 2, realize = { commit = 'ideal', prep = 'ideal' }", "2", &["commit-call", "open-call", "prep-call", "tuple-call"]),
    ("tbbs", "params.n = 2, realize = { zk = 'ideal', prep = 'ideal' }", "2", &["prove-call"]),
    ("tbbs", "params = { n = 2, batch = 16, weight = 2 }, realize.keygen = 'ideal'", "2", &["keygen-call", "setup-call"]),
    ("tbbs", "params = { n = 2, batch = 16, weight = 1 }, realize = { keygen = 'ideal', base_ot = 'ideal', setup = 'distributed' }", "2", &["setup-corrections", "setup-shares", "key-shift", "opening"]),
    ("tbbs", "params = { signatures = 2, variant = 'ietf', disclose = [0] }, realize = { keygen = 'ideal', prep = 'dealt' }", "'client'", &["sign-request", "presentation"]),
    ("bbs", "params = { variant = 'ietf', disclose = [0] }", "1", &["signature", "presentation-request"]),
    ("tbbs", "params.blind = 'partial', realize = { keygen = 'ideal', prep = 'dealt' }", "'client'", &["blind-request", "proof"]),
    ("tbbs", "params.blind = 'partial', realize = { keygen = 'ideal', prep = 'ideal', zk = 'ideal' }", "'client'", &["witness-call"]),
    ("tbbs", "params.blind = 'partial', realize = { keygen = 'ideal', prep = 'ideal', zk = 'ideal' }", "2", &["verify-call"]),
    ("mul", "params.profile = 'paper'", "1", &["ot-receiver-keys", "mul-reply"]),
    ("mul", "params.profile = 'paper'", "2", &["ot-sender-key", "ot-extension"]),
    ("dkl23", "params = { n = 2, profile = 'paper' }, realize = { keygen = 'ideal', base_ot = 'ideal' }", "2", &["base-ot-send-call", "base-ot-receive-call", "opening", "mul-reply", "output-share"]),
    ("dkl23", "params.n = 2, realize = { keygen = 'ideal', ot = 'ideal', zero = 'ideal' }", "2", &["ot-choose-call", "ot-transfer-call", "zero-call"]),
    ("dkl23", "params = { n = 2, blind = 'strong', profile = 'paper' }, realize = { keygen = 'ideal', base_ot = 'ideal' }", "'client'", &["ot-extension"]),
    ("vrf", "params.n = 2, realize = { keygen = 'ideal', mul = 'ideal' }", "2", &["product-share"]),
    ("dkls19", "params.n = 2, realize = { keygen = 'ideal', mul = 'ideal' }, workload = { rate = 2, arrivals = 'constant', duration = '1s' }", "2", &["share-reply"]),
    ("dkls19", "params.n = 3, realize = { keygen = 'ideal', base_ot = 'ideal' }", "2", &["mul-batch-reply", "mul-adjustment", "opening", "signature-share"]),
    ("dkls19", "realize = { keygen = 'ideal', mul = 'ideal', inv = 'ideal' }", "2", &["mul-call", "inverse-call"]),
    ("mul", "params.profile = 'paper', realize = { mul = 'jl', key_proofs = 'ideal' }", "2", &["mul-key", "modulus-call", "mul-encrypted-input"]),
    ("mul", "params.profile = 'paper', realize = { mul = 'jl', key_proofs = 'ideal' }", "1", &["mul-encrypted-reply"]),
];

#[test]
fn no_rule_on_any_message_panics_blames_the_honest_or_does_damage() {
    // The blame round and a signer's status need a second rule to happen at all, and have tests of
    // their own.
    for protocol in items(&uclab(&[], &["list", "--json"]).json()["protocols"]) {
        for name in items(&protocol["messages"]).iter().map(|m| m["name"].as_str().unwrap()) {
            assert!(
                [
                    "payload",
                    "ping",
                    "message-request",
                    "blame-request",
                    "blame-answer",
                    "still-waiting"
                ]
                .contains(&name)
                    || TARGETS.iter().any(|target| target.3.contains(&name)),
                "no target has {name}"
            );
        }
    }
    for (protocol, keys, corrupt, names) in TARGETS {
        let case = format!("case = [{{ name = 'c', {keys} }}]\nadversary.corrupt = [{corrupt}]");
        survives_every_rule(&case, protocol, names);
    }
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
