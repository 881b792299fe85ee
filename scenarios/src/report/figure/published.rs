//! Other people's figures beside the measured ones.

use std::collections::BTreeMap;

use super::Figure;
use crate::error::BadInput;
use crate::output::terminal::one_line;
use crate::report::choices::select;
use crate::results::PointResult;

pub(in crate::report) struct PublishedSeries {
    pub(in crate::report) source: String,
    pub(in crate::report) panel: usize,
    /// The measured series whose colour it shares.
    pub(in crate::report) beside: Option<usize>,
    /// By their stops.
    pub(in crate::report) values: BTreeMap<usize, u64>,
}

impl Figure<'_> {
    pub(super) fn add_published(&mut self, points: &[&PointResult]) -> Result<(), BadInput> {
        let scale = self.x.scale(points);
        for source in &self.request.published {
            let wanted = select(points, &source.beside)?;
            let is_wanted = |point| wanted.iter().any(|own| std::ptr::eq(*own, point));
            let place = self.data.iter().find(|(_, datum)| is_wanted(datum.point));
            let [panel, series, _] = place.map_or([0; 3], |(&place, _)| place);
            let place_value = |(x, amount): &(String, u64)| {
                let stop = self.stop_called(x, scale).ok_or_else(|| {
                    let cause = format!("the published `{x}` is no value of {}", self.x.0);
                    BadInput::new(cause, "write it as the scenario would, with its unit")
                })?;
                Ok((stop, *amount))
            };
            let values = source.values.iter().map(place_value).collect::<Result<_, BadInput>>()?;
            let beside = (!source.beside.is_empty()).then_some(series);
            self.published.push(PublishedSeries {
                source: one_line(&source.source),
                panel,
                beside,
                values,
            });
        }
        Ok(())
    }
}
