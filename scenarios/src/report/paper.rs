//! All figures of a scenario in one folder, ready for a paper.

use std::collections::BTreeSet;
use std::path::Path;

use super::file::{self, Format};
use super::{Figure, pgfplots, plot, tabulate};
use crate::error::{BadInput, Error};
use crate::output::latex::escape;
use crate::output::terminal::one_line;
use crate::results::Results;
use crate::results::request::{Font, Print, is_figure_name};

/// In points. A wider figure spans both columns.
const WIDEST_IN_COLUMN: f64 = 360.0;

/// The `figure` environment around `body`, with the method in its caption.
pub(super) fn float(figure: &Figure, print: Print, name: Option<&str>, body: &str) -> String {
    let environment = if print.width() > WIDEST_IN_COLUMN { "figure*" } else { "figure" };
    let title = escape(figure.title.trim_end_matches('.'));
    let label =
        name.filter(|name| is_figure_name(name)).map(|name| format!("\\label{{fig:{name}}}\n"));
    format!(
        "\\begin{{{environment}}}[tbp]\n\\centering\n{body}\\caption{{{title}. {{\\footnotesize {}}}}}\n{}\\end{{{environment}}}\n",
        escape(&figure.method()),
        label.unwrap_or_default(),
    )
}

/// A document with two columns of 240 points.
fn document(preamble: &str, font: Font, inputs: impl Iterator<Item = String>) -> String {
    let font = match font {
        Font::Times => r"\usepackage{mathptmx}",
        Font::ComputerModern => "% Computer Modern is the default.",
        Font::Libertine => r"\usepackage{libertine}",
    };
    let inputs = String::from_iter(inputs.map(|name| format!("\\input{{{name}}}\n")));
    format!(
        "\\documentclass[twocolumn]{{article}}\n\
         \\usepackage[textwidth=504pt, columnsep=24pt, textheight=9in]{{geometry}}\n\
         {font}\n{preamble}\n\\extrafloats{{200}}\n\\begin{{document}}\n{inputs}\\end{{document}}\n"
    )
}

/// Saves each figure as a PDF with its caption, as pgfplots code and as CSV. Returns why some cannot
/// be drawn.
pub(crate) fn save_all(
    results: &Results,
    print: Print,
    folder: &Path,
) -> Result<Vec<BadInput>, Error> {
    let (mut names, mut taken, mut failures) = (Vec::new(), BTreeSet::new(), Vec::new());
    let save =
        |name: String, format, contents: &[u8]| file::save(&folder.join(name), format, contents);
    for named in &results.figures {
        // Results are a file too, and must not choose where else to write.
        let stem = if is_figure_name(&named.name) { &named.name } else { "figure" };
        // Two scenarios may each have a figure of one name.
        let mut free = (1..).map(|k| if k == 1 { stem.to_owned() } else { format!("{stem}-{k}") });
        let name = free.find(|name| taken.insert(name.clone())).unwrap_or_default();
        let figure = match Figure::named(results, named) {
            Ok(figure) => figure,
            Err(failure) => {
                failures.push(failure);
                continue;
            }
        };
        for idle in figure.idle_names() {
            eprintln!("warning: nothing in the figure `{name}` is called `{}`", one_line(idle));
        }
        let print = print.or(named.print);
        let graphic = format!("\\includegraphics[width=\\linewidth]{{{name}.pdf}}\n");
        let code = pgfplots::figure(&figure, print, Some(&name));
        save(format!("{name}.pdf"), Format::Pdf, &plot::pdf(&figure, print))?;
        save(
            format!("{name}.tex"),
            Format::Latex,
            float(&figure, print, Some(&name), &graphic).as_bytes(),
        )?;
        save(format!("{name}.pgf"), Format::Pgfplots, code.as_bytes())?;
        save(format!("{name}.csv"), Format::Csv, tabulate::csv(&figure).as_bytes())?;
        names.push(name);
    }
    let font =
        print.font.or(results.figures.first().and_then(|own| own.print.font)).unwrap_or_default();
    for (file, preamble, extension) in [
        ("all.tex", r"\usepackage{graphicx}", "tex"),
        ("all.pgfplots.tex", pgfplots::PREAMBLE, "pgf"),
    ] {
        let inputs = names.iter().map(|name| format!("{name}.{extension}"));
        save(file.to_owned(), Format::Latex, document(preamble, font, inputs).as_bytes())?;
    }
    Ok(failures)
}
