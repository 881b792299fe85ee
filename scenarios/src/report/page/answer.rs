//! What a page says first: the result, in a few sentences and a small table.

use std::collections::BTreeSet;

use maud::{Markup, html};
use uclab_runtime::sim::Outcome;

use crate::machine::Provenance;
use crate::output::{format, notes, summary};
use crate::report::figure::Datum;
use crate::report::{Figure, events, naming};
use crate::results::PointResult;
use crate::results::request::Request;

/// With more points, the plots say it better than a table at the top.
const MOST_ROWS: usize = 12;
const MOST_SENTENCES: usize = 8;

pub(super) fn render(points: &[PointResult], provenance: &Provenance) -> Markup {
    let figure = Figure::new(points, provenance, &Request::default()).ok();
    let groups = notes::group(&Vec::from_iter(points), happenings);
    let sentences = groups.iter().map(|group| match &group.about {
        Some(about) => format!("With {about}: {}", group.notes.join(" ")),
        None => group.notes.join(" "),
    });
    let failures = Vec::from_iter(points.iter().flat_map(|point| &point.failures));
    let holds = failures.is_empty() && points.iter().any(PointResult::has_expectations);
    html! {
        @for failure in failures { p.failure { "Failed: " (failure) } }
        div.answer {
            @if let Some(lead) = figure.as_ref().and_then(lead) { p { (lead) } }
            @for sentence in sentences.take(MOST_SENTENCES) { p { (sentence) } }
            @if groups.len() > MOST_SENTENCES { p { "More is under Events." } }
            @if holds { p.note { "The scenario's expectations hold." } }
        }
        @if let Some(figure) = figure.filter(|_| points.len() <= MOST_ROWS) {
            (summary::brief(points, &figure.phases.to_string()).html())
        }
    }
}

/// The main figure, or its least and its greatest value.
fn lead(figure: &Figure) -> Option<String> {
    let value = |datum: &&Datum| datum.summary.map(|summary| summary.median);
    let measured = || figure.data.values().filter(|datum| datum.summary.is_some());
    let [least, most] = [measured().min_by_key(value)?, measured().max_by_key(value)?];
    let show =
        |datum: &Datum| value(&datum).map(|own| figure.metric.unit.show(own)).unwrap_or_default();
    let subject = match figure.phases.is_workload() {
        true => "99% of the requests take at most".to_owned(),
        false => format!("{} takes", naming::capitalised(&figure.naming().phases(&figure.phases))),
    };
    let [low, high] = [&least.point.label, &most.point.label];
    Some(match measured().count() == figure.data.len() {
        true if show(least) == show(most) => format!("{subject} {}.", show(least)),
        _ if low == high && low.is_empty() => {
            format!("{subject} {} to {}.", show(least), show(most))
        }
        _ if show(least) == show(most) => format!("With {low}: {subject} {}.", show(least)),
        _ => {
            format!("{subject} {} with {low}, and {} with {high}.", show(least), show(most))
                + if measured().count() > 2 { " The others lie between." } else { "" }
        }
    })
}

/// What a reader must not miss about `point`.
fn happenings(point: &PointResult) -> Vec<String> {
    let mut sentences = Vec::new();
    for (what, names) in [("The adversary won", point.wins()), ("Damage", point.damage())] {
        let meaning =
            |name: &&String| point.meanings.get(&format!("finding.{name}")).unwrap_or(name).clone();
        sentences.extend(names.iter().map(|name| format!("{what}: {}.", meaning(name))));
    }
    let loads = || point.phases().filter_map(|phase| phase.load.as_ref());
    let count = |read: fn(u64, u64) -> u64| {
        loads().map(|own| read(own.requests, own.completed)).fold(0, u64::saturating_add)
    };
    match (count(|all, _| all), count(u64::saturating_sub)) {
        (0, _) => sentences.extend(aborts(point)),
        (_, 0) => sentences.push("No request fails.".to_owned()),
        (all, failed) => sentences.push(format!("{failed} of {all} requests fail.")),
    }
    let (faults, pauses): (Vec<_>, Vec<_>) =
        events::of_workload(point).into_iter().partition(|own| own.is_fault);
    sentences.extend(faults.iter().chain(pauses.iter().take(2)).map(events::Event::sentence));
    sentences.extend((pauses.len() > 2).then(|| format!("{} more follow.", pauses.len() - 2)));
    sentences
}

fn aborts(point: &PointResult) -> Option<String> {
    let aborts = point.runs.iter().filter_map(|run| run.aborts.first());
    let causes = BTreeSet::from_iter(aborts.map(|abort| match abort.culprits.is_empty() {
        true => format!("{} in {}", abort.check, abort.phase),
        false => {
            format!("{} in {}, blaming {}", abort.check, abort.phase, format::list(&abort.culprits))
        }
    }));
    match point.runs.iter().any(|run| run.outcome == Outcome::Stalled) {
        _ if !causes.is_empty() => {
            Some(format!("An honest party aborts on {}.", Vec::from_iter(causes).join("; ")))
        }
        true => Some("An honest party is left waiting.".to_owned()),
        false => None,
    }
}
