use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use super::Completion;
use crate::error::{BadInput, Error, suggest};
use crate::folder::read_results;
use crate::report::file::{self, Format};
use crate::report::{Figure, diagram, page, paper, pgfplots, plot, tabulate};
use crate::results::Results;
use crate::results::request::{Print, Request};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A folder that `uclab run --out` wrote, or a file that `--json` printed
    #[arg(value_name = "DIR")]
    results: PathBuf,
    #[command(flatten)]
    request: Request,
    #[command(flatten)]
    print: Print,
    /// Make the scenario's [[figure]] of this name
    #[arg(long, value_name = "NAME")]
    figure: Option<String>,
    /// Make all of the scenario's figures in this folder, with LaTeX documents that show them
    #[arg(long, value_name = "DIR", conflicts_with_all = ["figure", "diagram", "format", "out"])]
    figures: Option<PathBuf>,
    /// Draw the messages of a traced run, with what the adversary did. --where chooses the point
    #[arg(long, conflicts_with = "figure")]
    diagram: bool,
    /// The whole page, or one figure or table [default: by --out's extension; else html, or svg if a figure is described]
    #[arg(long, ignore_case = true)]
    format: Option<Format>,
    /// Where to write it [default: report.html in DIR for the page, else standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

pub(crate) fn execute(args: &Args, out: &mut dyn Write) -> Result<Completion, Error> {
    let results = read_results(&args.results)?;
    let is_described = args.request != Request::default();
    if is_described && (args.figure.is_some() || args.figures.is_some()) {
        let help = "change its [[figure]] and repeat `uclab run`, which resumes";
        return Err(BadInput::new("a scenario's figure takes no other description", help).into());
    }
    if let Some(folder) = &args.figures {
        return save_figures(&results, args.print, folder, out);
    }
    let is_one = is_described || args.figure.is_some() || args.diagram;
    let format = choose_format(args)?.unwrap_or(if is_one { Format::Svg } else { Format::Html });
    refuse_idle_print(args.print, format)?;
    let contents = match format {
        _ if args.diagram => draw_diagram(args, &results, format)?,
        Format::Html if !is_one => page::render(&results, None).into(),
        _ => render_figure(args, &results, format)?,
    };
    let beside = match args.results.is_dir() {
        true => args.results.join("report.html"),
        false => args.results.with_extension("html"),
    };
    match args.out.clone().or((format == Format::Html).then_some(beside)) {
        Some(path) => {
            file::save(&path, format, &contents)?;
            writeln!(out, "{}", path.display())?;
        }
        None if format != Format::Pdf => out.write_all(&contents)?,
        None if io::stdout().is_terminal() => {
            return Err(BadInput::new("a terminal cannot show a PDF", "add --out FILE.pdf").into());
        }
        // `out` takes text alone.
        None => io::stdout().write_all(&contents)?,
    }
    Ok(Completion::Held)
}

fn save_figures(
    results: &Results,
    print: Print,
    folder: &Path,
    out: &mut dyn Write,
) -> Result<Completion, Error> {
    if results.figures.is_empty() {
        let help = "add [[figure]] to the scenario and repeat `uclab run`, which resumes";
        return Err(BadInput::new("the results describe no figure", help).into());
    }
    if let Some(failure) = paper::save_all(results, print, folder)?.into_iter().next() {
        return Err(failure.into());
    }
    writeln!(out, "{}", folder.display())?;
    Ok(Completion::Held)
}

fn render_figure(args: &Args, results: &Results, format: Format) -> Result<Vec<u8>, BadInput> {
    let (figure, print) = match &args.figure {
        Some(name) => {
            let named = results.figures.iter().find(|own| own.name.eq_ignore_ascii_case(name));
            let named = named.ok_or_else(|| {
                let help = suggest(name, results.figures.iter().map(|own| &own.name));
                BadInput::new(format!("the results describe no figure `{name}`"), help)
            })?;
            (Figure::named(results, named)?, args.print.or(named.print))
        }
        None => (Figure::new(&results.points, &results.provenance, &args.request)?, args.print),
    };
    Ok(match format {
        Format::Html => page::render(results, Some(figure)).into(),
        Format::Svg => plot::svg(&figure).into(),
        Format::Pdf => plot::pdf(&figure, print),
        Format::Pgfplots => pgfplots::figure(&figure, print, args.figure.as_deref()).into(),
        Format::Csv => tabulate::csv(&figure).into(),
        Format::Latex => tabulate::latex(&figure).into(),
        Format::Markdown => tabulate::markdown(&figure).into(),
    })
}

fn draw_diagram(args: &Args, results: &Results, format: Format) -> Result<Vec<u8>, BadInput> {
    let conditions = args.request.conditions.clone();
    if args.request != (Request { conditions, ..Request::default() }) {
        return Err(BadInput::new("a diagram has no axes or series", "use --where alone"));
    }
    let story = diagram::choose(&results.points, &args.request.conditions)?;
    match format {
        Format::Svg => Ok(diagram::svg(&story).into()),
        Format::Pdf => Ok(diagram::pdf(&story, args.print)),
        _ => Err(BadInput::new("a diagram has no such format", "choose svg or pdf")),
    }
}

fn refuse_idle_print(print: Print, format: Format) -> Result<(), BadInput> {
    let idle = match format {
        Format::Pdf => None,
        Format::Pgfplots => print.font.map(|_| "--font"),
        _ => print.font.map(|_| "--font").or(print.width.map(|_| "--width")),
    };
    let refusal = |flag| BadInput::new(format!("{flag} has no effect on this format"), "remove it");
    idle.map_or(Ok(()), |flag| Err(refusal(flag)))
}

/// The format that `--format` or the extension of `--out` asks for.
fn choose_format(args: &Args) -> Result<Option<Format>, BadInput> {
    let Some(path) = &args.out else { return Ok(args.format) };
    match (args.format, Format::of_path(path)) {
        (Some(Format::Pgfplots), Some(Format::Latex)) => Ok(args.format),
        (Some(asked), Some(named)) if asked != named => Err(BadInput::new(
            format!("the extension of {} names another format than --format", path.display()),
            "leave out --format, or change the extension",
        )),
        (None, None) => Err(BadInput::new(
            format!("the extension of {} names no format", path.display()),
            "end it in .html, .svg, .pdf, .pgf, .csv, .tex or .md, or add --format",
        )),
        (asked, named) => Ok(asked.or(named)),
    }
}
