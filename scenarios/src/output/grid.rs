//! A table of text, and its forms. Each form keeps its cells from being read as markup.

use comfy_table::{CellAlignment, ContentArrangement};
use maud::{Markup, html};

use super::terminal::one_line;
use super::{format, latex, new_table};
use crate::intern;
use crate::results::PointResult;

#[derive(Default)]
pub(crate) struct Grid {
    columns: Vec<Column>,
    /// On a page, these stand in place of the first column.
    keys: Vec<Column>,
}

struct Column {
    title: String,
    holds_figures: bool,
    cells: Vec<String>,
}

impl Grid {
    /// A table whose rows are about these `points`. Text names each by its label, and a page has a
    /// column for the case and for each swept key.
    pub(crate) fn of_points<'a>(points: impl Iterator<Item = &'a PointResult> + Clone) -> Self {
        let mut keys = Self::default();
        keys.names("case", points.clone().map(|point| point.case.clone().unwrap_or_default()));
        let mut swept = Vec::new();
        for key in points.clone().flat_map(|point| point.swept.keys()) {
            intern(&mut swept, key);
        }
        for key in &swept {
            let short = key.rsplit('.').next().unwrap_or_default();
            let is_unique =
                swept.iter().filter(|own| own.ends_with(&format!(".{short}"))).count() < 2;
            let value = |point: &PointResult| point.swept.get(*key).map(format::value);
            let cells = points.clone().map(|point| value(point).unwrap_or_default());
            keys.names(if is_unique { short } else { key }, cells);
        }
        let mut grid = Self::default();
        grid.names("point", points.map(|point| point.label.clone()));
        if !grid.columns.is_empty() {
            grid.keys = keys.columns;
        }
        grid
    }

    /// Adds a column of names, unless it is empty throughout.
    pub(crate) fn names(&mut self, title: &str, cells: impl IntoIterator<Item = String>) {
        self.add(title, false, cells.into_iter().collect());
    }

    /// Adds a column of figures, unless it is empty throughout.
    pub(crate) fn figures(&mut self, title: &str, cells: impl IntoIterator<Item = String>) {
        self.add(title, true, cells.into_iter().collect());
    }

    fn add(&mut self, title: &str, holds_figures: bool, cells: Vec<String>) {
        if cells.iter().any(|cell| !cell.is_empty()) {
            self.columns.push(Column { title: title.to_owned(), holds_figures, cells });
        }
    }

    pub(crate) fn has_figures(&self) -> bool {
        self.columns.iter().any(|column| column.holds_figures)
    }

    /// The header, and then the rows.
    fn lines(&self, escape: impl Fn(&str) -> String) -> impl Iterator<Item = Vec<String>> {
        let height = self.columns.first().map_or(0, |column| column.cells.len());
        (0..=height).map(move |line| {
            let cell = |column: &Column| match line.checked_sub(1) {
                Some(row) => escape(&column.cells[row]),
                None => escape(&column.title),
            };
            self.columns.iter().map(cell).collect()
        })
    }

    fn aligned(&self, escape: impl Fn(&str) -> String) -> String {
        let mut lines = self.lines(escape);
        let mut table = new_table(lines.next().unwrap_or_default());
        table.set_content_arrangement(ContentArrangement::Disabled).add_rows(lines);
        for (shown, column) in table.column_iter_mut().zip(&self.columns) {
            if column.holds_figures {
                shown.set_cell_alignment(CellAlignment::Right);
            }
        }
        table.trim_fmt()
    }

    pub(crate) fn text(&self) -> String {
        self.aligned(one_line)
    }

    pub(crate) fn markdown(&self) -> String {
        self.aligned(markdown)
    }

    /// A `tabular`, which needs no package.
    pub(crate) fn latex(&self) -> String {
        let alignment = self.columns.iter().map(|c| if c.holds_figures { 'r' } else { 'l' });
        let mut lines = self.lines(latex::escape).map(|cells| cells.join(" & ") + " \\\\\n");
        format!(
            "\\begin{{tabular}}{{{}}}\n\\hline\n{}\\hline\n{}\\hline\n\\end{{tabular}}",
            String::from_iter(alignment),
            lines.next().unwrap_or_default(),
            String::from_iter(lines),
        )
    }

    pub(crate) fn html(&self) -> Markup {
        let others = self.columns.iter().skip(self.keys.len().min(1));
        let columns = Vec::from_iter(self.keys.iter().chain(others));
        html! {
            div.scroll { table {
                thead { tr { @for column in &columns {
                    th.figure[column.holds_figures] { (one_line(&column.title)) }
                } } }
                tbody { @for row in 0..columns.first().map_or(0, |column| column.cells.len()) {
                    tr { @for column in &columns {
                        td.figure[column.holds_figures] { (one_line(&column.cells[row])) }
                    } }
                } }
            } }
        }
    }
}

pub(crate) fn markdown(text: &str) -> String {
    let escape = |c: char| ["\\`*_[]<>|&#~$".contains(c).then_some('\\'), Some(c)];
    one_line(text).chars().flat_map(escape).flatten().collect()
}
