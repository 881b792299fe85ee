//! A figure as a drawing: panels in rows, under one legend. All sizes follow from that of the font, and
//! all text is measured, so that the same code fits a screen, a phone and a column of a paper.

pub(super) mod bars;
mod lines;
mod marks;

use maud::{Markup, html};

use super::chart::{Chart, Kind};
use super::drawing::{self, Anchor, Colour, Drawing, Typeface};
use super::figure::Figure;
use crate::results::request::Print;

/// In points. Captions of two-column papers have this size or one more.
pub(super) const PRINT_FONT_SIZE: f64 = 8.0;
const SCREEN_FONT_SIZE: f64 = 12.0;
pub(super) const NARROW_WIDTH: f64 = 340.0;
/// A panel is no narrower than this many times the font's size, unless the sheet is.
const LEAST_PANEL_WIDTH: f64 = 20.0;

/// The left and the right end of a panel.
type Span = [f64; 2];

/// How many panels stand side by side.
pub(super) fn columns(chart: &Chart, width: f64, font_size: f64) -> usize {
    let least = if chart.kind == Kind::Lines { LEAST_PANEL_WIDTH } else { 1.4 * LEAST_PANEL_WIDTH };
    let most = ((width / font_size / least) as usize).clamp(1, 3);
    // Four panels are two rows of two, and not three and one.
    chart.panels.len().div_ceil(chart.panels.len().div_ceil(most))
}

/// The height of the frame around a panel's lines.
pub(super) fn frame_height(panel_width: f64, font_size: f64) -> f64 {
    (0.42 * panel_width).clamp(11.0 * font_size, 20.0 * font_size)
}

fn add_chart(sheet: &mut Drawing, chart: &Chart) {
    add_legend(sheet, chart);
    let columns = columns(chart, sheet.width, sheet.font_size);
    let width = sheet.width / columns as f64;
    for panels in chart.panels.chunks(columns) {
        let titles = Vec::from_iter(panels.iter().map(|own| sheet.wrap(&own.title, 0.9 * width)));
        let title_lines = titles.iter().map(Vec::len).max().unwrap_or(0);
        let title_top = sheet.height + 0.3 * sheet.font_size;
        let top = title_top + title_lines as f64 * sheet.line_height();
        for ((panel, title), column) in panels.iter().zip(&titles).zip(0..) {
            let span = [f64::from(column) * width, f64::from(column + 1) * width];
            sheet.lines([span[0] + width / 2.0, title_top], Anchor::Middle, Colour::BLACK, title);
            let bottom = match chart.kind {
                Kind::Lines => lines::add_panel(sheet, chart, panel, span, top),
                _ => bars::add_panel(sheet, chart, panel, span, top),
            };
            sheet.height = sheet.height.max(bottom + 0.2 * sheet.font_size);
        }
    }
}

/// Entries follow each other like words, and each line of them is centred.
fn add_legend(sheet: &mut Drawing, chart: &Chart) {
    let em = sheet.font_size;
    let (sample, gap) = (2.6 * em, 1.2 * em);
    let mut rows: Vec<(f64, Vec<_>)> = Vec::new();
    for (label, style) in &chart.legend {
        let lines = sheet.wrap(label, sheet.width - sample - gap);
        let width = sample + sheet.widest(&lines) + gap;
        match rows.last_mut().filter(|(used, _)| used + width <= sheet.width) {
            Some((used, entries)) => {
                *used += width;
                entries.push((lines, *style, width));
            }
            None => rows.push((width, vec![(lines, *style, width)])),
        }
    }
    for (used, entries) in rows {
        let (mut x, top) = ((sheet.width - used + gap) / 2.0, sheet.height + 0.1 * em);
        for (lines, style, width) in entries {
            let middle = top + sheet.line_height() / 2.0;
            marks::add_sample(sheet, chart.kind, style, [x, x + sample - 0.4 * em], middle);
            let bottom = sheet.lines([x + sample, top], Anchor::Start, Colour::BLACK, &lines);
            (x, sheet.height) = (x + width, sheet.height.max(bottom));
        }
    }
}

fn screen(chart: &Chart) -> Drawing {
    let width = if chart.panels.len() > 1 { 880.0 } else { 620.0 };
    Drawing::new(width, Typeface::for_screen(), SCREEN_FONT_SIZE)
}

/// With its title above it, and its method below.
pub(crate) fn svg(figure: &Figure) -> String {
    let chart = Chart::of(figure);
    let mut sheet = screen(&chart);
    sheet.paragraph(&figure.title, 1.25, Colour::BLACK);
    add_chart(&mut sheet, &chart);
    sheet.paragraph(&figure.method(), 0.85, Colour::DARK_GREY);
    drawing::svg::render(&sheet, &figure.title, None).into_string() + "\n"
}

/// Once for a wide window and once for a narrow one. The page's style sheet shows one of them.
pub(super) fn for_page(figure: &Figure) -> Markup {
    let chart = Chart::of(figure);
    let narrow = Drawing::new(NARROW_WIDTH, Typeface::for_screen(), SCREEN_FONT_SIZE - 1.0);
    let render = |(mut sheet, class)| {
        add_chart(&mut sheet, &chart);
        drawing::svg::render(&sheet, &figure.title, Some(class))
    };
    html! { @for own in [(screen(&chart), "wide"), (narrow, "narrow")] { (render(own)) } }
}

/// The first page is the plot alone, which is the one that LaTeX includes. The second has the method.
pub(crate) fn pdf(figure: &Figure, print: Print) -> Vec<u8> {
    let typeface = Typeface::of(print.font.unwrap_or_default());
    let mut pages =
        [(); 2].map(|()| Drawing::new(print.width(), typeface.clone(), PRINT_FONT_SIZE));
    add_chart(&mut pages[0], &Chart::of(figure));
    pages[1].paragraph(&figure.title, 1.0, Colour::BLACK);
    pages[1].paragraph(&figure.method(), 1.0, Colour::BLACK);
    drawing::pdf::render(&pages, &figure.title)
}
