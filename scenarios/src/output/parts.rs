//! The tables of what each party has sent and received, and of the requests from each site.

use uclab_runtime::PartyId;
use uclab_runtime::sim::PhaseReport;

use super::grid::Grid;
use crate::intern;
use crate::results::PointResult;
use crate::results::metric::{Metric, Unit};
use crate::results::parts::{parties, sites};
use crate::results::sample::Summary;

/// If the parties of one phase have more different figures, servers and clients get a row each.
const MOST_ROWS: usize = 16;

fn median(metric: Option<Metric>, phases: &[&PhaseReport]) -> Option<u64> {
    let metric = metric?;
    Summary::of(phases.iter().filter_map(|phase| metric.of(phase))).map(|summary| summary.median)
}

/// The requests of each site's clients, where there are several sites.
pub(super) fn by_site(points: &[PointResult]) -> Grid {
    let mut rows = Vec::new();
    for point in points {
        let own = sites(point.shown_phases());
        rows.extend(own.iter().filter(|_| own.len() > 1).map(|&site| (point, site)));
    }
    let mut grid = Grid::of_points(rows.iter().map(|(point, _)| *point));
    grid.names("requests from", rows.iter().map(|(_, site)| (*site).to_owned()));
    for Metric { name, title, unit, .. } in Metric::of_requests(None) {
        let cell = |(point, site): &(&PointResult, &str)| {
            let median = median(Metric::of_site(&name, site), &Vec::from_iter(point.phases()));
            median.map(|median| unit.show(median)).unwrap_or_default()
        };
        grid.figures(&title, rows.iter().map(cell));
    }
    grid
}

/// Parties that share a row, with the bytes that each has sent and received.
type Group = Vec<(PartyId, [u64; 2])>;

fn groups(phases: &[&PhaseReport]) -> Vec<Group> {
    let bytes = |party| {
        let of = |figure| median(Metric::of_party(figure, party), phases).unwrap_or(0);
        (party, [of("sent-bytes"), of("received-bytes")])
    };
    let all = Vec::from_iter(parties(phases.iter().copied()).into_iter().map(bytes));
    let is_same_kind =
        |a: &(PartyId, _), b: &(PartyId, _)| a.0.number().is_some() == b.0.number().is_some();
    let is_next = |a: &(PartyId, _), b: &(PartyId, _)| a.0.code() + 1 == b.0.code();
    let equal = Vec::from_iter(all.chunk_by(|a, b| is_next(a, b) && a.1 == b.1).map(Vec::from));
    if equal.len() <= MOST_ROWS {
        equal
    } else {
        all.chunk_by(is_same_kind).map(Vec::from).collect()
    }
}

/// The least and the greatest of `values`, or the only one.
fn span<T: Ord>(values: impl Iterator<Item = T> + Clone, show: impl Fn(T) -> String) -> String {
    let ends = [values.clone().min(), values.max()].map(|end| end.map(&show).unwrap_or_default());
    if ends[0] == ends[1] { ends[0].clone() } else { ends.join(" to ") }
}

/// The bytes of each party. Neighbours with the same figures share a row.
pub(super) fn by_party(points: &[PointResult]) -> Grid {
    let mut rows = Vec::new();
    for point in points {
        let has_traffic = |phase: &&PhaseReport| !phase.sent_bytes.is_empty();
        let phases = Vec::from_iter(point.shown_phases().filter(has_traffic));
        let mut names = Vec::new();
        for phase in phases.iter().filter(|phase| phase.name != "warmup") {
            intern(&mut names, &phase.name);
        }
        for name in names {
            let own = Vec::from_iter(phases.iter().copied().filter(|phase| phase.name == *name));
            rows.extend(groups(&own).into_iter().map(|group| (point, name, group)));
        }
    }
    let mut grid = Grid::of_points(rows.iter().map(|(point, ..)| *point));
    grid.names("bytes during", rows.iter().map(|(_, phase, _)| (*phase).clone()));
    let who =
        |group: &Group| span(group.iter().map(|(party, _)| *party), |party| party.to_string());
    grid.names("party", rows.iter().map(|(.., group)| who(group)));
    for (direction, title) in ["each sent", "each received"].into_iter().enumerate() {
        let amount = |group: &Group| {
            span(group.iter().map(|(_, bytes)| bytes[direction]), |bytes| Unit::Bytes.show(bytes))
        };
        grid.figures(title, rows.iter().map(|(.., group)| amount(group)));
    }
    grid
}
