//! A panel with a number along x.

use super::{Span, frame_height, marks};
use crate::report::axis::Axis;
use crate::report::chart::{Chart, Panel, Series};
use crate::report::drawing::{Anchor, Colour, Drawing, Path, Point, Stroke};
use crate::report::style::DOTS;

const FAULT_SHADE: Colour = Colour(0xf3e3e3);

struct Frame<'a> {
    x: &'a Axis,
    y: &'a Axis,
    left: f64,
    right: f64,
    top: f64,
    bottom: f64,
}

impl Frame<'_> {
    fn across(&self, value: f64) -> f64 {
        self.left + self.x.fraction(value) * (self.right - self.left)
    }

    fn up(&self, value: f64) -> f64 {
        self.bottom - self.y.fraction(value) * (self.bottom - self.top)
    }

    fn place(&self, [x, y]: Point) -> Point {
        [self.across(x), self.up(y)]
    }
}

/// Returns the panel's bottom.
pub(super) fn add_panel(
    sheet: &mut Drawing,
    chart: &Chart,
    panel: &Panel,
    span: Span,
    top: f64,
) -> f64 {
    let (em, line) = (sheet.font_size, sheet.line_height());
    let height = frame_height(span[1] - span[0], em);
    let y_title = sheet.wrap(&panel.values.title(&chart.value_title), height + 1.5 * em);
    let y_ticks = chart.panels.iter().flat_map(|own| &own.values.ticks).map(|(_, label)| label);
    let left = span[0] + y_title.len() as f64 * line + sheet.widest(y_ticks) + em;
    let overhang = sheet.widest(chart.x.ticks.last().map(|(_, label)| label)) / 2.0;
    let right = span[1] - overhang.max(0.5 * em) - 0.2 * em;
    let frame_top = top + 0.8 * em + chart.lanes.len() as f64 * 1.3 * line;
    let frame = Frame {
        x: &chart.x,
        y: &panel.values,
        left,
        right,
        top: frame_top,
        bottom: frame_top + height,
    };

    add_events(sheet, chart, &frame, top);
    for (text, number) in y_title.iter().zip(0..) {
        let x = span[0] + 0.2 * em + (f64::from(number) + 0.5) * line;
        sheet.turned_text([x, frame.top + height / 2.0], text);
    }
    add_axes(sheet, &frame);
    if let Some(y) = chart.reference.map(|value| frame.up(value)) {
        sheet.add(Path::line([[left, y], [right, y]], marks::thin(sheet, Colour::BLACK)));
    }
    // Published figures go first, so that their hollow markers hide no measured one.
    panel.series.iter().rev().for_each(|series| add_series(sheet, &frame, series));
    add_crossings(sheet, panel, &frame);
    let x_title = sheet.wrap(&chart.x_title, right - left);
    sheet.lines(
        [left.midpoint(right), frame.bottom + 0.4 * em + line],
        Anchor::Middle,
        Colour::BLACK,
        &x_title,
    )
}

fn add_axes(sheet: &mut Drawing, frame: &Frame) {
    let (em, ink) = (sheet.font_size, marks::thin(sheet, Colour::BLACK));
    let Frame { left, right, top, bottom, .. } = *frame;
    for (tick, label) in frame.y.roomy_ticks(bottom - top, |_| 1.3 * em) {
        let y = frame.up(*tick);
        sheet.add(Path::line([[left, y], [right, y]], marks::thin(sheet, Colour::GRID)));
        sheet.text([left - 0.4 * em, y], Anchor::End, Colour::BLACK, label);
    }
    for (tick, label) in frame.x.roomy_ticks(right - left, |label| sheet.measure(label) + 0.5 * em)
    {
        let x = frame.across(*tick);
        sheet.add(Path::line([[x, bottom], [x, bottom + 0.3 * em]], ink));
        sheet.text([x, bottom + em], Anchor::Middle, Colour::BLACK, label);
    }
    sheet.add(Path::line([[left, top], [left, bottom], [right, bottom]], ink));
}

/// Each kind of event has a lane above the frame, and a fault also shades the frame.
fn add_events(sheet: &mut Drawing, chart: &Chart, frame: &Frame, mut top: f64) {
    let (em, line) = (sheet.font_size, sheet.line_height());
    for lane in &chart.lanes {
        let colour = if lane.is_fault { Colour::ALARM } else { Colour::DARK_GREY };
        for [from, to] in lane.stretches.iter().map(|own| own.map(|time| frame.across(time))) {
            let to = to.max(from + 0.15 * em);
            sheet.add(
                Path::rectangle([from, top + line], [to, top + 1.25 * line], colour)
                    .of_class("event"),
            );
            if lane.is_fault {
                sheet.add(Path::rectangle([from, frame.top], [to, frame.bottom], FAULT_SHADE));
            }
        }
        let lines = sheet.wrap(&lane.label, frame.right - frame.left - em);
        let label = lines[0].clone() + if lines.len() > 1 { "…" } else { "" };
        let x = frame.across(lane.stretches[0][0]).min(frame.right - sheet.measure(&label));
        sheet.text([x, top + line / 2.0], Anchor::Start, colour, &label);
        top += 1.3 * line;
    }
}

fn add_series(sheet: &mut Drawing, frame: &Frame, Series { style, marks }: &Series) {
    let stretches = marks.split(|mark| mark.value.is_err()).map(|stretch| {
        stretch.iter().filter_map(|mark| Some(frame.place([mark.at, mark.median()?]))).collect()
    });
    let stroke = Some(marks::line(sheet, *style));
    sheet.add(Path { parts: stretches.collect(), stroke, ..Path::default() }.of_class("series"));
    for mark in marks {
        if let Some([low, median, high]) = mark.value.ok().filter(|_| mark.has_marker) {
            if low < high {
                let ends = [low, high].map(|value| frame.place([mark.at, value]));
                sheet.add(marks::interval(sheet, ends, style.colour()));
            }
            let marker = marks::marker(sheet, *style, frame.place([mark.at, median]));
            sheet.add(marker.with_tooltip(&mark.tooltip));
        }
        if mark.has_failures {
            let (em, ink) = (sheet.font_size, Stroke::solid(style.colour(), 0.1 * sheet.font_size));
            let cross =
                Path::cross([frame.across(mark.at), frame.bottom - 0.5 * em], 0.25 * em, ink);
            sheet.add(cross.of_class("failures").with_tooltip(&mark.tooltip));
        }
    }
}

/// Costs rise from left to right, so there is room for a label below and to the right of a crossing.
fn add_crossings(sheet: &mut Drawing, panel: &Panel, frame: &Frame) {
    let (em, line) = (sheet.font_size, sheet.line_height());
    let ink = Stroke { dash: DOTS, ..Stroke::solid(Colour::BLACK, 0.08 * em) };
    let mut crossings =
        Vec::from_iter(panel.crossings.iter().map(|(at, label)| (frame.place(*at), label)));
    crossings.sort_by(|a, b| a.0[0].total_cmp(&b.0[0]));
    for (&([x, y], label), number) in crossings.iter().zip(0..) {
        let level = frame.bottom - (f64::from(number) + 0.7) * line;
        sheet.add(Path::line([[x, y], [x, level.max(y)]], ink).of_class("break-even"));
        sheet.add(
            Path::circle([x, y], 0.15 * em, Colour::WHITE)
                .outlined(marks::thin(sheet, Colour::BLACK)),
        );
        let start = (x + 0.3 * em).min(frame.right - sheet.measure(label));
        let corners =
            [[start, level - line / 2.0], [start + sheet.measure(label), level + line / 2.0]];
        sheet.add(Path::rectangle(corners[0], corners[1], Colour::WHITE));
        sheet.text([start, level], Anchor::Start, Colour::BLACK, label);
    }
}
