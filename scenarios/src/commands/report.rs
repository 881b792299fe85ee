use std::io::Write;
use std::path::PathBuf;

use super::Completion;
use crate::error::{BadInput, Error};
use crate::folder::read_results;
use crate::report::file::{self, Format};
use crate::report::{Figure, Request, page, plot, tabulate};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A folder that `uclab run --out` wrote, or a file that `--json` printed
    #[arg(value_name = "DIR")]
    results: PathBuf,
    #[command(flatten)]
    request: Request,
    /// The whole page, or one figure or table [default: by --out's extension; else html, or svg if a figure is described]
    #[arg(long, ignore_case = true)]
    format: Option<Format>,
    /// Where to write it [default: report.html in DIR for the page, else standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

pub(crate) fn execute(args: &Args, out: &mut dyn Write) -> Result<Completion, Error> {
    let results = read_results(&args.results)?;
    let described = args.request != Request::default();
    let format = choose_format(args)?.unwrap_or(if described { Format::Svg } else { Format::Html });
    let figure = || Figure::new(&results.points, &results.provenance, &args.request);
    let text = match format {
        Format::Html => page::render(&results, described.then(figure).transpose()?),
        Format::Svg => plot::standalone(&figure()?),
        Format::Csv => tabulate::csv(&figure()?),
        Format::Latex => tabulate::latex(&figure()?),
        Format::Markdown => tabulate::markdown(&figure()?),
    };
    let beside = match args.results.is_dir() {
        true => args.results.join("report.html"),
        false => args.results.with_extension("html"),
    };
    match args.out.clone().or((format == Format::Html).then_some(beside)) {
        Some(path) => {
            file::save(&path, format, &text)?;
            writeln!(out, "{}", path.display())?;
        }
        None => out.write_all(text.as_bytes())?,
    }
    Ok(Completion::Held)
}

/// The format that `--format` or the extension of `--out` asks for.
fn choose_format(args: &Args) -> Result<Option<Format>, BadInput> {
    let Some(path) = &args.out else { return Ok(args.format) };
    match (args.format, Format::of_path(path)) {
        (Some(asked), Some(named)) if asked != named => Err(BadInput::new(
            format!("the extension of {} names another format than --format", path.display()),
            "leave out --format, or change the extension",
        )),
        (None, None) => Err(BadInput::new(
            format!("the extension of {} names no format", path.display()),
            "end it in .html, .svg, .csv, .tex or .md, or add --format",
        )),
        (asked, named) => Ok(asked.or(named)),
    }
}
