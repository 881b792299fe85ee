//! `[network]`

use serde_json::Value;
use uclab_netsim::{HostLink, Nanos, Topology};
use uclab_runtime::PartyId;

use super::conflicts::Features;
use super::keys::{Keys, flag, list, named, text};
use super::matrix::{Layout, Matrix};
use super::model::Model;
use super::presets::{Distances, PRESETS, Preset};
use super::source::Source;
use super::{cloud, units};
use crate::error::{BadInput, suggest};

const RTT: &str = "network.rtt";
const MATRIX: &str = "network.matrix";
const ONE_WAY: &str = "network.one_way";
const COLUMNS: &str = "network.columns";
const PRESET: &str = "network.preset";
const SERVERS: &str = "network.servers";
const CLIENT: &str = "network.client";
const SITES: &str = "workload.sites";

/// The site of each of so many `clients` of a network that is resolved, if it has sites.
pub(super) fn client_sites(keys: &Keys, clients: usize) -> Vec<String> {
    let listed = keys.settings.get(SITES).and_then(|sites| list(site)(sites).ok());
    let only = || Vec::from_iter(keys.settings.get(CLIENT).and_then(|own| site(own).ok()));
    let sites = listed.filter(|sites| !sites.is_empty()).unwrap_or_else(only);
    let has_sites = keys.settings.get(SERVERS).is_some();
    sites.into_iter().filter(|_| has_sites).cycle().take(clients).collect()
}

pub(super) fn resolve(
    keys: &mut Keys,
    source: &Source,
    parties: &[PartyId],
    links: Vec<HostLink>,
    features: &mut Features,
) -> Result<(Topology, Model), BadInput> {
    let preset = keys.read_or(PRESET, PRESETS[0].name, named(PRESETS, |preset| preset.name))?;
    let topology = topology(keys, source, parties, &preset)?.with_links(links);
    Model::resolve(keys, preset.bandwidth, &topology, features).map(|model| (topology, model))
}

/// Of `preset`, `rtt` and `matrix`, the one from the highest layer gives the round trips. Within
/// one layer, the preset gives way.
fn topology(
    keys: &mut Keys,
    source: &Source,
    parties: &[PartyId],
    preset: &Preset,
) -> Result<Topology, BadInput> {
    let highest = [PRESET, RTT, MATRIX].into_iter().filter_map(|key| keys.rank(key)).max();
    let [rtt, matrix] =
        [RTT, MATRIX].map(|key| keys.rank(key).filter(|&rank| Some(rank) == highest));
    if matrix.is_some() && rtt.is_some() {
        return Err(keys.error(MATRIX, "`rtt` and `matrix` both give the round trips", "keep one"));
    }
    keys.override_below(RTT, highest);
    if matrix.is_some() {
        let (path, layout) = (keys.need(MATRIX, text, "")?, read_layout(keys)?);
        let matrix = source.matrix(&path, &layout, &keys.place(MATRIX))?;
        return place(keys, parties, &matrix);
    }
    for key in [MATRIX, ONE_WAY, COLUMNS] {
        keys.ignore(key, "the round trips do not come from a matrix");
        keys.override_below(key, highest.filter(|_| keys.rank(MATRIX).is_some()));
    }
    let round_trip = match preset.distances {
        Distances::Uniform(round_trip) => round_trip,
        Distances::Cloud { servers, client } if rtt.is_none() => {
            keys.set(SERVERS, servers).set(CLIENT, client);
            return place(keys, parties, &cloud::MATRIX);
        }
        Distances::Cloud { .. } => "",
    };
    let uniform = highest.unwrap_or(0);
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
    for key in [SERVERS, CLIENT, SITES] {
        keys.override_below(key, highest);
    }
    keys.set(RTT, round_trip);
    let round_trip = match rtt {
        Some(_) => keys.need(RTT, units::duration, "")?,
        None => units::duration(&round_trip.into()).expect("a preset's round trip is a time"),
    };
    Ok(Topology::uniform(parties.len(), round_trip))
}

fn read_layout(keys: &mut Keys) -> Result<Layout, BadInput> {
    let three_columns = |value: &Value| {
        let help = r#"name three columns, as in ["src_region", "dst_region", "avg_rtt"]"#;
        let names = list(site)(value).map_err(|_| help)?;
        <[String; 3]>::try_from(names).map_err(|_| help.to_owned())
    };
    Ok(Layout { one_way: keys.read(ONE_WAY, flag)?, columns: keys.read(COLUMNS, three_columns)? })
}

/// A name, in lower case. The sites of a matrix without names are numbers.
fn site(value: &Value) -> Result<String, String> {
    let name = value.as_u64().map_or_else(|| text(value), |number| Ok(number.to_string()))?;
    Ok(name.trim().to_lowercase())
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
            keys.error(SERVERS, cause, "add it to the matrix. The diagonal is within a site, and a zero between two sites counts as missing")
        })
    };
    let row = |from| (0..sites.len()).map(|to| round_trip(from, to)).collect();
    let round_trips = (0..sites.len()).map(row).collect::<Result<_, _>>()?;
    Ok(Topology::placed(site_of_host, round_trips))
}
