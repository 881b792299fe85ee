//! A figure with its axes and its words, but not yet its geometry.

use super::axis::Axis;
use super::events::Event;
use super::figure::{Bound, Datum, Figure};
use super::naming::{self, Name};
use super::style::Style;
use crate::intern;
use crate::output::format;
use crate::output::terminal::one_line;
use crate::results::metric::{NEVER, Unit};
use crate::results::request::Spacing;

/// Values this far apart get a logarithmic axis.
const WIDE_RATIO: f64 = 100.0;
/// A line with more values has markers on some alone.
const MOST_MARKERS: usize = 16;
const MOST_CROSSINGS: usize = 3;
const MOST_EVENT_LANES: usize = 6;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Lines,
    /// Named values, one below the other. Their names then have room, however long they are.
    Bars,
    /// The same on a logarithmic axis, where a bar's length would mean nothing.
    Dots,
    Stacks,
}

pub(super) struct Chart {
    pub(super) kind: Kind,
    /// It is for lines alone.
    pub(super) x: Axis,
    pub(super) x_title: String,
    pub(super) value_title: String,
    pub(super) legend: Vec<(String, Style)>,
    pub(super) panels: Vec<Panel>,
    /// Faults and refills, by their labels.
    pub(super) lanes: Vec<Lane>,
    /// The value that is marked by a line across, as 1 is among ratios.
    pub(super) reference: Option<f64>,
}

pub(super) struct Panel {
    pub(super) title: String,
    pub(super) values: Axis,
    /// The names of its rows, if it has no lines.
    pub(super) rows: Vec<String>,
    pub(super) series: Vec<Series>,
    /// Break-even points, each with its label.
    pub(super) crossings: Vec<([f64; 2], String)>,
}

pub(super) struct Series {
    pub(super) style: Style,
    pub(super) marks: Vec<Mark>,
}

pub(super) struct Mark {
    /// Its position along x, or its row.
    pub(super) at: f64,
    /// The low end, the median and the high end; or what stands in their place.
    pub(super) value: Result<[f64; 3], &'static str>,
    pub(super) has_marker: bool,
    pub(super) has_failures: bool,
    pub(super) bound: Option<Bound>,
    pub(super) tooltip: String,
}

pub(super) struct Lane {
    pub(super) label: String,
    /// Within the ends of the axis.
    pub(super) stretches: Vec<[f64; 2]>,
    pub(super) is_fault: bool,
}

/// To three significant digits, and without trailing zeros.
pub(super) fn short_number(value: f64) -> String {
    let step = 10f64.powf(value.max(1e-9).log10().floor() - 2.0).min(1.0);
    format::number((value / step).round() * step)
}

impl Mark {
    pub(super) fn median(&self) -> Option<f64> {
        self.value.ok().map(|[_, median, _]| median)
    }

    /// What stands at the end of its bar.
    pub(super) fn caption(&self) -> String {
        let Ok([_, median, _]) = self.value else { return self.value.unwrap_err().to_owned() };
        let bound = self.bound.map(|bound| format!("{} ", bound.words())).unwrap_or_default();
        format!("{bound}{}{}", short_number(median), if self.has_failures { " ×" } else { "" })
    }
}

impl Panel {
    /// The marks in `row`, each with its style.
    pub(super) fn row(&self, row: usize) -> Vec<(Style, &Mark)> {
        let marks =
            self.series.iter().flat_map(|own| own.marks.iter().map(|mark| (own.style, mark)));
        marks.filter(|(_, mark)| mark.at == row as f64).collect()
    }

    /// What stands at the ends of the bars in `row`.
    pub(super) fn captions(&self, kind: Kind, row: usize) -> Vec<String> {
        match kind {
            Kind::Stacks => vec![self.stack(row).caption()],
            _ => self.row(row).iter().map(|(_, mark)| mark.caption()).collect(),
        }
    }

    /// A mark for the whole of the stack in `row`.
    pub(super) fn stack(&self, row: usize) -> Mark {
        let marks = Vec::from_iter(self.row(row).into_iter().map(|(_, mark)| mark));
        let sum = marks.iter().filter_map(|mark| mark.median()).reduce(|sum, part| sum + part);
        let why_missing = marks.iter().find_map(|mark| mark.value.err());
        Mark {
            at: row as f64,
            value: sum.map(|sum| [sum; 3]).ok_or(why_missing.unwrap_or_default()),
            has_marker: false,
            has_failures: marks.iter().any(|mark| mark.has_failures),
            bound: marks.iter().find_map(|mark| mark.bound),
            tooltip: String::new(),
        }
    }
}

impl Chart {
    pub(super) fn of(figure: &Figure) -> Self {
        let is_logarithmic = is_logarithmic(figure);
        let kind = match figure.x_unit {
            _ if figure.request.stack.is_some() => Kind::Stacks,
            Some(_) => Kind::Lines,
            None if is_logarithmic => Kind::Dots,
            None => Kind::Bars,
        };
        let panels = (0..figure.panels.len()).map(|own| panel(figure, own, kind, is_logarithmic));
        let (panels, x) = (Vec::from_iter(panels), x_axis(figure));
        let unit = |unit: Option<&str>| {
            unit.filter(|unit| !unit.is_empty())
                .map(|unit| format!(" ({unit})"))
                .unwrap_or_default()
        };
        let x_title = figure.request.x_label.clone().unwrap_or(figure.naming().axis(&figure.x.0));
        Self {
            kind,
            x_title: x.title(&(one_line(&x_title) + &unit(figure.x_unit))),
            value_title: value_title(figure) + &unit(figure.unit().0),
            legend: legend(figure, kind),
            lanes: lanes(&figure.events, &x),
            reference: figure.baseline.as_ref().map(|_| 1.0),
            panels,
            x,
        }
    }
}

fn value_title(figure: &Figure) -> String {
    if let Some(label) = &figure.request.y_label {
        return one_line(label);
    }
    let (naming, mut title) = (figure.naming(), naming::metric(&figure.metric));
    if ["party", "site"].contains(&&*figure.x.0) {
        title = title.replace(" per party, at most", "").replace("Busiest server", "Busy");
    }
    if !figure.phases.is_workload() {
        title = format!(
            "{}: {}",
            naming::capitalised(&naming.phases(&figure.phases)),
            naming::lowered(&title)
        );
    }
    match &figure.baseline {
        Some(baseline) => format!("{title}, relative to {}", naming.label(baseline)),
        None => title,
    }
}

fn published_style(figure: &Figure, position: usize) -> Style {
    let sources = &figure.published;
    let first = sources.iter().position(|own| own.source == sources[position].source);
    let own = figure.series.len() + first.unwrap_or(0);
    Style { number: sources[position].beside.unwrap_or(own), is_hollow: true }
}

fn legend(figure: &Figure, kind: Kind) -> Vec<(String, Style)> {
    let mut entries = Vec::new();
    for (number, name) in figure.series.iter().enumerate() {
        let data = || (0..figure.panels.len()).flat_map(|panel| figure.line(panel, number));
        let mut label = figure.naming().label(name);
        if label.is_empty() && !figure.published.is_empty() {
            label = "Measured".to_owned();
        }
        if let Some(bound) =
            data().find_map(|(_, datum)| datum.bound).filter(|_| kind == Kind::Lines)
        {
            label = format!("{label} ({})", bound.words()).trim_start().to_owned();
        }
        if kind != Kind::Bars && kind != Kind::Dots && data().all(|(_, datum)| datum.is_ideal) {
            label = format!("{label} (ideal, not drawn)").trim_start().to_owned();
        }
        entries.extend((!label.is_empty()).then_some((label, Style { number, is_hollow: false })));
    }
    for (position, published) in figure.published.iter().enumerate() {
        intern(&mut entries, (published.source.clone(), published_style(figure, position)));
    }
    entries
}

fn x_axis(figure: &Figure) -> Axis {
    let positions = Vec::from_iter(figure.stops.iter().map(|(_, position)| *position));
    let (low, high) = (positions[0], positions[positions.len() - 1]);
    // Powers of two, and the like, crowd the lower end of a linear axis.
    let is_geometric = positions.len() > 2
        && high >= 16.0 * low
        && positions[(positions.len() - 1) / 2] < high / 3.9;
    let logarithmic =
        low > 0.0 && figure.request.x_scale.map_or(is_geometric, |own| own == Spacing::Log);
    let is_whole = positions.iter().all(|at| at.fract() == 0.0);
    match logarithmic {
        _ if positions.len() <= 6 && figure.x.0 != "time" => Axis::through(
            positions.iter().map(|&at| (at, format::number(at))).collect(),
            logarithmic,
        ),
        true => Axis::logarithmic(low, high),
        false => Axis::linear(low, high, if is_whole { 1.0 } else { 0.0 }),
    }
}

/// Unasked, only if values are spread widely in every panel, since different scales would mislead.
fn is_logarithmic(figure: &Figure) -> bool {
    let is_spread_widely = |panel: usize| {
        let data = figure.data.range([panel, 0, 0]..[panel + 1, 0, 0]);
        let published = figure.published.iter().filter(|own| own.panel == panel);
        let measured = data.filter_map(|(_, datum)| Some(datum.summary?.median));
        let all =
            Vec::from_iter(measured.chain(published.flat_map(|own| own.values.values().copied())));
        let [least, most] =
            [all.iter().min(), all.iter().max()].map(|own| *own.unwrap_or(&0) as f64);
        most > WIDE_RATIO * least
    };
    let is_wanted = match figure.request.y_scale {
        Some(spacing) => spacing == Spacing::Log,
        None => figure.request.stack.is_none() && (0..figure.panels.len()).all(is_spread_widely),
    };
    is_wanted && figure.summaries().all(|summary| summary.low > 0)
}

fn mark(figure: &Figure, at: f64, datum: &Datum) -> Mark {
    let (_, unit) = figure.unit();
    let value = datum.summary.map(|own| {
        let high = if own.high == NEVER { own.median } else { own.high };
        [own.low, own.median, high].map(|amount| amount as f64 / unit)
    });
    let samples = datum.summary.map(|own| {
        format!(
            "{} from {}",
            figure.metric.unit.show(own.median),
            format::count(own.count, "sample")
        )
    });
    let about = format::list(samples.into_iter().chain(datum.losses()));
    Mark {
        at,
        value: value.ok_or(datum.why_missing().unwrap_or_default()),
        has_marker: true,
        has_failures: datum.losses().is_some(),
        bound: datum.bound,
        tooltip: one_line(&format!("{}: {about}", datum.point.label)),
    }
}

fn row_name(figure: &Figure, name: &Name) -> String {
    let naming = figure.naming();
    match &name.parts[..] {
        [(key, value)] if key == "party" && value.parse::<u16>().is_ok() => {
            format!("Server {value}")
        }
        [(key, value)] if !value.starts_with(|c: char| c.is_ascii_digit()) => {
            naming.value(key, value)
        }
        _ => naming.label(name),
    }
}

fn panel(figure: &Figure, position: usize, kind: Kind, is_logarithmic: bool) -> Panel {
    let (_, unit) = figure.unit();
    let published = figure.published.iter().enumerate().filter(|(_, own)| own.panel == position);
    let is_used = |stop: &usize| {
        (0..figure.series.len()).any(|series| figure.data.contains_key(&[position, series, *stop]))
            || published.clone().any(|(_, own)| own.values.contains_key(stop))
    };
    let rows =
        Vec::from_iter((0..figure.stops.len()).filter(|stop| kind != Kind::Lines && is_used(stop)));
    let at = |stop: usize| rows.binary_search(&stop).map_or(figure.stops[stop].1, |row| row as f64);
    let mut series = Vec::new();
    for number in 0..figure.series.len() {
        let marks =
            figure.line(position, number).map(|(stop, datum)| mark(figure, at(stop), datum));
        series.push(Series { style: Style { number, is_hollow: false }, marks: marks.collect() });
    }
    for (number, own) in published {
        let mark = |(&stop, &amount): (&usize, &u64)| Mark {
            at: at(stop),
            value: Ok([amount as f64 / unit; 3]),
            has_marker: true,
            has_failures: false,
            bound: None,
            tooltip: format!("{}: {}", own.source, figure.metric.unit.show(amount)),
        };
        series.push(Series {
            style: published_style(figure, number),
            marks: own.values.iter().map(mark).collect(),
        });
    }
    series.retain(|own| !own.marks.is_empty());
    if figure.x.0 == "requests" || figure.x.0 == "time" {
        series.iter_mut().for_each(|own| thin_out_markers(figure, own));
    }
    let mut panel = Panel {
        title: figure.naming().label(&figure.panels[position]),
        values: Axis::linear(0.0, 1.0, 0.0),
        rows: rows.iter().map(|&stop| row_name(figure, &figure.stops[stop].0)).collect(),
        series,
        crossings: crossings(figure, position),
    };
    panel.values = value_axis(figure, &panel, kind, is_logarithmic);
    panel
}

/// A value between two gaps keeps its marker, since no line shows it.
fn thin_out_markers(figure: &Figure, series: &mut Series) {
    let step = series.marks.len().div_ceil(MOST_MARKERS);
    for stretch in series.marks.split_mut(|mark| mark.value.is_err()) {
        for (position, mark) in stretch.iter_mut().enumerate() {
            let is_round = mark.at == 10f64.powf(mark.at.log10().round());
            mark.has_marker =
                if figure.x.0 == "requests" { is_round } else { position % step == 0 };
        }
    }
}

fn value_axis(figure: &Figure, panel: &Panel, kind: Kind, is_logarithmic: bool) -> Axis {
    let marks = panel.series.iter().flat_map(|series| &series.marks);
    let values = match kind {
        Kind::Stacks => {
            Vec::from_iter((0..panel.rows.len()).filter_map(|row| panel.stack(row).median()))
        }
        _ => marks.filter_map(|mark| mark.value.ok()).flatten().collect(),
    };
    let values = values.into_iter().chain(figure.baseline.as_ref().map(|_| 1.0));
    let (low, high) =
        values.fold((f64::INFINITY, 0.0f64), |(low, high), own| (low.min(own), high.max(own)));
    match is_logarithmic && low > 0.0 && low <= high {
        true => Axis::logarithmic(low, high),
        false => Axis::linear(0.0, high, if figure.metric.unit == Unit::Count { 1.0 } else { 0.0 }),
    }
}

fn crossings(figure: &Figure, panel: usize) -> Vec<([f64; 2], String)> {
    let own = figure.break_evens.iter().filter(|found| found.panel == panel);
    let crossing = |found: &super::figure::BreakEven| {
        let requests = found.requests as f64;
        let (_, datum) = figure
            .line(panel, found.series[0])
            .find(|(stop, _)| figure.stops[*stop].1 == requests)?;
        let bound = found.bound.map(|bound| format!("{} ", bound.words())).unwrap_or_default();
        let place = [requests, datum.summary?.median as f64 / figure.unit().1];
        Some((place, format!("even at {bound}{}", found.requests)))
    };
    own.filter_map(crossing).take(MOST_CROSSINGS).collect()
}

fn lanes(events: &[Event], x: &Axis) -> Vec<Lane> {
    let mut lanes: Vec<Lane> = Vec::new();
    for Event { what, time, is_fault } in events.iter().filter(|event| event.time[0] <= x.ends[1]) {
        let stretch = time.map(|time| time.clamp(x.ends[0], x.ends[1]));
        match lanes.iter_mut().find(|lane| lane.label == *what) {
            Some(lane) => lane.stretches.push(stretch),
            None => lanes.push(Lane {
                label: what.clone(),
                stretches: vec![stretch],
                is_fault: *is_fault,
            }),
        }
    }
    lanes.truncate(MOST_EVENT_LANES);
    lanes
}
