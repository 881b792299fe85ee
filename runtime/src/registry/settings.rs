use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;

/// A scenario's resolved keys, dotted: `params.t`, `realize.prep`.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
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

    /// The value of a choice or a functionality.
    ///
    /// # Panics
    /// If the key was not declared as one.
    pub fn choice(&self, key: &str) -> &str {
        let choice = self.get(key).and_then(Value::as_str);
        choice.unwrap_or_else(|| panic!("{key} is not a declared choice"))
    }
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
