use std::collections::BTreeSet;
use std::fs::File;

use serde::{Deserialize, Serialize};
use uclab_runtime::registry::Registry;

use crate::error::BadInput;
use crate::machine::VERSION;
use crate::results::{FORMAT, migration};
use crate::runner::{Batch, Shard};
use crate::scenario::{Additions, Input, Scenario};

/// All that it takes to repeat a command, without its files.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Manifest {
    format: u32,
    version: String,
    /// Covers every point's resolved keys and round trips, and the files that its command names. It
    /// does not cover the scenario files' names or comments.
    fingerprint: String,
    pub(crate) shard: Option<Shard>,
    pub(crate) trace: bool,
    #[serde(flatten)]
    additions: Additions,
    inputs: Vec<Input>,
}

impl Manifest {
    pub(crate) fn new(scenarios: &[Scenario], additions: &Additions, batch: &Batch) -> Self {
        let mut hasher = blake3::Hasher::new();
        for point in &batch.points {
            let settings = serde_json::to_string(&point.settings).expect("settings are JSON");
            hasher
                .update(settings.as_bytes())
                .update(format!("{:?}", point.topology().round_trips()).as_bytes());
        }
        let mut seen = BTreeSet::new();
        for path in batch.points.iter().flat_map(|point| &point.program_files) {
            if seen.insert(path) && path.is_file() {
                // What uclab cannot read, the program cannot either.
                let _ = File::open(path).and_then(|file| hasher.update_reader(file).map(drop));
            }
        }
        Self {
            format: FORMAT,
            version: VERSION.to_owned(),
            fingerprint: hasher.finalize().to_string(),
            shard: batch.shard,
            trace: batch.trace,
            additions: additions.clone(),
            inputs: scenarios.iter().map(|scenario| scenario.input.clone()).collect(),
        }
    }

    pub(crate) fn scenarios<'r>(
        &self,
        registry: &'r Registry,
    ) -> Result<Vec<Scenario<'r>>, BadInput> {
        let mut additions = self.additions.clone();
        additions.defaults.extend(migration::former_defaults(&self.version));
        self.inputs.iter().map(|input| Scenario::reload(input, &additions, registry)).collect()
    }

    pub(crate) fn with(&self, shard: Option<Shard>, trace: bool) -> Self {
        Self { shard, trace, ..self.clone() }
    }

    /// What these results are of, if runs of `other` must not join them, and what to do.
    pub(crate) fn difference(&self, other: &Self) -> Option<(String, &'static str)> {
        let elsewhere = "choose another folder; nothing in this one was changed";
        if self.version != other.version {
            Some((format!("uclab {}", self.version), elsewhere))
        } else if self.fingerprint != other.fingerprint {
            let what = "another scenario, or of this one with other keys or another program";
            Some((what.into(), elsewhere))
        } else if self.shard != other.shard {
            Some((
                self.shard.map_or("all shards".into(), |shard| format!("shard {shard}")),
                elsewhere,
            ))
        } else if self.trace != other.trace {
            let help = "choose another folder; `uclab replay DIR --trace --out NEW` adds traces";
            Some((format!("runs {} --trace", if self.trace { "with" } else { "without" }), help))
        } else {
            None
        }
    }
}
