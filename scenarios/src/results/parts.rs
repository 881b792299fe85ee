//! The figures of one party or of one site, such as `sent-bytes.2` and `sites.us-east1.p99`.

use std::collections::BTreeMap;

use uclab_runtime::PartyId;
use uclab_runtime::sim::PhaseReport;

use super::metric::{Metric, Unit, percent};
use crate::intern;

/// What `party` has in `amounts`. One that is not listed has nothing.
fn own(phase: &PhaseReport, amounts: &BTreeMap<PartyId, u64>, party: PartyId) -> Option<u64> {
    // Version 0.1 did not count bytes by party.
    let is_counted = !phase.sent_bytes.is_empty() || phase.messages == 0;
    amounts.get(&party).copied().or(is_counted.then_some(0))
}

impl Metric {
    /// The figure with this name of `party` alone, if parties have such a figure of their own.
    pub(crate) fn of_party(figure: &str, party: PartyId) -> Option<Self> {
        let (name, who) = (format!("{figure}.{party}"), party_name(party));
        let bytes = |title: &str, amounts: fn(&PhaseReport) -> &BTreeMap<PartyId, u64>| {
            let read = move |phase: &PhaseReport| own(phase, amounts(phase), party);
            Self::new([&name, &format!("{title} by {who}")], Unit::Bytes, read)
        };
        let metric = match figure {
            "sent-bytes" => bytes("sent", |phase| &phase.sent_bytes),
            "received-bytes" => bytes("received", |phase| &phase.received_bytes),
            "stored-bytes" => bytes("stored", |phase| &phase.stored_bytes),
            "cpu" => Self::metered([&name, &format!("CPU of {who}")], move |phase| {
                phase.cpu_ns.get(&party).copied()
            }),
            "utilisation" => {
                Self::new([&name, &format!("{who} busy, %")], Unit::Count, move |phase| {
                    phase.load.as_ref()?.utilisation.get(&party).copied().map(percent)
                })
            }
            _ => return None,
        };
        Some(Self { party: Some(party), ..metric })
    }

    /// The figure with this name, of the requests from `site` alone.
    pub(crate) fn of_site(figure: &str, site: &str) -> Option<Self> {
        let mut metric =
            Self::of_requests(Some(site)).into_iter().find(|own| own.name == figure)?;
        metric.name = format!("sites.{site}.{figure}");
        metric.title = format!("{} from {site}", metric.title);
        Some(metric)
    }

    /// Any metric by its name, whether or not some phase has it.
    pub(crate) fn named(name: &str) -> Option<Self> {
        if let Some(span) = name.strip_prefix("spans.") {
            return Some(Self::span(span));
        }
        if let Some(rest) = name.strip_prefix("sites.") {
            // Both a site's name and a figure's may have dots in them.
            let mut splits =
                rest.match_indices('.').map(|(dot, _)| (&rest[..dot], &rest[dot + 1..]));
            return splits.find_map(|(site, figure)| Self::of_site(figure, site));
        }
        let common =
            Self::all(std::iter::empty()).into_iter().find(|metric| metric.is_called(name));
        common.or_else(|| {
            let (figure, party) = name.split_once('.')?;
            Self::of_party(figure, party.parse().ok()?)
        })
    }
}

/// As a sentence would have it.
pub(crate) fn party_name(party: PartyId) -> String {
    if party.number().is_some() { format!("server {party}") } else { party.to_string() }
}

/// The parties that have taken part in any of `phases`, in rising order.
pub(crate) fn parties<'a>(phases: impl Iterator<Item = &'a PhaseReport>) -> Vec<PartyId> {
    let all = phases.flat_map(|phase| phase.cpu_ns.keys().chain(phase.received_bytes.keys()));
    Vec::from_iter(std::collections::BTreeSet::from_iter(all.copied()))
}

/// The clients' sites in any of `phases`.
pub(crate) fn sites<'a>(phases: impl Iterator<Item = &'a PhaseReport>) -> Vec<&'a str> {
    let mut sites = Vec::new();
    for site in phases.flat_map(|phase| &phase.load).flat_map(|load| load.sites.keys()) {
        intern(&mut sites, site.as_str());
    }
    sites
}
