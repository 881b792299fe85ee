use std::fmt;
use std::ops::RangeInclusive;

use serde::Serialize;
use serde_json::Value;

use crate::spec::settings::parse_duration;

/// A key under `[params]` or `[[request]]`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Parameter {
    /// The key.
    pub name: &'static str,
    /// What it means.
    pub summary: &'static str,
    /// Its possible values.
    pub kind: Kind,
    /// Its default, unless that depends on other keys.
    pub default: Option<Value>,
}

/// The possible values of a parameter.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Kind {
    /// An integer in a range.
    Integer(RangeInclusive<u64>),
    /// A list of integers in a range.
    Integers(RangeInclusive<u64>),
    /// One of some names.
    Choice(&'static [&'static str]),
    /// A time with its unit.
    Duration,
    /// Any text.
    Text,
    /// A list of texts.
    Texts,
    /// `true` or `false`.
    Flag,
}

impl Kind {
    /// Whether `value` is of this kind.
    #[doc(hidden)]
    pub fn admits(&self, value: &Value) -> bool {
        let all =
            |kind: Self| value.as_array().is_some_and(|all| all.iter().all(|v| kind.admits(v)));
        match self {
            Self::Integer(range) => value.as_u64().is_some_and(|number| range.contains(&number)),
            Self::Integers(range) => all(Self::Integer(range.clone())),
            Self::Choice(names) => names.iter().any(|name| value == name),
            Self::Text => value.is_string(),
            Self::Texts => all(Self::Text),
            Self::Flag => value.is_boolean(),
            Self::Duration => parse_duration(value).is_some(),
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Integer(range) => {
                write!(f, "a whole number from {} to {}", range.start(), range.end())
            }
            Self::Integers(range) => {
                write!(f, "a list of numbers from {} to {}", range.start(), range.end())
            }
            Self::Choice(names) => f.write_str(&names.join(", ")),
            Self::Text => f.write_str("text in quotes"),
            Self::Texts => f.write_str("a list of texts in quotes"),
            Self::Flag => f.write_str("true or false"),
            Self::Duration => f.write_str(
                r#"a time below 11 days with its unit (ns, us, ms, s, min), such as "0.3ms""#,
            ),
        }
    }
}

impl Parameter {
    /// A parameter without a fixed default.
    pub fn new(name: &'static str, kind: Kind, summary: &'static str) -> Self {
        Self { name, summary, kind, default: None }
    }

    /// An integer with a default.
    pub fn integer(
        name: &'static str,
        range: RangeInclusive<u64>,
        default: u64,
        summary: &'static str,
    ) -> Self {
        Self { default: Some(default.into()), ..Self::new(name, Kind::Integer(range), summary) }
    }

    /// One of `choices`, by default the first.
    pub fn choice(name: &'static str, choices: &'static [&str], summary: &'static str) -> Self {
        Self { default: Some(choices[0].into()), ..Self::new(name, Kind::Choice(choices), summary) }
    }
}
