//! One trial, in a form that is easy to vary and to write down.

use std::collections::BTreeMap;

use serde_json::Value;
use uclab_netsim::Nanos;
use uclab_runtime::PartyId;

use crate::scenario::{Point, to_toml};

pub(super) type Table = BTreeMap<String, Value>;

const RULES: &str = "adversary.rule";
const MOVES: &str = "adversary.move";
const FAULTS: &str = "fault";

#[derive(Clone)]
pub(super) struct Plan {
    /// All scenario keys but those of the other fields.
    pub(super) keys: Table,
    pub(super) corrupt: Vec<PartyId>,
    pub(super) rules: Vec<Table>,
    pub(super) moves: Vec<Table>,
    pub(super) faults: Vec<Table>,
    /// Whether its jitter is not the scenario's.
    pub(super) has_drawn_jitter: bool,
}

pub(super) fn party_value(party: PartyId) -> Value {
    party.number().map_or_else(|| party.to_string().into(), Value::from)
}

pub(super) fn parties_value(parties: &[PartyId]) -> Value {
    parties.iter().copied().map(party_value).collect()
}

/// A time in the largest unit that gives it exactly.
pub(super) fn time_value(time: Nanos) -> Value {
    let units = [(1_000_000_000, "s"), (1_000_000, "ms"), (1000, "us")];
    let (size, unit) =
        units.into_iter().find(|(size, _)| time.is_multiple_of(*size)).unwrap_or((1, "ns"));
    format!("{}{unit}", time / size).into()
}

pub(super) fn table<'k>(entries: impl IntoIterator<Item = (&'k str, Value)>) -> Table {
    entries.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
}

/// The tables of `point` in the list `name`.
fn tables(point: &Point, name: &str) -> Vec<Table> {
    let read = |number| {
        let prefix = format!("{name}.{number}.");
        table(
            point
                .settings
                .iter()
                .filter_map(|(key, value)| Some((key.strip_prefix(&prefix)?, value.clone()))),
        )
    };
    point.settings.numbers_below(name).into_iter().map(read).collect()
}

impl Plan {
    /// `point` as it stands, but with free computation, so that every trial repeats exactly.
    pub(super) fn of(point: &Point) -> Self {
        let resolved = [
            "protocol",
            "seed",
            "params.",
            "realize.",
            "request.",
            "weaken.",
            "adversary.attack",
            "adversary.rushing",
        ];
        // Of these, the defaults would only clutter a finding.
        let as_written = ["network.", "workload.", "compute.cores"];
        let has_prefix =
            |key: &str, prefixes: &[&str]| prefixes.iter().any(|own| key.starts_with(own));
        let defaults = point.spec.defaults();
        let is_kept = |&(key, value): &(&str, &Value)| {
            let is_default = defaults.get(key) == Some(value)
                || *value == false
                || (*value == Value::Array(Vec::new()) && !key.starts_with("params."));
            (has_prefix(key, &resolved) && !is_default)
                || (has_prefix(key, &as_written) && point.written_keys.iter().any(|own| own == key))
        };
        let kept = point.settings.iter().filter(is_kept).map(|(key, value)| (key, value.clone()));
        Self {
            keys: table(kept.chain([("format", 1.into()), ("compute.mode", "free".into())])),
            corrupt: point.threat.corrupt.clone(),
            rules: tables(point, RULES),
            moves: tables(point, MOVES),
            faults: tables(point, FAULTS),
            has_drawn_jitter: false,
        }
    }

    pub(super) fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.keys.insert(key.to_owned(), value.into());
        self
    }

    /// Whether anybody cheats in it, or anything fails.
    pub(super) fn is_eventful(&self) -> bool {
        self.keys.contains_key("adversary.attack")
            || !self.rules.is_empty()
            || !self.faults.is_empty()
    }

    /// The same configuration, with every party behaving.
    pub(super) fn without_adversary(&self) -> Self {
        let mut keys = self.keys.clone();
        keys.retain(|key, _| !key.starts_with("adversary."));
        Self { keys, corrupt: Vec::new(), rules: Vec::new(), moves: Vec::new(), ..self.clone() }
    }

    /// The same with no fault either.
    pub(super) fn peaceful(&self) -> Self {
        Self { faults: Vec::new(), ..self.without_adversary() }
    }

    pub(super) fn to_toml(&self) -> String {
        let mut keys = self.keys.clone();
        if !self.corrupt.is_empty() {
            keys.insert("adversary.corrupt".into(), parties_value(&self.corrupt));
        }
        for (list, tables) in [(RULES, &self.rules), (MOVES, &self.moves), (FAULTS, &self.faults)] {
            for (number, table) in (1..).zip(tables) {
                let entry =
                    |(key, value): (_, &Value)| (format!("{list}.{number}.{key}"), value.clone());
                keys.extend(table.iter().map(entry));
            }
        }
        to_toml(keys.iter().map(|(key, value)| (key.as_str(), value)))
    }
}
