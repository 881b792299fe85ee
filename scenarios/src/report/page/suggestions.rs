//! The plots that a page has unasked.

use std::collections::BTreeSet;

use crate::machine::Provenance;
use crate::report::Figure;
use crate::report::dimension::Dimension;
use crate::results::PointResult;
use crate::results::request::Request;

const PLOTTED: [&str; 4] = ["latency", "bytes", "cpu", "stored-bytes"];
const PLOTTED_LOAD: [&str; 4] = ["p99", "p50", "throughput", "utilisation"];
/// A figure with more panels, or more lines over time, is of no use unasked.
const MOST_PANELS: usize = 8;
/// Fewer values along a line, or fewer bars, are read better from the tables.
const FEWEST_ON_A_LINE: usize = 3;
const FEWEST_BARS: usize = 5;

fn is_worth_drawing(figure: &Figure) -> bool {
    let lines = BTreeSet::from_iter(figure.data.keys().map(|place| [place[0], place[1]]));
    let length = |[panel, series]: [usize; 2]| {
        figure.line(panel, series).filter(|(_, datum)| datum.summary.is_some()).count()
    };
    let has_enough = match figure.x_unit {
        Some(_) => lines.into_iter().map(length).max() >= Some(FEWEST_ON_A_LINE),
        None => figure.summaries().count() >= FEWEST_BARS,
    };
    has_enough && figure.panels.len() <= MOST_PANELS && figure.summaries().any(|own| own.high > 0)
}

/// For each phase and metric that has something to show, one figure per numeric sweep, over the
/// points that have that sweep; without any, one over all points.
pub(super) fn figures<'a>(points: &'a [PointResult], provenance: &Provenance) -> Vec<Figure<'a>> {
    let all = Vec::from_iter(points);
    let mut sweeps = Vec::new();
    for x in Dimension::varied(&all) {
        let own = Vec::from_iter(points.iter().filter(|point| point.swept.contains_key(&x.0)));
        if x.scale(&own).is_some() && x.values(&own).len() > 1 {
            sweeps.push((Some(x.0), own));
        }
    }
    if sweeps.is_empty() && points.len() > 1 {
        sweeps.push((None, all.clone()));
    }
    let mut seen = BTreeSet::new();
    let phases = points.iter().flat_map(PointResult::shown_phases).map(|phase| &phase.name);
    let mut phases = Vec::from_iter(phases.filter(|name| seen.insert(*name)));
    // The last comes first, and a workload matters more than the refills within it.
    phases.sort_by_key(|name| *name == "load");
    let mut figures = Vec::new();
    let [over_time, by_site] = ["time", "site"].map(|x| (Some(x.to_owned()), all.clone()));
    let metrics = |phase: &str| if phase == "load" { PLOTTED_LOAD } else { PLOTTED };
    for (phase, y) in phases.into_iter().rev().flat_map(|phase| metrics(phase).map(|y| (phase, y)))
    {
        let of_load =
            [Some(&over_time), Some(&by_site).filter(|_| y == "p99")].into_iter().flatten();
        let of_load = of_load.filter(|_| phase == "load" && points.len() <= MOST_PANELS);
        figures.extend(of_load.chain(&sweeps).filter_map(|(x, own)| {
            let request = Request {
                x: x.clone(),
                y: Some(y.into()),
                phase: Some(phase.clone()),
                ..Request::default()
            };
            Figure::new(own.iter().copied(), provenance, &request).ok().filter(is_worth_drawing)
        }));
    }
    figures
}
