//! Keys under `[params]` that are stated once, with their type.

use std::ops::RangeInclusive;
use std::time::Duration;

use serde_json::Value;

use crate::spec::declarations::Spec;
use crate::spec::parameter::{Kind, Parameter};
use crate::spec::settings::{Invalid, Settings, parse_duration};

/// A key under `[params]` whose value is a `T`. From this one constant come its reader, its
/// validation, its entry in the schema, and its row in `uclab list`.
///
/// ```
/// use uclab_runtime::registry::{Key, Spec};
///
/// const ROUNDS: Key<u32> = Key::integer("rounds", 1..=100, 3).doc("Rounds of gossip");
///
/// let spec = Spec::new("gossip", "Everyone tells everyone").key(&ROUNDS);
/// assert_eq!(spec.defaults().read(&ROUNDS), 3);
/// ```
pub struct Key<T> {
    name: &'static str,
    summary: &'static str,
    kind: Kind,
    default_integer: Option<u64>,
    /// Gives `None` if the value is not one that the key's declaration allows.
    parse: fn(&Kind, Option<&Value>) -> Option<T>,
}

impl<T> Key<T> {
    const fn new(
        name: &'static str,
        kind: Kind,
        parse: fn(&Kind, Option<&Value>) -> Option<T>,
    ) -> Self {
        Self { name, summary: "", kind, default_integer: None, parse }
    }

    /// Says what the key means, for `uclab list`, the schema and error messages.
    #[must_use]
    pub const fn doc(mut self, summary: &'static str) -> Self {
        self.summary = summary;
        self
    }

    /// The key as a scenario has it, such as `params.rounds`.
    pub fn path(&self) -> String {
        format!("params.{}", self.name)
    }

    /// An error that points at this key in the scenario file.
    pub fn invalid(&self, cause: impl Into<String>, help: impl Into<String>) -> Invalid {
        Invalid::new(&self.path(), cause, help)
    }
}

fn integer<T: TryFrom<u64>>(value: Option<&Value>) -> Option<T> {
    value?.as_u64()?.try_into().ok()
}

impl<T: TryFrom<u64>> Key<T> {
    /// A whole number in a `range` that fits `T`, with a default.
    pub const fn integer(name: &'static str, range: RangeInclusive<u64>, default: u64) -> Self {
        assert!(
            *range.start() <= default && default <= *range.end(),
            "the default is out of range"
        );
        let mut key = Self::new(name, Kind::Integer(range), |_, value| integer(value));
        key.default_integer = Some(default);
        key
    }
}

impl<T: TryFrom<u64>> Key<Option<T>> {
    /// A whole number in a `range` that fits `T`. The plan decides what its absence means.
    pub const fn optional_integer(name: &'static str, range: RangeInclusive<u64>) -> Self {
        Self::new(name, Kind::Integer(range), |_, value| Some(integer(value)))
    }
}

impl Key<&'static str> {
    /// One of some `names`, by default the first.
    pub const fn choice(name: &'static str, names: &'static [&'static str]) -> Self {
        assert!(!names.is_empty(), "a choice needs a default");
        Self::new(name, Kind::Choice(names), |kind, value| {
            let (Kind::Choice(names), Some(value)) = (kind, value) else { return None };
            names.iter().copied().find(|name| value == name)
        })
    }
}

impl Key<Option<Vec<u64>>> {
    /// A list of whole numbers in `range`.
    pub const fn integers(name: &'static str, range: RangeInclusive<u64>) -> Self {
        Self::new(name, Kind::Integers(range), |_, value| {
            let list = value.and_then(Value::as_array);
            Some(list.and_then(|list| list.iter().map(Value::as_u64).collect()))
        })
    }
}

impl Key<Option<Duration>> {
    /// A time with its unit.
    pub const fn duration(name: &'static str) -> Self {
        Self::new(name, Kind::Duration, |_, value| Some(value.and_then(parse_duration)))
    }
}

impl Key<Option<bool>> {
    /// `true` or `false`. The plan decides what its absence means.
    pub const fn flag(name: &'static str) -> Self {
        Self::new(name, Kind::Flag, |_, value| Some(value.and_then(Value::as_bool)))
    }
}

fn text(value: &Value) -> Option<String> {
    value.as_str().map(str::to_owned)
}

impl Key<Option<String>> {
    /// Any text.
    pub const fn text(name: &'static str) -> Self {
        Self::new(name, Kind::Text, |_, value| Some(value.and_then(text)))
    }
}

impl Key<Option<Vec<String>>> {
    /// A list of texts.
    pub const fn texts(name: &'static str) -> Self {
        Self::new(name, Kind::Texts, |_, value| {
            let list = value.and_then(Value::as_array);
            Some(list.and_then(|list| list.iter().map(text).collect()))
        })
    }
}

impl Spec {
    /// Declares a key under `[params]`.
    ///
    /// # Panics
    /// If a key of that name is already declared with other values or another default, since one
    /// of its two readers would then get what it does not expect.
    #[must_use]
    pub fn key<T>(self, key: &Key<T>) -> Self {
        let default = match key.kind {
            Kind::Choice(names) => Some(names[0].into()),
            _ => key.default_integer.map(Value::from),
        };
        let differs = |known: &Parameter| known.kind != key.kind || known.default != default;
        let known = self.parameters().iter().find(|known| known.name == key.name);
        assert!(!known.is_some_and(differs), "two different keys are called {}", key.path());
        self.parameter(Parameter {
            default,
            ..Parameter::new(key.name, key.kind.clone(), key.summary)
        })
    }
}

impl Settings {
    /// The value of `key`.
    ///
    /// # Panics
    /// If it has a default, and was not [declared](Spec::key).
    pub fn read<T>(&self, key: &Key<T>) -> T {
        let value = (key.parse)(&key.kind, self.get(&key.path()));
        value.unwrap_or_else(|| {
            panic!("declare {} with `Spec::key`, with a range that fits its type", key.path())
        })
    }

    /// Records the value that a plan has worked out for `key`, so that the results show it.
    pub fn fill<T>(&mut self, key: &Key<T>, value: impl Into<Value>) {
        self.set(&key.path(), value);
    }
}
