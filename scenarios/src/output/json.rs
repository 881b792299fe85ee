use std::io::{self, Write};

use serde::Serialize;
use uclab_runtime::registry::Settings;
use uclab_runtime::sim::RunReport;

use crate::machine::Provenance;
use crate::runner::PointResult;

/// The version of every JSON document that uclab prints.
pub(crate) const FORMAT: u32 = 1;

#[derive(Serialize)]
struct Document<'a> {
    format: u32,
    provenance: Provenance,
    points: Vec<Point<'a>>,
}

#[derive(Serialize)]
struct Point<'a> {
    file: &'a str,
    case: &'a Option<String>,
    settings: &'a Settings,
    ideal: Vec<&'a str>,
    caveats: &'a [String],
    failures: &'a [String],
    runs: &'a [RunReport],
}

pub(crate) fn write_results(results: &[PointResult], out: &mut dyn Write) -> io::Result<()> {
    let points = results.iter().map(|result| Point {
        file: &result.point.file,
        case: &result.point.case,
        settings: &result.point.settings,
        ideal: result.ideal(),
        caveats: &result.point.caveats,
        failures: &result.failures,
        runs: &result.runs,
    });
    let points = points.collect();
    write(&Document { format: FORMAT, provenance: Provenance::here(), points }, out)
}

pub(crate) fn write(document: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, document)?;
    writeln!(out)
}
