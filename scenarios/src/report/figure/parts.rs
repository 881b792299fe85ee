//! The parties or the clients' sites along x, with one series per point.

use uclab_runtime::PartyId;

use super::{Datum, Figure};
use crate::error::BadInput;
use crate::report::naming::Name;
use crate::results::metric::Metric;
use crate::results::{PointResult, parts};

impl<'a> Figure<'a> {
    /// `part` is `party` or `site`.
    pub(super) fn add_parts(
        &mut self,
        points: &[&'a PointResult],
        part: &str,
    ) -> Result<(), BadInput> {
        let phases =
            |point: &'a PointResult| point.phases().filter(|own| self.phases.has(&own.name));
        let (all, figure) = (points.iter().flat_map(|point| phases(point)), &self.metric.name);
        let of_party = |party: PartyId| Some((party.to_string(), Metric::of_party(figure, party)?));
        let of_site = |site: &str| Some((site.to_owned(), Metric::of_site(figure, site)?));
        let (metrics, help): (Vec<_>, _) = match part {
            "party" => (
                parts::parties(all).into_iter().filter_map(of_party).collect(),
                "choose --y sent-bytes, received-bytes, stored-bytes, cpu or utilisation",
            ),
            _ => (
                parts::sites(all).into_iter().filter_map(of_site).collect(),
                "choose a workload on a network with sites, and --y a quantile, mean, requests or failed",
            ),
        };
        for (series, &point) in points.iter().enumerate() {
            let own_parties = parts::parties(phases(point));
            for (stop, (_, metric)) in metrics.iter().enumerate() {
                if metric.party.is_none_or(|party| own_parties.contains(&party))
                    && phases(point).any(|phase| metric.of(phase).is_some())
                {
                    self.data
                        .insert([0, series, stop], Datum::of(point, &self.phases, None, metric));
                }
            }
        }
        if self.data.is_empty() {
            return Err(BadInput::new(format!("no {part} has a `{figure}` of its own"), help));
        }
        self.metric.title = self.metric.title.replace("max ", "").replace("busiest server", "busy");
        let names = metrics.iter().map(|(name, _)| Name::single(part, name));
        self.stops = names.zip((0..).map(f64::from)).collect();
        self.give_each_a_series(points);
        Ok(())
    }
}
