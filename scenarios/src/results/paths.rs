//! Results are passed on and published, so they name files without the folders of the machine that
//! made them.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use serde_json::Value;

use super::PointResult;

const MATRIX: &str = "network.matrix";

/// Whether `path` says anything about what lies outside the folder that it is relative to.
fn leads_outside(path: &str) -> bool {
    let mut parts = Path::new(path).components();
    parts.any(|part| matches!(part, Component::RootDir | Component::ParentDir))
}

/// The last `count` names in `path`.
fn tail(path: &str, count: usize) -> String {
    let names = Path::new(path).components().filter(|part| matches!(part, Component::Normal(_)));
    let names = Vec::from_iter(names);
    PathBuf::from_iter(&names[names.len().saturating_sub(count)..]).display().to_string()
}

/// A path as results show it.
pub(crate) fn shown(path: &str) -> String {
    if leads_outside(path) { tail(path, 1) } else { path.to_owned() }
}

/// Shortens each path that leads outside to as few of its last names as tell it from the others.
pub(crate) fn shorten(points: &mut [PointResult]) {
    let of_point = |point: &PointResult| {
        [Some(point.file.clone()), point.text(MATRIX).map(str::to_owned)].into_iter().flatten()
    };
    let all = BTreeSet::from_iter(points.iter().flat_map(of_point));
    let short = |path: &str| {
        let is_unique = |count: &usize| {
            all.iter().all(|other| other == path || tail(other, *count) != tail(path, *count))
        };
        let most = Path::new(path).components().count();
        tail(path, (1..most).find(is_unique).unwrap_or(most))
    };
    for point in points {
        for long in of_point(point).filter(|path| leads_outside(path)) {
            replace(point, &long, &short(&long));
        }
    }
}

fn replace(point: &mut PointResult, long: &str, short: &str) {
    if point.text(MATRIX) == Some(long) {
        point.settings.set(MATRIX, short);
    }
    let swept = point.swept.values_mut().filter_map(|value| match value {
        Value::String(text) => Some(text),
        _ => None,
    });
    let texts = [&mut point.file, &mut point.label].into_iter().chain(&mut point.failures);
    for text in texts.chain(swept) {
        *text = text.replace(long, short);
    }
}
