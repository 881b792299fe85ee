//! From dotted keys back to a scenario file.

use std::collections::BTreeMap;

use serde_json::Value;
use toml_edit::{ArrayOfTables, DocumentMut, Table};

use super::Scenario;
use super::document::FORMAT;
use super::known::{LISTS, SECTIONS};
use super::matrix::is_json;
use crate::output::format;

/// For each scenario a file with one case per point and every default written out, and its matrices.
pub(crate) fn resolved_files(scenarios: &[Scenario]) -> Vec<(String, String)> {
    let mut files = Vec::new();
    for (number, scenario) in (1..).zip(scenarios) {
        let stem =
            if scenarios.len() > 1 { format!("scenario-{number}") } else { "scenario".into() };
        let mut copies = BTreeMap::new();
        for (count, (path, text)) in (1..).zip(&scenario.input.matrices) {
            let extension = if is_json(path) { "json" } else { "csv" };
            let copy = format!("{stem}-matrix-{count}.{extension}");
            copies.insert(path.as_str(), Value::from(copy.as_str()));
            files.push((copy, text.clone()));
        }
        let mut text = format!("format = {FORMAT}\n");
        for (position, point) in (1..).zip(&scenario.points) {
            let mut case = Table::new();
            case["name"] = toml_edit::value(format!("{position} {}", point.label).trim_end());
            for (key, value) in point.settings.iter().filter(|(key, _)| *key != "format") {
                let copy = value.as_str().and_then(|path| copies.get(path));
                insert(&mut case, key, copy.filter(|_| key == "network.matrix").unwrap_or(value));
            }
            // One case at a time, since a whole document takes many times its text's memory.
            let mut document = DocumentMut::new();
            document["case"] = ArrayOfTables::from_iter([case]).into();
            text += &format!("\n{document}");
        }
        files.push((format!("{stem}.toml"), text));
    }
    files
}

/// A scenario file that sets exactly these keys.
pub(crate) fn to_toml<'a>(keys: impl IntoIterator<Item = (&'a str, &'a Value)>) -> String {
    let mut document = DocumentMut::new();
    let mut sections: BTreeMap<usize, Table> = BTreeMap::new();
    let mut lists: BTreeMap<&str, BTreeMap<u32, Table>> = BTreeMap::new();
    for (key, value) in keys {
        let in_list = |list: &&'static str| {
            let (number, name) = key.strip_prefix(list)?.strip_prefix('.')?.split_once('.')?;
            Some((*list, number.parse().ok()?, name))
        };
        let in_section = |(position, section): (usize, &&str)| {
            Some((position, key.strip_prefix(section)?.strip_prefix('.')?))
        };
        if let Some((list, number, name)) = LISTS.iter().find_map(in_list) {
            insert(lists.entry(list).or_default().entry(number).or_default(), name, value);
        } else if let Some((position, name)) = SECTIONS.iter().enumerate().find_map(in_section) {
            insert(sections.entry(position).or_default(), name, value);
        } else {
            insert(&mut document, key, value);
        }
    }
    for (position, table) in sections {
        document[SECTIONS[position]] = table.into();
    }
    for (list, tables) in lists {
        let (parent, name) = parent_of(&mut document, list);
        parent[name] = ArrayOfTables::from_iter(tables.into_values()).into();
    }
    document.to_string()
}

/// The table that holds the last part of a dotted `key`, and that part.
fn parent_of<'t, 'k>(table: &'t mut Table, key: &'k str) -> (&'t mut Table, &'k str) {
    let Some((first, rest)) = key.split_once('.') else { return (table, key) };
    let mut dotted = Table::new();
    dotted.set_dotted(true);
    let below = table.entry(first).or_insert(dotted.into()).as_table_mut();
    parent_of(below.expect("no key is the start of another"), rest)
}

fn insert(table: &mut Table, key: &str, value: &Value) {
    let (parent, name) = parent_of(table, key);
    parent[name] = to_value(value).into();
}

fn to_value(value: &Value) -> toml_edit::Value {
    match value {
        Value::Bool(flag) => (*flag).into(),
        Value::Array(items) => items.iter().map(to_value).collect(),
        Value::Object(table) => table.iter().map(|(key, item)| (key, to_value(item))).collect(),
        Value::Number(number) => match number.as_i64() {
            Some(integer) => integer.into(),
            None => number.as_f64().unwrap_or_default().into(),
        },
        other => format::value(other).into(),
    }
}

/// A value as a scenario file has it.
pub(crate) fn literal(value: &Value) -> String {
    to_value(value).to_string()
}
