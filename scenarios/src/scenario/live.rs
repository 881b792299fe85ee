//! `[live]`, and what a live run cannot do.

use std::time::Duration;

use serde_json::Value;
use uclab_runtime::live::Patience;
use uclab_runtime::registry::Spec;

use super::adversary::Threat;
use super::conflicts::{Feature, Features};
use super::keys::{Keys, flag};
use super::model::MODEL;
use super::units;
use crate::error::BadInput;

#[derive(Clone, Copy)]
pub(crate) struct LiveKeys {
    pub(crate) dealer: bool,
    pub(crate) shaped: bool,
    pub(crate) patience: Patience,
    pub(crate) allowance: u64,
}

/// Heartbeats come every 100 ms.
fn patience(value: &Value) -> Result<Duration, String> {
    let time = Duration::from_nanos(units::duration(value)?);
    (time >= Duration::from_millis(500)).then_some(time).ok_or("give at least 500 ms".into())
}

fn allowance(value: &Value) -> Result<u64, String> {
    let bytes = units::window(value).ok().filter(|&bytes| bytes > 0);
    bytes.ok_or(r#"give a limit in bytes, such as "512MiB""#.into())
}

impl LiveKeys {
    /// A simulated point validates the keys too, and records those that the user has set.
    pub(super) fn read(keys: &mut Keys, is_live: bool) -> Result<Option<Self>, BadInput> {
        if is_live {
            keys.set("live.dealer", false).set("live.shape", true).set("live.allowance", "512MiB");
            keys.set("live.timeout", "10s").set("live.deadline", "10min");
        }
        let [dealer, shaped] = [keys.read("live.dealer", flag)?, keys.read("live.shape", flag)?];
        let [timeout, deadline] =
            [keys.read("live.timeout", patience)?, keys.read("live.deadline", patience)?];
        let allowance = keys.read("live.allowance", allowance)?;
        let all = || {
            let patience = Patience { timeout: timeout?, deadline: deadline? };
            Some(Self { dealer: dealer?, shaped: shaped?, patience, allowance: allowance? })
        };
        Ok(all().filter(|_| is_live))
    }

    /// Refuses what has no live form, and says what differs from the scenario's word.
    pub(super) fn admit(
        &mut self,
        keys: &mut Keys,
        spec: &Spec,
        threat: &Threat,
        features: &mut Features,
        caveats: &mut Vec<String>,
    ) -> Result<(), BadInput> {
        let is_ideal = |name: &&str| {
            let key = format!("realize.{name}");
            keys.is_read(&key) && matches!(keys.settings.choice(&key), "ideal" | "dealt")
        };
        let ideal = spec.functionalities().iter().map(|f| f.name).filter(is_ideal);
        let (dealt, other): (Vec<&str>, Vec<&str>) =
            ideal.partition(|name| spec.has_dealer_for(name));
        for name in other {
            features.note(keys, Feature::IdealFunctionality, &format!("realize.{name}"), true);
        }
        for key in ["expect.adversary_won", "expect.damage"] {
            features.note(keys, Feature::ExpectedFindings, key, keys.rank(key).is_some());
        }
        features.admit(None)?;
        match dealt.first() {
            Some(name) if !self.dealer => {
                let cause = format!(
                    "an ideal `{name}` has no live form, unless a trusted dealer stands in for it"
                );
                let help =
                    "--set live.dealer=true adds a dealer process, which sees every key share";
                return Err(keys.error(&format!("realize.{name}"), cause, help));
            }
            Some(name) => caveats.push(format!(
                "a trusted dealer process ran `{name}`; its time counts, and its traffic does not"
            )),
            None => self.dealer = false,
        }
        if !threat.ever_corrupt.is_empty() {
            caveats.push("a live run has no referee, so wins and damage go unreported".into());
        }
        if !self.shaped {
            for key in keys.below("network").into_iter().filter(|key| key != MODEL) {
                keys.ignore(&key, "the links are real, as `live.shape` is off");
            }
            caveats.push("the links were real, and not those of the [network] keys".into());
        }
        for key in ["compute.mode", "compute.cores", "compute.scale", "compute.sync"] {
            keys.ignore(key, "in a live run, computation takes its real time");
        }
        if keys.settings.choice("compute.mode") == "free"
            || keys.settings.get("compute.scale").and_then(Value::as_f64) != Some(1.0)
        {
            caveats.push("live, computation takes its real time, whatever [compute] says".into());
            keys.set("compute.mode", "measured").set("compute.scale", 1.0);
        }
        Ok(())
    }
}
