//! Which processor or link a workload asks the most of.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use uclab_netsim::{LinkLimits, Nanos, Topology};

use crate::party::PartyId;

/// What a workload has asked of one processor or link.
pub(super) struct Demand {
    pub(super) resource: String,
    /// As a share of what the resource can do within the workload's duration. It may be above 1.
    pub(super) share: f64,
}

fn name(party: PartyId) -> String {
    if party.number().is_some() { format!("server {party}") } else { party.to_string() }
}

pub(super) fn of_processor(server: PartyId, share: f64) -> Demand {
    Demand { resource: format!("processor of {}", name(server)), share }
}

/// The demands on every uplink, downlink and window that has a limit, from the bytes per link.
pub(super) fn of_links(
    (topology, limits): (&Topology, LinkLimits),
    host_index: &FxHashMap<PartyId, usize>,
    traffic: &FxHashMap<(PartyId, PartyId), u64>,
    duration: Nanos,
) -> Vec<Demand> {
    let mut demands = Vec::new();
    let mut bytes_per_host: BTreeMap<(&str, PartyId), f64> = BTreeMap::new();
    for (&(from, to), &bytes) in BTreeMap::from_iter(traffic) {
        *bytes_per_host.entry(("uplink", from)).or_default() += bytes as f64;
        *bytes_per_host.entry(("downlink", to)).or_default() += bytes as f64;
        if let Some(window) = limits.window() {
            let round_trip = topology.round_trip(host_index[&from], host_index[&to]);
            let busy = bytes as f64 / window.get() as f64 * round_trip as f64;
            let resource = format!("window from {} to {}", name(from), name(to));
            demands.push(Demand { resource, share: busy / duration as f64 });
        }
    }
    for ((direction, party), bytes) in bytes_per_host {
        let [up, down] = topology.rates(host_index[&party], limits.common_rate());
        if let bits_per_second @ 1.. = if direction == "uplink" { up } else { down } {
            let busy = 8e9 * bytes / bits_per_second as f64;
            let resource = format!("{direction} of {}", name(party));
            demands.push(Demand { resource, share: busy / duration as f64 });
        }
    }
    demands
}

/// The greatest demand, and of equal ones the first. `None` if nothing was asked of anything.
pub(super) fn busiest(demands: Vec<Demand>) -> Option<Demand> {
    let asked = demands.into_iter().filter(|demand| demand.share > 0.0);
    asked.rev().max_by(|a, b| a.share.total_cmp(&b.share))
}
