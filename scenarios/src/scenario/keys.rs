//! Typed access to a point's keys.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::num::NonZeroU64;
use std::ops::RangeInclusive;

use serde_json::Value;
use uclab_runtime::PartyId;
use uclab_runtime::registry::{Invalid, Registry, Settings, Spec, Usage};

use super::document::{Entry, Layer};
use super::known::holds_names;
use super::unused::{Effect, KeyUse};
use crate::error::{BadInput, Place, suggest};
use crate::output::format;

/// Reads one point's keys, and records each resolved value.
pub(super) struct Keys<'a> {
    entries: &'a BTreeMap<String, Entry>,
    source: &'a Place,
    pub(super) settings: Settings,
    /// For the keys that the user has set, what they would be otherwise.
    defaults: BTreeMap<String, Value>,
    /// What has become of the keys, as far as anything has.
    effects: BTreeMap<String, Effect>,
}

impl<'a> Keys<'a> {
    pub(super) fn new(layer: &'a Layer, source: &'a Place) -> Self {
        Self {
            entries: &layer.entries,
            source,
            settings: Settings::default(),
            defaults: BTreeMap::new(),
            effects: BTreeMap::new(),
        }
    }

    /// Says that `key` has no effect at this point, even though it was read.
    pub(super) fn ignore(&mut self, key: &str, why: impl Display) {
        self.effects.insert(key.to_owned(), Effect::None(why.to_string()));
    }

    /// Says that `key` has no effect if a layer below that with the precedence `rank` has set it.
    pub(super) fn override_below(&mut self, key: &str, rank: Option<usize>) {
        if self.rank(key) < rank {
            self.effects.insert(key.to_owned(), Effect::Overridden);
        }
    }

    /// Whether the protocol's plan or the runner has a use for `key`.
    pub(super) fn is_read(&self, key: &str) -> bool {
        matches!(self.effects.get(key), Some(Effect::Read))
    }

    /// Takes over what the protocol's plan has made of the keys.
    pub(super) fn adopt(&mut self, usage: Usage) {
        self.effects.extend(usage.read.into_iter().map(|key| (key, Effect::Read)));
        self.effects.extend(usage.ignored.into_iter().map(|(key, why)| (key, Effect::None(why))));
    }

    /// What has become of each key that the user wrote.
    pub(super) fn uses(&mut self) -> Vec<KeyUse> {
        let mut uses = Vec::new();
        for (key, entry) in self.entries.iter().filter(|(_, entry)| !entry.is_implied) {
            let unread = || Effect::None("nothing in this scenario reads it".to_owned());
            let default = match self.effects.contains_key(key) {
                true => self.defaults.get(key),
                false => self.settings.get(key),
            };
            let effect = match self.effects.remove(key).unwrap_or_else(unread) {
                Effect::None(_) if default == Some(&entry.value) => Effect::Default,
                effect => effect,
            };
            let (key, place) = (key.clone(), entry.key_place.clone());
            uses.push(KeyUse { key, place, rank: entry.rank, effect });
        }
        uses
    }

    /// The precedence of the layer that set `key`, if the user did.
    pub(super) fn rank(&self, key: &str) -> Option<usize> {
        self.entries.get(key).map(|entry| entry.rank)
    }

    /// Where `key` was set, or else where a key beside it was, or else the file's start.
    pub(super) fn place(&self, key: &str) -> Place {
        let section = key.rfind('.').map(|dot| &key[..=dot]);
        let beside = self.entries.iter().filter(|(k, _)| section.is_some_and(|s| k.starts_with(s)));
        let beside = || beside.map(|(_, entry)| entry).min_by_key(|entry| entry.place.span.start);
        self.entries.get(key).or_else(beside).map_or(self.source, |entry| &entry.place).clone()
    }

    pub(super) fn error(&self, key: &str, cause: impl Display, help: impl Display) -> BadInput {
        self.place(key).error(cause, help)
    }

    pub(super) fn locate(&self, invalid: Invalid) -> BadInput {
        let key = invalid.keys.iter().find(|key| self.rank(key).is_some());
        self.error(key.unwrap_or(&invalid.keys[0]), invalid.cause, invalid.help)
    }

    /// The prefixes of the tables in a list, in order: `adversary.rule.1`, ...
    pub(super) fn tables(&self, list: &str) -> Vec<String> {
        let number = |key: &String| {
            key.strip_prefix(list)?.strip_prefix('.')?.split('.').next()?.parse::<u32>().ok()
        };
        let numbers: BTreeSet<u32> = self.below(list).iter().filter_map(number).collect();
        numbers.into_iter().map(|number| format!("{list}.{number}")).collect()
    }

    /// The keys that the user has set below `list`.
    pub(super) fn below(&self, list: &str) -> Vec<String> {
        let below = self.entries.range(format!("{list}.")..format!("{list}/"));
        below.map(|(key, _)| key.clone()).collect()
    }

    /// Puts `value` into the resolved settings. Reading `key` later replaces it with the user's.
    pub(super) fn set(&mut self, key: &str, value: impl Into<Value>) -> &mut Self {
        self.settings.set(key, value);
        self
    }

    /// Parses the value of `key`, if it has one. `parse` fails with a suggestion.
    pub(super) fn read<T>(
        &mut self,
        key: &str,
        parse: impl FnOnce(&Value) -> Result<T, String>,
    ) -> Result<Option<T>, BadInput> {
        let value = self.entries.get(key).map(|entry| &entry.value).or(self.settings.get(key));
        let Some(value) = value.cloned() else { return Ok(None) };
        let cause = || format!("`{key}` cannot be {value}");
        let parsed = parse(&value).map_err(|help| self.error(key, cause(), help))?;
        let is_users = self.entries.contains_key(key);
        if is_users && !self.is_read(key) {
            self.effects.entry(key.to_owned()).or_insert(Effect::Read);
            if let Some(default) = self.settings.get(key) {
                self.defaults.entry(key.to_owned()).or_insert(default.clone());
            }
        }
        self.settings
            .set(key, if is_users && holds_names(key) { lower_case(value) } else { value });
        Ok(Some(parsed))
    }

    /// Records the value of `key` as `names` spell it.
    pub(super) fn read_name(&mut self, key: &str, names: &[&'static str]) -> Result<(), BadInput> {
        if let Some(name) = self.read(key, choice(names))? {
            self.settings.set(key, name);
        }
        Ok(())
    }

    /// Like [`Self::read`], for a key that must have a value. `help` says how to give it one.
    pub(super) fn need<T>(
        &mut self,
        key: &str,
        parse: impl FnOnce(&Value) -> Result<T, String>,
        help: impl Display,
    ) -> Result<T, BadInput> {
        self.read(key, parse)?.ok_or_else(|| self.error(key, format!("`{key}` is missing"), help))
    }

    /// Like [`Self::read`], with a default.
    pub(super) fn read_or<T>(
        &mut self,
        key: &str,
        default: impl Into<Value>,
        parse: impl FnOnce(&Value) -> Result<T, String>,
    ) -> Result<T, BadInput> {
        self.set(key, default).need(key, parse, "")
    }

    pub(super) fn protocol<'r>(&mut self, registry: &'r Registry) -> Result<&'r Spec, BadInput> {
        let specs: Vec<&Spec> = registry.specs().collect();
        let help =
            format!("set protocol to one of: {}", format::list(specs.iter().map(|s| s.name())));
        self.need("protocol", named(&specs, |spec| spec.name()), help)
    }
}

fn lower_case(value: Value) -> Value {
    match value {
        Value::String(text) => text.to_lowercase().into(),
        Value::Array(items) => items.into_iter().map(lower_case).collect(),
        other => other,
    }
}

pub(super) fn is_word(value: &Value, word: &str) -> bool {
    value.as_str().is_some_and(|text| text.trim().eq_ignore_ascii_case(word))
}

pub(super) fn text(value: &Value) -> Result<String, String> {
    value.as_str().map(str::to_owned).ok_or_else(|| "give text in quotes".to_owned())
}

pub(super) fn flag(value: &Value) -> Result<bool, String> {
    value.as_bool().ok_or_else(|| "give true or false, without quotes".to_owned())
}

pub(super) fn integer(range: RangeInclusive<u64>) -> impl Fn(&Value) -> Result<u64, String> {
    move |value| {
        let help = || format!("give a whole number from {} to {}", range.start(), range.end());
        value.as_u64().filter(|number| range.contains(number)).ok_or_else(help)
    }
}

pub(super) fn number(limit: f64) -> impl Fn(&Value) -> Result<f64, String> {
    move |value| {
        let number = value.as_f64().filter(|&number| number > 0.0 && number <= limit);
        number.ok_or(format!("give a number above 0, up to {limit}"))
    }
}

/// One of `phases` by its name, which may have an ordinal, as in `sign/3`.
pub(super) fn phase(phases: &[&'static str]) -> impl Fn(&Value) -> Result<String, String> {
    move |value| {
        let given = format::value(value);
        let Some((name, ordinal)) = given.split_once('/') else {
            return choice(phases)(value).map(str::to_owned);
        };
        let name = choice(phases)(&name.into())?;
        let ordinal = ordinal.parse::<NonZeroU64>();
        ordinal
            .map(|ordinal| format!("{name}/{ordinal}"))
            .map_err(|_| format!(r#"phases count from 1, as in "{name}/1""#))
    }
}

/// A list of `parties`, each once, in rising order.
pub(super) fn party_set(parties: &[PartyId]) -> impl Fn(&Value) -> Result<Vec<PartyId>, String> {
    move |value| Ok(Vec::from_iter(BTreeSet::from_iter(list(party(parties))(value)?)))
}

pub(super) fn list<T>(
    item: impl Fn(&Value) -> Result<T, String>,
) -> impl Fn(&Value) -> Result<Vec<T>, String> {
    move |value| match value.as_array() {
        Some(items) => items.iter().map(&item).collect(),
        None => Err(format!("give a list, such as [{value}]")),
    }
}

/// One of `options`, by its name.
pub(super) fn named<T: Clone, S: AsRef<str>>(
    options: &[T],
    name: impl Fn(&T) -> S,
) -> impl Fn(&Value) -> Result<T, String> {
    move |value| {
        let given = format::value(value);
        let found =
            options.iter().find(|option| name(option).as_ref().eq_ignore_ascii_case(&given));
        found.cloned().ok_or_else(|| suggest(&given, options.iter().map(&name)))
    }
}

pub(super) fn choice(names: &[&'static str]) -> impl Fn(&Value) -> Result<&'static str, String> {
    named(names, |name| *name)
}

/// One of the declared `names`, or any name if those of `spec` are open.
pub(super) fn declared_name(
    spec: &Spec,
    names: &[&'static str],
) -> impl Fn(&Value) -> Result<&'static str, String> {
    move |value| match spec.has_open_names() {
        true => uclab_runtime::names::intern(&text(value)?).map_err(|why| format!("a name {why}")),
        false => choice(names)(value),
    }
}

/// One of `parties`, as a number or as text.
pub(super) fn party(parties: &[PartyId]) -> impl Fn(&Value) -> Result<PartyId, String> {
    move |value| {
        let party = format::value(value)
            .to_lowercase()
            .parse()
            .ok()
            .filter(|party| parties.contains(party));
        party.ok_or_else(|| {
            let servers = parties.iter().filter(|party| party.number().is_some()).count();
            let client = match parties.len() - servers {
                0 => String::new(),
                1 => r#", and "client""#.into(),
                count => format!(r#", and "client-1" to "client-{count}""#),
            };
            format!("the parties are 1 to {servers}{client}")
        })
    }
}
