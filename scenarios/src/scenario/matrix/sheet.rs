//! The rows of a CSV file as people and spreadsheets save it, and times in its cells.

use serde_json::Value;
use uclab_netsim::Nanos;
use uclab_runtime::registry::parse_duration;

use crate::error::{BadInput, Place};

/// As for any time in a scenario.
const MAX_NANOSECONDS: f64 = 1e15;
const MISSING: [&str; 7] = ["", "-", "–", "—", "na", "n/a", "nan"];

pub(super) struct Sheet {
    /// Those that are neither blank nor comments.
    pub(super) rows: Vec<Row>,
    /// Whether some number has a comma that can only be a decimal mark.
    decimal_comma: bool,
    delimiter: u8,
}

pub(super) struct Row {
    /// In lower case, and without the empty ones at the end.
    pub(super) cells: Vec<String>,
    pub(super) place: Place,
}

impl Row {
    pub(super) fn cell(&self, index: usize) -> &str {
        self.cells.get(index).map_or("", String::as_str)
    }
}

fn number_in(cell: &str) -> &str {
    cell.trim_end_matches(|c: char| c.is_alphabetic() || c.is_whitespace())
}

/// Whether `mark` could be there to separate thousands.
fn could_group(cell: &str, mark: char) -> bool {
    number_in(cell).split_once(mark).is_some_and(|(before, after)| {
        (1..=3).contains(&before.len()) && !before.starts_with('0') && after.len() == 3
    })
}

/// A Markdown table has a bar before each row, and a row of dashes below its header.
fn strip_markdown(rows: &mut Vec<Row>) {
    let is_rule = |cell: &String| cell.contains("--") && cell.chars().all(|c| "-:".contains(c));
    rows.retain(|row| !row.cells.iter().filter(|cell| !cell.is_empty()).all(is_rule));
    if rows.iter().all(|row| row.cells.len() == 1 || row.cell(0).is_empty()) {
        for row in rows.iter_mut().filter(|row| row.cells.len() > 1) {
            row.cells.remove(0);
        }
    }
}

pub(super) fn from_milliseconds(milliseconds: f64) -> Option<Nanos> {
    let nanoseconds = (milliseconds * 1e6).round();
    (0.0..=MAX_NANOSECONDS).contains(&nanoseconds).then_some(nanoseconds as Nanos)
}

/// Whether `cell` is neither a time nor the mark of a missing one, however its number is written.
pub(super) fn is_name(cell: &str) -> bool {
    !MISSING.contains(&cell) && number_in(cell).replace(',', ".").parse::<f64>().is_err()
}

impl Sheet {
    pub(super) fn read(file: &Place) -> Result<Self, BadInput> {
        // Commas come last, as they are also decimal marks, and occur in titles.
        let lines = |delimiter: u8| {
            file.text().split(['\r', '\n']).filter(|l| l.contains(char::from(delimiter))).count()
        };
        let delimiter =
            b",|\t;".iter().copied().max_by_key(|&d| lines(d) * if d == b',' { 1 } else { 2 });
        let delimiter = delimiter.unwrap_or(b',');
        let mut builder = csv::ReaderBuilder::new();
        builder.delimiter(delimiter).has_headers(false).flexible(true).trim(csv::Trim::All);
        let mut rows = Vec::new();
        for record in builder.from_reader(file.text().as_bytes()).records() {
            let record = record.map_err(|error| file.error(error, "save it as CSV"))?;
            let rest = &file.text()[record.position().map_or(0, |at| at.byte() as usize)..];
            let rest = rest.trim_start_matches(['\r', '\n']);
            let start = file.text().len() - rest.len();
            let place = file.at(start..start + rest.find(['\r', '\n']).unwrap_or(rest.len()));
            let mut cells =
                Vec::from_iter(record.iter().map(|cell| cell.trim_matches('"').to_lowercase()));
            while cells.pop_if(|cell| cell.is_empty()).is_some() {}
            if cells.first().is_some_and(|first| !first.starts_with('#')) {
                rows.push(Row { cells, place });
            }
        }
        if delimiter == b'|' {
            strip_markdown(&mut rows);
        }
        let is_decimal = |cell: &String| {
            cell.contains(',')
                && number_in(cell).replace(',', ".").parse::<f64>().is_ok()
                && !could_group(cell, ',')
        };
        let decimal_comma = rows.iter().flat_map(|row| &row.cells).any(is_decimal);
        Ok(Self { rows, decimal_comma, delimiter })
    }

    /// The time in `cell`, which is in milliseconds unless it has a unit. `None` if it is missing.
    pub(super) fn time(&self, cell: &str, place: &Place) -> Result<Option<Nanos>, BadInput> {
        if MISSING.contains(&cell) {
            return Ok(None);
        }
        let help = "write milliseconds with a decimal point, such as 67.3. A square matrix has its sites in \
            the first row and column, and a long one has the header src,dst,rtt_ms";
        let comma_is_decimal = self.decimal_comma || self.delimiter == b';';
        if could_group(cell, ',') && !comma_is_decimal
            || could_group(cell, '.') && self.decimal_comma
        {
            return Err(place.error(
                format!("`{cell}` could have a decimal mark or a thousands separator"),
                help,
            ));
        }
        let text = cell.replace(',', ".");
        let bare = text.parse().ok().and_then(from_milliseconds);
        let time = bare.or_else(|| Some(parse_duration(&Value::from(text))?.as_nanos() as Nanos));
        let refusal = || place.error(format!("`{cell}` is not a time in milliseconds"), help);
        time.map(Some).ok_or_else(refusal)
    }
}
