//! The steps from a plan to simpler ones.

use serde_json::Value;
use uclab_runtime::registry::{Kind, Spec, parse_duration};

use super::plan::{Plan, time_value};
use crate::scenario::DEFAULT_WORKLOAD_DURATION;

const DURATION: &str = "workload.duration";
const SELECTORS: [&str; 7] = ["from", "to", "phase", "nth", "after", "before", "probability"];

impl Plan {
    fn changed(&self, change: impl FnOnce(&mut Self)) -> Self {
        let mut plan = self.clone();
        change(&mut plan);
        plan
    }

    /// The plans that are one step simpler. Smaller runs come first: they speed up the rest.
    pub(super) fn simpler(&self, spec: &Spec) -> Vec<Self> {
        [
            self.with_less_load(),
            self.with_smaller_parameters(spec),
            self.with_fewer_keys(spec),
            self.with_fewer_events(),
        ]
        .concat()
    }

    fn with_less_load(&self) -> Vec<Self> {
        if !self.keys.keys().any(|key| key.starts_with("workload.")) {
            return Vec::new();
        }
        let mut plans =
            vec![self.changed(|plan| plan.keys.retain(|key, _| !key.starts_with("workload.")))];
        let duration =
            parse_duration(self.keys.get(DURATION).unwrap_or(&DEFAULT_WORKLOAD_DURATION.into()));
        let milliseconds = duration.map_or(0, |duration| duration.as_millis() as u64);
        for shorter in [milliseconds / 2, milliseconds * 3 / 4].into_iter().filter(|&time| time > 0)
        {
            plans.push(self.clone().with(DURATION, time_value(shorter * 1_000_000)));
        }
        plans
    }

    fn with_smaller_parameters(&self, spec: &Spec) -> Vec<Self> {
        let mut plans = Vec::new();
        for parameter in spec.parameters() {
            let key = format!("params.{}", parameter.name);
            let value =
                self.keys.get(&key).filter(|&value| Some(value) != parameter.default.as_ref());
            if let (Kind::Integer(range), Some(value)) =
                (&parameter.kind, value.and_then(Value::as_u64))
            {
                let lower = [*range.start(), value / 2, value.saturating_sub(1)].into_iter();
                plans.extend(lower.filter(|&x| x < value).map(|x| self.clone().with(&key, x)));
            }
        }
        plans
    }

    fn with_fewer_keys(&self, spec: &Spec) -> Vec<Self> {
        // Leaving these out could make the run far longer, or would change nothing for the better.
        let is_needed = |key: &str| {
            let is_size = key.starts_with("params.")
                && spec.defaults().get(key).is_some_and(|d| d.as_u64() > self.keys[key].as_u64());
            is_size
                || key.starts_with("realize.")
                || ["format", "compute.mode", "params.n", "params.t", DURATION].contains(&key)
        };
        let mut plans = Vec::new();
        if self.keys.keys().any(|key| key.starts_with("network.")) {
            plans
                .push(self.changed(|plan| plan.keys.retain(|key, _| !key.starts_with("network."))));
        }
        for key in self.keys.keys().filter(|key| !is_needed(key)) {
            plans.push(self.changed(|plan| drop(plan.keys.remove(key))));
        }
        let skipped =
            self.keys.get("weaken.skip").and_then(Value::as_array).cloned().unwrap_or_default();
        for check in &skipped {
            let rest = skipped.iter().filter(|other| *other != check).cloned();
            plans.push(self.clone().with("weaken.skip", Value::from_iter(rest)));
        }
        plans
    }

    fn with_fewer_events(&self) -> Vec<Self> {
        let mut plans = Vec::new();
        for (index, fault) in self.faults.iter().enumerate() {
            plans.push(self.changed(|plan| drop(plan.faults.remove(index))));
            let parties =
                fault.get("parties").and_then(Value::as_array).filter(|all| all.len() > 1);
            for party in parties.into_iter().flatten() {
                plans.push(self.changed(|plan| {
                    drop(plan.faults[index].insert("parties".into(), [party.clone()].into()))
                }));
            }
        }
        for index in 0..self.moves.len() {
            plans.push(self.changed(|plan| drop(plan.moves.remove(index))));
        }
        for (index, rule) in self.rules.iter().enumerate() {
            plans.push(self.changed(|plan| drop(plan.rules.remove(index))));
            for selector in SELECTORS.into_iter().filter(|selector| rule.contains_key(*selector)) {
                plans.push(self.changed(|plan| drop(plan.rules[index].remove(selector))));
            }
        }
        for &party in &self.corrupt {
            plans.push(self.changed(|plan| plan.corrupt.retain(|&other| other != party)));
        }
        plans
    }
}
