//! Tidy CSV: one row per phase of a run.

use std::collections::BTreeSet;
use std::io::{self, Write};

use super::format;
use crate::results::metric::Metric;
use crate::results::{FORMAT, PointResult, Results};

/// Writes rows in which no cell is a formula to a spreadsheet.
pub(crate) fn write(
    rows: impl IntoIterator<Item = Vec<String>>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let inert = |cell: String| {
        let is_formula = cell.trim_start().starts_with(['=', '+', '-', '@']);
        if is_formula || cell.starts_with(['\t', '\r']) { format!("'{cell}") } else { cell }
    };
    let mut writer = csv::Writer::from_writer(out);
    for row in rows {
        writer.write_record(row.into_iter().map(inert))?;
    }
    writer.flush()
}

pub(crate) fn write_results(results: &Results, out: &mut dyn Write) -> io::Result<()> {
    let settings = results.points.iter().flat_map(|point| point.settings.iter());
    let keys = BTreeSet::from_iter(settings.map(|(key, _)| key).filter(|&key| key != "format"));
    let metrics = Metric::all(results.points.iter().flat_map(PointResult::phases));
    let header = ["format", "file", "point", "case", "ideal", "caveats"].into_iter();
    let header = header.chain(keys.iter().copied());
    let header = header.chain(["run_seed", "phase_number", "phase", "outcome"]).map(str::to_owned);
    let verdicts =
        ["ideal_phase", "assumes", "adversary_won", "damage", "bottleneck_name"].map(str::to_owned);
    let header = header.chain(metrics.iter().map(Metric::column)).chain(verdicts).collect();

    let (keys, metrics) = (&keys, &metrics);
    let rows = results.points.iter().flat_map(|point| {
        let mut about = vec![
            FORMAT.to_string(),
            point.file.clone(),
            point.number.to_string(),
            point.case.clone().unwrap_or_default(),
            format::list(&point.ideal),
            point.caveats.join("; "),
        ];
        about.extend(
            keys.iter().map(|key| point.settings.get(key).map(format::value).unwrap_or_default()),
        );
        let phases = point
            .runs
            .iter()
            .flat_map(|run| (1u64..).zip(&run.phases).map(move |phase| (run, phase)));
        phases.map(move |(run, (number, phase))| {
            let mut row = about.clone();
            row.extend([
                run.seed.to_string(),
                number.to_string(),
                phase.name.clone(),
                phase.outcome.name().into(),
            ]);
            row.extend(metrics.iter().map(|metric| {
                let value = metric.of(phase).filter(|_| metric.applies(point));
                value.map(|value| metric.unit.plain(value)).unwrap_or_default()
            }));
            row.extend([
                phase.ideal.to_string(),
                format::list(&run.assumes),
                format::list(&run.adversary_won),
                format::list(&run.damage),
                phase.load.as_ref().and_then(|load| load.bottleneck.clone()).unwrap_or_default(),
            ]);
            row
        })
    });
    write(std::iter::once(header).chain(rows), out)
}
