//! One metric against one dimension. Different points are never pooled: whatever else sets them
//! apart becomes a series or a panel.

use std::collections::{BTreeMap, BTreeSet};

use uclab_runtime::PartyId;
use uclab_runtime::sim::{Outcome, PhaseReport};

use super::dimension::{Dimension, Scale};
use super::remarks;
use super::request::{
    Request, Spacing, choose_metric, choose_phase, default_x, label, select, separate,
};
use crate::error::BadInput;
use crate::intern;
use crate::machine::Provenance;
use crate::output::terminal::one_line;
use crate::output::{format, notes};
use crate::results::metric::{Metric, NEVER, Unit};
use crate::results::sample::Summary;
use crate::results::turn::Turn;
use crate::results::{PointResult, parts};

pub(crate) struct Figure<'a> {
    pub(super) title: String,
    pub(super) x: Dimension,
    /// `None` if the values along x are names.
    pub(super) x_unit: Option<&'static str>,
    pub(super) metric: Metric,
    pub(super) phase: String,
    pub(super) spacing: [Option<Spacing>; 2],
    /// The values along x, in order, each with its position.
    pub(super) stops: Vec<(String, f64)>,
    pub(super) panels: Vec<String>,
    pub(super) series: Vec<String>,
    /// By panel, series and stop.
    pub(super) data: BTreeMap<[usize; 3], Datum<'a>>,
    /// The points that have no place in it, each with the reason.
    pub(super) left_out: Vec<(&'a PointResult, String)>,
    pub(super) notes: Vec<String>,
}

pub(super) struct Datum<'a> {
    pub(super) point: &'a PointResult,
    /// Over the phases that succeeded. `None` if there is no figure to show.
    pub(super) summary: Option<Summary>,
    /// Whether an ideal functionality stood in for the phase.
    pub(super) is_ideal: bool,
    /// The phases that aborted or stalled, and the runs that did so before they came to one.
    pub(super) failed: usize,
    /// Those of a workload, if the metric is a latency. They count as never ending.
    pub(super) failed_requests: u64,
}

impl Datum<'_> {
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
}

/// The runs of `point` that went wrong, and have no phase called `phase`.
fn cut_short(point: &PointResult, phase: &str) -> usize {
    let went_wrong = point.runs.iter().filter(|run| run.outcome != Outcome::Success);
    went_wrong.filter(|run| run.phases.iter().all(|own| own.name != phase)).count()
}

impl<'a> Figure<'a> {
    pub(crate) fn new(
        all: impl IntoIterator<Item = &'a PointResult>,
        provenance: &Provenance,
        request: &Request,
    ) -> Result<Self, BadInput> {
        let all = Vec::from_iter(all);
        let mut points = select(&all, &request.conditions)?;
        let phase = choose_phase(&points, request.phase.as_deref(), request.y.as_deref())?;
        let lacks_phase = |point: &mut &PointResult| {
            point.phases().all(|own| own.name != phase) && cut_short(point, &phase) == 0
        };
        let left_out = points.extract_if(.., lacks_phase);
        let left_out = left_out.map(|point| (point, format!("no phase {phase}"))).collect();
        let of_parties = (request.x.as_deref() == Some("party")).then_some("sent-bytes");
        let y = request.y.as_deref().or(of_parties).or((phase == "load").then_some("p99"));
        let mut figure = Self {
            title: String::new(),
            x: Dimension("time".into()),
            x_unit: Some("s"),
            metric: choose_metric(&points, &phase, y)?,
            phase,
            spacing: [request.x_scale, request.y_scale],
            stops: Vec::new(),
            panels: Vec::new(),
            series: Vec::new(),
            data: BTreeMap::new(),
            left_out,
            notes: Vec::new(),
        };
        match request.x.as_deref() {
            Some("time") => figure.add_intervals(&points)?,
            Some(part @ ("party" | "site")) => figure.add_parts(&points, part)?,
            _ => figure.add_points(&mut points, request)?,
        }
        let mut titles =
            Vec::from_iter(points.iter().map(|point| point.text("title").unwrap_or(&point.file)));
        titles.dedup();
        figure.title = one_line(&titles.join("; "));
        figure.notes = figure.remarks(&points, provenance);
        if request.phase.is_none() {
            figure.notes.extend(remarks::other_phases(&points, &figure.phase));
        }
        Ok(figure)
    }

    /// Puts a dimension along x, and drops the points that have no value for it.
    fn add_points(
        &mut self,
        points: &mut Vec<&'a PointResult>,
        request: &Request,
    ) -> Result<(), BadInput> {
        let x = request.x.as_ref().map_or_else(
            || Ok(default_x(points, !self.left_out.is_empty())),
            |name| Dimension::named(name, points),
        )?;
        let without_x = points.extract_if(.., |point| x.text(point).is_none());
        self.left_out.extend(without_x.map(|point| (point, format!("no {}", x.short_name()))));
        if points.is_empty() {
            let cause = format!("no point has a value for `{}`", x.0);
            return Err(BadInput::new(cause, "choose another --x"));
        }
        let series = request.series.iter().map(|name| Dimension::named(name, points));
        let [series, panels] = separate(points, &x, series.collect::<Result<_, _>>()?)?;
        let scale = x.scale(points);
        (self.x_unit, self.stops) = (scale.map(|scale| scale.unit), stops(points, &x, scale));
        self.x = x;
        let all_turns =
            BTreeSet::from_iter(points.iter().flat_map(|point| self.turns(point)).flatten());
        for point in points.iter() {
            let (panel, series) = (label(&panels, point), label(&series, point));
            if all_turns.len() < 2 || self.turns(point).is_empty() {
                self.add(point, point.phases().collect(), panel, series);
                continue;
            }
            for turn in self.turns(point) {
                let phases =
                    point.phases_in_turn().filter(|(_, own)| *own == turn).map(|(phase, _)| phase);
                let names =
                    [Some(series.as_str()).filter(|name| !name.is_empty()), turn.map(Turn::name)];
                self.add(
                    point,
                    phases.collect(),
                    panel.clone(),
                    format::list(names.into_iter().flatten()),
                );
            }
        }
        Ok(())
    }

    /// The turns of the phases of `point` that it shows, if the metric depends on them.
    fn turns(&self, point: &PointResult) -> BTreeSet<Option<Turn>> {
        let shown = point
            .phases_in_turn()
            .filter(|(phase, _)| phase.name == self.phase && self.metric.depends_on_turn());
        shown.map(|(_, turn)| turn).collect()
    }

    fn add(
        &mut self,
        point: &'a PointResult,
        phases: Vec<&PhaseReport>,
        panel: String,
        series: String,
    ) {
        let datum = self.datum(point, phases, &self.metric);
        let text = self.x.text(point);
        let stop = self.stops.iter().position(|(own, _)| Some(own) == text.as_ref());
        let place =
            [intern(&mut self.panels, panel), intern(&mut self.series, series), stop.unwrap_or(0)];
        self.data.insert(place, datum);
    }

    /// The value of `metric` over those of the `phases` of `point` that the figure is about.
    fn datum(
        &self,
        point: &'a PointResult,
        phases: Vec<&PhaseReport>,
        metric: &Metric,
    ) -> Datum<'a> {
        let phases = phases.into_iter().filter(|phase| phase.name == self.phase);
        let (succeeded, failed): (Vec<_>, Vec<_>) =
            phases.partition(|phase| phase.outcome == Outcome::Success || phase.load.is_some());
        let is_ideal = succeeded.iter().any(|phase| metric.is_ideal_in(phase));
        let summary = Summary::of(succeeded.iter().filter_map(|phase| metric.of(phase)));
        let summary = summary.filter(|_| metric.applies(point));
        let failed_requests = succeeded.iter().map(|phase| metric.failed_requests(phase));
        Datum {
            point,
            summary: summary.filter(|summary| !is_ideal && summary.median != NEVER),
            is_ideal,
            failed: failed.len() + cut_short(point, &self.phase),
            failed_requests: self.never_ending(failed_requests),
        }
    }

    /// Puts each `party` or each `site` along x, with one series per point.
    fn add_parts(&mut self, points: &[&'a PointResult], part: &str) -> Result<(), BadInput> {
        let phases = |point: &'a PointResult| point.phases().filter(|own| own.name == self.phase);
        let (all, figure) = (points.iter().flat_map(|point| phases(point)), &self.metric.name);
        let of_party = |party: PartyId| Some((party.to_string(), Metric::of_party(figure, party)?));
        let of_site = |site: &str| Some((one_line(site), Metric::of_site(figure, site)?));
        let (metrics, help): (Vec<_>, _) = match part {
            "party" => (
                parts::parties(all).into_iter().filter_map(of_party).collect(),
                "choose --y sent-bytes, received-bytes, stored-bytes, cpu or utilisation",
            ),
            _ => (
                parts::sites(all).into_iter().filter_map(of_site).collect(),
                "choose a workload on a network with sites, and --y a quantile, mean, requests or failed",
            ),
        };
        let mut data = BTreeMap::new();
        for (series, &point) in points.iter().enumerate() {
            let own_parties = parts::parties(phases(point));
            for (stop, (_, metric)) in metrics.iter().enumerate() {
                if metric.party.is_none_or(|party| own_parties.contains(&party))
                    && phases(point).any(|phase| metric.of(phase).is_some())
                {
                    data.insert(
                        [0, series, stop],
                        self.datum(point, phases(point).collect(), metric),
                    );
                }
            }
        }
        if data.is_empty() {
            return Err(BadInput::new(format!("no {part} has a `{figure}` of its own"), help));
        }
        let title = self.metric.title.replace("max ", "").replace("busiest server", "busy");
        (self.metric.title, self.data) = (title, data);
        (self.x, self.x_unit) = (Dimension(part.into()), None);
        self.stops =
            metrics.into_iter().zip(0..).map(|((name, _), k)| (name, f64::from(k))).collect();
        (self.panels, self.series) = (vec![String::new()], notes::names(points));
        Ok(())
    }

    /// How many of these failed requests matter to the metric.
    pub(super) fn never_ending(&self, failed: impl Iterator<Item = u64>) -> u64 {
        failed.filter(|_| self.metric.unit == Unit::Nanoseconds).fold(0, u64::saturating_add)
    }

    /// Puts a workload's time along x, with one line per point.
    fn add_intervals(&mut self, points: &[&'a PointResult]) -> Result<(), BadInput> {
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
        let seconds = starts.iter().map(|&start| start as f64 / 1e9);
        self.stops = seconds.map(|at| (format::number(at), at)).collect();
        self.panels = vec![String::new()];
        self.spacing[0].get_or_insert(Spacing::Linear);
        self.series = notes::names(points);
        for (series, &point) in points.iter().enumerate() {
            for (stop, &start) in starts.iter().enumerate() {
                let own =
                    Vec::from_iter(intervals(point).filter(|interval| interval.start_ns == start));
                let datum = Datum {
                    point,
                    summary: Summary::of(own.iter().copied().filter_map(read))
                        .filter(|summary| summary.median != NEVER),
                    is_ideal: false,
                    failed: 0,
                    failed_requests: self.never_ending(own.iter().map(|interval| interval.failed)),
                };
                self.data.extend((!own.is_empty()).then_some(([0, series, stop], datum)));
            }
        }
        match self.data.is_empty() {
            true => Err(BadInput::new("no workload has begun", help)),
            false => Ok(()),
        }
    }

    pub(super) fn summaries(&self) -> impl Iterator<Item = Summary> {
        self.data.values().filter_map(|datum| datum.summary)
    }

    pub(super) fn summaries_in(&self, panel: usize) -> impl Iterator<Item = Summary> {
        self.data.range([panel, 0, 0]..[panel + 1, 0, 0]).filter_map(|(_, datum)| datum.summary)
    }

    pub(super) fn x_title(&self) -> String {
        let unit = self.x_unit.filter(|unit| !unit.is_empty()).map(|unit| format!(" ({unit})"));
        one_line(self.x.short_name()) + &unit.unwrap_or_default()
    }

    /// The y axis's title, and how many of the metric's own units make one of the axis's.
    pub(super) fn y_title(&self) -> (String, f64) {
        let title = one_line(&format!("{}: {}", self.phase, self.metric.title));
        let units = match self.metric.unit {
            Unit::Nanoseconds => ["ns", "µs", "ms", "s"],
            Unit::Bytes => ["B", "kB", "MB", "GB"],
            Unit::Count => return (title, 1.0),
            Unit::Thousandths => return (title, 1000.0),
        };
        let typical =
            Summary::of(self.summaries().map(|summary| summary.median)).map_or(1, |all| all.median);
        let step = (typical.max(1).ilog10() as usize / 3).min(units.len() - 1);
        (format!("{title} ({})", units[step]), 1000f64.powi(step as i32))
    }
}

fn stops(points: &[&PointResult], x: &Dimension, scale: Option<Scale>) -> Vec<(String, f64)> {
    let mut stops: Vec<(String, f64)> = Vec::new();
    for (text, point) in points.iter().filter_map(|point| Some((x.text(point)?, point))) {
        if stops.iter().all(|(known, _)| *known != text) {
            stops.push((
                text,
                scale.and_then(|scale| x.number(point, scale)).unwrap_or(stops.len() as f64),
            ));
        }
    }
    stops.sort_by(|a, b| a.1.total_cmp(&b.1));
    stops
}
