//! From dotted keys back to a scenario file.

use std::collections::BTreeMap;
use std::fmt::Write;

use serde_json::Value;

use super::keys::LISTS;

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
        _ if section == "" => lines,
        None => format!("\n[{section}]\n{lines}"),
        Some(_) => format!("\n[[{section}]]\n{lines}"),
    };
    tables.into_iter().map(table).collect()
}

fn literal(value: &Value) -> String {
    match value {
        Value::Array(items) => {
            format!("[{}]", Vec::from_iter(items.iter().map(literal)).join(", "))
        }
        Value::String(text) => toml::Value::from(text.as_str()).to_string(),
        other => other.to_string(),
    }
}
