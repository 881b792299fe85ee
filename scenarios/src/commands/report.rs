use std::io::Write;
use std::path::PathBuf;

use super::Verdict;
use crate::error::Error;
use crate::folder::{read_results, write_whole};
use crate::report::{Figure, Request, page, plot, tabulate};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Html,
    Svg,
    Csv,
    Latex,
    Markdown,
}

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A folder that `uclab run --out` wrote, or a file that `--json` printed
    #[arg(value_name = "DIR")]
    results: PathBuf,
    #[command(flatten)]
    request: Request,
    /// The whole page, or one figure or table [default: html, or svg if a figure is described]
    #[arg(long, ignore_case = true)]
    format: Option<Format>,
    /// Where to write it [default: report.html in DIR for the page, else standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

pub(crate) fn execute(args: &Args, out: &mut dyn Write) -> Result<Verdict, Error> {
    let results = read_results(&args.results)?;
    let described = args.request != Request::default();
    let format = args.format.unwrap_or(if described { Format::Svg } else { Format::Html });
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
            write_whole(&path, |file| file.write_all(text.as_bytes()))?;
            writeln!(out, "{}", path.display())?;
        }
        None => out.write_all(text.as_bytes())?,
    }
    Ok(Verdict::Held)
}
