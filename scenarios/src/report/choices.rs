//! The choices that fill in what a request for a figure leaves out.

use std::collections::BTreeMap;

use super::dimension::Dimension;
use super::phases::Phases;
use crate::error::{BadInput, suggest};
use crate::output::format;
use crate::results::PointResult;
use crate::results::metric::Metric;

fn label(dimensions: &[Dimension], point: &PointResult) -> String {
    format::list(dimensions.iter().filter_map(|dimension| dimension.label(point)))
}

/// The key and the value of `KEY=VALUE`.
pub(super) fn condition<'t>(
    text: &'t str,
    points: &[&PointResult],
) -> Result<(Dimension, &'t str), BadInput> {
    let malformed = || BadInput::new(format!("`{text}` has no value"), "write KEY=VALUE");
    let (key, value) = text.split_once('=').ok_or_else(malformed)?;
    Ok((Dimension::named(key, points)?, value.trim()))
}

pub(super) fn select<'a>(
    all: &[&'a PointResult],
    conditions: &[String],
) -> Result<Vec<&'a PointResult>, BadInput> {
    let mut points = all.to_vec();
    for text in conditions {
        let (dimension, value) = condition(text, all)?;
        let help = suggest(value, dimension.values(&points).into_iter().flatten());
        let wanted = || std::iter::once(value).chain(value.split('|').map(str::trim));
        points.retain(|point| wanted().any(|value| dimension.equals(point, value)));
        if points.is_empty() {
            return Err(BadInput::new(format!("no point has {text}"), help));
        }
    }
    Ok(points)
}

/// A span may also be called by its name alone.
pub(super) fn find_metric(points: &[&PointResult], name: &str) -> Option<Metric> {
    let spans = || Metric::spans(points.iter().flat_map(|point| point.phases()));
    Metric::named(&name.to_lowercase())
        .or_else(|| spans().into_iter().find(|own| own.is_called(name)))
}

pub(super) fn choose_metric(
    points: &[&PointResult],
    phases: &Phases,
    name: Option<&str>,
) -> Result<Metric, BadInput> {
    let samples =
        Vec::from_iter(points.iter().flat_map(|point| phases.samples(point, None).phases));
    let has = |metric: &Metric| {
        samples.iter().any(|phase| metric.of(phase).is_some())
            && points.iter().any(|point| metric.applies(point))
    };
    let name = name.unwrap_or("latency");
    find_metric(points, name).filter(has).ok_or_else(|| {
        let all = Metric::all(points.iter().flat_map(|point| point.phases()));
        let help = suggest(name, all.into_iter().filter(has).map(|metric| metric.name));
        BadInput::new(format!("the phase {phases} has no `{name}` in these results"), help)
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
