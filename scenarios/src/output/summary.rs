//! A scenario's results as tables. Phases of one name, outcome and turn share a row, over all runs.

use std::collections::BTreeSet;

use uclab_runtime::sim::{Outcome, PhaseReport};

use super::grid::Grid;
use super::{format, parts};
use crate::results::PointResult;
use crate::results::metric::Metric;
use crate::results::sample::Summary;
use crate::results::turn::Turn;

struct Row<'a> {
    point: &'a PointResult,
    phases: Vec<&'a PhaseReport>,
    turn: Option<Turn>,
}

impl Row<'_> {
    fn median(&self, metric: &Metric) -> String {
        let summary = Summary::of(self.phases.iter().filter_map(|phase| metric.of(phase)));
        summary
            .filter(|_| metric.applies(self.point))
            .map(|s| match metric.is_ideal_in(self.phases[0]) {
                true => "ideal".to_owned(),
                false => metric.unit.show(s.median),
            })
            .unwrap_or_default()
    }

    fn latency_range(&self) -> String {
        let latencies = || self.phases.iter().map(|phase| phase.latency_ns);
        match (latencies().min(), latencies().max()) {
            (Some(min), Some(max)) if min < max && !self.phases[0].ideal => {
                format!("{} to {}", format::time(min), format::time(max))
            }
            _ => String::new(),
        }
    }

    fn outcome(&self) -> Outcome {
        self.phases.iter().map(|phase| phase.outcome).max().unwrap_or(Outcome::Success)
    }
}

fn rows(point: &PointResult) -> Vec<Row<'_>> {
    let mut rows: Vec<Row> = Vec::new();
    for (phase, turn) in point.phases_in_turn().filter(|(phase, _)| point.shows(phase)) {
        let is_like = |row: &&mut Row| {
            row.phases[0].name == phase.name
                && row.phases[0].ideal == phase.ideal
                && row.turn == turn
                && (phase.load.is_some() || row.phases[0].outcome == phase.outcome)
        };
        match rows.iter_mut().find(is_like) {
            Some(row) => row.phases.push(phase),
            None => rows.push(Row { point, phases: vec![phase], turn }),
        }
    }
    rows
}

/// The phases, their requests, traffic, spans and critical paths, as far as there are any.
pub(crate) fn tables(points: &[PointResult]) -> Vec<Grid> {
    let rows = Vec::from_iter(points.iter().flat_map(rows));
    let (all, succeeded) =
        (Vec::from_iter(&rows), rows.iter().filter(|row| row.outcome() == Outcome::Success));
    let spans = Metric::spans(succeeded.clone().flat_map(|row| row.phases.iter().copied()));
    let tables = [
        phases(&all),
        breakdown("requests in", rows.iter(), &Metric::load()),
        parts::by_site(points),
        parts::by_party(points),
        breakdown("spans during", succeeded.filter(|row| row.phases[0].load.is_none()), &spans),
        breakdown("critical path of", rows.iter(), &Metric::path_parts()),
    ];
    tables.into_iter().filter(Grid::has_figures).collect()
}

/// The main figures of the phases called `phase`.
pub(crate) fn brief(points: &[PointResult], phase: &str) -> Grid {
    let rows =
        Vec::from_iter(points.iter().flat_map(rows).filter(|row| row.phases[0].name == phase));
    let rows = Vec::from_iter(&rows);
    let names: &[&str] = match phase {
        "load" => &["p50", "p99", "failed", "requests", "throughput"],
        _ => &["latency", "rounds", "bytes", "cpu"],
    };
    let mut grid = named(&rows, "phase");
    add_medians(
        &mut grid,
        &rows,
        &Vec::from_iter(names.iter().filter_map(|name| Metric::named(name))),
    );
    grid
}

fn named(rows: &[&Row], title: &str) -> Grid {
    let mut grid = Grid::of_points(rows.iter().map(|row| row.point));
    let with_turn = |turn| {
        BTreeSet::from_iter(
            rows.iter().filter(|row| row.turn == Some(turn)).map(|row| &row.phases[0].name),
        )
    };
    let (first, later) = (with_turn(Turn::First), with_turn(Turn::Later));
    let name = |row: &&Row| match (&row.phases[0].name, row.turn) {
        (name, Some(turn)) if first.contains(name) && later.contains(name) => {
            format!("{name} ({})", turn.name())
        }
        (name, _) => name.clone(),
    };
    grid.names(title, rows.iter().map(name));
    if rows.iter().any(|row| row.outcome() != Outcome::Success) {
        grid.names("outcome", rows.iter().map(|row| row.outcome().name().to_owned()));
    }
    grid
}

fn add_medians(grid: &mut Grid, rows: &[&Row], metrics: &[Metric]) {
    for metric in metrics {
        grid.figures(&metric.title, rows.iter().map(|row| row.median(metric)));
    }
}

fn phases(rows: &[&Row]) -> Grid {
    let mut grid = named(rows, "phase");
    if rows.iter().any(|row| row.phases.len() > 1) {
        grid.figures("count", rows.iter().map(|row| row.phases.len().to_string()));
    }
    add_medians(&mut grid, rows, &[Metric::latency()]);
    grid.figures("range", rows.iter().map(|row| row.latency_range()));
    add_medians(&mut grid, rows, &Metric::costs());
    if rows.iter().any(|row| row.point.all_ideal() != rows[0].point.all_ideal()) {
        grid.names("ideal", rows.iter().map(|row| row.point.all_ideal()));
    }
    grid
}

fn breakdown<'a>(title: &str, rows: impl Iterator<Item = &'a Row<'a>>, parts: &[Metric]) -> Grid {
    let rows = Vec::from_iter(rows.filter(|row| parts.iter().any(|p| !row.median(p).is_empty())));
    let mut grid = named(&rows, title);
    add_medians(&mut grid, &rows, parts);
    grid
}
