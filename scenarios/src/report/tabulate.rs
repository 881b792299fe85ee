//! A figure as a table.

use std::collections::BTreeSet;

use super::figure::{Bound, Datum, Figure};
use crate::output::grid::{self, Grid};
use crate::output::{csv, format, latex};
use crate::results::FORMAT;
use crate::results::metric::NEVER;
use crate::results::sample::Summary;

/// One row per value along x, and one column per panel and series.
fn grid(figure: &Figure) -> Grid {
    let ((_, unit), naming) = (figure.unit(), figure.naming());
    let number = |value: u64| match value {
        NEVER => "failed".to_owned(),
        _ => format::significant(value as f64 / unit, unit > 1.0),
    };
    let cell = |datum: &Datum| {
        let Some(Summary { median, low, high, .. }) = datum.summary else {
            return datum.why_missing().unwrap_or_default().to_owned();
        };
        let bound = datum.bound.map(|bound| format!("{} ", bound.words()));
        let interval = (low < high).then(|| format!(" ({}–{})", number(low), number(high)));
        let losses = datum.losses().map(|losses| format!("; {losses}"));
        [bound, Some(number(median)), interval, losses].into_iter().flatten().collect()
    };
    let title = |panel: usize, series: String| {
        let names = [naming.in_table(&figure.panels[panel]), series];
        let title = format::list(names.iter().filter(|name| !name.is_empty()));
        if title.is_empty() { figure.metric.title.clone() } else { title }
    };
    let (mut grid, stops) = (Grid::default(), 0..figure.stops.len());
    grid.names(figure.x.short_name(), figure.stops.iter().map(|(name, _)| naming.in_table(name)));
    for [panel, series] in BTreeSet::from_iter(figure.data.keys().map(|place| [place[0], place[1]]))
    {
        let cells = stops.clone().map(|stop| figure.data.get(&[panel, series, stop]).map(cell));
        let title = title(panel, naming.in_table(&figure.series[series]));
        grid.figures(&title, cells.map(Option::unwrap_or_default));
    }
    for published in &figure.published {
        let cells = stops.clone().map(|stop| published.values.get(&stop).copied().map(number));
        let title = title(published.panel, published.source.clone());
        grid.figures(&title, cells.map(Option::unwrap_or_default));
    }
    grid
}

fn caption(figure: &Figure) -> String {
    let unit = match (&figure.baseline, figure.unit().0) {
        (Some(baseline), _) => format!(", as a multiple of that with {}", baseline.raw),
        (None, unit) => unit.map(|unit| format!(" ({unit})")).unwrap_or_default(),
    };
    let (title, phases) = (figure.title.trim_end_matches('.'), &figure.phases);
    format!("{title}. In the cells, {phases}: {}{unit}. {}", figure.metric.title, figure.method())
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
    let metric =
        if figure.baseline.is_some() { "ratio".to_owned() } else { figure.metric.column() };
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
        let note = datum.why_missing().or(datum.bound.map(Bound::words)).unwrap_or_default();
        rows.push(csv_row(figure, place.map(|name| name.raw.as_str()), datum, note));
    }
    for published in &figure.published {
        for (&stop, &amount) in &published.values {
            let (panel, x) = (&figure.panels[published.panel].raw, &figure.stops[stop].0.raw);
            let start =
                [&FORMAT.to_string(), panel, &published.source, x, &figure.phases.to_string()];
            let mut row = Vec::from(start.map(String::clone));
            row.push(figure.metric.unit.plain(amount));
            row.resize(header.len() - 1, String::new());
            row.push("published".to_owned());
            rows.push(row);
        }
    }
    for (point, why) in &figure.left_out {
        let datum = Datum::without_value(point);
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
    row.push(figure.phases.to_string());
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
