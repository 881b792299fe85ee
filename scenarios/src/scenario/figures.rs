//! `[[figure]]`. What can be checked without results is checked here, before any run.

use std::collections::{BTreeMap, BTreeSet};

use clap::ValueEnum;
use serde_json::Value;
use uclab_runtime::registry::{Registry, Spec};

use super::Point;
use super::bounds::limit;
use super::document::Layer;
use super::keys::{Keys, list, named, text};
use super::known::FIGURES;
use super::source::Source;
use crate::error::{BadInput, suggest};
use crate::output::format;
use crate::results::metric::{Metric, Unit};
use crate::results::request::{
    NamedFigure, Print, Published, Request, is_figure_name, parse_width,
};

/// What can stand along x without being a key.
const OTHER_AXES: [&str; 4] = ["time", "party", "site", "requests"];

/// What the figures of one file can name.
struct Vocabulary {
    keys: BTreeSet<String>,
    phases: BTreeSet<&'static str>,
}

impl Vocabulary {
    fn key(&self, value: &Value) -> Result<String, String> {
        let name = text(value)?.trim().to_lowercase();
        let ending = format!(".{name}");
        match Vec::from_iter(self.keys.iter().filter(|key| key.ends_with(&ending)))[..] {
            _ if self.keys.contains(&name) => Ok(name),
            [key] => Ok(key.clone()),
            [] => Err(suggest(&name, &self.keys)),
            ref several => Err(format!("write one of {} in full", format::list(several))),
        }
    }

    fn axis(&self, value: &Value) -> Result<String, String> {
        named(&OTHER_AXES, |name| *name)(value).map(str::to_owned).or_else(|_| self.key(value))
    }

    fn condition(&self, value: &Value) -> Result<String, String> {
        let condition = text(value)?;
        let (key, _) = condition.split_once('=').ok_or(r#"write "KEY=VALUE""#)?;
        self.key(&key.into()).map(|_| condition)
    }

    fn phases(&self, value: &Value) -> Result<String, String> {
        let names = text(value)?.to_lowercase();
        let is_known = |name: &&str| self.phases.contains(name) || names.trim() == "total";
        match names.split(',').map(str::trim).find(|name| !is_known(name)) {
            Some(unknown) => Err(suggest(unknown, self.phases.iter().chain(&["total"]))),
            None => Ok(names),
        }
    }

    fn published(&self, value: &Value, unit: Unit) -> Result<Published, String> {
        let help = r#"give tables such as { source = "Doerner et al.", values = { 5 = "12ms" } }"#;
        let table = value.as_object().ok_or(help)?;
        let known = ["source", "values", "beside"];
        if let Some(key) = table.keys().find(|key| !known.contains(&key.as_str())) {
            return Err(format!("`{key}` is unknown; {}", suggest(key, known)));
        }
        let values = table.get("values").and_then(Value::as_object).ok_or(help)?;
        let amount = |(x, amount): (&String, _)| match limit(unit)(amount) {
            Ok(amount) => Ok((x.clone(), amount)),
            Err(help) => Err(format!("for the value at {x}, {help}")),
        };
        let beside = table.get("beside").map(list(|value| self.condition(value))).transpose()?;
        Ok(Published {
            source: text(table.get("source").ok_or(help)?)?,
            beside: beside.unwrap_or_default(),
            values: values.iter().map(amount).collect::<Result<_, _>>()?,
        })
    }
}

fn variant<T: ValueEnum>(value: &Value) -> Result<T, String> {
    let name = |variant: &T| variant.to_possible_value().map(|own| own.get_name().to_owned());
    named(T::value_variants(), |variant| name(variant).unwrap_or_default())(value)
}

fn metric(value: &Value) -> Result<Metric, String> {
    let name = text(value)?.trim().to_lowercase();
    Metric::named(&name).ok_or_else(|| {
        let common = Metric::all(std::iter::empty()).into_iter().map(|metric| metric.name);
        suggest(&name, common) + "; or spans.NAME, sent-bytes.PARTY or sites.SITE.p99"
    })
}

fn labels(value: &Value) -> Result<BTreeMap<String, String>, String> {
    let help = r#"give a table of texts, and quote a key with dots: { "params.t" = "Signers" }"#;
    let label = |(name, label): (&String, &Value)| Some((name.clone(), label.as_str()?.to_owned()));
    value.as_object().and_then(|table| table.iter().map(label).collect()).ok_or(help.into())
}

pub(super) fn read_all(
    layer: &Layer,
    source: &Source,
    points: &[Point],
    registry: &Registry,
) -> Result<Vec<NamedFigure>, BadInput> {
    if layer.entries.is_empty() {
        return Ok(Vec::new());
    }
    let of_points = points.iter().flat_map(|point| {
        point.settings.iter().map(|(key, _)| key).chain(point.swept.keys().map(String::as_str))
    });
    let vocabulary = Vocabulary {
        keys: BTreeSet::from_iter(of_points.chain(["case"])).into_iter().map(Into::into).collect(),
        phases: registry.specs().flat_map(Spec::phases).copied().collect(),
    };
    let (mut keys, mut figures) = (Keys::new(layer, &source.start), Vec::<NamedFigure>::new());
    for table in keys.tables(FIGURES) {
        let key = |name: &str| format!("{table}.{name}");
        let name = |value: &Value| match text(value)? {
            name if figures.iter().any(|other| other.name == name) => Err("another has it".into()),
            name if is_figure_name(&name) => Ok(name),
            _ => Err("use small letters, digits and hyphens, and not `all`".to_owned()),
        };
        let name = keys.need(&key("name"), name, r#"add name = "...", for its files"#)?;
        let print = Print {
            font: keys.read(&key("font"), variant)?,
            width: keys.read(&key("width"), |value| parse_width(&text(value)?))?,
        };
        let request = read_request(&mut keys, &table, &vocabulary)?;
        figures.push(NamedFigure { name, file: source.name.clone(), request, print });
    }
    Ok(figures)
}

fn read_request(keys: &mut Keys, table: &str, words: &Vocabulary) -> Result<Request, BadInput> {
    let key = |name: &str| format!("{table}.{name}");
    let y = keys.read(&key("y"), metric)?;
    let unit = y.as_ref().map_or(Unit::Nanoseconds, |metric| metric.unit);
    let published = list(|value| words.published(value, unit));
    let conditions = list(|value| words.condition(value));
    Ok(Request {
        x: keys.read(&key("x"), |value| words.axis(value))?,
        y: y.map(|metric| metric.name),
        series: keys.read(&key("series"), list(|value| words.key(value)))?.unwrap_or_default(),
        phase: keys.read(&key("phase"), |value| words.phases(value))?,
        conditions: keys.read(&key("where"), conditions)?.unwrap_or_default(),
        x_scale: keys.read(&key("x_scale"), variant)?,
        y_scale: keys.read(&key("y_scale"), variant)?,
        stack: keys.read(&key("stack"), variant)?,
        baseline: keys.read(&key("baseline"), |value| words.condition(value))?,
        title: keys.read(&key("title"), text)?,
        x_label: keys.read(&key("x_label"), text)?,
        y_label: keys.read(&key("y_label"), text)?,
        labels: keys.read(&key("labels"), labels)?.unwrap_or_default(),
        order: keys
            .read(&key("order"), list(|value| Ok(format::value(value))))?
            .unwrap_or_default(),
        published: keys.read(&key("published"), published)?.unwrap_or_default(),
    })
}
