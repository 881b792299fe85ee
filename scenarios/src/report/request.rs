//! What a figure is asked to show, and the choices that fill in the rest.

use std::collections::BTreeMap;

use super::dimension::Dimension;
use crate::error::{BadInput, suggest};
use crate::output::format;
use crate::results::metric::Metric;
use crate::results::{PointResult, choice};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(crate) enum Spacing {
    Linear,
    Log,
}

/// What a figure is to show. All that is left out is chosen from the results.
#[derive(Clone, Default, PartialEq, clap::Args)]
pub(crate) struct Request {
    /// The key along the x axis, such as params.t or t; or `case` or `party`; or `time` or `site` within a workload
    #[arg(long, value_name = "KEY")]
    pub(super) x: Option<String>,
    /// latency (the default), rounds, messages, bytes, sent-bytes, received-bytes.PARTY, cpu, total-cpu, stored-bytes, spans.NAME, path.PART; of a workload p50, p99 (the default), throughput, sites.SITE.p99 and more
    #[arg(long, value_name = "METRIC")]
    pub(super) y: Option<String>,
    /// The keys that get one line per value. Any other key that varies gets one panel per value
    #[arg(long, value_name = "KEY,...", value_delimiter = ',')]
    pub(super) series: Vec<String>,
    /// The phase [default: the last]
    #[arg(long, value_name = "NAME")]
    pub(super) phase: Option<String>,
    /// Keep only the points with this value
    #[arg(long = "where", value_name = "KEY=VALUE")]
    pub(super) conditions: Vec<String>,
    /// [default: log if the values are spread so]
    #[arg(long, value_name = "SCALE")]
    pub(super) x_scale: Option<Spacing>,
    /// [default: log if the values are spread so]
    #[arg(long, value_name = "SCALE")]
    pub(super) y_scale: Option<Spacing>,
}

pub(super) fn label(dimensions: &[Dimension], point: &PointResult) -> String {
    format::list(dimensions.iter().filter_map(|dimension| dimension.label(point)))
}

pub(super) fn select<'a>(
    all: &[&'a PointResult],
    conditions: &[String],
) -> Result<Vec<&'a PointResult>, BadInput> {
    let mut points = all.to_vec();
    for condition in conditions {
        let malformed =
            || BadInput::new(format!("--where {condition} has no value"), "write KEY=VALUE");
        let (key, value) = condition.split_once('=').ok_or_else(malformed)?;
        let dimension = Dimension::named(key, all)?;
        let help = suggest(value, dimension.values(&points).into_iter().flatten());
        points.retain(|point| dimension.equals(point, value.trim()));
        if points.is_empty() {
            return Err(BadInput::new(format!("no point has {condition}"), help));
        }
    }
    Ok(points)
}

pub(super) fn choose_phase(
    points: &[&PointResult],
    name: Option<&str>,
    metric: Option<&str>,
) -> Result<String, BadInput> {
    let known = choice::phase_names(points);
    let found = match name {
        Some(name) => known.iter().copied().find(|known| known.eq_ignore_ascii_case(name)),
        None => {
            let metric = metric.and_then(|name| find_metric(points, name));
            choice::default_phase(points, &metric.unwrap_or_else(Metric::latency))
        }
    };
    let name = name.unwrap_or_default();
    let refusal =
        || BadInput::new(format!("the results have no phase `{name}`"), suggest(name, &known));
    found.map(str::to_owned).ok_or_else(refusal)
}

/// A span may also be called by its name alone.
fn find_metric(points: &[&PointResult], name: &str) -> Option<Metric> {
    let spans = || Metric::spans(points.iter().flat_map(|point| point.phases()));
    Metric::named(&name.to_lowercase())
        .or_else(|| spans().into_iter().find(|own| own.is_called(name)))
}

pub(super) fn choose_metric(
    points: &[&PointResult],
    phase: &str,
    name: Option<&str>,
) -> Result<Metric, BadInput> {
    let (name, has) =
        (name.unwrap_or("latency"), |own: &Metric| choice::has_metric(points, phase, own));
    find_metric(points, name).filter(has).ok_or_else(|| {
        let all = Metric::all(points.iter().flat_map(|point| point.phases()));
        let help = suggest(name, all.into_iter().filter(has).map(|metric| metric.name));
        BadInput::new(format!("the phase {phase} has no `{name}` in these results"), help)
    })
}

/// The numeric dimension with the most values, or else the last that varies. A point that `is_left`
/// alone of several is named by its case.
pub(super) fn default_x(points: &[&PointResult], is_left: bool) -> Dimension {
    let merit =
        |dimension: &Dimension| dimension.scale(points).map(|_| dimension.values(points).len());
    let name = if is_left && points.iter().all(|point| point.case.is_some()) {
        "case"
    } else {
        "protocol"
    };
    Dimension::varied(points).into_iter().max_by_key(merit).unwrap_or(Dimension(name.into()))
}

/// The dimensions of the series and of the panels, which with `x` tell all points apart.
pub(super) fn separate(
    points: &[&PointResult],
    x: &Dimension,
    mut series: Vec<Dimension>,
) -> Result<[Vec<Dimension>; 2], BadInput> {
    let (varied, mut panels) = (Dimension::varied(points), Vec::new());
    loop {
        let place = |point| (x.text(point), label(&series, point), label(&panels, point));
        let (mut taken, mut lines) = (BTreeMap::new(), BTreeMap::new());
        let collision =
            points.iter().find_map(|&point| Some((taken.insert(place(point), point)?, point)));
        // Two cases that each sweep x are two lines, even if they have no value in common.
        let mut sweeping = points.iter().filter(|point| point.swept.contains_key(&x.0));
        let joined = sweeping.find_map(|&point| {
            let last: &PointResult =
                lines.insert([&series, &panels].map(|own| label(own, point)), point)?;
            ((&last.file, &last.case) != (&point.file, &point.case)).then_some((last, point))
        });
        let Some((a, b)) = collision.or(joined) else { break };
        let differing = varied.iter().find(|d| d.label(a) != d.label(b) && !panels.contains(*d));
        let help = "leave out repeated files and sweep values, or choose one with --where";
        panels.push(
            differing
                .cloned()
                .ok_or_else(|| BadInput::new(format!("two points are `{}`", a.label), help))?,
        );
    }
    // A case says what it is, so it is named even where another dimension would do.
    let case = Dimension("case".into());
    if varied.contains(&case)
        && ![&series[..], &panels, std::slice::from_ref(x)].concat().contains(&case)
        && series.is_empty()
    {
        panels.insert(0, case);
    }
    if series.is_empty() && !panels.is_empty() {
        let speaking = |name| panels.iter().position(|dimension| dimension.0 == name);
        series.push(
            panels.remove(speaking("protocol").or(speaking("case")).unwrap_or(panels.len() - 1)),
        );
    }
    Ok([series, panels])
}
