//! The ways in which points differ: their file, their case, or the value of a key.

use std::collections::BTreeSet;

use serde_json::Value;
use uclab_runtime::registry::parse_duration;

use crate::error::{BadInput, suggest};
use crate::output::format;
use crate::output::terminal::one_line;
use crate::results::PointResult;
use crate::scenario::{bandwidth, window};

#[derive(Clone, PartialEq)]
pub(super) struct Dimension(pub(super) String);

/// Puts the values of a numeric dimension on an axis.
#[derive(Clone, Copy)]
pub(super) struct Scale {
    pub(super) unit: &'static str,
    pub(super) read: fn(&Value) -> Option<f64>,
}

const SCALES: [Scale; 4] = [
    Scale { unit: "", read: Value::as_f64 },
    Scale { unit: "ms", read: |value| Some(parse_duration(value)?.as_nanos() as f64 / 1e6) },
    Scale {
        unit: "Mbit/s",
        read: |value| bandwidth(value).ok().filter(|&b| b > 0).map(|b| b as f64 / 1e6),
    },
    Scale {
        unit: "kB",
        read: |value| window(value).ok().filter(|&b| b > 0).map(|b| b as f64 / 1e3),
    },
];

impl Dimension {
    /// Those that the scenarios set out to vary, and that do: files, cases, then swept keys.
    pub(super) fn varied(points: &[&PointResult]) -> Vec<Self> {
        let swept = points.iter().flat_map(|point| point.swept.keys().map(String::as_str));
        let mut seen = BTreeSet::new();
        let names = ["file", "case"].into_iter().chain(swept).filter(|name| seen.insert(*name));
        names
            .map(|name| Self(name.into()))
            .filter(|dimension| dimension.values(points).len() > 1)
            .collect()
    }

    /// A dotted key, or its last part if no other key ends so.
    pub(super) fn named(name: &str, points: &[&PointResult]) -> Result<Self, BadInput> {
        let name = name.trim().to_lowercase();
        let keys = points.iter().flat_map(|point| {
            point.settings.iter().map(|(key, _)| key).chain(point.swept.keys().map(String::as_str))
        });
        let keys = BTreeSet::from_iter(keys.chain(["file", "case"]));
        match Vec::from_iter(keys.iter().filter(|key| key.ends_with(&format!(".{name}"))))[..] {
            _ if keys.contains(&*name) => Ok(Self(name)),
            [key] => Ok(Self((*key).to_owned())),
            [] => Err(BadInput::new(
                format!("the results have no key `{name}`"),
                suggest(&name, &keys),
            )),
            ref several => {
                Err(BadInput::new(format!("several keys end in `{name}`"), suggest("", several)))
            }
        }
    }

    pub(super) fn short_name(&self) -> &str {
        self.0.rsplit('.').next().unwrap_or_default()
    }

    fn value(&self, point: &PointResult) -> Option<Value> {
        match &*self.0 {
            "file" => Some(point.file.as_str().into()),
            "case" => point.case.as_deref().map(Value::from),
            key => point.settings.get(key).or(point.swept.get(key)).cloned(),
        }
    }

    pub(super) fn text(&self, point: &PointResult) -> Option<String> {
        self.value(point).map(|value| one_line(&format::value(&value)))
    }

    /// Its value, with its name where the value alone would say nothing.
    pub(super) fn label(&self, point: &PointResult) -> Option<String> {
        let (text, speaks) = (self.text(point)?, ["file", "case", "protocol"].contains(&&*self.0));
        Some(if speaks { text } else { format!("{} = {text}", self.short_name()) })
    }

    pub(super) fn values(&self, points: &[&PointResult]) -> BTreeSet<Option<String>> {
        points.iter().map(|point| self.text(point)).collect()
    }

    /// The scale on which all of its values lie, if there is one.
    pub(super) fn scale(&self, points: &[&PointResult]) -> Option<Scale> {
        let values = || points.iter().filter_map(|point| self.value(point));
        let fits = |scale: &Scale| values().all(|value| (scale.read)(&value).is_some());
        SCALES.into_iter().find(fits).filter(|_| !["file", "case"].contains(&&*self.0))
    }

    /// The value that `text` is, on `scale`.
    pub(super) fn parse(text: &str, scale: Scale) -> Option<f64> {
        (scale.read)(&text.parse::<f64>().map_or_else(|_| text.into(), Value::from))
    }

    pub(super) fn number(&self, point: &PointResult, scale: Scale) -> Option<f64> {
        (scale.read)(&self.value(point)?)
    }

    pub(super) fn equals(&self, point: &PointResult, wanted: &str) -> bool {
        let same_amount = |scale: Scale| {
            self.number(point, scale).is_some_and(|own| Self::parse(wanted, scale) == Some(own))
        };
        self.text(point).is_some_and(|own| own.eq_ignore_ascii_case(wanted))
            || SCALES.into_iter().any(same_amount)
    }
}
