//! What a figure is asked to show, on the command line or in a scenario's `[[figure]]`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// In points. A column of the IEEE's, the ACM's and USENIX's templates is 240 to 252 wide.
const COLUMN: f64 = 240.0;
const PAGE: f64 = 504.0;
const WIDTHS: [f64; 2] = [170.0, 850.0];

#[derive(Clone, Copy, PartialEq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Spacing {
    Linear,
    Log,
}

/// What the bars of a breakdown consist of.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Stack {
    Phase,
    Step,
    Path,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Font {
    #[default]
    Times,
    ComputerModern,
    Libertine,
}

/// All that is left out is chosen from the results.
#[derive(Clone, Default, PartialEq, clap::Args, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Request {
    /// The key along the x axis, such as params.t or t; or `case` or `party`; or `time` or `site` within a workload; or `requests`, for the total cost of so many
    #[arg(long, value_name = "KEY")]
    pub(crate) x: Option<String>,
    /// latency (the default), rounds, messages, bytes, sent-bytes, received-bytes.PARTY, cpu, total-cpu, stored-bytes, spans.NAME, path.PART; of a workload p50, p99 (the default), throughput, sites.SITE.p99 and more
    #[arg(long, value_name = "METRIC")]
    pub(crate) y: Option<String>,
    /// The keys that get one line per value. Any other key that varies gets one panel per value
    #[arg(long, value_name = "KEY,...", value_delimiter = ',')]
    pub(crate) series: Vec<String>,
    /// The phase; or `total`, or a list such as setup,expand, for their sum [default: the last]
    #[arg(long, value_name = "NAME")]
    pub(crate) phase: Option<String>,
    /// Keep only the points with this value, or with one of several, as in t=2|3
    #[arg(long = "where", value_name = "KEY=VALUE")]
    #[serde(rename = "where")]
    pub(crate) conditions: Vec<String>,
    /// [default: log if the values are spread so]
    #[arg(long, value_name = "SCALE")]
    pub(crate) x_scale: Option<Spacing>,
    /// [default: log if the values are spread so]
    #[arg(long, value_name = "SCALE")]
    pub(crate) y_scale: Option<Spacing>,
    /// Split each value into its phases, its steps, or the parts of its critical path
    #[arg(long, value_name = "PARTS")]
    pub(crate) stack: Option<Stack>,
    /// Divide each value by that of the point with this value, as in protocol=dkl23
    #[arg(long, value_name = "KEY=VALUE")]
    pub(crate) baseline: Option<String>,
    #[arg(skip)]
    pub(crate) title: Option<String>,
    #[arg(skip)]
    pub(crate) x_label: Option<String>,
    #[arg(skip)]
    pub(crate) y_label: Option<String>,
    /// What to call keys and values, by their names in lower case.
    #[arg(skip)]
    pub(crate) labels: BTreeMap<String, String>,
    /// The values whose series, panels and bars come first.
    #[arg(skip)]
    pub(crate) order: Vec<String>,
    #[arg(skip)]
    pub(crate) published: Vec<Published>,
}

/// Other people's figures, to stand beside the measured ones.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Published {
    pub(crate) source: String,
    /// The conditions that a measured point meets whose panel and colour they share.
    pub(crate) beside: Vec<String>,
    /// In the metric's own unit, by the value along x.
    pub(crate) values: Vec<(String, u64)>,
}

/// How a figure is set in a paper.
#[derive(Clone, Copy, Default, PartialEq, clap::Args, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Print {
    /// The font of a PDF [default: times]
    #[arg(long)]
    pub(crate) font: Option<Font>,
    /// The width in print: column (the default), page, or a length such as 12.2cm
    #[arg(long, value_parser = parse_width)]
    pub(crate) width: Option<f64>,
}

impl Print {
    /// In points.
    pub(crate) fn width(self) -> f64 {
        self.width.unwrap_or(COLUMN).clamp(WIDTHS[0], WIDTHS[1])
    }

    /// With what `lower` says wherever this says nothing.
    pub(crate) fn or(self, lower: Self) -> Self {
        Self { font: self.font.or(lower.font), width: self.width.or(lower.width) }
    }
}

/// The width that `text` gives, in points.
pub(crate) fn parse_width(text: &str) -> Result<f64, String> {
    let text = text.trim().to_lowercase();
    let in_unit = |(unit, points): (&str, f64)| {
        Some(text.strip_suffix(unit)?.trim().parse::<f64>().ok()? * points)
    };
    let units = [("cm", 72.0 / 2.54), ("mm", 7.2 / 2.54), ("in", 72.0), ("pt", 1.0)];
    let width = match &*text {
        "column" => Some(COLUMN),
        "page" => Some(PAGE),
        _ => units.into_iter().find_map(in_unit),
    };
    let help = "give column, page, or a length from 6cm to 29cm, in cm, mm, in or pt";
    width.filter(|width| (WIDTHS[0]..=WIDTHS[1]).contains(width)).ok_or_else(|| help.to_owned())
}

/// A scenario's `[[figure]]`.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct NamedFigure {
    pub(crate) name: String,
    /// The scenario whose points it shows.
    pub(crate) file: String,
    #[serde(flatten)]
    pub(crate) request: Request,
    #[serde(flatten)]
    pub(crate) print: Print,
}

/// Whether `name` is safe as the name of a file, and in LaTeX.
pub(crate) fn is_figure_name(name: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    (1..=64).contains(&name.len())
        && name.chars().all(is_plain)
        && !name.starts_with('-')
        && name != "all"
}
