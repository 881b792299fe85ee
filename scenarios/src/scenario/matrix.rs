//! Round trips between named sites, from a CSV file in milliseconds: square, with the sites on both
//! edges, or long, with the columns `src`, `dst` and `rtt_ms`.

use std::collections::{BTreeMap, BTreeSet};

use uclab_netsim::Nanos;

use super::sheet::{Row, Sheet};
use crate::error::{BadInput, Place};

const FORMS: &str =
    "a matrix is square, with site names on both edges, or has the header src,dst,rtt_ms";

pub(super) struct Matrix {
    name: String,
    sites: BTreeSet<String>,
    round_trips: BTreeMap<(String, String), Nanos>,
}

/// The columns of a long matrix, if `row` is its header. Punctuation does not count: `RTT (ms)`.
fn long_columns(row: &Row) -> Option<[usize; 3]> {
    let letters = |cell: &String| cell.replace(|c: char| !c.is_alphanumeric(), "");
    let column = |name| row.cells.iter().position(|cell| letters(cell) == name);
    Some([column("src")?, column("dst")?, column("rttms")?])
}

/// The header's position below any titles: it names the long form's columns, or a later row.
fn find_header(rows: &[Row]) -> Option<usize> {
    let first_cells = BTreeSet::from_iter(rows.iter().skip(1).map(|row| row.cell(0)));
    let names_rows =
        |row: &Row| row.cells.iter().skip(1).any(|c| !c.is_empty() && first_cells.contains(&**c));
    let square =
        || rows.iter().position(names_rows).or(rows.iter().position(|row| row.cells.len() > 1));
    rows.iter().position(|row| long_columns(row).is_some()).or_else(square)
}

/// Refuses a square matrix that could be read in another way than it was meant.
fn refuse_ambiguous(header: &Row, rows: &[Row]) -> Result<(), BadInput> {
    let mut words = header.cell(0).split(|c: char| !c.is_alphabetic());
    let is_another_unit = |word: &&str| {
        let unit = word.strip_suffix('s').unwrap_or(word);
        ["ns", "us", "µs", "μs", "s"].contains(word)
            || ["sec", "second", "nsec", "usec", "µsec", "μsec", "micro", "nano"].contains(&unit)
            || ["microsec", "nanosec"].iter().any(|start| word.starts_with(start))
    };
    if let Some(unit) = words.find(is_another_unit) {
        let cause = format!("the header says `{unit}`, but a matrix is in milliseconds");
        return Err(header
            .place
            .error(cause, "convert it, or write the unit in every cell and not in the header"));
    }
    let shrinks = rows.len() > 1
        && rows.windows(2).all(|pair| pair[0].cells.len() == pair[1].cells.len() + 1);
    if shrinks
        && rows.iter().all(|row| !row.cell(1).is_empty() || row.cells.len() == 1)
        && rows[rows.len() - 1].cells.len() <= 2
    {
        let help = "begin each row of an upper triangle with empty cells, so that its values are under their sites";
        return Err(rows[1].place.error(
            "each row is one cell shorter than the last, so its columns are unclear",
            help,
        ));
    }
    Ok(())
}

impl Matrix {
    pub(super) fn new(name: &str) -> Self {
        Self { name: name.to_owned(), sites: BTreeSet::new(), round_trips: BTreeMap::new() }
    }

    pub(super) fn parse(file: &Place) -> Result<Self, BadInput> {
        let sheet = Sheet::read(file)?;
        let position = find_header(&sheet.rows)
            .ok_or_else(|| file.error("the matrix has no header", FORMS))?;
        let (header, rows) = (&sheet.rows[position], &sheet.rows[position + 1..]);
        let long = long_columns(header);
        if long.is_none() {
            refuse_ambiguous(header, rows)?;
        }
        let mut matrix = Self::new(file.source.name());
        for row in rows.iter().filter(|row| row.cells != header.cells) {
            if row.cells.len() > header.cells.len() {
                let help = "write numbers with a decimal point, and give every column a name";
                return Err(row.place.error("this row has more cells than the header", help));
            }
            let mut add = |from, to, cell| match sheet.time(cell, &row.place)? {
                Some(time) => matrix.add(from, to, time, &row.place),
                None => Ok(()),
            };
            match long {
                Some([from, to, rtt]) => add(row.cell(from), row.cell(to), row.cell(rtt))?,
                None => (1..row.cells.len())
                    .try_for_each(|k| add(row.cell(0), header.cell(k), row.cell(k)))?,
            }
        }
        if matrix.round_trips.is_empty() {
            return Err(header.place.error("the matrix has no round trips", FORMS));
        }
        Ok(matrix)
    }

    fn add(&mut self, from: &str, to: &str, time: Nanos, place: &Place) -> Result<(), BadInput> {
        if from.is_empty() || to.is_empty() {
            return Err(place.error("a time in this row has no site's name", FORMS));
        }
        match self.insert(from, to, time) {
            Some(earlier) if earlier != time => {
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
