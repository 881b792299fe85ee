//! What a figure says beside its values: what failed, what has no value, and under which conditions
//! all was measured.

use std::collections::BTreeSet;

use super::figure::{Datum, Figure};
use crate::intern;
use crate::machine::Provenance;
use crate::output::terminal::one_line;
use crate::output::{format, notes};
use crate::results::PointResult;

impl Figure<'_> {
    fn has_intervals(&self) -> bool {
        self.summaries().any(|summary| summary.low < summary.high)
    }

    pub(super) fn remarks(&self, points: &[&PointResult], provenance: &Provenance) -> Vec<String> {
        let mut remarks = Vec::new();
        let counts = BTreeSet::from_iter(self.summaries().map(|summary| summary.count));
        remarks.extend(counts.first().zip(counts.last()).map(|range| match range {
            (1, 1) => "Each value is one sample.".to_owned(),
            (fewest, most) if fewest == most => {
                format!("Each value is the median of {most} samples.")
            }
            (fewest, most) => format!("Each value is the median of {fewest} to {most} samples."),
        }));
        if self.has_intervals() {
            remarks.push(match self.summaries().all(|summary| summary.has_full_confidence()) {
                true => "Intervals hold the median with at least 95% confidence.".into(),
                false => "Intervals hold the median with at least 95% confidence; below six samples they are the range.".into(),
            });
        }
        let failed: usize = self.data.values().map(|datum| datum.failed).sum();
        if failed > 0 {
            remarks.push(format!(
                "Left out: {} that aborted or stalled.",
                format::count(failed, "phase")
            ));
        }
        let requests = self.never_ending(self.data.values().map(|datum| datum.failed_requests));
        if requests > 0 {
            let requests = format::count(requests as usize, "request");
            remarks.push(format!("{requests} failed. A failed request counts as never ending."));
        }
        let ideal = self.data.values().filter(|datum| datum.is_ideal).map(|datum| datum.point);
        let ideal = Vec::from_iter(ideal);
        if !ideal.is_empty() {
            let (phase, names) = (&self.phase, some_names(&ideal));
            remarks.push(format!("The phase {phase} is ideal, and so has no figure, in {names}."));
        }
        let is_unmeasured =
            |datum: &&Datum| datum.summary.is_none() && !datum.is_ideal && datum.losses().is_none();
        let unmeasured = self.data.values().filter(is_unmeasured).map(|datum| datum.point);
        let unmeasured = Vec::from_iter(unmeasured);
        if !unmeasured.is_empty() && self.x.0 != "time" {
            remarks.push(format!("Not measured in {}.", some_names(&unmeasured)));
        }
        for why in BTreeSet::from_iter(self.left_out.iter().map(|(_, why)| why)) {
            let own = self.left_out.iter().filter(|(_, own)| own == why).map(|(point, _)| *point);
            remarks.push(format!("Left out, with {why}: {}.", some_names(&Vec::from_iter(own))));
        }
        // A win must not go unseen because its point has no figure.
        let has_findings =
            |point: &&PointResult| !point.wins().is_empty() || !point.damage().is_empty();
        let unplaced = self.left_out.iter().map(|(point, _)| *point).filter(has_findings);
        let points = &[points, &Vec::from_iter(unplaced)].concat();
        for group in notes::group(points, |point| notes::conditions(point, provenance)) {
            let about = group.about.map(|about| format!("With {about}: ")).unwrap_or_default();
            remarks.push(one_line(&(about + &group.notes.join(" "))));
        }
        remarks
    }
}

/// How many `points` there are, and the first few by name.
fn some_names(points: &[&PointResult]) -> String {
    const MOST: usize = 8;
    let name = |point: &&PointResult| {
        one_line(if point.label.is_empty() { &point.file } else { &point.label })
    };
    let mut names = Vec::from_iter(points.iter().take(MOST).map(name));
    names.extend((points.len() > MOST).then(|| "and more".to_owned()));
    format!("{} ({})", format::count(points.len(), "point"), names.join("; "))
}

/// Names the phases that `--phase` would show in place of `phase`.
pub(super) fn other_phases(points: &[&PointResult], phase: &str) -> Option<String> {
    let mut others = Vec::new();
    for own in points.iter().flat_map(|point| point.phases()).filter(|own| own.name != phase) {
        intern(&mut others, &own.name);
    }
    (!others.is_empty())
        .then(|| one_line(&format!("Other phases, not shown: {}.", format::list(others))))
}
