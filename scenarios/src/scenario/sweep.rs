//! Cases times sweeps: from one document to the keys of each point.

use serde_json::{Map, Value};
use toml::de::{DeTable, DeValue};

use super::document::{Document, Entry, Layer, Node, field, in_order, plain_value};
use super::range;
use crate::error::{BadInput, Place};
use crate::output::format;

const MAX_POINTS: usize = 20_000;
const MAX_AXES: usize = 64;
/// Of all points together, since each has a copy of the keys that it shares with others.
const MAX_KEY_BYTES: usize = 1 << 29;

/// One swept key.
pub(super) struct Axis {
    key: String,
    place: Place,
    /// Each value as text, and as the keys that it sets.
    values: Vec<(String, Layer)>,
}

/// A point whose keys are known but not yet validated.
#[derive(Clone)]
pub(super) struct Draft {
    pub(super) case: Option<String>,
    /// What sets it apart from the file's other points.
    pub(super) label: String,
    pub(super) swept: Map<String, Value>,
    pub(super) sweeps: Vec<Sweep>,
    pub(super) layer: Layer,
}

/// A sweep that a point is part of.
#[derive(Clone)]
pub(super) struct Sweep {
    pub(super) key: String,
    pub(super) place: Place,
    /// The precedence of the layer that it gives the point.
    pub(super) rank: usize,
}

impl Axis {
    /// Reads `[sweep]`, in file order.
    pub(super) fn read_all(node: &Node, place: &Place) -> Result<Vec<Self>, BadInput> {
        let help = r#"write [sweep], and under it "network.rtt" = ["1ms", "100ms"]"#;
        let table = node.get_ref().as_table();
        let mut axes = Vec::new();
        collect(
            table.ok_or_else(|| place.error("`sweep` is a table", help))?,
            "",
            place,
            &mut axes,
        )?;
        axes.sort_by_key(|axis| axis.place.span.start);
        Ok(axes)
    }

    fn read(key: String, key_place: &Place, node: &Node) -> Result<Self, BadInput> {
        let (place, mut values) = (key_place.at(node.span()), Vec::new());
        if let Some(nodes) = node.get_ref().as_array() {
            for node in nodes.iter() {
                let mut layer = Layer::default();
                layer.add(&key, key_place, node)?;
                values.push((format::value(&plain_value(node, key_place)?), layer));
            }
        } else if node.get_ref().is_table() {
            // One too many is enough for the limit on points to refuse it.
            for value in range::values(&plain_value(node, key_place)?, MAX_POINTS + 1, &place)? {
                let (text, mut layer) = (format::value(&value), Layer::default());
                layer.insert(&key, Entry::new(value, key_place, place.clone()))?;
                values.push((text, layer));
            }
        }
        if values.is_empty() {
            let help = "give a list such as [2, 4], or a range such as { from = 2, to = 30 }";
            return Err(place.error(format!("the sweep of `{key}` has no values"), help));
        }
        Ok(Self { key, place: key_place.clone(), values })
    }
}

fn collect(
    table: &DeTable,
    prefix: &str,
    place: &Place,
    axes: &mut Vec<Axis>,
) -> Result<(), BadInput> {
    for (key, place, node) in in_order(table, place) {
        let key = format!("{prefix}{key}");
        if axes.len() == MAX_AXES {
            return Err(place.error(format!("more than {MAX_AXES} keys are swept"), "sweep fewer"));
        }
        let is_number = |value: Option<&Node>| value.is_some_and(|v| !v.get_ref().is_array());
        match node.get_ref() {
            DeValue::Table(inner)
                if !is_number(field(inner, "from")) && !is_number(field(inner, "to")) =>
            {
                collect(inner, &format!("{key}."), &place, axes)?;
            }
            _ if axes.iter().any(|axis| axis.key == key) => {
                return Err(place.error(format!("`{key}` is swept twice"), "remove one"));
            }
            _ => axes.push(Axis::read(key, &place, node)?),
        }
    }
    Ok(())
}

/// The cases in file order, times the cross product of the sweep, whose last key changes fastest.
/// `defaults` lie below the file's keys, and `overrides` above all.
pub(super) fn expand(
    defaults: &[Layer],
    file: &Document,
    overrides: &[Document],
    source: &Place,
) -> Result<Vec<Draft>, BadInput> {
    let no_case = Document::default();
    let mut cases: Vec<_> = file.cases.iter().map(|(name, case)| (Some(name), case)).collect();
    if cases.is_empty() {
        cases.push((None, &no_case));
    }
    refuse_excess(file, &cases, overrides, source)?;
    let mut all = Vec::new();
    for (name, case) in cases {
        let axes = axes(file, case, overrides);
        let mut layer = Layer::default();
        defaults.iter().for_each(|lower| layer.stack(lower));
        layer.stack(&file.layer);
        layer.stack(&case.layer);
        let label = name.cloned().unwrap_or_default();
        let mut drafts = vec![Draft {
            case: name.cloned(),
            label,
            swept: Map::new(),
            sweeps: Vec::new(),
            layer,
        }];
        for axis in axes {
            drafts = drafts.iter().flat_map(|draft| draft.along(axis)).collect();
        }
        for draft in &mut drafts {
            overrides.iter().for_each(|upper| draft.layer.stack(&upper.layer));
        }
        all.append(&mut drafts);
    }
    Ok(all)
}

fn refuse_excess(
    file: &Document,
    cases: &[(Option<&String>, &Document)],
    overrides: &[Document],
    source: &Place,
) -> Result<(), BadInput> {
    let shared: usize = overrides.iter().chain([file]).map(|document| document.layer.size()).sum();
    let (mut points, mut bytes, help) =
        (0usize, 0usize, "sweep fewer values, or split it into several files");
    for (name, case) in cases {
        let axes = axes(file, case, overrides);
        let count = axes.iter().fold(1usize, |count, axis| count.saturating_mul(axis.values.len()));
        points = points.saturating_add(count);
        if points > MAX_POINTS {
            return Err(
                source.error(format!("the scenario has more than {MAX_POINTS} points"), help)
            );
        }
        let largest = |axis: &&Axis| axis.values.iter().map(|(_, layer)| layer.size()).max();
        // A point has its case's name by itself, and in its label.
        let own = case.layer.size() + 2 * name.map_or(0, String::len);
        bytes += count * (shared + own + axes.iter().filter_map(largest).sum::<usize>());
        if bytes > MAX_KEY_BYTES {
            let limit = format::memory(MAX_KEY_BYTES as u64);
            return Err(
                source.error(format!("the keys of all points take more than {limit}"), help)
            );
        }
    }
    Ok(())
}

/// A later sweep of a key replaces an earlier one, and setting the key on the command line ends it.
fn axes<'d>(file: &'d Document, case: &'d Document, overrides: &'d [Document]) -> Vec<&'d Axis> {
    let mut axes: Vec<&Axis> = Vec::new();
    for axis in [file, case].into_iter().chain(overrides).flat_map(|document| &document.axes) {
        match axes.iter_mut().find(|known| known.key == axis.key) {
            Some(known) => *known = axis,
            None => axes.push(axis),
        }
    }
    let sets = |Document { layer, .. }: &Document, key: &String| {
        layer.entries.contains_key(key) || layer.lists.contains(key)
    };
    axes.retain(|axis| !overrides.iter().any(|upper| sets(upper, &axis.key)));
    axes
}

impl Draft {
    fn along(&self, axis: &Axis) -> impl Iterator<Item = Self> {
        let short_key = axis.key.rsplit('.').next().unwrap_or_default();
        axis.values.iter().map(move |(text, layer)| {
            let mut draft = self.clone();
            draft.layer.stack(layer);
            if !layer.entries.is_empty() {
                let (key, place) = (axis.key.clone(), axis.place.clone());
                draft.sweeps.push(Sweep { key, place, rank: draft.layer.top_rank() });
            }
            draft.swept.insert(axis.key.clone(), text.as_str().into());
            draft.label = format!("{} {short_key}={text}", self.label).trim_start().to_owned();
            draft
        })
    }
}
