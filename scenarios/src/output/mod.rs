//! Results, for people and for programs.

pub(crate) mod chrome;
pub(crate) mod csv;
pub(crate) mod format;
pub(crate) mod grid;
pub(crate) mod json;
pub(crate) mod junit;
pub(crate) mod latex;
pub(crate) mod notes;
mod parts;
pub(crate) mod summary;
pub(crate) mod terminal;

use std::io::{self, Write};

use comfy_table::{ContentArrangement, Table, presets};

use self::terminal::one_line;
use crate::results::Results;

/// A table that is Markdown too. On a terminal, long cells wrap.
pub(crate) fn new_table<S: ToString>(header: impl IntoIterator<Item = S>) -> Table {
    let mut table = Table::new();
    table.load_style(presets::ASCII_MARKDOWN).set_content_arrangement(ContentArrangement::Dynamic);
    table.set_header(header.into_iter().map(|title| title.to_string()).collect::<Vec<_>>());
    table
}

/// Prints results as JSON or as tables.
pub(crate) fn print(results: &Results, as_json: bool, out: &mut dyn Write) -> io::Result<()> {
    if as_json {
        return json::write(results, out);
    }
    for points in results.by_file() {
        match points[0].text("title") {
            Some(title) => writeln!(out, "{} ({})\n", one_line(title), points[0].file)?,
            None => writeln!(out, "{}\n", points[0].file)?,
        }
        summary::tables(points).iter().try_for_each(|grid| writeln!(out, "{}\n", grid.text()))?;
        for group in notes::grouped(points, &results.provenance) {
            let indent = if group.about.is_some() { "  " } else { "" };
            group.about.iter().try_for_each(|about| writeln!(out, "With {}:", one_line(about)))?;
            group.notes.iter().try_for_each(|note| writeln!(out, "{indent}{}", one_line(note)))?;
        }
        writeln!(out)?;
    }
    match results.shard {
        Some(shard) => writeln!(out, "This is shard {shard} alone; `uclab merge` joins them."),
        None => Ok(()),
    }
}
