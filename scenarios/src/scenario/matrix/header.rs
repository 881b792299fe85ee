//! Which form a table of times has, and the tables that could be read in another way than meant.

use std::collections::BTreeSet;

use super::Layout;
use super::sheet::{Row, Sheet, is_name};
use crate::error::{BadInput, Place, suggest};

pub(super) const FORMS: &str =
    "a matrix is square, with site names on both edges, or has the header src,dst,rtt_ms";

#[derive(Clone, Copy)]
pub(super) enum Form<'a> {
    /// One pair per row, with its source, destination and time in these columns.
    Long([usize; 3]),
    /// The sites are in this header, and in the first column.
    Square(&'a Row),
    /// Square, with nothing but times.
    Nameless,
}

/// The form of `sheet`, and its rows of times.
pub(super) fn read<'a>(
    file: &Place,
    sheet: &'a Sheet,
    layout: &Layout,
) -> Result<(Form<'a>, Vec<&'a Row>), BadInput> {
    let (position, form) = match &layout.columns {
        Some(names) => find_columns(file, sheet, names)?,
        None => find_form(file, sheet)?,
    };
    let header = &sheet.rows[position];
    let label = match form {
        Form::Long([.., time]) => header.cell(time),
        Form::Square(_) => header.cell(0),
        Form::Nameless => "",
    };
    refuse_other_unit(header, label)?;
    refuse_unclear_direction(file, header, label, layout)?;
    if let Form::Nameless = form {
        return Ok((form, sheet.rows[position..].iter().collect()));
    }
    let below = &sheet.rows[position + 1..];
    if let Form::Square(_) = form {
        refuse_shifted_triangle(below)?;
    }
    if let Some(row) = below.iter().find(|row| row.cells.len() > header.cells.len()) {
        let help = "write numbers with a decimal point, and give every column a name";
        return Err(row.place.error("this row has more cells than the header", help));
    }
    Ok((form, below.iter().filter(|row| row.cells != header.cells).collect()))
}

/// Where `row` has the columns with these names. Punctuation does not count: `RTT (ms)`.
fn columns(row: &Row, names: [&str; 3]) -> Option<[usize; 3]> {
    let letters = |text: &str| text.replace(|c: char| !c.is_alphanumeric(), "");
    let column = |name| row.cells.iter().position(|cell| letters(cell) == letters(name));
    Some([column(names[0])?, column(names[1])?, column(names[2])?])
}

fn find_long<'a>(sheet: &Sheet, names: [&str; 3]) -> Option<(usize, Form<'a>)> {
    let mut rows = sheet.rows.iter().enumerate();
    rows.find_map(|(position, row)| Some((position, Form::Long(columns(row, names)?))))
}

fn find_columns<'a>(
    file: &Place,
    sheet: &Sheet,
    names: &[String; 3],
) -> Result<(usize, Form<'a>), BadInput> {
    find_long(sheet, names.each_ref().map(String::as_str)).ok_or_else(|| {
        let Some(header) = sheet.rows.iter().find(|row| row.cells.len() >= 3) else {
            return file.error("the matrix has no header for network.columns to name", FORMS);
        };
        let missing = names.iter().find(|name| !header.cells.contains(name)).unwrap_or(&names[0]);
        let cause = format!("network.columns names `{missing}`, which the header does not have");
        header.place.error(cause, suggest(missing, &header.cells))
    })
}

/// The position of the first row below any titles, and the form that it begins.
fn find_form<'a>(file: &Place, sheet: &'a Sheet) -> Result<(usize, Form<'a>), BadInput> {
    if let Some(long) = find_long(sheet, ["src", "dst", "rtt_ms"]) {
        return Ok(long);
    }
    let rows = &sheet.rows;
    let first = rows.iter().position(|row| row.cells.len() > 1);
    let first = first.ok_or_else(|| file.error("the matrix has no header", FORMS))?;
    refuse_unnamed_columns(&rows[first..])?;
    if is_nameless(&rows[first..])? {
        return Ok((first, Form::Nameless));
    }
    let first_cells = BTreeSet::from_iter(rows.iter().skip(1).map(|row| row.cell(0)));
    let names_rows =
        |row: &Row| row.cells.iter().skip(1).any(|c| !c.is_empty() && first_cells.contains(&**c));
    let position = rows.iter().position(names_rows).unwrap_or(first);
    Ok((position, Form::Square(&rows[position])))
}

/// In a square matrix only the header has names beyond its first cell. In a long one all rows have.
fn refuse_unnamed_columns(rows: &[Row]) -> Result<(), BadInput> {
    let name_in = |row: &Row| row.cells.iter().skip(1).find(|cell| is_name(cell)).cloned();
    let [header, example, ..] = rows else { return Ok(()) };
    let is_long = header.cells.len() >= 3 && rows.iter().all(|row| name_in(row).is_some());
    let Some(name) = name_in(example).filter(|_| is_long) else { return Ok(()) };
    let cause = format!(
        "the header does not say which columns to read, and the matrix is not square: `{name}` at \
        {} is not a time",
        example.place
    );
    let help = format!(
        "set network.columns = [SOURCE, DESTINATION, TIME] to three of {}; or write the header \
        src,dst,rtt_ms",
        header.cells.join(", ")
    );
    Err(header.place.error(cause, help))
}

/// Whether `rows` hold nothing but times. Sites that are numbered on both edges are not times.
fn is_nameless(rows: &[Row]) -> Result<bool, BadInput> {
    if rows.iter().flat_map(|row| &row.cells).any(|cell| is_name(cell)) {
        return Ok(false);
    }
    let (first, has_corner) = (&rows[0], !rows[0].cell(0).is_empty());
    let counts_from = |start: usize| {
        first.cells[1..].iter().zip(start..).all(|(cell, number)| *cell == number.to_string())
    };
    let is_numbered = counts_from(0) || counts_from(1);
    let has_diagonal = rows.iter().enumerate().any(|(k, row)| !row.cell(k).is_empty());
    if !has_corner && (is_numbered || has_diagonal) {
        return Ok(false);
    }
    let help = "put the sites' names in the first row and column, with rtt_ms in the corner";
    if is_numbered && rows.len() > 2 {
        return Err(first.place.error("this row could hold times, or the sites' numbers", help));
    }
    if rows.iter().map(|row| row.cells.len()).max() != Some(rows.len()) {
        return Err(first.place.error("the matrix has no header, and is not square", help));
    }
    Ok(true)
}

fn words(text: &str) -> Vec<&str> {
    text.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).collect()
}

/// `label` is what the header calls the times.
fn refuse_other_unit(header: &Row, label: &str) -> Result<(), BadInput> {
    let is_another_unit = |word: &&str| {
        let unit = word.strip_suffix('s').unwrap_or(word);
        ["ns", "us", "µs", "μs", "s"].contains(word)
            || ["sec", "second", "nsec", "usec", "µsec", "μsec", "micro", "nano"].contains(&unit)
            || ["microsec", "nanosec"].iter().any(|start| word.starts_with(start))
    };
    let Some(unit) = words(label).into_iter().find(is_another_unit) else { return Ok(()) };
    let cause = format!("the header says `{unit}`, but a matrix is in milliseconds");
    let help = "convert it, or write the unit in every cell and not in the header";
    Err(header.place.error(cause, help))
}

/// One-way delays that are taken for round trips halve every result, and look just as plausible. So
/// where the file gives reason to doubt, the scenario has to say which they are.
fn refuse_unclear_direction(
    file: &Place,
    header: &Row,
    label: &str,
    layout: &Layout,
) -> Result<(), BadInput> {
    if layout.one_way.is_some() {
        return Ok(());
    }
    let titles = file.text()[..header.place.span.start].to_lowercase();
    let all = [words(&titles), words(label)].concat();
    let says = |phrase: &[&str]| all.windows(phrase.len()).any(|own| own == phrase);
    let says_one_way = says(&["one", "way"]) || says(&["oneway"]) || says(&["owd"]);
    let says_round_trip = says(&["rtt"]) || says(&["round"]) || says(&["roundtrip"]);
    let names_direction = words(label) == ["from", "to"];
    let cause = if says_one_way {
        "the file says that it holds one-way delays, and not round trips"
    } else if names_direction && !says_round_trip {
        "the header names a direction, and does not say whether the times are one-way delays or \
        round trips"
    } else {
        return Ok(());
    };
    let help = "set network.one_way = true for one-way delays, or false for round trips";
    Err(header.place.error(cause, help))
}

fn refuse_shifted_triangle(rows: &[Row]) -> Result<(), BadInput> {
    let shrinks = rows.len() > 1
        && rows.windows(2).all(|pair| pair[0].cells.len() == pair[1].cells.len() + 1);
    let starts_at_the_left = rows.iter().all(|row| !row.cell(1).is_empty() || row.cells.len() == 1);
    if shrinks && starts_at_the_left && rows[rows.len() - 1].cells.len() <= 2 {
        let cause = "each row is one cell shorter than the last, so its columns are unclear";
        let help = "begin each row of an upper triangle with empty cells, so that its values are \
            under their sites";
        return Err(rows[1].place.error(cause, help));
    }
    Ok(())
}
