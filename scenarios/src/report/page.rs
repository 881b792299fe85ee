//! The HTML page. It has no script, and loads nothing.

use std::collections::BTreeSet;

use maud::{DOCTYPE, Markup, PreEscaped, html};
use uclab_runtime::sim::{Outcome, RunReport};

use super::dimension::Dimension;
use super::{Figure, Request, plot, timeline};
use crate::machine::Provenance;
use crate::output::terminal::printable;
use crate::output::{format, notes, summary};
use crate::results::{FORMAT, PointResult, Results};

const STYLE: &str = include_str!("page.css");
const PLOTTED: [&str; 4] = ["latency", "bytes", "cpu", "stored-bytes"];
const PLOTTED_LOAD: [&str; 4] = ["p99", "p50", "throughput", "utilisation"];
/// Per file. The rest are in the Chrome traces.
const MOST_TRACED_POINTS: usize = 24;
const MOST_TRACED_PHASES: usize = 8;
/// A figure with more is of no use unasked.
const MOST_PANELS: usize = 8;

/// With `asked`, that figure stands in place of those that the sweeps suggest.
pub(crate) fn render(results: &Results, asked: Option<Figure>) -> String {
    let first = results.points.first();
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta name="format" content=(FORMAT);
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { (first.map_or("uclab", |point| point.text("title").unwrap_or(&point.file))) }
                style { (PreEscaped(STYLE)) }
            }
            body {
                @if let Some(figure) = &asked { (captioned(figure)) }
                @for points in results.by_file() { (section(points, &results.provenance, asked.is_none())) }
                footer { "uclab " (results.provenance.version) ", on " (results.provenance) "." }
            }
        }
    };
    printable(&page.into_string()) + "\n"
}

fn section(points: &[PointResult], provenance: &Provenance, with_plots: bool) -> Markup {
    let mut figures = if with_plots { suggested(points, provenance) } else { Vec::new() };
    let crowded = figures.extract_if(.., |figure| figure.panels.len() > MOST_PANELS).count();
    let traced =
        Vec::from_iter(points.iter().filter_map(|point| Some((point, most_telling(point)?))));
    html! {
        h1 { (points[0].text("title").unwrap_or(&points[0].file)) }
        p.note { (points[0].file) ", " (format::count(points.len(), "point")) }
        @for failure in points.iter().flat_map(|point| &point.failures) { p.failure { "Failed: " (failure) } }
        ul.conditions { @for group in notes::grouped(points, provenance) {
            li { @if let Some(about) = group.about { b { "With " (about) ": " } } (group.notes.join(" ")) }
        } }
        @if !figures.is_empty() { h2 { "Plots" } }
        @for figure in &figures { (captioned(figure)) }
        @if crowded > 0 {
            p.note { "Not drawn, for having more than " (MOST_PANELS) " panels: " (format::count(crowded, "plot")) ". Choose fewer points with --where." }
        }
        h2 { "Tables" }
        @for grid in summary::tables(points) { (grid.html()) }
        @if !traced.is_empty() {
            h2 { "Timelines" }
            p.note { "Bars are computation, and lines are messages. Black marks the critical path, and red what went wrong." }
        }
        @for (k, (point, run)) in traced.iter().take(MOST_TRACED_POINTS).enumerate() {
            details open[k == 0] { summary { (point.label) " (seed " (run.seed) ", " (run.outcome.name()) ")" } (timelines(run)) }
        }
        @if traced.len() > MOST_TRACED_POINTS { p.note { "The other points' traces are in the folder traces, for Perfetto." } }
    }
}

fn captioned(figure: &Figure) -> Markup {
    html! { figure { (plot::draw(figure, false)) figcaption { (figure.notes.join(" ")) } } }
}

/// For each phase and metric that has something to show, one figure per numeric sweep, over the
/// points that have that sweep; without any, one over all points.
fn suggested<'a>(points: &'a [PointResult], provenance: &Provenance) -> Vec<Figure<'a>> {
    let all = Vec::from_iter(points);
    let mut sweeps = Vec::new();
    for x in Dimension::varied(&all) {
        let own = Vec::from_iter(points.iter().filter(|point| point.swept.contains_key(&x.0)));
        if x.scale(&own).is_some() && x.values(&own).len() > 1 {
            sweeps.push((Some(x.0), own));
        }
    }
    if sweeps.is_empty() && points.len() > 1 {
        sweeps.push((None, all));
    }
    let mut seen = BTreeSet::new();
    let phases = points.iter().flat_map(PointResult::shown_phases).map(|phase| &phase.name);
    let mut phases = Vec::from_iter(phases.filter(|name| seen.insert(*name)));
    // The last comes first, and a workload matters more than the refills within it.
    phases.sort_by_key(|name| *name == "load");
    let mut figures = Vec::new();
    let over_time = (Some("time".to_owned()), Vec::from_iter(points));
    let metrics = |phase: &str| if phase == "load" { PLOTTED_LOAD } else { PLOTTED };
    for (phase, y) in phases.into_iter().rev().flat_map(|phase| metrics(phase).map(|y| (phase, y)))
    {
        let over_time = Some(&over_time).filter(|_| phase == "load" && points.len() <= MOST_PANELS);
        figures.extend(over_time.into_iter().chain(&sweeps).filter_map(|(x, own)| {
            let request = Request {
                x: x.clone(),
                y: Some(y.into()),
                phase: Some(phase.clone()),
                ..Request::default()
            };
            let figure = Figure::new(own.iter().copied(), provenance, &request).ok()?;
            let has_values = figure.summaries().any(|summary| summary.high > 0);
            has_values.then_some(figure)
        }));
    }
    figures
}

/// The first traced run in which something went wrong, or else the first.
fn most_telling(point: &PointResult) -> Option<&RunReport> {
    let mut traced = point.runs.iter().filter(|run| run.trace.is_some() && run.is_consistent());
    traced.clone().find(|run| run.outcome != Outcome::Success).or(traced.next())
}

/// The first phase of each name, and those in which something went wrong.
fn timelines(run: &RunReport) -> Markup {
    let Some(trace) = &run.trace else { return html! {} };
    let meddled = trace
        .transfers
        .iter()
        .filter(|transfer| transfer.tampered || transfer.arrived_ns.is_none());
    let (meddled, mut seen) =
        (BTreeSet::from_iter(meddled.map(|transfer| transfer.phase)), BTreeSet::new());
    let phases = run.phases.iter().enumerate().filter(|(k, phase)| {
        let went_wrong = phase.outcome != Outcome::Success || meddled.contains(k);
        let is_first = phase.latency_ns > 0 && seen.insert(&phase.name);
        went_wrong || is_first
    });
    let phases = Vec::from_iter(phases.take(MOST_TRACED_PHASES));
    html! {
        @if phases.len() < run.phases.len() {
            p.note { "These are " (phases.len()) " of " (run.phases.len()) " phases. The run's trace has all." }
        }
        @for (k, phase) in phases {
            h3 { "Phase " (k + 1) ": " (phase.name) ", " (phase.outcome.name()) }
            (timeline::draw(trace, k, phase))
        }
    }
}
