//! `[[expect.bound]]`: the least and the most that a figure may be.

use serde_json::Value;
use uclab_runtime::PartyId;
use uclab_runtime::registry::Spec;
use uclab_runtime::sim::{Outcome, PhaseReport, RunReport};

use super::keys::{Keys, phase, text};
use super::units;
use crate::error::{BadInput, Place, suggest};
use crate::output::format;
use crate::results::metric::{Metric, NEVER, Unit};
use crate::results::{PointResult, choice};

const BOUNDS: &str = "expect.bound";

/// What a point has, for a bound to name.
pub(super) struct Subject<'a> {
    pub(super) spec: &'a Spec,
    pub(super) parties: &'a [PartyId],
    /// Those of a workload's clients, if there is a workload.
    pub(super) sites: Option<&'a [String]>,
    pub(super) is_computation_free: bool,
}

pub(super) struct Bound {
    /// A name, which may have an ordinal.
    phase: Option<String>,
    metric: Metric,
    min: Option<u64>,
    max: Option<u64>,
    pub(super) place: Place,
}

/// Reads a limit in the `unit` of its metric.
pub(super) fn limit(unit: Unit) -> impl Fn(&Value) -> Result<u64, String> {
    move |value| {
        let number = value.as_f64().filter(|number| (0.0..1e15).contains(number));
        match unit {
            Unit::Nanoseconds => units::duration(value),
            Unit::Bytes => units::bytes(value),
            Unit::Count => value.as_u64().ok_or("give a whole number, such as 2".into()),
            Unit::Millionths => Err("a ratio has no such value".into()),
            Unit::Thousandths => number
                .map(|number| (1e3 * number).round() as u64)
                .ok_or("give a number, such as 499.5".into()),
        }
    }
}

impl Subject<'_> {
    fn metric(&self, value: &Value) -> Result<Metric, String> {
        let name = text(value)?.trim().to_lowercase();
        let metric = Metric::named(&name).ok_or_else(|| {
            let common = Metric::all(std::iter::empty()).into_iter().map(|metric| metric.name);
            suggest(&name, common) + "; or spans.NAME, sent-bytes.PARTY or sites.SITE.p99"
        })?;
        let is_of_load =
            metric.site.is_some() || Metric::load().iter().any(|m| m.name == metric.name);
        match (self.sites, &metric.site) {
            _ if metric.party.is_some_and(|party| !self.parties.contains(&party)) => {
                Err(format!("the parties are {}", format::list(self.parties.iter().take(12))))
            }
            _ if metric.needs_meter && self.is_computation_free => {
                Err("computation is free; let it be measured or declared".into())
            }
            (None, _) if is_of_load => Err("only a [workload] has this figure".into()),
            (Some(sites), Some(site)) if !sites.contains(site) => {
                Err(format!("no client is at that site; {}", suggest(site, sites)))
            }
            _ => Ok(metric),
        }
    }
}

impl Bound {
    pub(super) fn resolve_all(keys: &mut Keys, subject: &Subject) -> Result<Vec<Self>, BadInput> {
        keys.tables(BOUNDS).iter().map(|table| Self::resolve(keys, table, subject)).collect()
    }

    fn resolve(keys: &mut Keys, table: &str, subject: &Subject) -> Result<Self, BadInput> {
        let key = |name: &str| format!("{table}.{name}");
        let phase = keys.read(&key("phase"), phase(subject.spec.phases()))?;
        let is_of_load = subject.sites.is_some() && phase.as_ref().is_none_or(|own| own == "load");
        let usual = if is_of_load { "p99" } else { "latency" };
        let metric = keys.read_or(&key("metric"), usual, |value| subject.metric(value))?;
        let min = keys.read(&key("min"), limit(metric.unit))?;
        let max = keys.read(&key("max"), limit(metric.unit))?;
        match (min, max) {
            (None, None) => {
                Err(keys.error(&key("max"), "the bound has no limit", "add max or min"))
            }
            (Some(min), Some(max)) if min > max => {
                Err(keys.error(&key("min"), "`min` is above `max`", "swap them"))
            }
            _ => {
                let place = keys.place(&key(if max.is_some() { "max" } else { "min" }));
                Ok(Self { phase, metric, min, max, place })
            }
        }
    }

    /// Whether only a traced run has its figure.
    pub(super) fn needs_trace(&self) -> bool {
        self.metric.name.starts_with("path.")
    }

    /// How the runs of `result`, which have these `numbers`, break it, if they do. A phase that did
    /// not succeed has ended early or not at all, so its figures count only if that `is_expected`.
    pub(super) fn violation(
        &self,
        result: &PointResult,
        numbers: &[u64],
        is_expected: impl Fn(Outcome) -> bool,
    ) -> Option<String> {
        let selector = self.phase.as_deref().or(choice::default_phase(&[result], &self.metric));
        let selector = selector.unwrap_or("any phase");
        let (mut checked, mut breaches) = (0, Vec::new());
        for (number, run) in numbers.iter().zip(&result.runs) {
            let in_run = if numbers == [1] { String::new() } else { format!(" in run {number}") };
            let phases = selected(run, selector);
            if phases.is_empty() {
                breaches.push((NEVER, format!("that phase never ran{in_run}")));
            }
            checked += phases.len().max(1);
            for (label, phase) in phases {
                let breach = self.breach(phase, is_expected(phase.outcome));
                breaches
                    .extend(breach.map(|(by, what)| (by, format!("{what} in {label}{in_run}"))));
            }
        }
        // Of equal ones, the first.
        let (_, worst) = breaches.iter().rev().max_by_key(|(by, _)| *by)?;
        let tally = match breaches.len() {
            1 => String::new(),
            count => format!(", the worst of {count} that fail among {checked}"),
        };
        Some(format!(
            "expected {} of {selector} {}, but {worst}{tally}",
            self.metric.name,
            self.limits()
        ))
    }

    /// By how much `phase` misses it, and what to say of that.
    fn breach(&self, phase: &PhaseReport, is_outcome_expected: bool) -> Option<(u64, String)> {
        let unit = self.metric.unit;
        if phase.outcome != Outcome::Success && phase.load.is_none() && !is_outcome_expected {
            return Some((NEVER, format!("the outcome is {}", phase.outcome.name())));
        }
        if self.metric.is_ideal_in(phase) {
            return Some((NEVER, "an ideal functionality does the work".into()));
        }
        let Some(value) = self.metric.of(phase) else {
            return Some((NEVER, "there is no such figure".into()));
        };
        let nearest = value.clamp(self.min.unwrap_or(0), self.max.unwrap_or(NEVER));
        let shown = match value {
            _ if value == nearest => return None,
            NEVER => "that of a request that failed".to_owned(),
            // Rounding must not make it look as if the bound held.
            _ if unit.show(value) == unit.show(nearest) => unit.exact(value),
            _ => unit.show(value),
        };
        Some((value.abs_diff(nearest), format!("it is {shown}")))
    }

    fn limits(&self) -> String {
        let show = |(word, limit): (&str, Option<u64>)| {
            let (unit, limit) = (self.metric.unit, limit?);
            let would_be_rounded = limit.to_string().trim_end_matches('0').len() > 4;
            let limit = if would_be_rounded { unit.exact(limit) } else { unit.show(limit) };
            Some(format!("{word} {limit}"))
        };
        let limits = [("at least", self.min), ("at most", self.max)].into_iter().filter_map(show);
        format!("to be {}", Vec::from_iter(limits).join(" and "))
    }
}

/// The phases of `run` that `selector` names, each with its label.
fn selected<'a>(run: &'a RunReport, selector: &str) -> Vec<(String, &'a PhaseReport)> {
    let name = selector.split('/').next().unwrap_or_default();
    let named = (1..).zip(run.phases.iter().filter(|phase| phase.name == name));
    let labelled = named.map(|(ordinal, phase)| (format!("{name}/{ordinal}"), phase));
    labelled.filter(|(label, _)| selector == name || label == selector).collect()
}
