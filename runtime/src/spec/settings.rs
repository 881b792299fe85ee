use std::any::{Any, TypeId};
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A scenario's resolved keys, dotted: `params.t`, `realize.prep`.
///
/// While a protocol is [planned](crate::registry::Protocol::plan), the settings note which keys it reads. The
/// runner refuses a key that the user has set and no plan reads. A plan that clones the settings
/// may read any key later, so a clone counts as reading all of them.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Settings {
    values: BTreeMap<String, Value>,
    /// Present while a plan is made.
    #[serde(skip)]
    usage: Option<Mutex<Usage>>,
    /// The realizations that the keys under `[realize]` choose from.
    #[serde(skip)]
    pub(crate) offers: Arc<[Offer]>,
    /// Where programs start. It is there only if the user has allowed that.
    #[serde(skip)]
    program_folder: Option<PathBuf>,
}

/// One realization of one interface. Its type is erased, so that all fit into one list.
#[derive(Clone, Debug)]
pub(crate) struct Offer {
    pub(crate) interface: TypeId,
    pub(crate) name: &'static str,
    pub(crate) realization: Arc<dyn Any + Send + Sync>,
}

/// What a plan has made of the keys.
#[derive(Debug, Default)]
#[doc(hidden)]
pub struct Usage {
    /// The keys that it has read.
    pub read: BTreeSet<String>,
    /// The keys that it says have no effect, each with the reason.
    pub ignored: BTreeMap<String, String>,
    /// The paths that the words of a program's command may stand for.
    pub program_files: Vec<PathBuf>,
    /// What the chosen realizations have said about themselves.
    pub(crate) notes: Vec<Box<dyn Any + Send + Sync>>,
}

impl Clone for Settings {
    fn clone(&self) -> Self {
        self.note(|usage| usage.read.extend(self.values.keys().cloned()));
        self.for_the_run()
    }
}

impl PartialEq for Settings {
    fn eq(&self, other: &Self) -> bool {
        self.values == other.values
    }
}

impl Settings {
    /// Calls `plan`, and returns also what it has made of the keys.
    pub(crate) fn watch<T>(&mut self, plan: impl FnOnce(&mut Self) -> T) -> (T, Usage) {
        self.usage = Some(Mutex::default());
        let result = plan(self);
        let usage = self.usage.take().and_then(|usage| usage.into_inner().ok());
        (result, usage.unwrap_or_default())
    }

    pub(crate) fn note(&self, change: impl FnOnce(&mut Usage)) {
        if let Some(usage) = &self.usage {
            change(&mut usage.lock().expect("no holder panics"));
        }
    }

    /// A copy that counts as reading no key. It is for a plan that has read all keys that its runs
    /// will read.
    #[must_use]
    pub fn for_the_run(&self) -> Self {
        Self {
            values: self.values.clone(),
            usage: None,
            offers: self.offers.clone(),
            program_folder: self.program_folder.clone(),
        }
    }

    /// Lets a plan start programs, in `folder`. Only the user's command line may lead to this, and
    /// no key of a scenario.
    #[doc(hidden)]
    pub fn allow_programs_in(&mut self, folder: PathBuf) {
        self.program_folder = Some(folder);
    }

    /// The folder in which to start `command`, which is the value of `key`, if that is allowed.
    #[doc(hidden)]
    pub fn admit_program(&self, key: &str, command: &[String]) -> Result<PathBuf, Invalid> {
        let folder = self.program_folder.clone().ok_or_else(|| {
            let help = "if you trust it, add --allow-exec; it runs with all of your rights";
            Invalid::new(key, "this scenario starts a program, which needs --allow-exec", help)
        })?;
        self.note(|usage| usage.program_files.extend(command.iter().map(|word| folder.join(word))));
        Ok(folder)
    }

    /// Says that `key` has no effect in this plan, even if something reads it. `why` completes the
    /// sentence "the key has no effect: ...".
    pub fn ignore(&self, key: &str, why: &str) {
        self.note(|usage| {
            usage.ignored.insert(key.to_owned(), why.to_owned());
        });
    }

    /// Says that the runs will read `key`.
    pub fn will_read(&self, key: &str) {
        self.note(|usage| {
            usage.read.insert(key.to_owned());
        });
    }

    /// The value of `key`.
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.will_read(key);
        self.values.get(key)
    }

    /// Whether the requests come from a workload.
    pub fn has_workload(&self) -> bool {
        ["workload.rate", "workload.concurrency"].iter().any(|key| self.values.contains_key(*key))
    }

    /// The requests that a run makes before those that count.
    pub fn warmup(&self) -> u64 {
        self.values.get("warmup").and_then(Value::as_u64).unwrap_or(0)
    }

    /// Sets `key`.
    pub fn set(&mut self, key: &str, value: impl Into<Value>) {
        self.values.insert(key.to_owned(), value.into());
    }

    /// All keys and values, by key.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.note(|usage| usage.read.extend(self.values.keys().cloned()));
        self.values.iter().map(|(key, value)| (key.as_str(), value))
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
        let below = self.values.range(format!("{prefix}.")..format!("{prefix}/"));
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
