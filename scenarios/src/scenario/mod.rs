//! From a scenario file to validated points.

mod adversary;
mod arrivals;
mod bounds;
mod cloud;
mod compute;
mod conflicts;
mod document;
mod expect;
mod faults;
mod figures;
mod hosts;
mod keys;
mod known;
mod live;
mod matrix;
mod model;
mod network;
mod point;
mod presets;
mod range;
mod rules;
mod schema;
mod search;
mod source;
pub(crate) mod suite;
mod sweep;
mod units;
mod unused;
mod workload;
mod write;

use std::collections::BTreeMap;

pub(crate) use cloud::REGIONS;
pub(crate) use conflicts::{CONFLICTS, Feature};
use document::{Document, Layer};
pub(crate) use expect::VERDICTS;
pub(crate) use known::KEYS;
pub(crate) use live::LiveKeys;
pub(crate) use model::{Model, Packets};
pub(crate) use point::Point;
pub(crate) use presets::PRESETS;
pub(crate) use rules::ACTIONS;
pub(crate) use schema::schema;
pub(crate) use search::Search;
use serde::{Deserialize, Serialize};
use source::Source;
pub(crate) use source::{Input, read_text};
use uclab_runtime::registry::Registry;
pub(crate) use units::{bandwidth, window};
use unused::Unused;
pub(crate) use workload::DEFAULT_DURATION as DEFAULT_WORKLOAD_DURATION;
pub(crate) use write::{literal, resolved_files, to_toml};

use crate::error::BadInput;
use crate::results::request::NamedFigure;

/// What the points are resolved for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    Run,
    /// The command chooses corrupt parties of its own.
    Explore,
    /// The layer under comparison decides what is real and what is ideal.
    Distinguish,
}

/// What a command adds to the keys of a file, each as `KEY=VALUE`.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Additions {
    /// These win over the file's keys.
    pub(crate) overrides: Vec<String>,
    /// These hold where neither the file nor an override sets the key.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) defaults: Vec<String>,
}

/// A validated file.
pub(crate) struct Scenario<'r> {
    pub(crate) file: String,
    pub(crate) input: Input,
    pub(crate) points: Vec<Point<'r>>,
    pub(crate) figures: Vec<NamedFigure>,
}

impl<'r> Scenario<'r> {
    /// Loads files or bundled scenarios. All are validated before any runs.
    pub(crate) fn load_all(
        files: &[String],
        additions: &Additions,
        purpose: Purpose,
        registry: &'r Registry,
    ) -> Result<Vec<Self>, BadInput> {
        files.iter().map(|file| Self::open(file, additions, purpose, registry)).collect()
    }

    /// Loads a file or a bundled scenario.
    pub(crate) fn open(
        file: &str,
        additions: &Additions,
        purpose: Purpose,
        registry: &'r Registry,
    ) -> Result<Self, BadInput> {
        let source = Source::open(file)?;
        let (scenario, mut unused) = Self::load(&source, additions, purpose, registry)?;
        // A file serves several commands, and `--set` cannot take a key away. So a key of the
        // file is fine if it has an effect when the file is run as it stands.
        let as_it_stands = Additions::default();
        for (additions, purpose) in
            [(additions, Purpose::Run), (&as_it_stands, purpose), (&as_it_stands, Purpose::Run)]
        {
            if unused.has_keys()
                && let Ok((_, other)) = Self::load(&source, additions, purpose, registry)
            {
                unused.excuse_keys_read_in(&other);
            }
        }
        unused.refuse().map(|()| scenario)
    }

    /// Whether it has keys that only `uclab distinguish` has a use for.
    pub(crate) fn is_about_worlds(&self) -> bool {
        let prefixes = ["distinguish.", "expect.verdict", "expect.by"];
        let mut keys = self.points.iter().flat_map(|point| &point.written_keys);
        keys.any(|key| prefixes.iter().any(|prefix| key.starts_with(prefix)))
    }

    /// The matrices that the bundled scenario with this `name` and `text` reads, by their paths.
    pub(crate) fn bundled_matrices(
        name: &str,
        text: &str,
        registry: &'r Registry,
    ) -> Result<BTreeMap<String, String>, BadInput> {
        let source = Source::bundled(name, text);
        Ok(Self::load(&source, &Additions::default(), Purpose::Run, registry)?.0.input.matrices)
    }

    /// Loads another `text` that may name this scenario's matrices.
    pub(crate) fn with_text(&self, text: String, registry: &'r Registry) -> Result<Self, BadInput> {
        Self::reload(&Input { text, ..self.input.clone() }, &Additions::default(), registry)
    }

    /// Loads a scenario as it was when it ran. What has run once is not refused for unused keys.
    pub(crate) fn reload(
        input: &Input,
        additions: &Additions,
        registry: &'r Registry,
    ) -> Result<Self, BadInput> {
        Ok(Self::load(&Source::stored(input), additions, Purpose::Run, registry)?.0)
    }

    fn load(
        source: &Source,
        additions: &Additions,
        purpose: Purpose,
        registry: &'r Registry,
    ) -> Result<(Self, Unused), BadInput> {
        let parse_all = |texts: &[String]| -> Result<Vec<Document>, BadInput> {
            texts.iter().map(|text| Document::assignment(text)).collect()
        };
        let document = Document::parse(&source.start)?;
        let overrides = parse_all(&additions.overrides)?;
        let defaults = parse_all(&additions.defaults)?.into_iter();
        let defaults: Vec<Layer> = defaults.map(|lower| lower.layer.implied()).collect();
        let drafts = sweep::expand(&defaults, &document, &overrides, &source.start)?;
        let mut figures = document.figures.clone();
        overrides.iter().for_each(|upper| figures.stack(&upper.figures));
        known::refuse_unknown(&drafts, &figures, &source.start, registry)?;
        let (mut points, mut unused) = (Vec::new(), Unused::default());
        for draft in drafts {
            let label = draft.label.clone();
            let point = Point::resolve(draft, source, purpose, registry, &mut unused);
            points.push(point.map_err(|error| error.at_point(&label))?);
        }
        let figures = figures::read_all(&figures, source, &points, registry)?;
        Ok((Self { file: source.name.clone(), input: source.input(), points, figures }, unused))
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
