use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A scenario's resolved keys, dotted: `params.t`, `realize.prep`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Settings(BTreeMap<String, Value>);

impl Settings {
    /// The value of `key`.
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.0.get(key)
    }

    /// Sets `key`.
    pub fn set(&mut self, key: &str, value: impl Into<Value>) {
        self.0.insert(key.to_owned(), value.into());
    }

    /// All keys and values, by key.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.0.iter().map(|(key, value)| (key.as_str(), value))
    }

    /// The value of an integer key, or `None` if it is absent or does not fit `T`.
    pub fn optional<T: TryFrom<u64>>(&self, key: &str) -> Option<T> {
        self.get(key)?.as_u64()?.try_into().ok()
    }

    /// The value of an integer key that has a default.
    ///
    /// # Panics
    /// If the key was not declared so, with a range that fits `T`.
    pub fn integer<T: TryFrom<u64>>(&self, key: &str) -> T {
        self.optional(key).unwrap_or_else(|| panic!("{key} is not a declared integer"))
    }

    /// The value of a key that lists integers.
    pub fn integers(&self, key: &str) -> Option<Vec<u64>> {
        self.get(key)?.as_array()?.iter().map(Value::as_u64).collect()
    }

    /// The value of a key that lists texts.
    pub fn texts(&self, key: &str) -> Option<Vec<&str>> {
        self.get(key)?.as_array()?.iter().map(Value::as_str).collect()
    }

    /// The value of a key that holds a time.
    pub fn duration(&self, key: &str) -> Option<Duration> {
        parse_duration(self.get(key)?)
    }

    /// The numbers that follow `prefix` in keys: 1 and 2 for `request.1.at` and `request.2.index`.
    pub fn numbers_below(&self, prefix: &str) -> BTreeSet<u32> {
        let below = self.0.range(format!("{prefix}.")..format!("{prefix}/"));
        below
            .filter_map(|(key, _)| key[prefix.len() + 1..].split('.').next()?.parse().ok())
            .collect()
    }

    /// The value of a choice or a functionality.
    ///
    /// # Panics
    /// If the key was not declared as one.
    pub fn choice(&self, key: &str) -> &str {
        let choice = self.get(key).and_then(Value::as_str);
        choice.unwrap_or_else(|| panic!("{key} is not a declared choice"))
    }
}

/// Reads a time such as `"0.3ms"`. Only zero needs no unit. The limit of about eleven days keeps
/// sums of delays far from overflow.
pub fn parse_duration(value: &Value) -> Option<Duration> {
    if *value == 0 || *value == "0" {
        return Some(Duration::ZERO);
    }
    let text = value.as_str()?.trim();
    let (number, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.')?);
    let factor = match &*unit.trim_start().to_lowercase() {
        "ns" => 1.0,
        "us" | "µs" | "μs" => 1e3,
        "ms" | "msec" => 1e6,
        "s" | "sec" => 1e9,
        "min" => 6e10,
        _ => return None,
    };
    let nanoseconds = (number.parse::<f64>().ok()? * factor).round();
    (nanoseconds <= 1e15).then(|| Duration::from_nanos(nanoseconds as u64))
}

/// What is wrong with a scenario. The runner adds the file and the line.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{cause}")]
#[non_exhaustive]
pub struct Invalid {
    /// The keys at fault. The error points at the first one that the user has set.
    pub keys: Vec<String>,
    /// What is wrong.
    pub cause: String,
    /// How to put it right.
    pub help: String,
}

impl Invalid {
    /// A fault in the value of `key`.
    pub fn new(key: &str, cause: impl Into<String>, help: impl Into<String>) -> Self {
        Self { keys: vec![key.to_owned()], cause: cause.into(), help: help.into() }
    }

    /// Points at `key` if the earlier keys are left at their defaults.
    #[must_use]
    pub fn or_at(mut self, key: &str) -> Self {
        self.keys.push(key.to_owned());
        self
    }
}
