//! The first part of a figure's method paragraph: what its values are, and what has none.

use std::collections::BTreeSet;

use super::{Bound, BreakEven, Datum, Figure, never_ending};
use crate::intern;
use crate::output::format;
use crate::output::terminal::one_line;
use crate::report::events::Event;
use crate::report::phases::Phases;
use crate::results::PointResult;
use crate::results::request::Stack;

/// Of events, break-even points and the names of points, a paragraph has this many each.
const MOST_LISTED: usize = 8;

impl Figure<'_> {
    pub(super) fn remarks_on_values(&self, points: &[&PointResult]) -> Vec<String> {
        let mut remarks = Vec::from_iter(self.events.iter().take(MOST_LISTED).map(Event::sentence));
        remarks
            .extend(self.break_evens.iter().take(MOST_LISTED).map(|found| self.break_even(found)));
        remarks.extend(self.on_samples());
        remarks.extend(self.on_derivation());
        remarks.extend(self.on_missing_values());
        let mut others = Vec::new();
        for phase in points.iter().flat_map(|point| point.phases()) {
            if self.request.phase.is_none() && !self.phases.has(&phase.name) {
                intern(&mut others, &phase.name);
            }
        }
        if !others.is_empty() {
            remarks.push(one_line(&format!("Other phases, not shown: {}.", format::list(others))));
        }
        remarks
    }

    fn break_even(&self, found: &BreakEven) -> String {
        let [own, other] = found.series.map(|series| self.naming().label(&self.series[series]));
        let panel = self.naming().label(&self.panels[found.panel]);
        let place = if panel.is_empty() { String::new() } else { format!(" with {panel}") };
        let count = format::count(found.requests as usize, "request");
        let bound = found.bound.map_or(String::new(), |bound| format!("{} ", bound.words()));
        format!("Break-even{place}: {own} first costs no more than {other} after {bound}{count}.")
    }

    fn on_samples(&self) -> Vec<String> {
        let counts = BTreeSet::from_iter(self.summaries().map(|summary| summary.count));
        let what = if self.baseline.is_some() { "Each side of a ratio" } else { "Each value" };
        let mut remarks =
            Vec::from_iter(counts.first().zip(counts.last()).map(|range| match range {
                (1, 1) => format!("{what} is one sample."),
                (fewest, most) if fewest == most => {
                    format!("{what} is the median of {most} samples.")
                }
                (fewest, most) => format!("{what} is the median of {fewest} to {most} samples."),
            }));
        if self.request.stack.is_none() && self.summaries().any(|own| own.low < own.high) {
            remarks.push(match self.summaries().all(|summary| summary.has_full_confidence()) {
                _ if self.baseline.is_some() => "Intervals span all ratios that the intervals of the two sides allow.".into(),
                true => "Intervals hold the median with at least 95% confidence.".into(),
                false => "Intervals hold the median with at least 95% confidence; below six samples they are the range.".into(),
            });
        }
        remarks
    }

    fn on_derivation(&self) -> Vec<String> {
        let is_bounded = |bound| self.data.values().any(|datum| datum.bound == Some(bound));
        let steps = "A step's time is that of the party at which it takes longest.";
        let remarks = [
            (
                self.x.0 == "requests",
                "Costs are extrapolated from a run's preparation and its mean request, with a new batch whenever one is used up.",
            ),
            (
                self.x.0 != "requests" && !matches!(self.phases, Phases::Each(_)),
                "A sample is the sum over one run.",
            ),
            (
                self.request.stack.is_some(),
                "Each part is summarised by itself, so their sum can differ from the median of the whole.",
            ),
            (self.request.stack == Some(Stack::Step), steps),
            (
                is_bounded(Bound::AtLeast) || is_bounded(Bound::AtMost),
                "A value is a bound if a phase in it is ideal, and so has no cost.",
            ),
            (
                !self.published.is_empty(),
                "Hollow marks are published figures, from other machines and networks.",
            ),
        ];
        remarks.into_iter().filter(|(applies, _)| *applies).map(|(_, text)| text.into()).collect()
    }

    fn on_missing_values(&self) -> Vec<String> {
        let mut remarks = Vec::new();
        // The parts of a stack all have the failures of their bar.
        let mut seen = BTreeSet::new();
        let mut is_new =
            |place: &[usize; 3]| self.request.stack.is_none() || seen.insert([place[0], place[2]]);
        let failed: usize =
            self.data.iter().filter(|(place, _)| is_new(place)).map(|(_, own)| own.failed).sum();
        if failed > 0 {
            let what = if matches!(self.phases, Phases::Each(_)) { "phase" } else { "run" };
            remarks.push(format!(
                "Left out: {} that aborted or stalled.",
                format::count(failed, what)
            ));
        }
        let requests =
            never_ending(&self.metric, self.data.values().map(|own| own.failed_requests));
        if requests > 0 {
            let requests = format::count(requests as usize, "request");
            remarks.push(format!("{requests} failed. A failed request counts as never ending."));
        }
        if failed > 0 || requests > 0 {
            remarks.push("A cross marks where.".to_owned());
        }
        let points_with = |why| {
            let data = self.data.values().filter(|datum: &&Datum| datum.why_missing() == Some(why));
            Some(Vec::from_iter(data.map(|datum| datum.point))).filter(|points| !points.is_empty())
        };
        if let Some(points) = points_with("ideal").filter(|_| self.request.stack.is_none()) {
            let (phase, names) = (&self.phases, some_names(&points));
            remarks.push(format!("The phase {phase} is ideal, and so has no figure, in {names}."));
        }
        if let Some(points) = points_with("not measured").filter(|_| self.x.0 != "time") {
            let what = if self.request.stack.is_some() { "A part is not" } else { "Not" };
            remarks.push(format!("{what} measured in {}.", some_names(&points)));
        }
        for why in BTreeSet::from_iter(self.left_out.iter().map(|(_, why)| why)) {
            let own = self.left_out.iter().filter(|(_, own)| own == why).map(|(point, _)| *point);
            remarks.push(format!("Left out, with {why}: {}.", some_names(&Vec::from_iter(own))));
        }
        remarks
    }
}

/// How many `points` there are, and the first few by name.
fn some_names(points: &[&PointResult]) -> String {
    let name = |point: &&PointResult| {
        one_line(if point.label.is_empty() { &point.file } else { &point.label })
    };
    let mut names = Vec::from_iter(points.iter().take(MOST_LISTED).map(name));
    names.extend((points.len() > MOST_LISTED).then(|| "and more".to_owned()));
    format!("{} ({})", format::count(points.len(), "point"), names.join("; "))
}
