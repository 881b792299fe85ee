//! A workload's time along x, with one line per point.

use std::collections::BTreeSet;

use super::{Datum, Figure, never_ending};
use crate::error::BadInput;
use crate::intern;
use crate::output::format;
use crate::report::events;
use crate::report::naming::Name;
use crate::results::PointResult;
use crate::results::metric::NEVER;
use crate::results::sample::Summary;

impl<'a> Figure<'a> {
    pub(super) fn add_intervals(&mut self, points: &[&'a PointResult]) -> Result<(), BadInput> {
        let help = "choose the phase load, and --y p50, p99, throughput, failed or utilisation";
        let read = self
            .metric
            .over_time()
            .ok_or_else(|| BadInput::new("this figure has no course over time", help))?;
        let intervals = |point: &'a PointResult| {
            point.phases().filter_map(|phase| phase.load.as_ref()).flat_map(|load| &load.intervals)
        };
        let starts = Vec::from_iter(BTreeSet::from_iter(
            points.iter().flat_map(|point| intervals(point)).map(|interval| interval.start_ns),
        ));
        // A stretch is named by its start, and drawn at its middle.
        let half = starts.get(1).map_or(0.0, |&second| (second - starts[0]) as f64 / 2e9);
        let stop = |at: f64| (Name::single("time", &format::number(at)), at + half);
        self.stops = starts.iter().map(|&start| stop(start as f64 / 1e9)).collect();
        self.x_unit = Some("s");
        self.give_each_a_series(points);
        for (series, &point) in points.iter().enumerate() {
            for (stop, &start) in starts.iter().enumerate() {
                let own =
                    Vec::from_iter(intervals(point).filter(|interval| interval.start_ns == start));
                let datum = Datum {
                    summary: Summary::of(own.iter().copied().filter_map(read))
                        .filter(|summary| summary.median != NEVER),
                    failed_requests: never_ending(&self.metric, own.iter().map(|own| own.failed)),
                    ..Datum::without_value(point)
                };
                self.data.extend((!own.is_empty()).then_some(([0, series, stop], datum)));
            }
        }
        self.add_events(points);
        match self.data.is_empty() {
            true => Err(BadInput::new("no workload has begun", help)),
            false => Ok(()),
        }
    }

    /// An event that some series lack is named for its own.
    fn add_events(&mut self, points: &[&PointResult]) {
        let by_point = Vec::from_iter(points.iter().map(|point| events::of_workload(point)));
        for (series, events) in by_point.iter().enumerate() {
            for mut event in events.iter().cloned() {
                if by_point.iter().any(|others| !others.contains(&event)) {
                    event.what += &format!(" ({})", self.naming().label(&self.series[series]));
                }
                intern(&mut self.events, event);
            }
        }
    }
}
