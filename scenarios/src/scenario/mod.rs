//! From a scenario file to validated points.

mod adversary;
mod cloud;
mod document;
mod expect;
mod keys;
mod known;
mod live;
mod matrix;
mod model;
mod network;
mod point;
mod presets;
mod schema;
mod search;
mod sheet;
mod source;
mod sweep;
mod units;
mod workload;
mod write;

pub(crate) use adversary::ACTIONS;
pub(crate) use cloud::REGIONS;
use document::Document;
pub(crate) use expect::VERDICTS;
pub(crate) use known::KEYS;
pub(crate) use live::LiveKeys;
pub(crate) use model::{Model, Packets};
pub(crate) use point::Point;
pub(crate) use presets::PRESETS;
pub(crate) use schema::schema;
pub(crate) use search::Search;
use source::Source;
pub(crate) use source::{Input, read_text};
use uclab_runtime::registry::Registry;
pub(crate) use units::{bandwidth, window};
pub(crate) use write::{literal, resolved_files, to_toml};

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
    pub(crate) input: Input,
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
        Self::reload(
            &Input { name: name.to_owned(), text, matrices: Default::default() },
            &[],
            registry,
        )
    }

    /// Loads a scenario as it was when it ran.
    pub(crate) fn reload(
        input: &Input,
        overrides: &[String],
        registry: &'r Registry,
    ) -> Result<Self, BadInput> {
        Self::load(&Source::stored(input), overrides, Purpose::Run, registry)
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
        known::refuse_unknown(&drafts, &source.start, registry)?;
        let points = drafts.into_iter().map(|draft| {
            let label = draft.label.clone();
            Point::resolve(draft, source, purpose, registry).map_err(|error| error.at_point(&label))
        });
        let points = points.collect::<Result<_, _>>()?;
        Ok(Self { file: source.name.clone(), input: source.input(), points })
    }
}

pub(crate) fn points<'s, 'r>(scenarios: &'s [Scenario<'r>]) -> Vec<&'s Point<'r>> {
    scenarios.iter().flat_map(|scenario| &scenario.points).collect()
}

/// The seed of run number `run`, counted from 0. It is below 2^53, so that any JSON reader keeps it.
pub(crate) fn run_seed(seed: u64, run: u64) -> u64 {
    let key = blake3::derive_key("uclab runs", [seed, run].map(u64::to_le_bytes).as_flattened());
    u64::from_le_bytes(key.as_chunks().0[0]) >> 11
}
