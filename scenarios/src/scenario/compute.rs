//! `[compute]`

use std::collections::BTreeMap;

use serde_json::Value;
use uclab_netsim::Nanos;
use uclab_runtime::registry::Spec;
use uclab_runtime::sim::{Compute, Machine};

use super::keys::{Keys, integer, is_word, named};
use super::known::COSTS;
use super::{hosts, units};
use crate::error::{BadInput, Place};
use crate::machine;

pub(super) const MOST_CORES: u64 = 4096;
pub(super) const MODES: [(&str, Mode); 3] =
    [("measured", Mode::Measured), ("declared", Mode::Declared), ("free", Mode::Free)];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mode {
    Measured,
    Declared,
    Free,
}

/// What computation costs a party that has no machine of its own.
pub(super) struct Costs {
    pub(super) mode: Mode,
    pub(super) cores: u32,
    pub(super) scale: f64,
    pub(super) sync: u64,
    /// The cost of each step. It is empty unless costs are declared.
    pub(super) declared: BTreeMap<String, Nanos>,
    /// The steps among those of which only a run can tell whether the protocol has them.
    pub(super) unverified: Vec<(String, Place)>,
}

pub(super) fn scale(value: &Value) -> Result<f64, String> {
    let scale = value.as_f64().filter(|&scale| scale > 0.0 && scale <= 1e6);
    scale.ok_or_else(|| r#"give a factor above 0, up to a million; or mode = "free""#.to_owned())
}

/// Whether `spec` declares all that the key of a `step` names. It says nothing about spans.
fn is_declared_by(spec: &Spec, step: &str) -> bool {
    let (phase, step) = step.split_once('/').map_or((None, step), |(own, rest)| (Some(own), rest));
    let has_step = match step.split_once(':') {
        Some(("start", role)) => ["server", "client", "task"].contains(&role),
        Some(("sent" | "received", name)) => spec.messages().iter().any(|own| own.name == name),
        _ => false,
    };
    has_step && phase.is_none_or(|phase| spec.phases().contains(&phase))
}

impl Costs {
    pub(super) fn read(keys: &mut Keys, spec: &Spec) -> Result<Self, BadInput> {
        let (_, mode) =
            keys.read_or("compute.mode", "measured", named(&MODES, |(name, _)| *name))?;
        let cores = keys.read_or("compute.cores", 1, integer(1..=MOST_CORES))? as u32;
        let scale = keys.read_or("compute.scale", 1.0, scale)?;
        let sync = keys.read("compute.sync", |value| match is_word(value, "measured") {
            true if mode == Mode::Declared => {
                Err("give a time, since a run with declared costs measures nothing".into())
            }
            true => machine::sync_time()
                .ok_or("give a time, since the temporary folder cannot be written".into()),
            false => units::duration(value).map_err(|help| help + r#", or "measured""#),
        })?;
        let (declared, unverified) = (BTreeMap::new(), Vec::new());
        let mut costs = Self { mode, cores, scale, sync: sync.unwrap_or(0), declared, unverified };
        costs.read_steps(keys, spec)?;
        Ok(costs)
    }

    fn read_steps(&mut self, keys: &mut Keys, spec: &Spec) -> Result<(), BadInput> {
        for key in keys.below(COSTS) {
            if let Some(longer) = keys.below(&key).first() {
                let cause = format!("`{key}` is a time, and so has no `{longer}` below it");
                return Err(keys.error(longer, cause, "remove one"));
            }
            let (step, cost) = (&key[COSTS.len() + 1..], keys.need(&key, units::duration, "")?);
            if self.mode == Mode::Declared {
                self.declared.insert(step.to_owned(), cost);
                if !is_declared_by(spec, step) {
                    self.unverified.push((step.to_owned(), keys.place(&key)));
                }
            }
        }
        if self.mode == Mode::Declared && self.declared.is_empty() {
            let help = r#"add costs = { sign = "0.2ms" }; `uclab calibrate` measures them"#;
            return Err(keys.error("compute.mode", "no cost is declared", help));
        }
        Ok(())
    }

    /// Says which keys have no effect in this mode.
    pub(super) fn note_idle_keys(&self, keys: &mut Keys, has_workload: bool) {
        if self.mode != Mode::Declared {
            for key in keys.below(COSTS) {
                keys.ignore(&key, r#"it is for a simulated run with mode = "declared""#);
            }
        }
        if self.mode != Mode::Free {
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

    /// The most cores and the least scale among `machines`. Free computation has a scale of 0.
    pub(super) fn fastest(&self, machines: &[Machine], is_live: bool) -> (u32, f64) {
        let cores = machines.iter().map(|own| own.cores.unwrap_or(self.cores)).max().unwrap_or(1);
        let scale =
            machines.iter().map(|own| own.scale.unwrap_or(self.scale)).fold(f64::MAX, f64::min);
        (cores, if self.mode == Mode::Free && !is_live { 0.0 } else { scale })
    }

    pub(super) fn for_the_runtime(&self) -> Compute {
        match self.mode {
            Mode::Measured => Compute::measured(self.cores, self.scale).with_sync(self.sync),
            Mode::Declared => Compute::declared(self.cores, self.scale).with_sync(self.sync),
            Mode::Free => Compute::FREE.with_cores(self.cores),
        }
    }
}
