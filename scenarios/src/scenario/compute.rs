//! `[compute]`

use serde_json::Value;
use uclab_runtime::sim::Compute;

use super::keys::{Keys, choice, integer, is_word};
use super::{hosts, units};
use crate::error::BadInput;
use crate::machine;

pub(super) const MOST_CORES: u64 = 4096;

/// What computation costs a party that has no machine of its own.
#[derive(Clone, Copy)]
pub(super) struct Costs {
    pub(super) is_measured: bool,
    pub(super) cores: u32,
    pub(super) scale: f64,
    pub(super) sync: u64,
}

pub(super) fn scale(value: &Value) -> Result<f64, String> {
    let scale = value.as_f64().filter(|&scale| scale > 0.0 && scale <= 1e6);
    scale.ok_or_else(|| r#"give a factor above 0, up to a million; or mode = "free""#.to_owned())
}

impl Costs {
    pub(super) fn read(keys: &mut Keys) -> Result<Self, BadInput> {
        let is_measured =
            keys.read_or("compute.mode", "measured", choice(&["measured", "free"]))? != "free";
        let cores = keys.read_or("compute.cores", 1, integer(1..=MOST_CORES))? as u32;
        let scale = keys.read_or("compute.scale", 1.0, scale)?;
        let sync = keys.read("compute.sync", |value| match is_word(value, "measured") {
            true => machine::sync_time()
                .ok_or("give a time, since the temporary folder cannot be written".into()),
            false => units::duration(value).map_err(|help| help + r#", or "measured""#),
        })?;
        Ok(Self { is_measured, cores, scale, sync: sync.unwrap_or(0) })
    }

    /// Says which keys have no effect if computation is free.
    pub(super) fn note_idle_keys(&self, keys: &mut Keys, has_workload: bool) {
        if self.is_measured {
            return;
        }
        keys.ignore("compute.sync", "computation is free, and so is the store");
        for name in ["scale"].into_iter().chain((!has_workload).then_some("cores")) {
            for key in hosts::keys_named(keys, name).into_iter().chain([format!("compute.{name}")])
            {
                keys.ignore(&key, "computation is free");
            }
        }
    }

    pub(super) fn for_the_runtime(self) -> Compute {
        match self.is_measured {
            true => Compute::measured(self.cores, self.scale).with_sync(self.sync),
            false => Compute::FREE.with_cores(self.cores),
        }
    }
}
