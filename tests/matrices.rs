//! Latency tables in the forms that people have them in.

use crate::harness::{Finished, figure, uclab};

fn ping(name: &str, table: &str, keys: &str, [client, server]: [&str; 2]) -> Finished {
    let scenario = format!(
        "protocol = 'constant'\nparams.service = '0ms'\ncompute.mode = 'free'\n[network]\nmodel = 'flow'\n\
        matrix = '{name}'\nclient = '{client}'\nservers = ['{server}']\n{keys}"
    );
    uclab(&[("s.toml", &scenario), (name, table)], &["run", "s.toml", "--json"])
}

fn between_a_and_b(table: &str, keys: &str) -> Finished {
    ping("m.csv", table, keys, ["a", "b"])
}

#[track_caller]
fn millis(finished: Finished) -> f64 {
    figure(&finished.points()[0], "request", "latency_ns") as f64 / 1e6
}

#[test]
fn one_way_delays_add_up_and_are_never_taken_for_round_trips() {
    for corner in ["one_way_ms", "One-way delay", "From/to"] {
        let table = format!("{corner},a,b\na,0,30\nb,50,0");
        between_a_and_b(&table, "").refused_with("network.one_way");
        assert_eq!(millis(between_a_and_b(&table, "one_way = true")), 80.0);
        assert_eq!(millis(between_a_and_b(&table, "one_way = false")), 40.0);
    }
    between_a_and_b("# one-way\n,a,b\na,0,30", "").refused_with("network.one_way");
}

#[test]
fn a_long_table_is_read_by_its_named_columns_with_the_median_of_repeats() {
    let table = "From,tier,To,min,avg\na,x,b,1,90\na,y,b,1,10\na,z,b,1,30\na,w,b,0,0\nb,x,a,1,50\nb,y,a,1,70";
    between_a_and_b(table, "").refused_with("m.csv:1: the header does not say which columns");
    assert_eq!(
        millis(between_a_and_b(table, "columns = ['from', 'TO', 'avg']")),
        (30.0 + 60.0) / 2.0
    );
    between_a_and_b(table, "columns = ['from', 'to', 'mean']").refused_with("names `mean`");
    let micros = "from,to,rtt_us\na,b,900";
    between_a_and_b(micros, "columns = ['from', 'to', 'rtt_us']").refused_with("says `us`");
}

#[test]
fn markdown_json_and_tables_without_names_are_read() {
    let markdown = "| rtt_ms | a | b |\n|:---|---:|---|\n| a | 1 | 80 |\n| b | 80 | 1 |";
    assert_eq!(millis(between_a_and_b(markdown, "")), 80.0);
    let json = r#"{"data": {"A": {"A": 1, "B": 79.5}, "B": {"A": null}}}"#;
    assert_eq!(millis(ping("m.json", json, "", ["a", "b"])), 79.5);
    for nameless in ["0 \t31.5\t80\n31.5\t0\t55\n80\t55\t0", ",31.5,80\n31.5,,55\n80,55,"] {
        assert_eq!(millis(ping("m.csv", nameless, "", ["2", "3"])), 55.0);
    }
    assert_eq!(millis(ping("m.csv", ",1,2\n1,0,9\n2,9,0", "", ["1", "2"])), 9.0);
    ping("m.csv", "0,1,2\n1,0,9\n2,9,0", "", ["1", "2"]).refused_with("or the sites' numbers");
}

#[test]
fn a_zero_between_two_sites_is_a_missing_value() {
    between_a_and_b(",a,b\na,0,0\nb,0.0,0", "").refused_with("has no round trip");
    assert_eq!(millis(between_a_and_b(",a,b\na,0,0\nb,12,0", "")), 12.0);
}
