//! One adversary against one configuration, in a form that is easy to vary and to write down.

use std::collections::BTreeMap;

use serde_json::Value;
use uclab_runtime::PartyId;
use uclab_runtime::registry::{Kind, Registry, Spec};

use crate::scenario::{Point, Scenario, to_toml};

pub(super) type Table = BTreeMap<String, Value>;

#[derive(Clone)]
pub(super) struct Plan {
    /// All scenario keys but the corrupt parties and the rules.
    pub(super) keys: Table,
    pub(super) corrupt: Vec<PartyId>,
    pub(super) rules: Vec<Table>,
}

pub(super) fn party_value(party: PartyId) -> Value {
    party.number().map_or_else(|| party.to_string().into(), Value::from)
}

impl Plan {
    /// The protocol and the adversary of `point`, on the default network with free computation.
    pub(super) fn of(point: &Point) -> Self {
        let kept = [
            "protocol",
            "seed",
            "params.",
            "realize.",
            "request.",
            "weaken.",
            "adversary.attack",
            "adversary.rushing",
        ];
        let defaults = point.spec.defaults();
        let (mut keys, mut rules) = (Table::new(), BTreeMap::<u32, Table>::new());
        for (key, value) in point.settings.iter() {
            let is_default = defaults.get(key) == Some(value)
                || *value == false
                || (*value == Value::Array(Vec::new()) && !key.starts_with("params."));
            if let Some((number, name)) =
                key.strip_prefix("adversary.rule.").and_then(|k| k.split_once('.'))
            {
                rules
                    .entry(number.parse().unwrap_or(0))
                    .or_default()
                    .insert(name.into(), value.clone());
            } else if !is_default && kept.iter().any(|prefix| key.starts_with(prefix)) {
                keys.insert(key.into(), value.clone());
            }
        }
        keys.extend([("format".into(), 1.into()), ("compute.mode".into(), "free".into())]);
        Self { keys, corrupt: point.threat.corrupt.clone(), rules: rules.into_values().collect() }
    }

    pub(super) fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.keys.insert(key.to_owned(), value.into());
        self
    }

    pub(super) fn has_attack(&self) -> bool {
        self.keys.contains_key("adversary.attack")
    }

    /// The same configuration, with every party behaving.
    pub(super) fn peaceful(&self) -> Self {
        let mut keys = self.keys.clone();
        keys.retain(|key, _| !key.starts_with("adversary."));
        Self { keys, corrupt: Vec::new(), rules: Vec::new() }
    }

    pub(super) fn to_toml(&self) -> String {
        let mut keys = self.keys.clone();
        if !self.corrupt.is_empty() {
            keys.insert(
                "adversary.corrupt".into(),
                self.corrupt.iter().copied().map(party_value).collect(),
            );
        }
        for (number, rule) in (1..).zip(&self.rules) {
            keys.extend(
                rule.iter().map(|(k, v)| (format!("adversary.rule.{number}.{k}"), v.clone())),
            );
        }
        to_toml(keys.iter().map(|(key, value)| (key.as_str(), value)))
    }

    /// By way of its file, so that what is reported is exactly what ran. `None` if that is invalid.
    pub(super) fn resolve<'r>(&self, registry: &'r Registry) -> Option<Point<'r>> {
        Scenario::parse("explore", self.to_toml(), registry).ok()?.points.pop()
    }

    fn changed(&self, change: impl FnOnce(&mut Self)) -> Self {
        let mut plan = self.clone();
        change(&mut plan);
        plan
    }

    /// The plans that are one step simpler. Smaller parameters come first: they speed up the rest.
    pub(super) fn simpler(&self, spec: &Spec) -> Vec<Self> {
        let mut plans = Vec::new();
        for parameter in spec.parameters() {
            let key = format!("params.{}", parameter.name);
            match (&parameter.kind, self.keys.get(&key)) {
                (Kind::Integer(range), Some(value))
                    if *value != parameter.default.clone().unwrap_or_default() =>
                {
                    let value = value.as_u64().unwrap_or(0);
                    let lower = [*range.start(), value / 2, value.saturating_sub(1)];
                    plans.extend(
                        lower
                            .into_iter()
                            .filter(|&x| x < value)
                            .map(|x| self.clone().with(&key, x)),
                    );
                }
                _ => {}
            }
        }
        // Leaving these out could make the run far longer, or would change nothing for the better.
        let is_needed = |key: &str| {
            let is_size = key.starts_with("params.")
                && spec.defaults().get(key).is_some_and(|d| d.as_u64() > self.keys[key].as_u64());
            is_size
                || key.starts_with("realize.")
                || ["format", "compute.mode", "params.n", "params.t"].contains(&key)
        };
        for key in self.keys.keys().filter(|key| !is_needed(key)) {
            plans.push(self.changed(|plan| drop(plan.keys.remove(key))));
        }
        let skipped =
            self.keys.get("weaken.skip").and_then(Value::as_array).cloned().unwrap_or_default();
        for check in &skipped {
            let rest = skipped.iter().filter(|other| *other != check).cloned();
            plans.push(self.clone().with("weaken.skip", Value::from_iter(rest)));
        }
        for (index, rule) in self.rules.iter().enumerate() {
            plans.push(self.changed(|plan| drop(plan.rules.remove(index))));
            for selector in
                ["from", "to", "phase", "nth"].into_iter().filter(|s| rule.contains_key(*s))
            {
                plans.push(self.changed(|plan| drop(plan.rules[index].remove(selector))));
            }
        }
        for &party in &self.corrupt {
            plans.push(self.changed(|plan| plan.corrupt.retain(|&other| other != party)));
        }
        plans
    }
}
