//! The markers, lines and bars that stand for a series.

use super::Span;
use crate::report::chart::Kind;
use crate::report::drawing::{Colour, Drawing, Path, Point, Stroke};
use crate::report::style::{Hatch, Marker, Style};

pub(super) fn thin(sheet: &Drawing, colour: Colour) -> Stroke {
    Stroke::solid(colour, 0.06 * sheet.font_size)
}

pub(super) fn line(sheet: &Drawing, style: Style) -> Stroke {
    let width = if style.is_hollow { 0.08 } else { 0.12 } * sheet.font_size;
    Stroke { colour: style.colour(), width, dash: style.dash() }
}

pub(super) fn marker(sheet: &Drawing, style: Style, at: Point) -> Path {
    let (corners, turned, size) = match style.marker() {
        Marker::Circle => (16, 0.0, 1.0),
        Marker::Square => (4, 0.5, 1.25),
        Marker::Triangle => (3, 0.0, 1.35),
        Marker::Diamond => (4, 0.0, 1.3),
        Marker::Pentagon => (5, 0.0, 1.15),
    };
    let (fill, radius) =
        if style.is_hollow { (Colour::WHITE, 0.28) } else { (style.colour(), 0.2) };
    let outline = Stroke::solid(style.colour(), 0.08 * sheet.font_size);
    Path::polygon(at, size * radius * sheet.font_size, corners, turned, fill).outlined(outline)
}

/// From `low` to `high`, with a cap at each end.
pub(super) fn interval(sheet: &Drawing, [low, high]: [Point; 2], colour: Colour) -> Path {
    let half = 0.2 * sheet.font_size;
    let [dx, dy] = if low[0] == high[0] { [half, 0.0] } else { [0.0, half] };
    let cap = |[x, y]: Point| vec![[x - dx, y - dy], [x + dx, y + dy]];
    let parts = vec![cap(low), vec![low, high], cap(high)];
    Path { parts, stroke: Some(thin(sheet, colour)), ..Path::default() }.of_class("interval")
}

pub(super) fn add_bar(
    sheet: &mut Drawing,
    style: Style,
    [first, last]: [Point; 2],
    tooltip: Option<&str>,
) {
    let mut bar = Path::rectangle(first, last, style.fill()).outlined(thin(sheet, Colour::BLACK));
    bar.tooltip = tooltip.map(str::to_owned);
    sheet.add(bar);
    let Some(hatch) = style.hatch() else { return };
    let ([left, top], [right, bottom], step) = (first, last, 0.45 * sheet.font_size);
    let reach = if hatch == Hatch::Upright { 0.0 } else { bottom - top };
    let starts =
        (1..).map(|k| left - reach + f64::from(k) * step).take_while(|&start| start < right);
    let stroke = |start: f64| {
        // A slanted stroke is cut off at both ends of the bar.
        let [from, to] = [start.max(left), (start + reach).min(right)];
        match hatch {
            Hatch::Upright => vec![[start, top], [start, bottom]],
            Hatch::Rising => vec![[from, bottom - (from - start)], [to, bottom - (to - start)]],
            Hatch::Falling => vec![[from, top + (from - start)], [to, top + (to - start)]],
        }
    };
    let ink = Stroke::solid(Colour::BLACK, 0.04 * sheet.font_size);
    sheet.add(Path { parts: starts.map(stroke).collect(), stroke: Some(ink), ..Path::default() });
}

/// What a legend shows of a series.
pub(super) fn add_sample(
    sheet: &mut Drawing,
    kind: Kind,
    style: Style,
    [left, right]: Span,
    y: f64,
) {
    let half = 0.35 * sheet.font_size;
    if kind == Kind::Lines {
        sheet.add(Path::line([[left, y], [right, y]], line(sheet, style)));
    }
    match kind {
        Kind::Lines | Kind::Dots => sheet.add(marker(sheet, style, [left.midpoint(right), y])),
        _ => add_bar(sheet, style, [[left + 2.0 * half, y - half], [right, y + half]], None),
    }
}
