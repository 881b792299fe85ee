//! From a scenario file to validated points.

mod adversary;
mod cloud;
mod document;
mod expect;
mod keys;
mod matrix;
mod network;
mod point;
mod presets;
mod search;
mod source;
mod sweep;
mod units;
mod write;

pub(crate) use cloud::REGIONS;
use document::Document;
pub(crate) use expect::VERDICTS;
pub(crate) use keys::KEYS;
pub(crate) use point::Point;
pub(crate) use presets::PRESETS;
pub(crate) use search::Search;
use source::Source;
use uclab_runtime::registry::Registry;
pub(crate) use write::to_toml;

use crate::error::BadInput;

/// What the points are resolved for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    Run,
    /// The layer under comparison decides what is real and what is ideal.
    Distinguish,
}

/// A validated file.
pub(crate) struct Scenario<'r> {
    pub(crate) file: String,
    pub(crate) title: Option<String>,
    pub(crate) points: Vec<Point<'r>>,
}

impl<'r> Scenario<'r> {
    /// Loads files or bundled scenarios, with `KEY=VALUE` overrides on top of each. All are
    /// validated before any runs.
    pub(crate) fn load_all(
        files: &[String],
        overrides: &[String],
        purpose: Purpose,
        registry: &'r Registry,
    ) -> Result<Vec<Self>, BadInput> {
        files
            .iter()
            .map(|file| Self::load(&Source::open(file)?, overrides, purpose, registry))
            .collect()
    }

    /// Loads a scenario that is no file.
    pub(crate) fn parse(
        name: &str,
        text: String,
        registry: &'r Registry,
    ) -> Result<Self, BadInput> {
        Self::load(&Source::of_text(name, text), &[], Purpose::Run, registry)
    }

    fn load(
        source: &Source,
        overrides: &[String],
        purpose: Purpose,
        registry: &'r Registry,
    ) -> Result<Self, BadInput> {
        let document = Document::parse(&source.start)?;
        let overrides: Vec<Document> =
            overrides.iter().map(|text| Document::assignment(text)).collect::<Result<_, _>>()?;
        let drafts = sweep::expand(&document, &overrides, &source.start)?;
        keys::refuse_unknown(&drafts, &source.start, registry)?;
        let title = document.layer.entries.get("title").and_then(|title| title.value.as_str());
        let points = drafts.into_iter().map(|draft| {
            let label = draft.label.clone();
            Point::resolve(draft, source, purpose, registry).map_err(|error| error.at_point(&label))
        });
        Ok(Self {
            file: source.name.clone(),
            title: title.map(str::to_owned),
            points: points.collect::<Result<_, _>>()?,
        })
    }
}

/// The seed of run number `run`, counted from 0. It is below 2^53, so that any JSON reader keeps it.
pub(crate) fn run_seed(seed: u64, run: u64) -> u64 {
    let key = blake3::derive_key("uclab runs", [seed, run].map(u64::to_le_bytes).as_flattened());
    u64::from_le_bytes(key.as_chunks().0[0]) >> 11
}
