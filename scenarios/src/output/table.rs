//! A scenario's results as tables. Phases of one name and outcome share a row, over all runs.

use std::io::{self, Write};

use comfy_table::{CellAlignment, ContentArrangement};
use uclab_runtime::sim::{Outcome, PhaseReport};

use super::{format, new_table, notes};
use crate::runner::PointResult;
use crate::scenario::Scenario;

struct Row<'a> {
    result: &'a PointResult<'a>,
    phases: Vec<&'a PhaseReport>,
}

impl Row<'_> {
    /// The lower median, so that it is a value that occurred.
    fn median(&self, figure: impl Fn(&PhaseReport) -> Option<u64>) -> Option<u64> {
        let mut values: Vec<u64> = self.phases.iter().filter_map(|phase| figure(phase)).collect();
        let middle = values.len().checked_sub(1)? / 2;
        Some(*values.select_nth_unstable(middle).1)
    }

    fn cell(
        &self,
        figure: impl Fn(&PhaseReport) -> Option<u64>,
        show: fn(u64) -> String,
    ) -> String {
        self.median(figure).map(show).unwrap_or_default()
    }

    fn latency_range(&self) -> String {
        let latencies = || self.phases.iter().map(|phase| phase.latency_ns);
        match (latencies().min(), latencies().max()) {
            (Some(min), Some(max)) if min < max => {
                format!("{} to {}", format::time(min), format::time(max))
            }
            _ => String::new(),
        }
    }
}

fn rows<'a>(result: &'a PointResult) -> Vec<Row<'a>> {
    let mut rows: Vec<Row> = Vec::new();
    let key = |phase: &'a PhaseReport| (&phase.name, phase.outcome);
    // A phase that went wrong is never hidden.
    let shown = |phase: &&PhaseReport| {
        let wanted = result.point.shown_phases.as_ref();
        phase.outcome != Outcome::Success
            || wanted.is_none_or(|names| names.contains(&&*phase.name))
    };
    for phase in result.runs.iter().flat_map(|run| &run.phases).filter(shown) {
        match rows.iter_mut().find(|row| key(row.phases[0]) == key(phase)) {
            Some(row) => row.phases.push(phase),
            None => rows.push(Row { result, phases: vec![phase] }),
        }
    }
    rows
}

/// A title, whether it holds figures, and its cell in a row.
type Column<'a> = (&'a str, bool, &'a dyn Fn(&Row) -> String);

/// Leaves out the columns that are empty throughout.
fn write_table(rows: &[&Row], columns: &[Column], out: &mut dyn Write) -> io::Result<()> {
    let in_use = |(.., cell): &&Column| rows.iter().any(|row| !cell(row).is_empty());
    let columns: Vec<&Column> = columns.iter().filter(in_use).collect();
    if columns.is_empty() {
        return Ok(());
    }
    let mut table = new_table(columns.iter().map(|(title, ..)| title));
    table.set_content_arrangement(ContentArrangement::Disabled);
    table.add_rows(
        rows.iter().map(|row| Vec::from_iter(columns.iter().map(|(.., cell)| cell(row)))),
    );
    for (column, (_, figures, _)) in table.column_iter_mut().zip(&columns) {
        column.set_cell_alignment(if *figures {
            CellAlignment::Right
        } else {
            CellAlignment::Left
        });
    }
    writeln!(out, "{}\n", table.trim_fmt())
}

pub(crate) fn write(
    scenario: &Scenario,
    results: &[PointResult],
    out: &mut dyn Write,
) -> io::Result<()> {
    match &scenario.title {
        Some(title) => writeln!(out, "{title} ({})\n", scenario.file)?,
        None => writeln!(out, "{}\n", scenario.file)?,
    }
    let rows: Vec<Row> = results.iter().flat_map(rows).collect();
    write_phases(&rows, out)?;
    write_spans(&rows, out)?;
    notes::write(results, out)
}

const POINT: Column = ("point", false, &|row| row.result.point.label.clone());
const PHASE: Column = ("phase", false, &|row| row.phases[0].name.to_owned());

fn write_phases(rows: &[Row], out: &mut dyn Write) -> io::Result<()> {
    let number = |number: u64| number.to_string();
    let any_failed = rows.iter().any(|row| row.phases[0].outcome != Outcome::Success);
    let any_repeated = rows.iter().any(|row| row.phases.len() > 1);
    let only_if = |shown: bool, cell: String| if shown { cell } else { String::new() };
    let cpu = |row: &Row| row.cell(|phase| phase.cpu_ns.values().copied().max(), format::time);
    let columns: &[Column] = &[
        POINT,
        PHASE,
        ("outcome", false, &|row| only_if(any_failed, row.phases[0].outcome.name().to_owned())),
        ("count", true, &|row| only_if(any_repeated, row.phases.len().to_string())),
        ("latency", true, &|row| row.cell(|phase| Some(phase.latency_ns), format::time)),
        ("range", true, &|row| row.latency_range()),
        ("rounds", true, &|row| row.cell(|phase| Some(phase.rounds.into()), number)),
        ("messages", true, &|row| row.cell(|phase| Some(phase.messages), number)),
        ("bytes", true, &|row| row.cell(|phase| Some(phase.bytes), format::bytes)),
        ("max CPU", true, &|row| only_if(row.result.point.measured, cpu(row))),
        ("max stored", true, &|row| {
            row.cell(|phase| phase.stored_bytes.values().copied().max(), format::bytes)
        }),
    ];
    write_table(&Vec::from_iter(rows), columns, out)
}

fn write_spans(rows: &[Row], out: &mut dyn Write) -> io::Result<()> {
    let has_spans = |row: &&Row| {
        let phase = row.phases[0];
        row.result.point.measured && phase.outcome == Outcome::Success && !phase.spans.is_empty()
    };
    let rows: Vec<&Row> = rows.iter().filter(has_spans).collect();
    let mut names = Vec::new();
    for (name, _) in rows.iter().flat_map(|row| &row.phases[0].spans) {
        if !names.contains(&&**name) {
            names.push(&**name);
        }
    }
    let cells = Vec::from_iter(names.iter().map(|&name| {
        let time = move |phase: &PhaseReport| Some(phase.spans.iter().find(|s| s.0 == name)?.1);
        move |row: &Row| row.cell(time, format::time)
    }));
    let mut columns = vec![POINT, ("spans in", false, PHASE.2)];
    columns.extend(names.iter().zip(&cells).map(|(&name, cell)| (name, true, cell as _)));
    write_table(&rows, &columns, out)
}
