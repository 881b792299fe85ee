//! One metric against one dimension. Different points are never pooled: whatever else sets them
//! apart becomes a series or a panel.

mod amortised;
mod conditions;
mod order;
mod over_time;
mod parts;
mod points;
mod published;
mod ratios;
mod remarks;
mod stacks;

use std::collections::BTreeMap;

pub(super) use amortised::BreakEven;
use published::PublishedSeries;

use super::choices::{choose_metric, find_metric, select};
use super::dimension::Dimension;
use super::events::Event;
use super::naming::{Name, Naming};
use super::phases::Phases;
use crate::error::BadInput;
use crate::machine::Provenance;
use crate::output::format;
use crate::output::terminal::one_line;
use crate::results::metric::{Metric, NEVER, Unit};
use crate::results::request::{NamedFigure, Request, Stack};
use crate::results::sample::Summary;
use crate::results::turn::Turn;
use crate::results::{PointResult, Results};

pub(crate) struct Figure<'a> {
    pub(super) title: String,
    pub(super) request: Request,
    pub(super) x: Dimension,
    /// `None` if the values along x are names.
    pub(super) x_unit: Option<&'static str>,
    pub(super) metric: Metric,
    pub(super) phases: Phases,
    /// The values along x, in order, each with its position.
    pub(super) stops: Vec<(Name, f64)>,
    pub(super) panels: Vec<Name>,
    pub(super) series: Vec<Name>,
    /// By panel, series and stop.
    pub(super) data: BTreeMap<[usize; 3], Datum<'a>>,
    /// The points that have no place in it, each with the reason.
    pub(super) left_out: Vec<(&'a PointResult, String)>,
    pub(super) published: Vec<PublishedSeries>,
    /// What its values are divided by.
    pub(super) baseline: Option<Name>,
    pub(super) break_evens: Vec<BreakEven>,
    pub(super) events: Vec<Event>,
    /// What it says of its own values.
    pub(super) remarks: Vec<String>,
    /// What it says of how its points were measured.
    pub(super) conditions: Vec<String>,
}

/// Which way a value errs, because an ideal phase has no cost.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Bound {
    AtLeast,
    AtMost,
}

impl Bound {
    pub(super) fn words(self) -> &'static str {
        match self {
            Self::AtLeast => "at least",
            Self::AtMost => "at most",
        }
    }
}

#[derive(Clone)]
pub(super) struct Datum<'a> {
    pub(super) point: &'a PointResult,
    /// That of its phases, where a figure tells turns apart.
    turn: Option<Option<Turn>>,
    /// Over the phases that succeeded. `None` if there is no figure to show.
    pub(super) summary: Option<Summary>,
    pub(super) bound: Option<Bound>,
    /// Whether an ideal functionality stood in for the phase.
    pub(super) is_ideal: bool,
    /// The phases that aborted or stalled, and the runs that did so before they came to one.
    pub(super) failed: usize,
    /// Those of a workload, if the metric is a latency. They count as never ending.
    pub(super) failed_requests: u64,
}

impl<'a> Datum<'a> {
    pub(super) fn without_value(point: &'a PointResult) -> Self {
        Self {
            point,
            turn: None,
            summary: None,
            bound: None,
            is_ideal: false,
            failed: 0,
            failed_requests: 0,
        }
    }

    fn of(
        point: &'a PointResult,
        phases: &Phases,
        turn: Option<Option<Turn>>,
        metric: &Metric,
    ) -> Self {
        let samples = phases.samples(point, turn);
        let each = || samples.phases.iter();
        let is_ideal = each().any(|phase| metric.is_ideal_in(phase));
        let summary = Summary::of(each().filter_map(|phase| metric.of(phase)));
        let is_incomplete = samples.is_incomplete && !is_ideal && metric.is_cost_of_making();
        Self {
            point,
            turn,
            summary: summary
                .filter(|own| metric.applies(point) && !is_ideal && own.median != NEVER),
            bound: is_incomplete.then_some(Bound::AtLeast),
            is_ideal,
            failed: samples.failed,
            failed_requests: never_ending(
                metric,
                each().map(|phase| metric.failed_requests(phase)),
            ),
        }
    }

    /// What has failed, if anything.
    pub(super) fn losses(&self) -> Option<String> {
        match (self.failed, self.failed_requests) {
            (0, 0) => None,
            (phases, 0) => Some(format!("{phases} failed")),
            (_, requests) => {
                Some(format!("{} failed", format::count(requests as usize, "request")))
            }
        }
    }

    /// What stands in place of its value, if it has none.
    pub(super) fn why_missing(&self) -> Option<&'static str> {
        match self.summary {
            Some(_) => None,
            None if self.is_ideal => Some("ideal"),
            None if self.losses().is_some() => Some("failed"),
            None => Some("not measured"),
        }
    }
}

/// How many of these failed requests matter to `metric`.
fn never_ending(metric: &Metric, failed: impl Iterator<Item = u64>) -> u64 {
    failed.filter(|_| metric.unit == Unit::Nanoseconds).fold(0, u64::saturating_add)
}

/// Stacks, ratios and published values each need points along a key, and exclude each other.
fn refuse_combinations(request: &Request) -> Result<(), BadInput> {
    let special = |x: &&str| ["time", "party", "site", "requests"].contains(x);
    let x = request.x.as_deref().filter(special).map(|x| format!("`{x}` along x"));
    let asked = [
        x,
        request.stack.map(|_| "a stack".to_owned()),
        request.baseline.as_ref().map(|_| "a baseline".to_owned()),
        request.published.first().map(|_| "published values".to_owned()),
    ];
    match &Vec::from_iter(asked.into_iter().flatten())[..] {
        [first, second, ..] => {
            Err(BadInput::new(format!("{first} does not go with {second}"), "make two figures"))
        }
        _ => Ok(()),
    }
}

impl<'a> Figure<'a> {
    /// One that a scenario describes.
    pub(crate) fn named(results: &'a Results, named: &NamedFigure) -> Result<Self, BadInput> {
        let points = results.points.iter().filter(|point| point.file == named.file);
        let figure = Self::new(points, &results.provenance, &named.request);
        figure.map_err(|error| error.in_figure(&named.name))
    }

    pub(crate) fn new(
        all: impl IntoIterator<Item = &'a PointResult>,
        provenance: &Provenance,
        request: &Request,
    ) -> Result<Self, BadInput> {
        refuse_combinations(request)?;
        let all = Vec::from_iter(all);
        let mut points = select(&all, &request.conditions)?;
        let mut figure = Self::without_data(&mut points, request)?;
        match request.x.as_deref() {
            Some("time") => figure.add_intervals(&points)?,
            Some(part @ ("party" | "site")) => figure.add_parts(&points, part)?,
            Some("requests") => figure.add_amortised_costs(&mut points)?,
            _ => figure.add_points(&mut points)?,
        }
        figure.divide_by_baseline(&points)?;
        figure.split_into_stacks()?;
        figure.put_in_order();
        figure.add_published(&points)?;
        let mut titles =
            Vec::from_iter(points.iter().map(|point| point.text("title").unwrap_or(&point.file)));
        titles.dedup();
        figure.title = one_line(&request.title.clone().unwrap_or(titles.join("; ")));
        figure.remarks = figure.remarks_on_values(&points);
        figure.conditions = figure.conditions_of(&points, provenance);
        Ok(figure)
    }

    /// Chooses the phases and the metric, and drops the points that lack those phases.
    fn without_data(
        points: &mut Vec<&'a PointResult>,
        request: &Request,
    ) -> Result<Self, BadInput> {
        let is_whole_run =
            request.stack == Some(Stack::Phase) || request.x.as_deref() == Some("requests");
        let names = request.phase.as_deref().or(is_whole_run.then_some("total"));
        let asked = request.y.as_deref().and_then(|name| find_metric(points, name));
        let phases = Phases::choose(points, names, &asked.unwrap_or_else(Metric::latency))?;
        let lacks_phase = |point: &mut &PointResult| {
            let samples = phases.samples(point, None);
            samples.phases.is_empty() && samples.failed == 0
        };
        let left_out = points.extract_if(.., lacks_phase);
        let left_out = left_out.map(|point| (point, format!("no phase {phases}"))).collect();
        let of_parties = (request.x.as_deref() == Some("party")).then_some("sent-bytes");
        let y = request.y.as_deref().or(of_parties).or(phases.is_workload().then_some("p99"));
        Ok(Self {
            title: String::new(),
            request: request.clone(),
            x: Dimension(request.x.clone().unwrap_or_default()),
            x_unit: None,
            metric: choose_metric(points, &phases, y)?,
            phases,
            stops: Vec::new(),
            panels: Vec::new(),
            series: Vec::new(),
            data: BTreeMap::new(),
            left_out,
            published: Vec::new(),
            baseline: None,
            break_evens: Vec::new(),
            events: Vec::new(),
            remarks: Vec::new(),
            conditions: Vec::new(),
        })
    }

    pub(super) fn naming(&self) -> Naming<'_> {
        Naming(&self.request.labels)
    }

    /// The paragraph that says how its values came about.
    pub(super) fn method(&self) -> String {
        [&self.remarks[..], &self.conditions].concat().join(" ")
    }

    pub(super) fn summaries(&self) -> impl Iterator<Item = Summary> {
        self.data.values().filter_map(|datum| datum.summary)
    }

    /// The data of one series in one panel, each with its stop.
    pub(super) fn line(
        &self,
        panel: usize,
        series: usize,
    ) -> impl Iterator<Item = (usize, &Datum<'a>)> {
        let own = self.data.range([panel, series, 0]..[panel, series + 1, 0]);
        own.map(|(place, datum)| (place[2], datum))
    }

    /// The unit in which values are shown, and how many of the metric's own make one of it.
    pub(super) fn unit(&self) -> (Option<&'static str>, f64) {
        let units = match self.metric.unit {
            Unit::Nanoseconds => ["ns", "µs", "ms", "s"],
            Unit::Bytes => ["B", "kB", "MB", "GB"],
            Unit::Count => return (None, 1.0),
            Unit::Thousandths => return (None, 1e3),
            Unit::Millionths => return (None, 1e6),
        };
        let published = self.published.iter().flat_map(|own| own.values.values().copied());
        let values = Vec::from_iter(self.summaries().map(|own| own.median).chain(published));
        let least = values.iter().filter(|&&value| value > 0).min();
        let [least, most] = [least, values.iter().max()].map(|own| *own.unwrap_or(&1));
        // The small parts of a stack have no labels, so they need no unit to suit them.
        let least = if self.request.stack.is_some() { most.saturating_mul(4) } else { least };
        let typical = (least as f64 * most as f64).sqrt() as u64;
        let step = (typical.max(1).ilog10() as usize / 3).min(units.len() - 1);
        (Some(units[step]), 1000f64.powi(step as i32))
    }
}
