//! `[[host]]`: the parties whose link or machine differs from that of all others.

use std::collections::BTreeMap;

use serde_json::Value;
use uclab_netsim::HostLink;
use uclab_runtime::PartyId;
use uclab_runtime::sim::Machine;

use super::conflicts::{Feature, Features};
use super::keys::{Keys, integer, is_word, party_set};
use super::{compute, units};
use crate::error::BadInput;

pub(super) const LINK_KEYS: [&str; 4] = ["up", "down", "delay", "loss"];

/// Each party's link and machine, in the parties' order.
pub(super) struct Hosts {
    pub(super) links: Vec<HostLink>,
    pub(super) machines: Vec<Machine>,
}

/// The keys with this `name` that the user has set in any `[[host]]`.
pub(super) fn keys_named(keys: &Keys, name: &str) -> Vec<String> {
    let all = keys.tables("host").into_iter().map(|table| format!("{table}.{name}"));
    all.filter(|key| keys.rank(key).is_some()).collect()
}

fn group(parties: &[PartyId]) -> impl Fn(&Value) -> Result<Vec<PartyId>, String> {
    move |value| {
        let all = |are_servers| {
            Vec::from_iter(
                parties.iter().copied().filter(|own| own.number().is_some() == are_servers),
            )
        };
        match value {
            _ if is_word(value, "servers") => Ok(all(true)),
            _ if is_word(value, "clients") => Ok(all(false)),
            Value::Array(_) => party_set(parties)(value),
            _ => Err(r#"give a list such as [1, 2], or "servers", or "clients""#.to_owned()),
        }
    }
}

impl Hosts {
    pub(super) fn resolve(
        keys: &mut Keys,
        parties: &[PartyId],
        features: &mut Features,
    ) -> Result<Self, BadInput> {
        let mut hosts = Self {
            links: vec![HostLink::default(); parties.len()],
            machines: vec![Machine::default(); parties.len()],
        };
        // By a key's name and a party, the last table that has set it.
        let mut in_force = BTreeMap::new();
        for table in keys.tables("host") {
            let key = |name: &str| format!("{table}.{name}");
            let chosen = keys.need(
                &key("parties"),
                group(parties),
                r#"add parties = [1], or "servers", or "clients""#,
            )?;
            let mut own = keys.below(&table);
            own.retain(|own| *own != key("parties"));
            if own.is_empty() {
                let help = "add up, down, delay, loss, cores or scale";
                return Err(keys.error(
                    &key("parties"),
                    "the table says nothing about its parties",
                    help,
                ));
            }
            let [up, down] = [
                keys.read(&key("up"), units::bandwidth)?,
                keys.read(&key("down"), units::bandwidth)?,
            ];
            let delay = keys.read(&key("delay"), units::duration)?;
            let loss = keys.read(&key("loss"), units::share(0.5))?;
            let cores = keys.read(&key("cores"), integer(1..=compute::MOST_CORES))?;
            let scale = keys.read(&key("scale"), compute::scale)?;
            features.note(keys, Feature::Loss, &key("loss"), loss.is_some_and(|loss| loss > 0.0));
            for position in
                (0..parties.len()).filter(|&position| chosen.contains(&parties[position]))
            {
                let (link, machine) = (&mut hosts.links[position], &mut hosts.machines[position]);
                link.up = up.or(link.up);
                link.down = down.or(link.down);
                link.delay = delay.unwrap_or(link.delay);
                link.loss = loss.or(link.loss);
                machine.cores = cores.map(|cores| cores as u32).or(machine.cores);
                machine.scale = scale.or(machine.scale);
                in_force.extend(
                    own.iter().map(|key| ((key[table.len()..].to_owned(), position), key.clone())),
                );
            }
        }
        for key in keys.below("host") {
            if !key.ends_with(".parties") && !in_force.values().any(|own| *own == key) {
                keys.ignore(
                    &key,
                    "its table has no party for which a later table does not set it again",
                );
            }
        }
        Ok(hosts)
    }
}
