//! Round trips between named sites, from a CSV file in milliseconds: square, with the sites on both
//! edges, or long, with the columns `src`, `dst` and `rtt_ms`.

use std::collections::{BTreeMap, BTreeSet};

use uclab_netsim::Nanos;

use crate::error::{BadInput, Place};

/// As for any time in a scenario.
const MAX_NANOSECONDS: f64 = 1e15;
const LONG_COLUMNS: [&str; 3] = ["src", "dst", "rtt_ms"];
const FORMS: &str =
    "a matrix is square, with site names on both edges, or has the header src,dst,rtt_ms";

pub(super) struct Matrix {
    name: String,
    sites: BTreeSet<String>,
    round_trips: BTreeMap<(String, String), Nanos>,
}

struct Row {
    cells: Vec<String>,
    place: Place,
}

impl Row {
    fn cell(&self, index: usize) -> &str {
        self.cells.get(index).map_or("", String::as_str)
    }
}

impl Matrix {
    pub(super) fn new(name: &str) -> Self {
        Self { name: name.to_owned(), sites: BTreeSet::new(), round_trips: BTreeMap::new() }
    }

    pub(super) fn parse(file: &Place) -> Result<Self, BadInput> {
        let count = |delimiter: &u8| {
            file.text().lines().filter(|l| l.contains(char::from(*delimiter))).count()
        };
        // The last wins a tie: commas beside semicolons are decimal commas.
        let delimiter = b",|\t;".iter().copied().max_by_key(count).unwrap_or(b',');
        let rows = read_rows(file, delimiter)?;
        // Titles above the header have a single cell.
        let mut rows = rows.iter().skip_while(|row| row.cells.len() < 2);
        let header = rows.next().ok_or_else(|| file.error("the matrix has no header", FORMS))?;
        let column =
            |name: &str| header.cells.iter().position(|cell| cell.eq_ignore_ascii_case(name));

        let mut matrix = Self::new(file.source.name());
        for row in rows {
            if row.cells.len() > header.cells.len() {
                let help = "write numbers with a decimal point, and give every column a name";
                return Err(row.place.error("this row has more cells than the header", help));
            }
            let mut add =
                |from, to, cell| matrix.add_cell(from, to, cell, delimiter == b';', &row.place);
            if let [Some(from), Some(to), Some(rtt)] = LONG_COLUMNS.map(column) {
                add(row.cell(from), row.cell(to), row.cell(rtt))?;
            } else {
                let mut columns = 1..header.cells.len();
                columns
                    .try_for_each(|index| add(row.cell(0), header.cell(index), row.cell(index)))?;
            }
        }
        if matrix.round_trips.is_empty() {
            return Err(header.place.error("the matrix has no round trips", FORMS));
        }
        Ok(matrix)
    }

    fn add_cell(
        &mut self,
        from: &str,
        to: &str,
        cell: &str,
        decimal_comma: bool,
        place: &Place,
    ) -> Result<(), BadInput> {
        if ["", "-", "na", "n/a"].contains(&cell.to_lowercase().as_str()) {
            return Ok(());
        }
        let number = if decimal_comma { cell.replace(',', ".") } else { cell.to_owned() };
        let nanoseconds = number.parse().ok().map(|milliseconds: f64| (milliseconds * 1e6).round());
        let Some(nanoseconds) = nanoseconds.filter(|ns| (0.0..=MAX_NANOSECONDS).contains(ns))
        else {
            let help = format!("write a plain number with a decimal point, such as 67.3; {FORMS}");
            return Err(place.error(format!("`{cell}` is not a time in milliseconds"), help));
        };
        if from.is_empty() || to.is_empty() {
            return Err(place.error(format!("the time {cell} has no site's name"), FORMS));
        }
        match self.insert(from, to, nanoseconds as Nanos) {
            Some(earlier) if earlier != nanoseconds as Nanos => {
                let cause = format!("`{from}` to `{to}` already has another round trip");
                Err(place.error(cause, "give each direction once"))
            }
            _ => Ok(()),
        }
    }

    /// Returns the entry that it replaces.
    pub(super) fn insert(&mut self, from: &str, to: &str, round_trip: Nanos) -> Option<Nanos> {
        self.sites.extend([from.to_owned(), to.to_owned()]);
        self.round_trips.insert((from.to_owned(), to.to_owned()), round_trip)
    }

    pub(super) fn name(&self) -> &str {
        &self.name
    }

    pub(super) fn sites(&self) -> impl Iterator<Item = &str> {
        self.sites.iter().map(String::as_str)
    }

    /// A pair that is given once serves both ways.
    pub(super) fn round_trip(&self, from: &str, to: &str) -> Option<Nanos> {
        let entry = |a: &str, b: &str| self.round_trips.get(&(a.to_owned(), b.to_owned())).copied();
        entry(from, to).or_else(|| entry(to, from))
    }
}

/// The rows that are neither blank nor comments, without their trailing empty cells.
fn read_rows(file: &Place, delimiter: u8) -> Result<Vec<Row>, BadInput> {
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(delimiter).has_headers(false).flexible(true).trim(csv::Trim::All);
    let mut rows = Vec::new();
    for record in builder.from_reader(file.text().as_bytes()).records() {
        let record = record.map_err(|error| file.error(error, FORMS))?;
        let rest = &file.text()[record.position().map_or(0, |at| at.byte() as usize)..];
        let rest = rest.trim_start_matches(['\r', '\n']);
        let start = file.text().len() - rest.len();
        let place = file.at(start..start + rest.find(['\r', '\n']).unwrap_or(rest.len()));
        let mut cells: Vec<String> = record.iter().map(str::to_owned).collect();
        while cells.pop_if(|cell| cell.is_empty()).is_some() {}
        if cells.first().is_some_and(|first| !first.starts_with('#')) {
            rows.push(Row { cells, place });
        }
    }
    Ok(rows)
}
