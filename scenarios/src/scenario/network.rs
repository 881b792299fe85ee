//! `[network]`

use uclab_netsim::{Nanos, Topology};
use uclab_runtime::PartyId;

use super::keys::{Keys, list, named, text};
use super::matrix::Matrix;
use super::model::Model;
use super::presets::{Distances, PRESETS, Preset};
use super::source::Source;
use super::{cloud, units};
use crate::error::{BadInput, suggest};

const RTT: &str = "network.rtt";
const MATRIX: &str = "network.matrix";
const PRESET: &str = "network.preset";
const SERVERS: &str = "network.servers";
const CLIENT: &str = "network.client";
const SITES: &str = "workload.sites";

pub(super) fn resolve(
    keys: &mut Keys,
    source: &Source,
    parties: &[PartyId],
    caveats: &mut Vec<String>,
) -> Result<(Topology, Model), BadInput> {
    let preset = keys.read_or(PRESET, PRESETS[0].name, named(PRESETS, |preset| preset.name))?;
    let own_distances = keys.rank(RTT).max(keys.rank(MATRIX));
    if own_distances.is_some() && keys.rank(PRESET) > own_distances {
        let name = preset.name;
        caveats.push(format!("the scenario's own round trips win over those of the preset {name}"));
    }
    let topology = topology(keys, source, parties, &preset)?;
    Model::resolve(keys, preset.bandwidth, &topology).map(|model| (topology, model))
}

/// Of `rtt` and `matrix`, the one from the higher layer counts.
fn topology(
    keys: &mut Keys,
    source: &Source,
    parties: &[PartyId],
    preset: &Preset,
) -> Result<Topology, BadInput> {
    let (rtt, matrix) = (keys.rank(RTT), keys.rank(MATRIX));
    if matrix.is_some() && matrix == rtt {
        return Err(keys.error(MATRIX, "`rtt` and `matrix` both give the round trips", "keep one"));
    }
    if matrix > rtt {
        let path = keys.need(MATRIX, text, "")?;
        let matrix = source.matrix(&path, &keys.place(MATRIX))?;
        return place(keys, parties, &matrix);
    }
    let round_trip = match preset.distances {
        Distances::Uniform(round_trip) => round_trip,
        Distances::Cloud { servers, client } if rtt.is_none() => {
            keys.set(SERVERS, servers).set(CLIENT, client);
            return place(keys, parties, &cloud::MATRIX);
        }
        Distances::Cloud { .. } => "",
    };
    let uniform = rtt.or(keys.rank(PRESET)).unwrap_or(0);
    if let Some(key) =
        [SERVERS, CLIENT, SITES].into_iter().find(|key| keys.rank(key) >= Some(uniform))
    {
        let help =
            r#"in place of rtt, use preset = "cloud" or a matrix = "FILE.csv" of round trips"#;
        return Err(keys.error(
            key,
            format!("`{key}` names sites, but the network has none"),
            help,
        ));
    }
    Ok(Topology::uniform(parties.len(), keys.read_or(RTT, round_trip, units::duration)?))
}

fn site(value: &serde_json::Value) -> Result<String, String> {
    text(value).map(|name| name.trim().to_lowercase())
}

fn place(keys: &mut Keys, parties: &[PartyId], matrix: &Matrix) -> Result<Topology, BadInput> {
    let example = matrix.sites().next().unwrap_or_default();
    let servers = keys.need(SERVERS, list(site), format!("add servers = [{example:?}, ...]"))?;
    if servers.is_empty() {
        return Err(keys.error(SERVERS, "the list of sites is empty", suggest("", matrix.sites())));
    }
    let (client_key, clients) =
        match keys.read(SITES, list(site))?.filter(|sites| !sites.is_empty()) {
            Some(sites) => (SITES, sites),
            None if parties.iter().all(|party| party.number().is_some()) => (CLIENT, Vec::new()),
            None => (CLIENT, vec![keys.need(CLIENT, site, format!("add client = {example:?}"))?]),
        };
    let named = servers.iter().map(|site| (SERVERS, site));
    for (key, site) in named.chain(clients.iter().map(|site| (client_key, site))) {
        if matrix.sites().all(|known| known != site) {
            let cause = format!("the site `{site}` is not in {}", matrix.name());
            return Err(keys.error(key, cause, suggest(site, matrix.sites())));
        }
    }

    let mut sites: Vec<&str> = Vec::new();
    let mut site_of_host = Vec::new();
    for party in parties {
        let site = match party.client_position() {
            Some(position) => &clients[position as usize % clients.len()],
            None => &servers[(party.code() - 1) as usize % servers.len()],
        };
        site_of_host.push(crate::intern(&mut sites, site));
    }
    let round_trip = |from: usize, to: usize| -> Result<Nanos, BadInput> {
        // A party alone at its site never uses the diagonal.
        let alone = from == to && site_of_host.iter().filter(|&&site| site == from).count() == 1;
        let (from, to) = (sites[from], sites[to]);
        matrix.round_trip(from, to).or(alone.then_some(0)).ok_or_else(|| {
            let cause = format!("{} has no round trip from `{from}` to `{to}`", matrix.name());
            keys.error(SERVERS, cause, "add it to the matrix; the diagonal is within a site")
        })
    };
    let row = |from| (0..sites.len()).map(|to| round_trip(from, to)).collect();
    let round_trips = (0..sites.len()).map(row).collect::<Result<_, _>>()?;
    Ok(Topology::placed(site_of_host, round_trips))
}
