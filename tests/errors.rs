use crate::harness::{Finished, run, uclab};

#[track_caller]
fn assert_refused(finished: &Finished, place: &str, cause: &str, help: &str) {
    let error = &finished.stderr;
    assert_eq!((finished.status, finished.stdout.as_str()), (2, ""), "{error}");
    let (message, suggestion) = error.split_once("help: ").unwrap_or_else(|| panic!("{error}"));
    assert!(message.contains(place) && message.contains(cause), "{error}");
    assert!(suggestion.contains(help), "{error}");
}

#[test]
fn a_bad_scenario_gets_file_line_cause_and_suggestion() {
    let rule = |rule: &str| format!("adversary = {{ corrupt = [1], rule = [{{ {rule} }}] }}");
    for (line, cause, help) in [
        ("params.signatues = 2", "unknown key `params.signatues`", "`signatures`"),
        ("rtt = '1ms'", "unknown key `rtt`", "`network.rtt`"),
        ("netwrok.jitter = '1ms'", "unknown key", "`network.jitter`"),
        ("[traffic]", "unknown key `traffic`", "the top level has"),
        ("params.size = 1", "unknown key `params.size`", "batch"),
        ("params.t = 6", "t = 6 is greater than the n = 5", "raise n to 6"),
        ("params = { t = 2, signers = [3, 3] }", "signer 3 is repeated", "2 distinct servers"),
        ("params = { t = 2, signers = [3, 6] }", "there is no server 6", "out of 1 to 5"),
        ("params = { t = 2, signers = [0, 1] }", "cannot be [0,1]", "from 1"),
        ("params.signers = [1]", "1 signers are listed, but t = 5", "[1, 2, 3, 4, 5]"),
        ("params.batch = 1000", "not a power of two", "batch = 1024"),
        ("params.signatures = 3000", "more than a batch", "batch = 4096"),
        ("params.t = 'two'", "cannot be \"two\"", "a whole number"),
        ("realize.prep = 'pgc'", "`realize.prep` cannot be", "`pcg`"),
        ("network.rtt = 100", "`network.rtt` cannot be 100", "its unit"),
        ("network.rtt = 100ms", "", "quotes"),
        ("network.servers = ['a']", "names sites", "matrix"),
        ("network.matrix = 'none.csv'", "cannot read none.csv", "relative"),
        ("network = { rtt = '1ms', matrix = 'm.csv' }", "both", "keep one"),
        ("compute.scale = nan", "not finite", "number"),
        ("format = 2", "reads format 1", "upgrade"),
        ("sweep.seed = []", "has no values", "a list"),
        ("sweep.params.t = [2, 9]", "(with t=9)", "lower t"),
        ("[case]", "a list of tables", "[[case]]"),
        ("adversary.corrupt = [6]", "cannot be [6]", "1 to 5"),
        ("adversary.rule = [{ action = 'drop' }]", "corrupt senders alone", "corrupt = [1]"),
        (&rule("action = 'drop', from = 2"), "corrupt senders alone", "corrupt = [2]"),
        (&rule("action = 'delay'"), "by` is missing", "5ms"),
        (&rule("action = 'drop', by = '1ms'"), "means nothing", "`delay`"),
        (&rule("action = 'drop', message = 'sign-requst'"), "cannot be", "`sign-request`"),
        (&rule("action = 'tamper', field = 'delta', with = 'off-curve'"), "cannot be", "scalar"),
        ("weaken.skip = ['malformed-message']", "cannot be", "cannot be skipped"),
        ("expect.check = 'signature-verifys'", "cannot be", "`signature-verifies`"),
    ] {
        let scenario = format!("protocol = 'tbbs'\n'params.n' = 5\n{line}\n");
        assert_refused(&run(&scenario, &[]), "s.toml:3", cause, help);
    }
}

#[test]
fn a_bad_matrix_or_a_missing_site_is_never_guessed_at() {
    let scenario = "protocol = 'tbbs'\n[network]\nmatrix = 'm.csv'\nservers = ['oslo', 'rome']\nclient = 'oslo'";
    for (matrix, place, cause, help) in [
        (",oslo,roma\noslo,1,2\n", "s.toml:4", "`rome` is not in m.csv", "`roma`"),
        (",oslo,rome\noslo,,2\n", "s.toml:4", "from `oslo` to `oslo`", "diagonal"),
        (",oslo,rome\noslo,1,\nrome,,1\n", "s.toml:4", "from `oslo` to `rome`", "add it"),
        (",oslo,rome\r\n\r\noslo,1,-2\r\n", "m.csv:3", "`-2` is not a time", "decimal point"),
        (",oslo,rome\noslo,1,2,5\n", "m.csv:2", "more cells", "decimal point"),
        ("src,dst,rtt_ms\noslo,rome,1\noslo,rome,2\n", "m.csv:3", "another round trip", "once"),
        ("from,to,seconds\noslo,rome,1\n", "m.csv:2", "not a time", "src,dst,rtt_ms"),
        ("", "m.csv:1", "no header", "square"),
    ] {
        let finished = uclab(&[("s.toml", scenario), ("m.csv", matrix)], &["check", "s.toml"]);
        assert_refused(&finished, place, cause, help);
    }
}

#[test]
fn bad_arguments_are_bad_input() {
    assert_refused(&uclab(&[], &["run", "wann"]), "wann", "cannot read", "`wan`");
    assert_refused(&uclab(&[], &["run", "wan", "--set", "t"]), "--set", "no value", "params.t=3");
    assert_refused(&uclab(&[], &["run", "wan", "--set", "t=3"]), "--set", "unknown", "`params.t`");
    assert_refused(&uclab(&[], &["list", "tbbss"]), "tbbss", "no protocol", "`tbbs`");
    assert_refused(&run("seed = 1", &[]), "s.toml:1", "`protocol` is missing", "tbbs");
    assert_refused(&run("protocl = 'tbbs'", &[]), "s.toml:1", "unknown key", "`protocol`");
    let endless = "protocol = 'tbbs'\nsweep.seed = { from = 0, to = 9_000_000_000_000 }";
    assert_refused(&run(endless, &[]), "s.toml", "more than 20000 points", "fewer");
}
