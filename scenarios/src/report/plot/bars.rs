//! A panel with a row for each named value: bars, dots, or a stack of parts.

use super::{Span, marks};
use crate::report::axis::Axis;
use crate::report::chart::{Chart, Kind, Mark, Panel};
use crate::report::drawing::{Anchor, Colour, Drawing, Path};
use crate::report::style::Style;

/// The names of the rows take at most this share of a panel's width.
pub(in crate::report) const NAME_SHARE: f64 = 0.36;

struct Scale<'a> {
    axis: &'a Axis,
    left: f64,
    right: f64,
}

impl Scale<'_> {
    fn at(&self, value: f64) -> f64 {
        self.left + self.axis.fraction(value) * (self.right - self.left)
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
    let name_width = NAME_SHARE * (span[1] - span[0]);
    let names = Vec::from_iter(panel.rows.iter().map(|name| sheet.wrap(name, name_width)));
    let captions = Vec::from_iter((0..names.len()).map(|row| panel.captions(chart.kind, row)));
    let left = span[0] + sheet.widest(names.iter().flatten()) + 0.8 * em;
    let right = span[1] - sheet.widest(captions.iter().flatten()).max(em) - 0.8 * em;
    let scale = Scale { axis: &panel.values, left, right };
    let heights =
        names.iter().zip(&captions).map(|(name, own)| name.len().max(own.len()) as f64 * line);
    let heights = Vec::from_iter(heights.map(|height| height + 0.5 * em));
    let bottom = top + heights.iter().sum::<f64>();

    let ink = marks::thin(sheet, Colour::BLACK);
    for (tick, label) in
        panel.values.roomy_ticks(right - left, |label| sheet.measure(label) + 0.5 * em)
    {
        let x = scale.at(*tick);
        sheet.add(Path::line([[x, bottom], [x, bottom + 0.3 * em]], ink));
        sheet.text([x, bottom + em], Anchor::Middle, Colour::BLACK, label);
    }
    if let Some(x) = chart.reference.map(|value| scale.at(value)) {
        sheet.add(Path::line([[x, top], [x, bottom]], marks::thin(sheet, Colour::DARK_GREY)));
    }
    let mut row_top = top;
    for (row, (name, height)) in names.iter().zip(heights).enumerate() {
        let middle = row_top + height / 2.0;
        let name_top = middle - name.len() as f64 * line / 2.0;
        sheet.lines([left - 0.4 * em, name_top], Anchor::End, Colour::BLACK, name);
        match chart.kind {
            Kind::Stacks => add_stack(sheet, &scale, panel, row, middle),
            kind => add_group(sheet, &scale, kind, &panel.row(row), middle),
        }
        row_top += height;
    }
    sheet.add(Path::line([[left, top], [left, bottom], [right, bottom]], ink));
    let title = sheet.wrap(&panel.values.title(&chart.value_title), span[1] - span[0] - em);
    let half = sheet.widest(&title) / 2.0;
    let centre = left.midpoint(right).min(span[1] - half - 0.3 * em).max(span[0] + half);
    sheet.lines([centre, bottom + 0.4 * em + line], Anchor::Middle, Colour::BLACK, &title)
}

fn add_caption(sheet: &mut Drawing, scale: &Scale, mark: &Mark, y: f64) {
    let end = mark.value.map_or(scale.left, |[.., high]| scale.at(high));
    sheet.text([end + 0.5 * sheet.font_size, y], Anchor::Start, Colour::BLACK, &mark.caption());
}

fn add_group(
    sheet: &mut Drawing,
    scale: &Scale,
    kind: Kind,
    group: &[(Style, &Mark)],
    middle: f64,
) {
    let line = sheet.line_height();
    for (&(style, mark), number) in group.iter().zip(0..) {
        let y = middle + (f64::from(number) - (group.len() - 1) as f64 / 2.0) * line;
        add_caption(sheet, scale, mark, y);
        let Ok([low, median, high]) = mark.value.map(|own| own.map(|value| scale.at(value))) else {
            continue;
        };
        if kind == Kind::Dots {
            sheet.add(Path::line([[scale.left, y], [median, y]], marks::thin(sheet, Colour::GRID)));
            sheet.add(marks::marker(sheet, style, [median, y]).with_tooltip(&mark.tooltip));
        } else {
            let corners = [[scale.left, y - 0.42 * line], [median, y + 0.42 * line]];
            marks::add_bar(sheet, style, corners, Some(&mark.tooltip));
        }
        if low < high {
            sheet.add(marks::interval(sheet, [[low, y], [high, y]], Colour::BLACK));
        }
    }
}

fn add_stack(sheet: &mut Drawing, scale: &Scale, panel: &Panel, row: usize, y: f64) {
    let (half, mut sum) = (0.5 * sheet.line_height(), 0.0);
    for (style, mark) in panel.row(row) {
        let Some(part) = mark.median().filter(|&part| part > 0.0) else { continue };
        let corners = [[scale.at(sum), y - half], [scale.at(sum + part), y + half]];
        marks::add_bar(sheet, style, corners, Some(&mark.tooltip));
        sum += part;
    }
    add_caption(sheet, scale, &panel.stack(row), y);
}
