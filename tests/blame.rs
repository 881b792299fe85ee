//! The blame round of `tbbs`: who is named after a bad signature, and what it costs.

use serde_json::{Value, json};

use crate::harness::{declarations, figure, items, phase, points, run};
use crate::oracle::valid_signatures;

const THREE_OF_FOUR: &str =
    "protocol = 'tbbs'\nparams.n = 4\nparams.t = 3\nrealize.keygen = 'ideal'\n";
const DEALT: &str = "realize.prep = 'dealt'\ncompute.mode = 'free'\n";
const WRONG_DELTA: &str = "{ message = 'partial-signature', action = 'tamper', field = 'delta' }";

/// The client's abort in the first run of `point`.
fn verdict(point: &Value) -> &Value {
    items(&point["runs"][0]["aborts"]).iter().find(|abort| abort["party"] == "client").unwrap()
}

/// A rule for each change to each field of `message`.
fn tamperings(message: &str) -> Vec<String> {
    let tbbs = declarations("tbbs");
    let declared = items(&tbbs["messages"]).iter().find(|own| own["name"] == message).unwrap();
    let of_field = |field: &Value| {
        let rule = |with| {
            format!(
                "{{ message = '{message}', action = 'tamper', field = {}, with = {with} }}",
                field["name"]
            )
        };
        Vec::from_iter(items(&field["with"]).iter().map(rule))
    };
    items(&declared["fields"]).iter().flat_map(of_field).collect()
}

#[test]
fn every_change_to_a_partial_signature_names_just_those_who_made_it() {
    let rules =
        Vec::from_iter(tamperings("partial-signature").iter().map(|rule| format!("[{rule}]")));
    let sweep =
        format!("sweep.adversary = {{ corrupt = [[2], [1, 3]], rule = [{}] }}", rules.join(","));
    for point in points(&format!("{THREE_OF_FOUR}{DEALT}{sweep}")) {
        let corrupt = items(&point["settings"]["adversary.corrupt"]).iter().map(Value::to_string);
        let corrupt = Vec::from_iter(corrupt.map(|party| party.replace('"', "")));
        assert_eq!(verdict(&point)["culprits"], json!(corrupt), "{}", point["settings"]);
    }
}

#[test]
fn a_liar_that_also_changes_its_answer_is_named_and_one_that_is_silent_is_not() {
    let answer = |action| format!("{{ message = 'blame-answer', action = '{action}' }}");
    let changes =
        [tamperings("blame-answer"), ["truncate", "garbage", "drop", "crash"].map(answer).into()];
    let rules =
        Vec::from_iter(changes.concat().iter().map(|rule| format!("[{WRONG_DELTA}, {rule}]")));
    let sweep = format!("adversary.corrupt = [2]\nsweep.adversary.rule = [{}]", rules.join(","));
    for point in points(&format!("{THREE_OF_FOUR}{DEALT}{sweep}")) {
        let action = &point["settings"]["adversary.rule.2.action"];
        let named = if action == "drop" || action == "crash" { json!([]) } else { json!(["2"]) };
        assert_eq!(verdict(&point)["culprits"], named, "{}", point["settings"]);
        assert!(verdict(&point).get("conflicts").is_none());
    }
}

#[test]
fn a_liar_with_a_sound_answer_is_in_the_pair_that_is_named_whatever_made_the_presignatures() {
    let attack = "compute.mode = 'free'\nadversary = { corrupt = [2], attack = 'framed-signer' }\n";
    let cases = "case = [
        { name = 'pcg', params.batch = 16, sweep.params.variant = ['bbs+', 'lean', 'ietf'] },
        { name = 'no dealer', realize.setup = 'distributed', params = { batch = 16, weight = 1 } },
        { name = 'pcf', realize.prep = 'pcf' },
        { name = 'blind', realize.prep = 'dealt', params = { blind = 'partial', attributes = 2, hidden = 1 } },
    ]";
    for point in points(&format!("{THREE_OF_FOUR}{attack}{cases}")) {
        let verdict = verdict(&point);
        assert_eq!(
            (&verdict["culprits"], &verdict["conflicts"]),
            (&json!([]), &json!([["1", "2"]]))
        );
    }
}

#[test]
fn it_follows_the_key_shares_through_a_refresh_and_works_live() {
    let keys = "params.batch = 16\nparams.signatures = 2\nparams.refresh = 1\nlive.dealer = true\n\
        adversary.corrupt = [2]\nsweep.network.model = ['paced', 'live']\n";
    let rule = WRONG_DELTA.replace('}', ", nth = 2 }");
    let scenario =
        format!("protocol = 'tbbs'\nparams.n = 3\nparams.t = 2\n{keys}adversary.rule = [{rule}]");
    for point in points(&scenario) {
        assert_eq!(verdict(&point)["culprits"], json!(["2"]));
        assert_eq!(valid_signatures(&point["runs"][0]), 1);
    }
}

#[test]
fn an_honest_run_sends_nothing_for_it_and_takes_no_longer() {
    let both = points(&format!("{THREE_OF_FOUR}{DEALT}sweep.params.blame = [true, false]"));
    for key in ["rounds", "messages", "bytes", "latency_ns"] {
        assert_eq!(figure(&both[0], "sign", key), figure(&both[1], "sign", key));
    }
}

#[test]
fn it_is_on_where_it_can_work_and_is_refused_where_it_cannot() {
    assert_eq!(points(&format!("{THREE_OF_FOUR}{DEALT}"))[0]["settings"]["params.blame"], true);
    for (keys, why) in [
        ("params.t = 4", "t = n"),
        ("params.t = 3\nparams.receiver = 'signers'", "no client"),
        ("params.t = 3\nrealize.prep = 'ideal'", "cross terms"),
    ] {
        let scenario = format!("protocol = 'tbbs'\nparams.n = 4\nparams.batch = 16\n{keys}");
        assert_eq!(points(&scenario)[0]["settings"]["params.blame"], false);
        run(&scenario, &["--set", "params.blame=true"]).refused_with(why);
    }
}

/// The client is corrupt, so that rules can change what it asks, and server 2 makes it ask.
fn messages_when_asked(rule: &str, more: &str) -> u64 {
    let adversary =
        format!("adversary = {{ corrupt = [2, 'client'], rule = [{WRONG_DELTA}, {rule}] }}");
    let scenario = format!("{THREE_OF_FOUR}{DEALT}network.rtt = '20ms'\n{adversary}\n{more}");
    let point = run(&scenario, &["--json", "--trace"]).json()["points"][0].take();
    let messages = items(&point["runs"][0]["trace"]["transfers"]);
    messages.iter().filter(|message| message["message"] == "blame-answer").count() as u64
}

#[test]
fn a_signer_answers_once_for_its_own_request_and_not_after_a_restart() {
    let asks = |action: &str| format!("{{ message = 'blame-request', action = {action} }}");
    assert_eq!(messages_when_asked(&asks("'duplicate'"), ""), 3);
    for field in ["index", "digest"] {
        assert_eq!(messages_when_asked(&asks(&format!("'tamper', field = '{field}'")), ""), 0);
    }
    // Server 1 has answered before its restart, and is asked again after it.
    let again = format!(
        "{}, {{ message = 'blame-request', to = 3, action = 'delay', by = '50ms' }}",
        asks("'duplicate'")
    );
    let restart = "fault = [{ kind = 'restart', parties = [1, 3], phase = 'sign', at = '45ms' }]";
    assert_eq!(messages_when_asked(&again, restart), 2);
}

#[test]
fn with_two_liars_among_seven_a_workload_completes_every_request() {
    let cases = format!(
        "case = [
            {{ name = 'plain', adversary.rule = [{WRONG_DELTA}] }},
            {{ name = 'silent', adversary.rule = [{WRONG_DELTA}, {{ message = 'blame-answer', action = 'drop' }}] }},
            {{ name = 'framing', adversary.attack = 'framed-signer' }},
        ]"
    );
    let keys = "protocol = 'tbbs'\nparams = { n = 7, t = 4 }\nrealize.keygen = 'ideal'\nnetwork.rtt = '20ms'\n\
        workload = { rate = 40, arrivals = 'constant', duration = '1s', clients = 2, retries = 4 }\n\
        sweep = { adversary.corrupt = [[1, 2], [3, 5]], workload.signers = ['fixed', 'random'] }\n";
    for point in points(&format!("{keys}{DEALT}{cases}")) {
        let load = &phase(&point, "load")["load"];
        assert_eq!(load["completed"], 40, "{}", point["settings"]);
        assert!(load["retries"]["signature-verifies"].as_u64() > Some(0));
    }
}
