//! The results of `uclab run`, as printed, stored and read back. They need no registry, so that any
//! version can report on any other's.

pub(crate) mod choice;
pub(crate) mod metric;
pub(crate) mod migration;
pub(crate) mod parts;
pub(crate) mod paths;
pub(crate) mod request;
pub(crate) mod sample;
pub(crate) mod sum;
pub(crate) mod turn;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use uclab_runtime::registry::Settings;
use uclab_runtime::sim::{Outcome, PhaseReport, RunReport};

use crate::machine::Provenance;
use crate::output::format;
use crate::runner::Shard;

/// The version of every JSON document and table that uclab prints or stores.
pub(crate) const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
pub(crate) struct Results {
    pub(crate) format: u32,
    pub(crate) provenance: Provenance,
    /// Set if these are only some of the runs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) shard: Option<Shard>,
    pub(crate) points: Vec<PointResult>,
    /// Those that the scenarios describe.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) figures: Vec<request::NamedFigure>,
}

/// A point with its runs.
#[derive(Serialize, Deserialize)]
pub(crate) struct PointResult {
    /// Among all points of its command, from 1 on. A shard may lack some.
    #[serde(skip)]
    pub(crate) number: usize,
    pub(crate) file: String,
    pub(crate) case: Option<String>,
    /// What sets it apart from the file's other points.
    pub(crate) label: String,
    /// The swept keys with their values as text, in the sweep's order.
    pub(crate) swept: Map<String, Value>,
    pub(crate) settings: Settings,
    /// The functionalities that were ideal.
    pub(crate) ideal: BTreeSet<String>,
    /// What else was ideal.
    #[serde(default)]
    pub(crate) assumes: BTreeSet<String>,
    pub(crate) caveats: Vec<String>,
    /// The expectations that did not hold.
    pub(crate) failures: Vec<String>,
    /// What its attack, and the checks and findings in its runs, mean. The keys are those such as
    /// `check.echo-matches`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) meanings: BTreeMap<String, String>,
    pub(crate) runs: Vec<RunReport>,
}

impl Results {
    /// The points, file by file.
    pub(crate) fn by_file(&self) -> impl Iterator<Item = &[PointResult]> {
        self.points.chunk_by(|a, b| a.file == b.file)
    }

    pub(crate) fn failures(&self) -> impl Iterator<Item = &String> {
        self.points.iter().flat_map(|point| &point.failures)
    }
}

impl PointResult {
    pub(crate) fn text(&self, key: &str) -> Option<&str> {
        self.settings.get(key)?.as_str()
    }

    /// Whether computation takes time, be that measured or declared.
    pub(crate) fn has_computation(&self) -> bool {
        self.text("compute.mode") != Some("free")
    }

    pub(crate) fn is_measured(&self) -> bool {
        !matches!(self.text("compute.mode"), Some("free" | "declared"))
    }

    pub(crate) fn has_expectations(&self) -> bool {
        let for_runs = |key: &str| !["expect.verdict", "expect.by"].contains(&key);
        self.settings.iter().any(|(key, _)| key.starts_with("expect.") && for_runs(key))
    }

    /// Whether it expects something that only `uclab distinguish` checks.
    pub(crate) fn expects_a_comparison(&self) -> bool {
        ["expect.verdict", "expect.by"].iter().any(|key| self.settings.get(key).is_some())
    }

    /// All that was ideal, as a list for people.
    pub(crate) fn all_ideal(&self) -> String {
        format::list(self.ideal.iter().chain(&self.assumes))
    }

    /// The adversary's wins in any run.
    pub(crate) fn wins(&self) -> BTreeSet<&String> {
        self.runs.iter().flat_map(|run| &run.adversary_won).collect()
    }

    /// The damage in any run.
    pub(crate) fn damage(&self) -> BTreeSet<&String> {
        self.runs.iter().flat_map(|run| &run.damage).collect()
    }

    /// The bottleneck of each run's workload.
    pub(crate) fn bottlenecks(&self) -> BTreeSet<&String> {
        self.phases().filter_map(|phase| phase.load.as_ref()?.bottleneck.as_ref()).collect()
    }

    pub(crate) fn phases(&self) -> impl Iterator<Item = &PhaseReport> {
        self.runs.iter().flat_map(|run| &run.phases)
    }

    /// Whether `output.phases` asks for `phase`. One that went wrong is never hidden.
    pub(crate) fn shows(&self, phase: &PhaseReport) -> bool {
        let wanted = self.settings.get("output.phases").and_then(Value::as_array);
        phase.outcome != Outcome::Success
            || wanted.is_none_or(|names| names.iter().any(|name| *name == *phase.name))
    }

    pub(crate) fn shown_phases(&self) -> impl Iterator<Item = &PhaseReport> {
        self.phases().filter(|phase| self.shows(phase))
    }

    /// The model of its network, in words.
    pub(crate) fn network(&self) -> String {
        let model = match (self.text("network.model"), self.text("network.transport")) {
            (Some("live"), _) => "real QUIC",
            (Some("quic"), _) => "the quic model",
            (Some("paced"), Some("tcp")) => "the paced model of TCP",
            (Some("paced"), _) => "the paced model of QUIC",
            _ => return "the flow model, which has no slow start and no headers".to_owned(),
        };
        let connections = self.text("network.connections").unwrap_or("warm");
        match self.settings.warmup() {
            0 => format!("{model}, with {connections} connections"),
            count => format!(
                "{model}, with {connections} connections and a warm-up of {}",
                format::count(count as usize, "request")
            ),
        }
    }
}
