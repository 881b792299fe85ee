//! A figure as SVG: panels side by side, under one legend and above the notes.

use maud::{Markup, html};

use super::axis::Axis;
use super::figure::{Datum, Figure};
use super::request::Spacing;
use super::{COLOURS, FONT, px};
use crate::output::format;
use crate::results::metric::{NEVER, Unit};

const PANEL: [f64; 2] = [440.0, 310.0];
const WIDE_PANEL: f64 = 620.0;
/// Left, top, right and bottom, around a panel's frame.
const MARGINS: [f64; 4] = [68.0, 26.0, 16.0, 46.0];
const LINE_HEIGHT: f64 = 15.0;
/// Of the average character, as a share of the font's size.
const CHARACTER_WIDTH: f64 = 0.54;
/// Values this far apart get a logarithmic axis.
const WIDE_RATIO: f64 = 100.0;
/// Around the origin. Shapes keep the series apart in black and white.
const MARKERS: [&str; 5] = [
    "m-3.2 0a3.2 3.2 0 1 0 6.4 0a3.2 3.2 0 1 0-6.4 0",
    "m-3-3h6v6h-6z",
    "m0-4l3.8 6.6h-7.6z",
    "m0-4.2l4 4.2l-4 4.2l-4-4.2z",
    "m0 4l3.8-6.6h-7.6z",
];

pub(crate) fn standalone(figure: &Figure) -> String {
    draw(figure, true).into_string() + "\n"
}

/// A page has the title and the notes as text of its own.
pub(super) fn draw(figure: &Figure, captioned: bool) -> Markup {
    let columns = figure.panels.len().min(2);
    let panel_width = if columns == 1 { WIDE_PANEL } else { PANEL[0] };
    let width = columns as f64 * panel_width;
    let wrapped =
        |text: &String, size: f64| wrap(text, ((width - 24.0) / size / CHARACTER_WIDTH) as usize);
    let title = if captioned { wrapped(&figure.title, 15.0) } else { Vec::new() };
    let notes = Vec::from_iter(
        figure.notes.iter().filter(|_| captioned).flat_map(|note| wrapped(note, 10.0)),
    );
    let title_height = 8.0 + 18.0 * title.len() as f64;
    let (legend, legend_height) = legend(&figure.series, width, title_height + 10.0);
    let top = title_height + legend_height;
    let bottom = top + figure.panels.len().div_ceil(columns) as f64 * PANEL[1];
    let height = bottom + (notes.len() as f64 + 0.5) * LINE_HEIGHT;
    html! {
        svg xmlns="http://www.w3.org/2000/svg" role="img" width=(px(width)) height=(px(height))
            viewBox={ "0 0 " (px(width)) " " (px(height)) } font-family=(FONT) font-size="12" {
            title { (figure.title) }
            rect width="100%" height="100%" fill="white" {}
            @for (k, line) in title.iter().enumerate() {
                text x="12" y=(px(20.0 + 18.0 * k as f64)) font-size="14" font-weight="bold" { (line) }
            }
            (legend)
            @for k in 0..figure.panels.len() {
                @let [x, y] = [(k % columns) as f64 * panel_width, top + (k / columns) as f64 * PANEL[1]];
                g transform={ "translate(" (px(x)) " " (px(y)) ")" } { (Panel::new(figure, k, panel_width).draw()) }
            }
            @for (k, line) in notes.iter().enumerate() {
                text x="12" y=(px(bottom + (k as f64 + 0.7) * LINE_HEIGHT)) font-size="10" fill="#444" { (line) }
            }
        }
    }
}

fn wrap(text: &str, width: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        match lines.last_mut().filter(|line| line.chars().count() + word.chars().count() < width) {
            Some(line) => line.extend([" ", word]),
            None => lines.push(word.to_owned()),
        }
    }
    lines
}

fn colour(series: usize) -> &'static str {
    COLOURS[series % COLOURS.len()]
}

fn marker(series: usize, [x, y]: [f64; 2], tooltip: &str) -> Markup {
    html! {
        path d={ "M" (px(x)) " " (px(y)) (MARKERS[series % MARKERS.len()]) } fill=(colour(series)) {
            title { (tooltip) }
        }
    }
}

/// The legend, and its height.
fn legend(series: &[String], width: f64, top: f64) -> (Markup, f64) {
    let (mut x, mut y, mut places) = (MARGINS[0], top, Vec::new());
    for (k, name) in series.iter().enumerate().filter(|(_, name)| !name.is_empty()) {
        let length = 44.0 + name.chars().count() as f64 * 12.0 * CHARACTER_WIDTH;
        if x + length > width && x > MARGINS[0] {
            (x, y) = (MARGINS[0], y + LINE_HEIGHT + 2.0);
        }
        places.push((k, name, x, y));
        x += length;
    }
    let markup = html! {
        @for &(k, name, x, y) in &places {
            path d={ "M" (px(x)) " " (px(y)) "h22" } stroke=(colour(k)) stroke-width="1.6" {}
            (marker(k, [x + 11.0, y], name))
            text x=(px(x + 27.0)) y=(px(y + 4.0)) { (name) }
        }
    };
    (markup, if places.is_empty() { 0.0 } else { y - top + 20.0 })
}

struct Panel<'a> {
    figure: &'a Figure<'a>,
    position: usize,
    /// Left, top, right and bottom.
    frame: [f64; 4],
    x: Axis,
    y: Axis,
    y_title: String,
    y_unit: f64,
}

fn x_axis(figure: &Figure) -> Axis {
    let positions = Vec::from_iter(figure.stops.iter().map(|(_, position)| *position));
    let (low, high) = (positions[0], positions[positions.len() - 1]);
    if figure.x_unit.is_none() {
        return Axis::through(
            figure.stops.iter().map(|(text, at)| (*at, text.clone())).collect(),
            false,
        );
    }
    // Powers of two, and the like, crowd the lower end of a linear axis.
    let is_geometric = positions.len() > 2
        && high >= 16.0 * low
        && positions[(positions.len() - 1) / 2] < high / 3.9;
    let logarithmic =
        low > 0.0 && figure.spacing[0].map_or(is_geometric, |spacing| spacing == Spacing::Log);
    match logarithmic {
        _ if positions.len() <= 6 => Axis::through(
            positions.iter().map(|&at| (at, format::number(at))).collect(),
            logarithmic,
        ),
        true => Axis::logarithmic(low, high),
        false => Axis::linear(
            low,
            high,
            if positions.iter().all(|at| at.fract() == 0.0) { 1.0 } else { 0.0 },
        ),
    }
}

/// In every panel, since panels with different scales mislead.
fn is_spread_widely(figure: &Figure) -> bool {
    (0..figure.panels.len()).all(|panel| {
        let medians = || figure.summaries_in(panel).map(|summary| summary.median as f64);
        medians().fold(0.0, f64::max) > WIDE_RATIO * medians().fold(f64::INFINITY, f64::min)
    })
}

impl<'a> Panel<'a> {
    fn new(figure: &'a Figure<'a>, position: usize, width: f64) -> Self {
        let (y_title, y_unit) = figure.y_title();
        let own = || figure.summaries_in(position);
        let [low, high] = [
            own().map(|s| s.low).min(),
            own().map(|s| if s.high == NEVER { s.median } else { s.high }).max(),
        ]
        .map(|v| v.unwrap_or(0) as f64 / y_unit);
        let logarithmic =
            figure.spacing[1].map_or(is_spread_widely(figure), |spacing| spacing == Spacing::Log);
        let y = match logarithmic && low > 0.0 {
            true => Axis::logarithmic(low, high),
            false => {
                Axis::linear(0.0, high, if figure.metric.unit == Unit::Count { 1.0 } else { 0.0 })
            }
        };
        let frame = [MARGINS[0], MARGINS[1], width - MARGINS[2], PANEL[1] - MARGINS[3]];
        Self { figure, position, frame, x: x_axis(figure), y, y_title, y_unit }
    }

    fn across(&self, value: f64) -> f64 {
        self.frame[0] + self.x.fraction(value) * (self.frame[2] - self.frame[0])
    }

    fn up(&self, value: f64) -> f64 {
        self.frame[3] - self.y.fraction(value) * (self.frame[3] - self.frame[1])
    }

    fn draw(&self) -> Markup {
        let [left, top, right, bottom] = self.frame;
        let middle = px((left + right) / 2.0);
        let longest =
            self.x.ticks.iter().map(|(_, label)| label.chars().count()).max().unwrap_or(1);
        let room = (right - left) / (self.x.ticks.len() * longest.max(1)) as f64 / CHARACTER_WIDTH;
        html! {
            text x=(middle) y=(px(top - 8.0)) text-anchor="middle" font-weight="bold" { (self.figure.panels[self.position]) }
            @for (tick, label) in &self.y.ticks {
                path d={ "M" (px(left)) " " (px(self.up(*tick))) "H" (px(right)) } stroke="#e2e2e2" {}
                text x=(px(left - 6.0)) y=(px(self.up(*tick) + 4.0)) text-anchor="end" { (label) }
            }
            @for (tick, label) in &self.x.ticks {
                path d={ "M" (px(self.across(*tick))) " " (px(bottom)) "v4" } stroke="#555" {}
                text x=(px(self.across(*tick))) y=(px(bottom + 17.0)) text-anchor="middle" font-size=(px(room.clamp(6.0, 12.0))) { (label) }
            }
            path d={ "M" (px(left)) " " (px(top)) "V" (px(bottom)) "H" (px(right)) } stroke="#555" fill="none" {}
            text x=(middle) y=(px(bottom + 35.0)) text-anchor="middle" { (self.x.title(&self.figure.x_title())) }
            text transform={ "translate(18 " (px((top + bottom) / 2.0)) ") rotate(-90)" } text-anchor="middle" { (self.y.title(&self.y_title)) }
            @for series in 0..self.figure.series.len() { (self.series(series)) }
        }
    }

    fn series(&self, series: usize) -> Markup {
        let figure = self.figure;
        let own = figure.data.range([self.position, series, 0]..[self.position, series + 1, 0]);
        // Names have no order, so they get no line, and their markers stand side by side.
        let is_numeric = figure.x_unit.is_some();
        let shift = if is_numeric {
            0.0
        } else {
            9.0 * (series as f64 - (figure.series.len() - 1) as f64 / 2.0)
        };
        let data = Vec::from_iter(
            own.map(|(place, datum)| (self.across(figure.stops[place[2]].1) + shift, datum)),
        );
        let height = |value: u64| self.up(value as f64 / self.y_unit);
        let mut line = String::new();
        for stretch in data.split(|(_, datum)| datum.summary.is_none()).filter(|_| is_numeric) {
            let corners = stretch.iter().filter_map(|(x, datum)| {
                Some(format!("{} {}", px(*x), px(height(datum.summary?.median))))
            });
            line.extend(
                corners
                    .enumerate()
                    .map(|(k, corner)| format!("{}{corner}", if k == 0 { 'M' } else { 'L' })),
            );
        }
        html! {
            g.series {
                path d=(line) fill="none" stroke=(colour(series)) stroke-width="1.6" {}
                @for &(x, datum) in &data {
                    @if let Some(summary) = datum.summary {
                        @if summary.low < summary.high {
                            path.interval d={ "M" (px(x - 3.0)) " " (px(height(summary.low))) "h6m-3 0V" (px(height(summary.high))) "m-3 0h6" }
                                stroke=(colour(series)) fill="none" {}
                        }
                        (marker(series, [x, height(summary.median)], &self.tooltip(datum)))
                    }
                    @if datum.losses().is_some() {
                        text x=(px(x)) y=(px(self.frame[3] - 4.0)) text-anchor="middle" fill=(colour(series)) {
                            "×" title { (self.tooltip(datum)) }
                        }
                    }
                }
            }
        }
    }

    fn tooltip(&self, datum: &Datum) -> String {
        let value = datum.summary.map(|s| {
            format!(
                "{} from {}",
                self.figure.metric.unit.show(s.median),
                format::count(s.count, "sample")
            )
        });
        crate::output::terminal::one_line(&format!(
            "{}: {}",
            datum.point.label,
            format::list(value.into_iter().chain(datum.losses()))
        ))
    }
}
