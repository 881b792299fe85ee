//! The HTML page. It has no script, and loads nothing. Each scenario's part begins with its result, and
//! goes on to ever finer detail.

mod answer;
mod suggestions;
mod timeline;

use std::collections::BTreeSet;

use maud::{DOCTYPE, Markup, PreEscaped, html};
use uclab_runtime::sim::{Outcome, RunReport};

use super::diagram::{self, Story};
use super::events::Event;
use super::{Figure, plot};
use crate::machine::Provenance;
use crate::output::terminal::printable;
use crate::output::{format, notes, summary};
use crate::results::{FORMAT, PointResult, Results};

const STYLE: &str = include_str!("page.css");
/// Per file. The rest are in the Chrome traces.
const MOST_TRACED_POINTS: usize = 24;
const MOST_TRACED_PHASES: usize = 8;
/// The plots beyond these are folded away, unless the scenario asks for them.
const MOST_OPEN_PLOTS: usize = 4;

/// With `asked`, that figure stands in place of the others.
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
                @if let Some(figure) = &asked {
                    figure { (plot::for_page(figure)) figcaption { (figure.method()) } }
                }
                @for points in results.by_file() { (section(points, results, asked.is_none())) }
                footer { "uclab " (results.provenance.version) ", on " (results.provenance) "." }
            }
        }
    };
    printable(&page.into_string()) + "\n"
}

fn section(points: &[PointResult], results: &Results, with_plots: bool) -> Markup {
    let (all, provenance) = (Vec::from_iter(points), &results.provenance);
    let events = notes::group(&all, notes::events);
    let has_cheater = |point: &PointResult| {
        point.settings.get("adversary.corrupt").is_some_and(|own| *own != serde_json::json!([]))
    };
    let is_about_cheating = points.iter().any(has_cheater);
    html! {
        h1 { (points[0].text("title").unwrap_or(&points[0].file)) }
        p.note { (points[0].file) ", " (format::count(points.len(), "point")) }
        (answer::render(points, provenance))
        (conditions(&all, provenance))
        @if is_about_cheating { (traces(points, true)) }
        @if with_plots { (plots(points, results)) }
        h2 { "Tables" }
        @for grid in summary::tables(points) { (grid.html()) }
        @if !events.is_empty() { h2 { "Events" } (grouped(events)) }
        @if !is_about_cheating { (traces(points, false)) }
    }
}

fn grouped(groups: Vec<notes::Group>) -> Markup {
    html! { ul { @for group in groups {
        @match group.about {
            None => @for note in &group.notes { li { (note) } },
            Some(about) => li { b { "With " (about) ":" } ul { @for note in &group.notes { li { (note) } } } },
        }
    } } }
}

/// They hold for every plot and table below, and so stand once.
fn conditions(points: &[&PointResult], provenance: &Provenance) -> Markup {
    let groups = notes::group(points, |point| notes::conditions(point, provenance));
    html! { div.conditions { b { "How this was measured" } (grouped(groups)) } }
}

fn plots(points: &[PointResult], results: &Results) -> Markup {
    let described = results.figures.iter().filter(|figure| figure.file == points[0].file);
    let described = Vec::from_iter(described.map(|figure| Figure::named(results, figure)));
    let suggested = match described.is_empty() {
        true => suggestions::figures(points, &results.provenance),
        false => Vec::new(),
    };
    let (open, folded) = suggested.split_at(suggested.len().min(MOST_OPEN_PLOTS));
    // A caption has only what has not been said above it. The events are on the time axis.
    let mut said =
        BTreeSet::from_iter(suggested.iter().flat_map(|own| &own.events).map(Event::sentence));
    let remarks = suggested.first().map_or(&[][..], |figure| &figure.remarks).iter();
    let is_common = |own: &&String| suggested.iter().all(|all| all.remarks.contains(own));
    let common =
        Vec::from_iter(remarks.filter(is_common).filter(|&own| said.insert(own.clone())).cloned());
    html! {
        @if !described.is_empty() || !suggested.is_empty() { h2 { "Plots" } }
        @if !common.is_empty() { p.note { (common.join(" ")) } }
        @for figure in &described {
            @match figure {
                Ok(figure) => { h3 { (figure.title) } (captioned(figure, &mut BTreeSet::new())) }
                Err(failure) => p.failure { (failure) },
            }
        }
        @for figure in open { (captioned(figure, &mut said)) }
        @if !folded.is_empty() {
            details { summary { (format::count(folded.len(), "more plot")) } @for figure in folded { (captioned(figure, &mut said)) } }
        }
    }
}

fn captioned(figure: &Figure, said: &mut BTreeSet<String>) -> Markup {
    let own = Vec::from_iter(figure.remarks.iter().filter(|own| !said.contains(*own)).cloned());
    // The plots of a workload are all about the same requests. Those of phases each have their own.
    said.extend(own.iter().filter(|_| figure.phases.is_workload()).cloned());
    html! { figure { (plot::for_page(figure)) @if !own.is_empty() { figcaption { (own.join(" ")) } } } }
}

fn traces(points: &[PointResult], is_about_cheating: bool) -> Markup {
    let traced = Vec::from_iter(
        points.iter().filter_map(|point| Some((point, diagram::most_telling(point)?))),
    );
    html! {
        @if !traced.is_empty() { h2 { "Messages" } }
        @else if is_about_cheating { p.note { "With --trace, this page has a diagram of what the adversary did." } }
        @for (k, (point, run)) in traced.iter().take(MOST_TRACED_POINTS).enumerate() {
            details open[k == 0] {
                summary { (point.label) " (seed " (run.seed) ", " (run.outcome.name()) ")" }
                @if let Some(story) = Story::of(run, &point.settings, &point.meanings) { (diagram::for_page(&story)) }
                details open[!is_about_cheating] { summary { "The same against time" } (timelines(run)) }
            }
        }
        @if traced.len() > MOST_TRACED_POINTS { p.note { "The other points' traces are in the folder traces, for Perfetto." } }
    }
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
        p.note { "Bars are computation, and lines are messages. Black marks the critical path, and red what went wrong." }
        @if phases.len() < run.phases.len() {
            p.note { "These are " (phases.len()) " of " (run.phases.len()) " phases. The run's trace has all." }
        }
        @for (k, phase) in phases {
            h3 { "Phase " (k + 1) ": " (phase.name) ", " (phase.outcome.name()) }
            (timeline::draw(trace, k, phase))
        }
    }
}
