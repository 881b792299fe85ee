//! The second part of a figure's method paragraph: the model, the network, the machine, and what was
//! ideal.

use super::Figure;
use crate::intern;
use crate::machine::Provenance;
use crate::output::terminal::one_line;
use crate::output::{format, notes};
use crate::report::dimension::Dimension;
use crate::report::naming::{Name, spaced};
use crate::results::PointResult;

impl Figure<'_> {
    /// Each sentence stands once, with the points that it is about unless those are all.
    pub(super) fn conditions_of(
        &self,
        points: &[&PointResult],
        provenance: &Provenance,
    ) -> Vec<String> {
        // A win must not go unseen because its point has no figure.
        let has_findings =
            |point: &&PointResult| !point.wins().is_empty() || !point.damage().is_empty();
        let unplaced = self.left_out.iter().map(|(point, _)| *point).filter(has_findings);
        let points = &[points, &Vec::from_iter(unplaced)].concat();
        let (mut sentences, mut members) = (Vec::new(), Vec::<Vec<usize>>::new());
        for (position, point) in points.iter().enumerate() {
            let links = links(point, &self.x.0);
            for sentence in notes::conditions(point, provenance).into_iter().chain(links) {
                let own = intern(&mut sentences, sentence.replace(notes::MEDIANS, ""));
                members.resize(sentences.len(), Vec::new());
                members[own].push(position);
            }
        }
        let mut groups = vec![Vec::from_iter(0..points.len())];
        members.iter().for_each(|own| _ = intern(&mut groups, own.clone()));
        let mut paragraph = Vec::from_iter(common_settings(points));
        for (number, group) in groups.iter().enumerate() {
            let own = sentences.iter().zip(&members).filter(|(_, own)| *own == group);
            let text = Vec::from_iter(own.map(|(sentence, _)| sentence.as_str())).join(" ");
            match number {
                0 => paragraph.extend((!text.is_empty()).then_some(text)),
                _ => paragraph.push(format!("With {}: {text}", self.describe(group, points))),
            }
        }
        paragraph.push(match points.iter().any(|point| point.is_measured()) {
            true => format!("Made with uclab {}.", provenance.version),
            false => format!("Made with uclab {} on {provenance}.", provenance.version),
        });
        paragraph.iter().map(|sentences| one_line(sentences)).collect()
    }

    /// The points at the positions `members`, in the figure's own words if one value singles them out.
    fn describe(&self, members: &[usize], points: &[&PointResult]) -> String {
        let first = points[members[0]];
        let singles_out = |dimension: &Dimension| {
            let has_value = |own: &usize| dimension.text(points[*own]) == dimension.text(first);
            (0..points.len()).filter(has_value).eq(members.iter().copied())
        };
        let labels =
            Dimension::varied(points).into_iter().filter(singles_out).flat_map(|dimension| {
                let name = Name::of(&[dimension], first);
                [self.naming().label(&name), name.raw]
            });
        let mut labels = labels.filter(|label| !label.is_empty());
        labels.next().unwrap_or_else(|| notes::describe(members, points, &notes::names(points)))
    }
}

/// The distances and the bandwidth of the network of `point`, but for the key that is along `x`.
fn links(point: &PointResult, x: &str) -> Vec<String> {
    if point.settings.get("live.shape") == Some(&false.into()) {
        return Vec::new();
    }
    let value = |key| point.settings.get(key).map(|own| spaced(&format::value(own)));
    let distances = match (value("network.rtt"), value("network.matrix")) {
        (Some(rtt), _) => format!("Round trips take {rtt}."),
        (_, Some(matrix)) => format!("Round trips are those of {matrix}."),
        _ => "Round trips are those between cloud regions.".to_owned(),
    };
    let has_hosts = !point.settings.numbers_below("host").is_empty();
    let sentences = [
        ("network.rtt", Some(distances)),
        (
            "network.bandwidth",
            value("network.bandwidth").map(|own| format!("Each host's bandwidth is {own}.")),
        ),
        (
            "network.jitter",
            value("network.jitter")
                .filter(|_| has_some(point, "network.jitter"))
                .map(|own| format!("Jitter is up to {own}.")),
        ),
        (
            "network.loss",
            value("network.loss")
                .filter(|_| has_some(point, "network.loss"))
                .map(|own| format!("Packet loss is {own}.")),
        ),
        ("host", has_hosts.then(|| "Some hosts differ from the others.".to_owned())),
    ];
    sentences.into_iter().filter(|(key, _)| *key != x).filter_map(|(_, text)| text).collect()
}

/// Whether the quantity at `key` is above zero.
fn has_some(point: &PointResult, key: &str) -> bool {
    point
        .settings
        .get(key)
        .is_some_and(|own| format::value(own).contains(|c| matches!(c, '1'..='9')))
}

/// The main settings that all `points` share.
fn common_settings(points: &[&PointResult]) -> Option<String> {
    let common = |key: &str| {
        let value = points.first()?.settings.get(key)?;
        let is_common = points.iter().all(|point| point.settings.get(key) == Some(value));
        is_common
            .then(|| format!("{} = {}", key.trim_start_matches("params."), format::value(value)))
    };
    let settings =
        ["protocol", "params.n", "params.t", "params.profile"].into_iter().filter_map(common);
    let settings = format::list(settings);
    (!settings.is_empty()).then(|| one_line(&format!("Throughout, {settings}.")))
}
