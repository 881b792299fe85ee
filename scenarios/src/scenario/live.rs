//! `[live]`, and what a live run cannot do.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde_json::Value;
use uclab_runtime::PartyId;
use uclab_runtime::live::Patience;
use uclab_runtime::load::{Arrivals, Choice, Refill, Workload};
use uclab_runtime::registry::Spec;
use uclab_runtime::sim::Machine;

use super::compute::{Costs, Mode};
use super::conflicts::{Feature, Features};
use super::keys::{Keys, flag};
use super::model::MODEL;
use super::{hosts, units};
use crate::error::BadInput;
use crate::machine;

const BY_THE_COORDINATOR: &str = "as the coordinator has to hear and decide first";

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
        ideal: BTreeSet<&str>,
        workload: Option<&Workload>,
        features: &mut Features,
        caveats: &mut Vec<String>,
    ) -> Result<(), BadInput> {
        let (dealt, other): (Vec<&str>, Vec<&str>) =
            ideal.into_iter().partition(|name| spec.has_dealer_for(name));
        for name in other {
            features.note(keys, Feature::IdealFunctionality, &format!("realize.{name}"), true);
        }
        for key in ["expect.adversary_won", "expect.damage"] {
            features.note(
                keys,
                Feature::FindingsWithoutDeployment,
                key,
                keys.rank(key).is_some() && !spec.has_deployment(),
            );
        }
        features.admit(None)?;
        match dealt.first() {
            Some(name) if !self.dealer => {
                let cause = format!(
                    "an ideal `{name}` has no live form, unless a trusted dealer stands in for it"
                );
                let help = "choose a real protocol for it, or --set live.dealer=true, which adds a process that sees every key share";
                return Err(keys.error(&format!("realize.{name}"), cause, help));
            }
            Some(name) => caveats.push(format!(
                "a trusted dealer process ran `{name}`; its time counts, and its traffic does not"
            )),
            None => self.dealer = false,
        }
        if !spec.has_deployment() && !spec.findings().is_empty() {
            caveats.push(
                "live, the referee of a protocol without a deployment sees only what is collected"
                    .into(),
            );
        }
        if workload.is_some_and(|workload| workload.refill == Refill::Background) {
            caveats.push(
                "a live party has one thread, so its requests wait while it works on a refill"
                    .into(),
            );
        }
        if workload.is_some_and(|workload| workload.hedges) {
            caveats.push(format!("live, a hedge starts late, {BY_THE_COORDINATOR}"));
        }
        if workload.is_some_and(|workload| matches!(workload.arrivals, Arrivals::Concurrent { .. }))
        {
            caveats.push(format!(
                "live, a request follows the last one late, {BY_THE_COORDINATOR}, which lowers the throughput"
            ));
        }
        if !self.shaped {
            let of_hosts = hosts::LINK_KEYS.iter().flat_map(|name| hosts::keys_named(keys, name));
            for key in Vec::from_iter(keys.below("network").into_iter().chain(of_hosts)) {
                if key != MODEL {
                    keys.ignore(&key, "the links are real, as `live.shape` is off");
                }
            }
            if workload.is_some_and(|workload| workload.choice == Choice::Nearest) {
                let cause = "the nearest signers follow from the scenario's round trips, and these links are real";
                return Err(keys.error(
                    "workload.signers",
                    cause,
                    "list the nearest ones in params.signers",
                ));
            }
            caveats.push("the links were real, and not those of the [network] keys".into());
        }
        Ok(())
    }

    /// Without a dealer, a functionality that only a dealer could run is real unless the user says otherwise.
    pub(super) fn choose_real_defaults(&self, keys: &mut Keys, spec: &Spec) {
        for functionality in spec
            .functionalities()
            .iter()
            .filter(|own| !self.dealer && spec.has_dealer_for(own.name))
        {
            if let Some(real) = functionality.realizations.iter().find(|name| **name != "ideal") {
                keys.set(&format!("realize.{}", functionality.name), *real);
            }
        }
    }
}

/// A live party computes for real. It can wait as a slower machine would, but cannot be faster than it is.
pub(super) fn adapt_costs(
    keys: &mut Keys,
    costs: Costs,
    hosts: impl Iterator<Item = (PartyId, Machine)>,
    has_workload: bool,
    caveats: &mut Vec<String>,
) -> Result<Costs, BadInput> {
    for key in ["compute.mode", "compute.sync"]
        .into_iter()
        .chain((costs.scale < 1.0).then_some("compute.scale"))
    {
        keys.ignore(key, "in a live run, computation takes at least its real time");
    }
    let scale = if costs.mode == Mode::Free { 1.0 } else { costs.scale.max(1.0) };
    if costs.mode != Mode::Measured || costs.scale < 1.0 {
        caveats.push("live, computation takes its real time, whatever [compute] says".into());
        keys.set("compute.mode", "measured").set("compute.scale", scale);
    }
    let culprit =
        |name: &str| hosts::keys_named(keys, name).pop().unwrap_or(format!("compute.{name}"));
    for (party, machine) in hosts {
        let own_scale = machine.scale.unwrap_or(scale);
        if own_scale < 1.0 {
            let cause = format!("live, {party} cannot be faster than the machine that it runs on");
            return Err(keys.error(
                &culprit("scale"),
                cause,
                "make the other hosts slower, or simulate the run",
            ));
        }
        let cores = machine.cores.unwrap_or(if party.number().is_some() { costs.cores } else { 1 });
        if has_workload && f64::from(cores) > own_scale {
            let cause = format!(
                "live, {party} serves its requests on one thread, which cannot stand in for {cores} cores"
            );
            return Err(keys.error(
                &culprit("cores"),
                cause,
                "give it no more cores than its scale, or simulate the run",
            ));
        }
    }
    let has_all_cores = !has_workload && keys.rank("compute.cores").is_none();
    let cores = if has_all_cores { machine::cores() as u32 } else { costs.cores };
    let (declared, unverified) = (BTreeMap::new(), Vec::new());
    Ok(Costs { mode: Mode::Measured, cores, scale, sync: 0, declared, unverified })
}
