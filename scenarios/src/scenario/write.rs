//! From dotted keys back to a scenario file.

use std::collections::BTreeMap;
use std::fmt::Write;

use serde_json::Value;

use super::Scenario;
use super::known::{LISTS, SECTIONS};

/// For each scenario a file with one case per point and every default written out, and its matrices.
pub(crate) fn resolved_files(scenarios: &[Scenario]) -> Vec<(String, String)> {
    let mut files = Vec::new();
    for (number, scenario) in (1..).zip(scenarios) {
        let stem =
            if scenarios.len() > 1 { format!("scenario-{number}") } else { "scenario".into() };
        let copies: BTreeMap<_, _> = (1..)
            .zip(scenario.input.matrices.keys())
            .map(|(k, path)| (path.as_str(), format!("{stem}-matrix-{k}.csv")))
            .collect();
        files.extend(copies.values().cloned().zip(scenario.input.matrices.values().cloned()));
        let mut text = format!("format = {}\n", super::document::FORMAT);
        for (position, point) in (1..).zip(&scenario.points) {
            let name = format!("{position} {}", point.label);
            let _ = writeln!(text, "\n[[case]]\nname = {}", literal(&name.trim_end().into()));
            for (key, value) in point.settings.iter().filter(|(key, _)| *key != "format") {
                let copy = copies
                    .get(value.as_str().unwrap_or_default())
                    .filter(|_| key == "network.matrix");
                let _ = writeln!(
                    text,
                    "{key} = {}",
                    literal(&copy.map_or(value.clone(), |c| c.as_str().into()))
                );
            }
        }
        files.push((format!("{stem}.toml"), text));
    }
    files
}

/// A scenario file that sets exactly these keys.
pub(crate) fn to_toml<'a>(keys: impl IntoIterator<Item = (&'a str, &'a Value)>) -> String {
    // By section and, in a list of tables, by number.
    let mut tables: BTreeMap<(&str, Option<u32>), String> = BTreeMap::new();
    for (key, value) in keys {
        let in_list = |list: &&'a str| {
            let (number, name) = key.strip_prefix(list)?.strip_prefix('.')?.split_once('.')?;
            Some(((*list, Some(number.parse().ok()?)), name))
        };
        let (section, name) = key.split_once('.').unwrap_or(("", key));
        let (table, name) = LISTS.iter().find_map(in_list).unwrap_or(((section, None), name));
        let _ = writeln!(tables.entry(table).or_default(), "{name} = {}", literal(value));
    }
    let table = |((section, number), lines)| match number {
        _ if str::is_empty(section) => lines,
        None => format!("\n[{section}]\n{lines}"),
        Some(_) => format!("\n[[{section}]]\n{lines}"),
    };
    let mut tables = Vec::from_iter(tables);
    tables.sort_by_key(|((section, _), _)| match *section {
        "" => None,
        _ => SECTIONS.iter().position(|known| section.starts_with(known)).or(Some(SECTIONS.len())),
    });
    tables.into_iter().map(table).collect()
}

pub(crate) fn literal(value: &Value) -> String {
    match value {
        Value::Array(items) => {
            format!("[{}]", Vec::from_iter(items.iter().map(literal)).join(", "))
        }
        Value::String(text) => toml::Value::from(text.as_str()).to_string(),
        other => other.to_string(),
    }
}
