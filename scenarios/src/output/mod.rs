//! Results, for people and for programs.

pub(crate) mod format;
pub(crate) mod json;
mod notes;
pub(crate) mod table;

use comfy_table::{ContentArrangement, Table, presets};

/// A table that is Markdown too. On a terminal, long cells wrap.
pub(crate) fn new_table<S: ToString>(header: impl IntoIterator<Item = S>) -> Table {
    let mut table = Table::new();
    table.load_style(presets::ASCII_MARKDOWN).set_content_arrangement(ContentArrangement::Dynamic);
    table.set_header(header.into_iter().map(|title| title.to_string()).collect::<Vec<_>>());
    table
}
