//! `[expect]`, which makes a scenario a test.

use serde_json::Value;
use uclab_runtime::PartyId;
use uclab_runtime::registry::Spec;
use uclab_runtime::sim::{AbortReport, Outcome, RunReport};

use super::bounds::{Bound, Subject};
use super::keys::{Keys, choice, declared_name, is_word, list, named, party, text};
use crate::error::{BadInput, Place};
use crate::results::PointResult;

pub(crate) const VERDICTS: [&str; 2] = ["not-distinguished", "distinguished"];

pub(crate) struct Expect {
    outcome: Option<Outcome>,
    check: Option<&'static str>,
    party: Option<PartyId>,
    culprit: Option<Option<PartyId>>,
    adversary_won: Option<Vec<&'static str>>,
    damage: Option<Vec<&'static str>>,
    bounds: Vec<Bound>,
    /// For `distinguish`: whether the worlds are to be told apart, and by which test.
    pub(crate) distinguished: bool,
    pub(crate) by: Option<String>,
    /// Where one of those two is set, if one is.
    verdict_place: Option<Place>,
    pub(crate) place: Place,
}

impl Expect {
    pub(super) fn resolve(keys: &mut Keys, subject: &Subject) -> Result<Self, BadInput> {
        let Subject { spec, parties, .. } = *subject;
        let checks = Vec::from_iter(spec.checks().iter().map(|check| check.name));
        Ok(Self {
            outcome: keys.read("expect.outcome", named(Outcome::ALL, |outcome| outcome.name()))?,
            check: keys.read("expect.check", declared_name(spec, &checks))?,
            party: keys.read("expect.party", party(parties))?,
            culprit: keys.read("expect.culprit", |value| match is_word(value, "none") {
                true => Ok(None),
                false => party(parties)(value).map(Some).map_err(|help| help + r#"; or "none""#),
            })?,
            adversary_won: keys.read("expect.adversary_won", findings(spec, true))?,
            damage: keys.read("expect.damage", findings(spec, false))?,
            bounds: Bound::resolve_all(keys, subject)?,
            distinguished: keys.read("expect.verdict", choice(&VERDICTS))? == Some(VERDICTS[1]),
            by: keys.read("expect.by", text)?,
            verdict_place: ["expect.verdict", "expect.by"]
                .into_iter()
                .find(|key| keys.rank(key).is_some())
                .map(|key| keys.place(key)),
            place: keys.place("expect.outcome"),
        })
    }

    /// Whether it says anything about a run.
    pub(crate) fn is_about_runs(&self) -> bool {
        let about_findings = self.adversary_won.is_some() || self.damage.is_some();
        self.outcome.is_some() || self.asks_for_abort() || about_findings || !self.bounds.is_empty()
    }

    /// Whether a bound is on a figure that only a traced run has.
    pub(crate) fn needs_trace(&self) -> bool {
        self.bounds.iter().any(Bound::needs_trace)
    }

    /// How the runs of `result`, which have these `numbers`, break any bounds.
    pub(super) fn broken_bounds(
        &self,
        result: &PointResult,
        numbers: &[u64],
    ) -> Vec<(&Place, String)> {
        let is_expected = |outcome| {
            self.outcome == Some(outcome) || (outcome == Outcome::Abort && self.asks_for_abort())
        };
        let bounds = self.bounds.iter();
        bounds
            .filter_map(|own| Some((&own.place, own.violation(result, numbers, is_expected)?)))
            .collect()
    }

    /// Refuses to let `command` pass a point with nothing expected but what `distinguish` checks.
    pub(crate) fn admit_without_comparison(&self, command: &str) -> Result<(), BadInput> {
        let Some(place) = self.verdict_place.as_ref().filter(|_| !self.is_about_runs()) else {
            return Ok(());
        };
        let cause = format!("`{command}` compares no worlds, so it cannot check this expectation");
        Err(place.error(cause, "use `uclab distinguish`, or expect an `outcome` too"))
    }

    /// The wins and the damage of `run` that are not among those expected.
    pub(super) fn unnamed<'a>(&self, run: &'a RunReport) -> Vec<&'a String> {
        let named = Vec::from_iter(self.adversary_won.iter().chain(&self.damage).flatten());
        let found = run.adversary_won.iter().chain(&run.damage);
        found.filter(|finding| !named.contains(&&finding.as_str())).collect()
    }

    fn asks_for_abort(&self) -> bool {
        self.check.is_some() || self.party.is_some() || self.culprit.is_some()
    }

    fn matches(&self, abort: &AbortReport) -> bool {
        self.check.is_none_or(|check| check == abort.check)
            && self.party.is_none_or(|party| party == abort.party)
            && self.culprit.is_none_or(|culprit| {
                culprit == abort.culprit || culprit.is_some_and(|own| abort.culprits.contains(&own))
            })
    }

    /// How `run` differs from what is expected, if it does.
    pub(super) fn violation(&self, run: &RunReport) -> Option<String> {
        let findings = [
            ("adversary_won", &self.adversary_won, &run.adversary_won),
            ("damage", &self.damage, &run.damage),
        ];
        for (key, expected, found) in findings {
            if let Some(expected) = expected.as_ref().filter(|&expected| found != expected) {
                return Some(format!(
                    "expected {key} = {expected:?}, but the referee found {found:?}"
                ));
            }
        }
        let expected = match self.outcome {
            Some(outcome) if outcome != run.outcome => outcome.name().to_owned(),
            _ if self.asks_for_abort() && !run.aborts.iter().any(|abort| self.matches(abort)) => {
                format!("an abort{}", describe(self.check, self.party, self.culprit))
            }
            _ => return None,
        };
        let aborts = run.aborts.iter().take(5);
        let aborts = aborts.map(|a| describe(Some(&a.check), Some(a.party), Some(a.culprit)));
        let aborts = Vec::from_iter(aborts).join(",");
        Some(format!("expected {expected}, but got {}{aborts}", run.outcome.name()))
    }
}

/// A list of wins or of damage, in the order of the results. One name needs no list, and `false`
/// stands for none.
fn findings(spec: &Spec, wins: bool) -> impl Fn(&Value) -> Result<Vec<&'static str>, String> {
    let known = Vec::from_iter(spec.findings().iter().filter(|f| f.is_win == wins).map(|f| f.name));
    move |value| {
        let mut names = match value {
            Value::Bool(false) => Vec::new(),
            Value::Array(_) => list(choice(&known))(value)?,
            one => vec![choice(&known)(one)?],
        };
        names.sort_unstable();
        names.dedup();
        Ok(names)
    }
}

fn describe(
    check: Option<&str>,
    party: Option<PartyId>,
    culprit: Option<Option<PartyId>>,
) -> String {
    let culprit = culprit.map(|culprit| culprit.map_or("none".to_owned(), |c| c.to_string()));
    let parts = [
        check.map(|check| format!(" on {check}")),
        party.map(|party| format!(" at {party}")),
        culprit.map(|culprit| format!(" blaming {culprit}")),
    ];
    parts.into_iter().flatten().collect()
}
