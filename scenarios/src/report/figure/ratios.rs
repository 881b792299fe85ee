//! Each value as a multiple of that of a baseline.

use std::collections::BTreeMap;

use super::{Bound, Datum, Figure};
use crate::error::BadInput;
use crate::intern;
use crate::report::choices::{condition, select};
use crate::report::naming::Name;
use crate::results::PointResult;
use crate::results::metric::{NEVER, Unit};
use crate::results::sample::Summary;

fn millionths(value: u64, base: u64) -> u64 {
    if value == NEVER || base == 0 {
        NEVER
    } else {
        (1e6 * value as f64 / base as f64).round() as u64
    }
}

/// The interval runs from the least to the greatest ratio that the two intervals allow, so it misses
/// no more often than both together.
fn divide(own: Summary, base: Summary) -> Option<Summary> {
    (base.median > 0).then(|| Summary {
        count: own.count.min(base.count),
        median: millionths(own.median, base.median),
        low: millionths(own.low, base.high),
        high: millionths(own.high, base.low),
        confidence: (own.confidence + base.confidence - 1.0).max(0.0),
    })
}

impl<'a> Datum<'a> {
    fn over(&self, base: &Self) -> Self {
        let ratio = self.summary.zip(base.summary).and_then(|(own, base)| divide(own, base));
        let (summary, bound) = match (self.bound, base.bound) {
            // Two lower bounds say nothing about their ratio.
            (Some(_), Some(_)) => (None, None),
            (None, Some(_)) => (ratio, Some(Bound::AtMost)),
            (bound, None) => (ratio, bound),
        };
        Self { summary, bound, is_ideal: self.is_ideal || base.is_ideal, ..self.clone() }
    }
}

impl<'a> Figure<'a> {
    /// The baseline's own values go, since they would all be 1.
    pub(super) fn divide_by_baseline(
        &mut self,
        points: &[&'a PointResult],
    ) -> Result<(), BadInput> {
        let Some(text) = self.request.baseline.clone() else { return Ok(()) };
        let (key, _) = condition(&text, points)?;
        let bases = select(points, std::slice::from_ref(&text))?;
        if key.values(&bases).len() > 1 {
            return Err(BadInput::new(format!("{text} names several baselines"), "give one value"));
        }
        self.baseline = Some(Name::of(std::slice::from_ref(&key), bases[0]));
        // A value and its baseline agree in all but the baseline's key.
        let pairing = |[panel, series, stop]: [usize; 3]| {
            let others = self.series[series].parts.iter().filter(|(own, _)| *own != key.0);
            (panel, Vec::from_iter(others.cloned()), (key != self.x).then_some(stop))
        };
        let is_base = |datum: &Datum| bases.iter().any(|base| std::ptr::eq(*base, datum.point));
        let (bases, others): (Vec<_>, Vec<_>) = self.data.iter().partition(|(_, own)| is_base(own));
        let bases =
            BTreeMap::from_iter(bases.into_iter().map(|(&place, own)| (pairing(place), own)));
        let (mut data, mut panels, mut series) = (BTreeMap::new(), Vec::new(), Vec::new());
        for (&place, datum) in others {
            let Some(base) = bases.get(&pairing(place)) else {
                self.left_out.push((datum.point, "no baseline".to_owned()));
                continue;
            };
            let panel = intern(&mut panels, self.panels[place[0]].clone());
            let own = intern(&mut series, self.series[place[1]].clone());
            data.insert([panel, own, place[2]], datum.over(base));
        }
        if data.is_empty() {
            let help =
                "compare points that differ in that key alone, or name the others in --series";
            return Err(BadInput::new(format!("no other point has {text} as its baseline"), help));
        }
        (self.data, self.panels, self.series) = (data, panels, series);
        self.metric.unit = Unit::Millionths;
        Ok(())
    }
}
