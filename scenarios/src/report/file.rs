//! A report as a file. It replaces nothing but an earlier report that nobody has changed.

use std::fs;
use std::path::Path;

use super::drawing::pdf;
use super::tabulate::CSV_START;
use crate::error::{BadInput, Error};
use crate::folder::write_whole;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(crate) enum Format {
    Html,
    Svg,
    Pdf,
    Pgfplots,
    Csv,
    Latex,
    Markdown,
}

impl Format {
    /// The format that the extension of `path` names.
    pub(crate) fn of_path(path: &Path) -> Option<Self> {
        match &*path.extension()?.to_str()?.to_lowercase() {
            "html" | "htm" => Some(Self::Html),
            "svg" => Some(Self::Svg),
            "pdf" => Some(Self::Pdf),
            "pgf" | "tikz" => Some(Self::Pgfplots),
            "csv" => Some(Self::Csv),
            "tex" => Some(Self::Latex),
            "md" | "markdown" => Some(Self::Markdown),
            _ => None,
        }
    }

    /// The comment that ends a file with these `contents`, by which it is known again. CSV has no
    /// comments, and a PDF must end with its own.
    fn last_line(self, contents: &[u8]) -> String {
        let hash = &blake3::hash(contents).to_hex()[..16];
        match self {
            Self::Html | Self::Svg | Self::Markdown => format!("<!-- uclab report {hash} -->\n"),
            Self::Latex | Self::Pgfplots => format!("% uclab report {hash}\n"),
            Self::Csv | Self::Pdf => String::new(),
        }
    }
}

fn is_untouched_report(contents: &str) -> bool {
    let last_line_start = contents.trim_end().rfind('\n').map_or(0, |position| position + 1);
    let (text, last_line) = contents.split_at(last_line_start);
    // The pages of version 0.1 have no such line, and stand in the folders that it has stored.
    let is_first_versions_page =
        contents.contains("<footer>uclab 0.1.") && contents.ends_with("</footer></body></html>\n");
    contents.is_empty()
        || contents.starts_with(CSV_START)
        || is_first_versions_page
        || [Format::Html, Format::Latex]
            .iter()
            .any(|format| format.last_line(text.as_bytes()) == last_line)
}

pub(crate) fn save(path: &Path, format: Format, contents: &[u8]) -> Result<(), Error> {
    let is_untouched = |old: Vec<u8>| {
        pdf::is_untouched(&old) || str::from_utf8(&old).is_ok_and(is_untouched_report)
    };
    if path.exists() && !(path.is_file() && fs::read(path).is_ok_and(is_untouched)) {
        let cause = format!("{} exists, and is not a report as uclab wrote it", path.display());
        return Err(BadInput::new(cause, "choose another file with --out, or remove it").into());
    }
    write_whole(path, |file| {
        file.write_all(contents)?;
        file.write_all(format.last_line(contents).as_bytes())
    })
}
