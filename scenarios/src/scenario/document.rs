//! TOML as dotted keys, each of which remembers where it was written.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::known::{COSTS, FIGURES, LISTS, SECTIONS, holds_table};
use super::sweep::Axis;
use crate::error::{BadInput, Place};

/// The version of the scenario format.
pub(super) const FORMAT: u64 = 1;

pub(super) type Node<'a> = Spanned<DeValue<'a>>;

#[derive(Clone)]
pub(super) struct Entry {
    pub(super) value: Value,
    pub(super) key_place: Place,
    pub(super) place: Place,
    /// Its layer's precedence, once layers are stacked.
    pub(super) rank: usize,
    /// Whether the command has set it, and not the user.
    pub(super) is_implied: bool,
}

impl Entry {
    pub(super) fn new(value: Value, key_place: &Place, place: Place) -> Self {
        Self { value, key_place: key_place.clone(), place, rank: 0, is_implied: false }
    }
}

/// Keys that override those below them together. The tables of a list such as `[[adversary.rule]]`
/// are numbered from 1: `adversary.rule.1.action`.
#[derive(Clone, Default)]
pub(super) struct Layer {
    pub(super) entries: BTreeMap<String, Entry>,
    /// The lists that this layer gives whole, which replace those below.
    pub(super) lists: Vec<String>,
}

/// A file, one of its cases, or an override.
#[derive(Default)]
pub(super) struct Document {
    pub(super) layer: Layer,
    /// The keys of its figures, which are those of no point.
    pub(super) figures: Layer,
    pub(super) axes: Vec<Axis>,
    pub(super) cases: Vec<(String, Document)>,
}

/// A table's entries in file order, with their keys in lower case.
pub(super) fn in_order<'t, 'a>(
    table: &'t DeTable<'a>,
    source: &Place,
) -> Vec<(String, Place, &'t Node<'a>)> {
    let entries =
        table.iter().map(|(key, node)| (key.get_ref().to_lowercase(), source.at(key.span()), node));
    let mut entries: Vec<_> = entries.collect();
    entries.sort_by_key(|(_, place, _)| place.span.start);
    entries
}

pub(super) fn field<'t, 'a>(table: &'t DeTable<'a>, name: &str) -> Option<&'t Node<'a>> {
    table.iter().find(|(key, _)| key.get_ref().eq_ignore_ascii_case(name)).map(|(_, node)| node)
}

impl Document {
    pub(super) fn parse(source: &Place) -> Result<Self, BadInput> {
        let table = DeTable::parse(source.text()).map_err(|error| {
            let help = r#"scenarios are TOML; text needs plain quotes, as in rtt = "100ms""#;
            source.at(error.span().unwrap_or_default()).error(error.message(), help)
        })?;
        // First, since a later format may have keys that this version does not know.
        if let Some(node) = field(table.get_ref(), "format")
            && plain_value(node, source)? != FORMAT
        {
            let cause = format!("this version of uclab reads format {FORMAT} alone");
            return Err(source.at(node.span()).error(cause, "write format = 1, or upgrade uclab"));
        }
        Self::read(table.get_ref(), source, false)
    }

    /// `KEY=VALUE`, where a value that is not TOML is text.
    pub(super) fn assignment(text: &str) -> Result<Self, BadInput> {
        let help = "write a dotted key and a value, as in --set params.t=3";
        let Some((key, value)) = text.split_once('=') else {
            return Err(BadInput::new(format!("--set {text} has no value"), help));
        };
        let value = value.trim();
        let is_toml = DeValue::parse(value).is_ok() || value.starts_with(['[', '{']);
        let value = if is_toml { value.to_owned() } else { Value::from(value).to_string() };
        let source = Place::start("--set", format!("{} = {value}", key.trim()));
        let document = Self::parse(&source)?;
        if document.cases.is_empty() {
            Ok(document)
        } else {
            Err(source.error("cases belong in the file", help))
        }
    }

    fn read(table: &DeTable, source: &Place, is_case: bool) -> Result<Self, BadInput> {
        let mut document = Self::default();
        for (key, key_place, node) in in_order(table, source) {
            match key.as_str() {
                "name" if is_case => {}
                "case" if !is_case && document.cases.is_empty() => {
                    document.cases = Self::read_cases(node, &key_place)?
                }
                "sweep" if document.axes.is_empty() => {
                    document.axes = Axis::read_all(node, &key_place)?
                }
                FIGURES if !is_case => document.figures.add(&key, &key_place, node)?,
                _ => document.layer.add(&key, &key_place, node)?,
            }
        }
        Ok(document)
    }

    fn read_cases(node: &Node, place: &Place) -> Result<Vec<(String, Self)>, BadInput> {
        let (mut cases, mut names) = (Vec::new(), BTreeSet::new());
        for (table, place) in tables("case", node, place)? {
            let name = field(table, "name").and_then(|name| name.get_ref().as_str());
            let name =
                name.ok_or_else(|| place.error("a case has no name", r#"add name = "...""#))?;
            if !names.insert(name) {
                return Err(place.error(format!("two cases are called `{name}`"), "rename one"));
            }
            cases.push((name.to_owned(), Self::read(table, &place, true)?));
        }
        Ok(cases)
    }
}

/// The tables of the list `[[key]]`.
fn tables<'t, 'a>(
    key: &str,
    node: &'t Node<'a>,
    place: &Place,
) -> Result<Vec<(&'t DeTable<'a>, Place)>, BadInput> {
    let table = |node: &'t Node<'a>| Some((node.get_ref().as_table()?, place.at(node.span())));
    let tables = node.get_ref().as_array().and_then(|nodes| nodes.iter().map(table).collect());
    let help = format!("begin each with [[{key}]], in double brackets");
    tables.ok_or_else(|| place.error(format!("`{key}` is a list of tables"), help))
}

impl Layer {
    /// Adds all that lies at or below `key`.
    pub(super) fn add(
        &mut self,
        key: &str,
        key_place: &Place,
        node: &Node,
    ) -> Result<(), BadInput> {
        let numbered = |table: &DeTable| table.keys().all(|k| k.get_ref().parse::<u32>().is_ok());
        match node.get_ref().as_table() {
            table
                if LISTS.contains(&key) && !table.is_some_and(|t| !t.is_empty() && numbered(t)) =>
            {
                self.lists.push(key.to_owned());
                for (index, (table, place)) in tables(key, node, key_place)?.iter().enumerate() {
                    if table.is_empty() {
                        return Err(place.error(
                            format!("this `{key}` is empty"),
                            "give it a key, or remove it",
                        ));
                    }
                    self.add_table(&format!("{key}.{}", index + 1), table, place)?;
                }
                Ok(())
            }
            Some(table)
                if (!table.is_empty() && !holds_table(key))
                    || SECTIONS.contains(&key)
                    || key == COSTS =>
            {
                self.add_table(key, table, key_place)
            }
            _ => {
                let (value, place) = (plain_value(node, key_place)?, key_place.at(node.span()));
                self.insert(key, Entry::new(value, key_place, place))
            }
        }
    }

    fn add_table(&mut self, prefix: &str, table: &DeTable, place: &Place) -> Result<(), BadInput> {
        let mut entries = in_order(table, place).into_iter();
        entries
            .try_for_each(|(key, place, node)| self.add(&format!("{prefix}.{key}"), &place, node))
    }

    pub(super) fn insert(&mut self, key: &str, entry: Entry) -> Result<(), BadInput> {
        let place = entry.key_place.clone();
        match self.entries.insert(key.to_owned(), entry) {
            Some(first) => {
                Err(place
                    .error(format!("`{key}` is already set at {}", first.key_place), "remove one"))
            }
            None => Ok(()),
        }
    }

    /// Roughly the bytes that a copy takes.
    pub(super) fn size(&self) -> usize {
        fn size(value: &Value) -> usize {
            size_of::<Value>()
                + match value {
                    Value::String(text) => text.len(),
                    Value::Array(items) => items.iter().map(size).sum(),
                    Value::Object(table) => {
                        table.iter().map(|(key, item)| key.len() + size(item)).sum()
                    }
                    _ => 0,
                }
        }
        self.entries
            .iter()
            .map(|(key, entry)| size_of::<Entry>() + key.len() + size(&entry.value))
            .sum()
    }

    /// The precedence of the layer on top.
    pub(super) fn top_rank(&self) -> usize {
        self.entries.values().map(|entry| entry.rank).max().unwrap_or(0)
    }

    /// Marks all keys as set by the command, so that none is refused for being unknown or unused.
    pub(super) fn implied(mut self) -> Self {
        self.entries.values_mut().for_each(|entry| entry.is_implied = true);
        self
    }

    /// Puts `upper` on top.
    pub(super) fn stack(&mut self, upper: &Self) {
        let rank = self.top_rank() + 1;
        for list in &upper.lists {
            self.entries.retain(|key, _| !key.starts_with(&format!("{list}.")));
        }
        let ranked =
            |(key, entry): (&String, &Entry)| (key.clone(), Entry { rank, ..entry.clone() });
        self.entries.extend(upper.entries.iter().map(ranked));
    }
}

pub(super) fn plain_value(node: &Node, source: &Place) -> Result<Value, BadInput> {
    let refuse = |what| source.at(node.span()).error(what, "use a number, or text in quotes");
    Ok(match node.get_ref() {
        DeValue::String(text) => text.as_ref().into(),
        DeValue::Boolean(flag) => (*flag).into(),
        DeValue::Integer(integer) => {
            let number = i64::from_str_radix(integer.as_str(), integer.radix()).ok();
            number.ok_or_else(|| refuse("this number is too large"))?.into()
        }
        DeValue::Float(float) => {
            let number = float.as_str().parse().ok().and_then(serde_json::Number::from_f64);
            number.ok_or_else(|| refuse("this number is not finite"))?.into()
        }
        DeValue::Datetime(_) => return Err(refuse("no key takes a date or a time of day")),
        DeValue::Array(nodes) => {
            nodes.iter().map(|node| plain_value(node, source)).collect::<Result<_, _>>()?
        }
        DeValue::Table(table) => {
            let entries = in_order(table, source).into_iter();
            let plain = |(key, _, node)| Ok((key, plain_value(node, source)?));
            entries.map(plain).collect::<Result<_, BadInput>>()?
        }
    })
}
