//! A figure as a table.

use std::collections::BTreeSet;

use super::figure::{Datum, Figure};
use crate::output::grid::{self, Grid};
use crate::output::{csv, format, latex};
use crate::results::FORMAT;
use crate::results::metric::NEVER;

/// One row per value along x, and one column per panel and series.
fn grid(figure: &Figure) -> Grid {
    let (_, unit) = figure.y_title();
    let number = |value: u64| match value {
        NEVER => "failed".to_owned(),
        _ => format::significant(value as f64 / unit, unit > 1.0),
    };
    let figures = |datum: &Datum| match datum.summary {
        None if datum.is_ideal => "ideal".to_owned(),
        None if datum.losses().is_some() => "failed".to_owned(),
        None => "not measured".to_owned(),
        Some(s) if s.low < s.high => {
            format!("{} ({}–{})", number(s.median), number(s.low), number(s.high))
        }
        Some(summary) => number(summary.median),
    };
    let cell = |datum: &Datum| match datum.losses() {
        Some(losses) if datum.summary.is_some() => {
            format!("{}; {losses}", figures(datum))
        }
        _ => figures(datum),
    };
    let mut grid = Grid::default();
    grid.names(figure.x.short_name(), figure.stops.iter().map(|(text, _)| text.clone()));
    for [panel, series] in BTreeSet::from_iter(figure.data.keys().map(|place| [place[0], place[1]]))
    {
        let names = [&figure.panels[panel], &figure.series[series]]
            .into_iter()
            .filter(|name| !name.is_empty());
        let title = Some(format::list(names)).filter(|title| !title.is_empty());
        let cells =
            (0..figure.stops.len()).map(|stop| figure.data.get(&[panel, series, stop]).map(cell));
        grid.figures(
            &title.unwrap_or(figure.metric.title.clone()),
            cells.map(Option::unwrap_or_default),
        );
    }
    grid
}

fn caption(figure: &Figure) -> String {
    format!(
        "{}. In the cells, {}. {}",
        figure.title.trim_end_matches('.'),
        figure.y_title().0,
        figure.notes.join(" ")
    )
}

pub(crate) fn markdown(figure: &Figure) -> String {
    format!("{}\n\n{}\n", grid(figure).markdown(), grid::markdown(&caption(figure)))
}

pub(crate) fn latex(figure: &Figure) -> String {
    let (table, caption) = (grid(figure).latex(), latex::escape(&caption(figure)));
    format!(
        "\\begin{{table}}\n\\centering\\scriptsize\\setlength{{\\tabcolsep}}{{2pt}}\n\\caption{{{caption}}}\n{table}\n\\end{{table}}\n"
    )
}

/// How every CSV report begins.
pub(crate) const CSV_START: &str = "format,panel,series,";

/// One row per point, in the metric's own unit. `note` says why a row has no figure.
pub(crate) fn csv(figure: &Figure) -> String {
    let metric = figure.metric.column();
    let header = [
        "format",
        "panel",
        "series",
        &figure.x.0,
        "phase",
        &metric,
        "low",
        "high",
        "confidence",
        "samples",
        if metric == "failed" { "failed_phases" } else { "failed" },
        "ideal",
        "caveats",
        "failed_requests",
        "assumes",
        "adversary_won",
        "damage",
        "bottleneck_name",
        "note",
    ];
    let mut rows = vec![header.map(str::to_owned).into()];
    for (&[panel, series, stop], datum) in &figure.data {
        let place = [&figure.panels[panel], &figure.series[series], &figure.stops[stop].0];
        let note = match datum.summary {
            Some(_) => "",
            None if datum.is_ideal => "ideal",
            None if datum.losses().is_some() => "failed",
            None => "not measured",
        };
        rows.push(csv_row(figure, place.map(String::as_str), datum, note));
    }
    for (point, why) in &figure.left_out {
        let datum = Datum { point, summary: None, is_ideal: false, failed: 0, failed_requests: 0 };
        let x = figure.x.text(point).unwrap_or_default();
        rows.push(csv_row(figure, ["", &point.label, &x], &datum, why));
    }
    let mut bytes = Vec::new();
    csv::write(rows, &mut bytes).expect("memory takes every write");
    String::from_utf8_lossy(&bytes).into_owned()
}

/// `place` is the panel, the series and the value along x.
fn csv_row(figure: &Figure, place: [&str; 3], datum: &Datum, note: &str) -> Vec<String> {
    let Datum { point, summary, failed, failed_requests, .. } = datum;
    let plain = |amount| figure.metric.unit.plain(amount);
    let figures = summary
        .map(|s| [plain(s.median), plain(s.low), plain(s.high), format!("{:.4}", s.confidence)]);
    let mut row = vec![FORMAT.to_string()];
    row.extend(place.map(str::to_owned));
    row.push(figure.phase.clone());
    row.extend(figures.unwrap_or_default());
    row.extend([
        summary.map_or(0, |summary| summary.count).to_string(),
        failed.to_string(),
        format::list(&point.ideal),
        point.caveats.join("; "),
        failed_requests.to_string(),
        format::list(&point.assumes),
        format::list(point.wins()),
        format::list(point.damage()),
        format::list(point.bottlenecks()),
        note.to_owned(),
    ]);
    row
}
