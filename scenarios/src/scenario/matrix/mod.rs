//! Round trips between named sites, from a file in milliseconds.

mod header;
mod sheet;

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use uclab_netsim::Nanos;

use self::header::{FORMS, Form};
use self::sheet::{Row, Sheet};
use crate::error::{BadInput, Place};

/// What the scenario says about its matrix.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Layout {
    /// `network.one_way`
    pub(super) one_way: Option<bool>,
    /// `network.columns`, in lower case.
    pub(super) columns: Option<[String; 3]>,
}

pub(super) struct Matrix {
    name: String,
    sites: BTreeSet<String>,
    round_trips: BTreeMap<(String, String), Nanos>,
}

/// The times that a file gives for each ordered pair of sites.
#[derive(Default)]
struct Readings {
    sites: BTreeSet<String>,
    times: BTreeMap<(String, String), Vec<Nanos>>,
    /// Whether a pair may have several different ones.
    takes_repeats: bool,
}

impl Readings {
    fn add(&mut self, [from, to]: [&str; 2], time: Nanos, place: &Place) -> Result<(), BadInput> {
        if from.is_empty() || to.is_empty() {
            return Err(place.error("a time in this row has no site's name", FORMS));
        }
        self.sites.extend([from.to_owned(), to.to_owned()]);
        // This is how tools mark a pair that they could not measure.
        if time == 0 && from != to {
            return Ok(());
        }
        let times = self.times.entry((from.to_owned(), to.to_owned())).or_default();
        if !self.takes_repeats && times.first().is_some_and(|&earlier| earlier != time) {
            let cause = format!("`{from}` to `{to}` already has another round trip");
            let help = "give each direction once; or for the median of a long matrix's repeated \
                pairs, name its columns with network.columns";
            return Err(place.error(cause, help));
        }
        times.push(time);
        Ok(())
    }

    fn of_sheet(file: &Place, layout: &Layout) -> Result<Self, BadInput> {
        let sheet = Sheet::read(file)?;
        let (form, rows) = header::read(file, &sheet, layout)?;
        let mut readings = Self { takes_repeats: layout.columns.is_some(), ..Self::default() };
        let mut add =
            |sites: [&str; 2], cell: &str, row: &Row| match sheet.time(cell, &row.place)? {
                Some(time) => readings.add(sites, time, &row.place),
                None => Ok(()),
            };
        for (number, row) in (1u32..).zip(rows) {
            match form {
                Form::Long([from, to, time]) => {
                    add([row.cell(from), row.cell(to)], row.cell(time), row)?;
                }
                Form::Square(header) => {
                    for (column, cell) in row.cells.iter().enumerate().skip(1) {
                        add([row.cell(0), header.cell(column)], cell, row)?;
                    }
                }
                Form::Nameless => {
                    for (column, cell) in (1u32..).zip(&row.cells) {
                        add([&number.to_string(), &column.to_string()], cell, row)?;
                    }
                }
            }
        }
        Ok(readings)
    }

    /// The form that cloudping publishes.
    fn of_json(file: &Place) -> Result<Self, BadInput> {
        #[derive(Deserialize)]
        struct Table {
            data: BTreeMap<String, BTreeMap<String, Option<f64>>>,
        }
        let help =
            r#"a JSON matrix is {"data": {"SITE": {"SITE": 79.5, ...}, ...}}, in milliseconds"#;
        let table: Table =
            serde_json::from_str(file.text()).map_err(|error| file.error(error, help))?;
        let mut readings = Self::default();
        for (from, row) in table.data {
            for (to, milliseconds) in row.into_iter().filter_map(|(to, time)| Some((to, time?))) {
                let refusal = || file.error(format!("{milliseconds} is not a time"), help);
                let time = sheet::from_milliseconds(milliseconds).ok_or_else(refusal)?;
                readings.add([&from.to_lowercase(), &to.to_lowercase()], time, file)?;
            }
        }
        Ok(readings)
    }
}

fn median(mut times: Vec<Nanos>) -> Nanos {
    times.sort_unstable();
    times[(times.len() - 1) / 2].midpoint(times[times.len() / 2])
}

/// Whether the file at `path` is to be read as JSON, and not as a table.
pub(super) fn is_json(path: &str) -> bool {
    path.to_lowercase().ends_with(".json")
}

impl Matrix {
    pub(super) fn new(name: &str) -> Self {
        Self { name: name.to_owned(), sites: BTreeSet::new(), round_trips: BTreeMap::new() }
    }

    pub(super) fn parse(file: &Place, layout: &Layout) -> Result<Self, BadInput> {
        let name = file.source.name();
        let Readings { sites, times, .. } = match (is_json(name), &layout.columns) {
            (false, _) => Readings::of_sheet(file, layout)?,
            (true, None) => Readings::of_json(file)?,
            (true, Some(_)) => {
                return Err(file.error("a JSON matrix has no columns", "remove network.columns"));
            }
        };
        if sites.is_empty() {
            return Err(file.error("the matrix has no round trips", FORMS));
        }
        // A message takes half of its direction's round trip, so each direction keeps its delay.
        let trips = if layout.one_way == Some(true) { 2 } else { 1 };
        let round_trips = times.into_iter().map(|(pair, times)| (pair, trips * median(times)));
        Ok(Self { name: name.to_owned(), sites, round_trips: round_trips.collect() })
    }

    pub(super) fn insert(&mut self, from: &str, to: &str, round_trip: Nanos) {
        self.sites.extend([from.to_owned(), to.to_owned()]);
        self.round_trips.insert((from.to_owned(), to.to_owned()), round_trip);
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
