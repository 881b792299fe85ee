//! One metric against one dimension. Different points are never pooled: whatever else sets them
//! apart becomes a series or a panel.

use std::collections::{BTreeMap, BTreeSet};

use uclab_runtime::sim::Outcome;

use super::dimension::{Dimension, Scale};
use crate::error::{BadInput, suggest};
use crate::machine::Provenance;
use crate::output::grid::one_line;
use crate::output::{format, notes};
use crate::results::PointResult;
use crate::results::metric::{Metric, Unit};
use crate::results::sample::Summary;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(crate) enum Spacing {
    Linear,
    Log,
}

/// What a figure is to show. All that is left out is chosen from the results.
#[derive(Clone, Default, PartialEq, clap::Args)]
pub(crate) struct Request {
    /// The key along the x axis, such as params.t or t; or `case`; or `time` within a workload
    #[arg(long, value_name = "KEY")]
    pub(super) x: Option<String>,
    /// latency (the default), rounds, messages, bytes, cpu, total-cpu, stored-bytes, spans.NAME, path.PART; of a workload p50, p99 (the default), throughput and more
    #[arg(long, value_name = "METRIC")]
    pub(super) y: Option<String>,
    /// The keys that get one line per value. Any other key that varies gets one panel per value
    #[arg(long, value_name = "KEY,...", value_delimiter = ',')]
    pub(super) series: Vec<String>,
    /// The phase [default: the last]
    #[arg(long, value_name = "NAME")]
    pub(super) phase: Option<String>,
    /// Keep only the points with this value
    #[arg(long = "where", value_name = "KEY=VALUE")]
    pub(super) conditions: Vec<String>,
    /// [default: log if the values are spread so]
    #[arg(long, value_name = "SCALE")]
    pub(super) x_scale: Option<Spacing>,
    /// [default: log if the values are spread so]
    #[arg(long, value_name = "SCALE")]
    pub(super) y_scale: Option<Spacing>,
}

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
    pub(super) notes: Vec<String>,
}

pub(super) struct Datum<'a> {
    pub(super) point: &'a PointResult,
    /// Over the phases that succeeded.
    pub(super) summary: Option<Summary>,
    pub(super) failed: usize,
}

/// The position of `item`, which is added if it is new.
fn intern<T: PartialEq>(all: &mut Vec<T>, item: T) -> usize {
    all.iter().position(|known| *known == item).unwrap_or_else(|| {
        all.push(item);
        all.len() - 1
    })
}

fn label(dimensions: &[Dimension], point: &PointResult) -> String {
    format::list(dimensions.iter().filter_map(|dimension| dimension.label(point)))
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
        points.retain(|point| point.phases().any(|own| own.name == phase));
        let y = request.y.as_deref().or((phase == "load").then_some("p99"));
        let metric = choose_metric(&points, &phase, y)?;
        let is_over_time = request.x.as_deref() == Some("time");
        let x = request
            .x
            .as_ref()
            .filter(|_| !is_over_time)
            .map_or_else(|| Ok(default_x(&points)), |name| Dimension::named(name, &points))?;
        points.retain(|point| x.text(point).is_some());
        if points.is_empty() {
            return Err(BadInput::new(
                format!("no point has a value for `{}`", x.0),
                "choose another --x",
            ));
        }
        let series = request.series.iter().map(|name| Dimension::named(name, &points));
        let [series, panels] = separate(&points, &x, series.collect::<Result<_, _>>()?)?;
        let scale = x.scale(&points);
        let title = |point: &'a PointResult| point.text("title").unwrap_or(&point.file);
        let mut titles = Vec::from_iter(points.iter().map(|point| title(point)));
        titles.dedup();
        let mut figure = Self {
            title: one_line(&titles.join("; ")),
            x_unit: scale.map(|scale| scale.unit),
            spacing: [request.x_scale, request.y_scale],
            stops: stops(&points, &x, scale),
            panels: Vec::new(),
            series: Vec::new(),
            data: BTreeMap::new(),
            notes: Vec::new(),
            x,
            metric,
            phase,
        };
        if is_over_time {
            figure.add_intervals(&points)?;
        } else {
            points
                .iter()
                .for_each(|point| figure.add(point, label(&panels, point), label(&series, point)));
        }
        figure.notes = figure.remarks(&points, provenance);
        Ok(figure)
    }

    fn add(&mut self, point: &'a PointResult, panel: String, series: String) {
        let phases = point.phases().filter(|phase| phase.name == self.phase);
        let (succeeded, failed): (Vec<_>, Vec<_>) =
            phases.partition(|phase| phase.outcome == Outcome::Success || phase.load.is_some());
        let summary = Summary::of(succeeded.into_iter().filter_map(|phase| self.metric.of(phase)));
        let summary = summary.filter(|_| point.is_measured() || !self.metric.needs_meter);
        let text = self.x.text(point);
        let stop = self.stops.iter().position(|(own, _)| Some(own) == text.as_ref());
        let place =
            [intern(&mut self.panels, panel), intern(&mut self.series, series), stop.unwrap_or(0)];
        self.data.insert(place, Datum { point, summary, failed: failed.len() });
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
        (self.x, self.x_unit, self.panels) =
            (Dimension("time".into()), Some("s"), vec![String::new()]);
        self.spacing[0].get_or_insert(Spacing::Linear);
        for (series, &point) in points.iter().enumerate() {
            self.series.push(point.label.clone());
            for (stop, &start) in starts.iter().enumerate() {
                let own =
                    Vec::from_iter(intervals(point).filter(|interval| interval.start_ns == start));
                let datum = Datum {
                    point,
                    summary: Summary::of(own.iter().copied().filter_map(read)),
                    failed: 0,
                };
                self.data.extend((!own.is_empty()).then_some(([0, series, stop], datum)));
            }
        }
        self.summaries()
            .next()
            .map(drop)
            .ok_or_else(|| BadInput::new("no request was completed", help))
    }

    pub(super) fn summaries(&self) -> impl Iterator<Item = Summary> {
        self.data.values().filter_map(|datum| datum.summary)
    }

    pub(super) fn summaries_in(&self, panel: usize) -> impl Iterator<Item = Summary> {
        self.data.range([panel, 0, 0]..[panel + 1, 0, 0]).filter_map(|(_, datum)| datum.summary)
    }

    fn has_intervals(&self) -> bool {
        self.summaries().any(|summary| summary.low < summary.high)
    }

    fn remarks(&self, points: &[&PointResult], provenance: &Provenance) -> Vec<String> {
        let mut remarks = Vec::new();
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
        for group in notes::group(points, |point| notes::conditions(point, provenance)) {
            let about = group.about.map(|about| format!("With {about}: ")).unwrap_or_default();
            remarks.push(one_line(&(about + &group.notes.join(" "))));
        }
        remarks
    }

    pub(super) fn x_title(&self) -> String {
        let unit = self.x_unit.filter(|unit| !unit.is_empty()).map(|unit| format!(" ({unit})"));
        one_line(self.x.short_name()) + &unit.unwrap_or_default()
    }

    /// The y axis's title, and how many of the metric's own units make one of the axis's.
    pub(super) fn y_title(&self) -> (String, f64) {
        let units: &[&str] = match self.metric.unit {
            Unit::Nanoseconds => &["ns", "µs", "ms", "s"],
            Unit::Bytes => &["B", "kB", "MB", "GB"],
            Unit::Count => &[],
        };
        let typical =
            Summary::of(self.summaries().map(|summary| summary.median)).map_or(1, |all| all.median);
        let step = (typical.max(1).ilog10() as usize / 3).min(units.len().saturating_sub(1));
        let unit = units.get(step).map(|unit| format!(" ({unit})")).unwrap_or_default();
        (
            one_line(&format!("{}: {}{unit}", self.phase, self.metric.title)),
            1000f64.powi(step as i32),
        )
    }
}

fn select<'a>(
    all: &[&'a PointResult],
    conditions: &[String],
) -> Result<Vec<&'a PointResult>, BadInput> {
    let mut points = all.to_vec();
    for condition in conditions {
        let malformed =
            || BadInput::new(format!("--where {condition} has no value"), "write KEY=VALUE");
        let (key, value) = condition.split_once('=').ok_or_else(malformed)?;
        let dimension = Dimension::named(key, all)?;
        let help = suggest(value, dimension.values(&points).into_iter().flatten());
        points.retain(|point| dimension.equals(point, value.trim()));
        if points.is_empty() {
            return Err(BadInput::new(format!("no point has {condition}"), help));
        }
    }
    Ok(points)
}

fn choose_phase(
    points: &[&PointResult],
    name: Option<&str>,
    metric: Option<&str>,
) -> Result<String, BadInput> {
    let mut known = Vec::new();
    for phase in points.iter().flat_map(|point| point.phases()) {
        intern(&mut known, phase.name.as_str());
    }
    let shown = |name: &&str| {
        points.iter().flat_map(|point| point.shown_phases()).any(|phase| phase.name == *name)
    };
    let found = match name {
        Some(name) => known.iter().copied().find(|known| known.eq_ignore_ascii_case(name)),
        None => known.iter().copied().max_by_key(|phase| {
            (choose_metric(points, phase, metric).is_ok(), shown(phase), *phase == "load")
        }),
    };
    let name = name.unwrap_or_default();
    let refusal =
        || BadInput::new(format!("the results have no phase `{name}`"), suggest(name, &known));
    found.map(str::to_owned).ok_or_else(refusal)
}

fn choose_metric(
    points: &[&PointResult],
    phase: &str,
    name: Option<&str>,
) -> Result<Metric, BadInput> {
    let name = name.unwrap_or("latency").to_lowercase();
    let phases = || points.iter().flat_map(|point| point.phases()).filter(|own| own.name == phase);
    let mut metrics = Metric::all(phases());
    let is_measured = points.iter().any(|point| point.is_measured());
    metrics.retain(|metric| {
        phases().any(|p| metric.of(p).is_some()) && (is_measured || !metric.needs_meter)
    });
    let is_it = |metric: &Metric| [&metric.name, &metric.column(), &metric.title].contains(&&name);
    match metrics.iter().position(is_it) {
        Some(position) => Ok(metrics.swap_remove(position)),
        None => {
            let help = suggest(&name, metrics.iter().map(|metric| &metric.name));
            Err(BadInput::new(format!("the phase {phase} has no `{name}` in these results"), help))
        }
    }
}

/// The numeric dimension with the most values, or else the last that varies.
fn default_x(points: &[&PointResult]) -> Dimension {
    let merit =
        |dimension: &Dimension| dimension.scale(points).map(|_| dimension.values(points).len());
    Dimension::varied(points).into_iter().max_by_key(merit).unwrap_or(Dimension("protocol".into()))
}

/// The dimensions of the series and of the panels, which with `x` tell all points apart.
fn separate(
    points: &[&PointResult],
    x: &Dimension,
    mut series: Vec<Dimension>,
) -> Result<[Vec<Dimension>; 2], BadInput> {
    let (varied, mut panels) = (Dimension::varied(points), Vec::new());
    loop {
        let place = |point| (x.text(point), label(&series, point), label(&panels, point));
        let mut taken = BTreeMap::new();
        let Some((a, b)) =
            points.iter().find_map(|&point| Some((taken.insert(place(point), point)?, point)))
        else {
            break;
        };
        let differing = varied.iter().find(|d| d.label(a) != d.label(b) && !panels.contains(*d));
        let help = "leave out repeated files and sweep values, or choose one with --where";
        panels.push(
            differing
                .cloned()
                .ok_or_else(|| BadInput::new(format!("two points are `{}`", a.label), help))?,
        );
    }
    // A case says what it is, so it is named even where another dimension would do.
    let case = Dimension("case".into());
    if varied.contains(&case)
        && ![&series[..], &panels, std::slice::from_ref(x)].concat().contains(&case)
        && series.is_empty()
    {
        panels.insert(0, case);
    }
    if series.is_empty() && !panels.is_empty() {
        let speaking = |name| panels.iter().position(|dimension| dimension.0 == name);
        series.push(
            panels.remove(speaking("protocol").or(speaking("case")).unwrap_or(panels.len() - 1)),
        );
    }
    Ok([series, panels])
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
