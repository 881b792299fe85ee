//! A key along x, with a value for each point.

use std::collections::BTreeSet;

use super::{Datum, Figure};
use crate::error::BadInput;
use crate::intern;
use crate::report::choices::{condition, default_x, separate};
use crate::report::dimension::{Dimension, Scale};
use crate::report::naming::Name;
use crate::report::phases::Phases;
use crate::results::PointResult;
use crate::results::turn::Turn;

impl<'a> Figure<'a> {
    /// Drops the points that have no value for the key.
    pub(super) fn add_points(&mut self, points: &mut Vec<&'a PointResult>) -> Result<(), BadInput> {
        let x = match &self.request.x {
            Some(name) => Dimension::named(name, points)?,
            None => default_x(points, !self.left_out.is_empty()),
        };
        let without_x = points.extract_if(.., |point| x.text(point).is_none());
        self.left_out.extend(without_x.map(|point| (point, format!("no {}", x.short_name()))));
        if points.is_empty() {
            let cause = format!("no point has a value for `{}`", x.0);
            return Err(BadInput::new(cause, "choose another --x"));
        }
        let scale = x.scale(points);
        (self.x, self.x_unit) = (x, scale.map(|scale| scale.unit));
        self.add_stops(points, scale);
        let [series, panels] = self.separate(points)?;
        let all_turns =
            BTreeSet::from_iter(points.iter().flat_map(|point| self.turns(point)).flatten());
        for &point in points.iter() {
            let (panel, series) = (Name::of(&panels, point), Name::of(&series, point));
            if all_turns.len() < 2 || self.turns(point).is_empty() {
                self.add(point, None, panel, series);
                continue;
            }
            for turn in self.turns(point) {
                let name = turn.map(|turn| Name::single("turn", turn.name())).unwrap_or_default();
                self.add(point, Some(turn), panel.clone(), series.clone().and(name));
            }
        }
        Ok(())
    }

    /// The dimensions of the series and of the panels. The key of a baseline is among the first.
    pub(super) fn separate(
        &self,
        points: &[&PointResult],
    ) -> Result<[Vec<Dimension>; 2], BadInput> {
        let series = self.request.series.iter().map(|name| Dimension::named(name, points));
        let mut series = series.collect::<Result<Vec<_>, _>>()?;
        let [mut chosen, mut panels] = separate(points, &self.x, series.clone())?;
        if let Some(baseline) = &self.request.baseline {
            let (key, _) = condition(baseline, points)?;
            if key != self.x && !chosen.contains(&key) {
                series.insert(0, key);
                [chosen, panels] = separate(points, &self.x, series)?;
            }
        }
        Ok([chosen, panels])
    }

    /// Those of the points, and those that only published values have.
    fn add_stops(&mut self, points: &[&PointResult], scale: Option<Scale>) {
        let measured = points.iter().filter_map(|point| {
            Some((self.x.text(point)?, scale.and_then(|scale| self.x.number(point, scale))))
        });
        let published = self.request.published.iter().flat_map(|source| &source.values);
        let published = published
            .map(|(text, _)| (text.clone(), scale.and_then(|own| Dimension::parse(text, own))));
        let (measured, published) = (Vec::from_iter(measured), Vec::from_iter(published));
        for (text, number) in measured {
            if self.stops.iter().all(|(known, _)| known.raw != text) {
                self.add_stop(&text, number);
            }
        }
        for (text, number) in published {
            if self.stop_called(&text, scale).is_none() && number.is_some() == scale.is_some() {
                self.add_stop(&text, number);
            }
        }
        self.stops.sort_by(|a, b| a.1.total_cmp(&b.1));
    }

    fn add_stop(&mut self, text: &str, number: Option<f64>) {
        self.stops.push((Name::single(&self.x.0, text), number.unwrap_or(self.stops.len() as f64)));
    }

    /// The stop that `text` names, or whose amount on `scale` it is.
    pub(super) fn stop_called(&self, text: &str, scale: Option<Scale>) -> Option<usize> {
        let number = scale.and_then(|scale| Dimension::parse(text, scale));
        self.stops.iter().position(|(name, at)| name.is_called(text) || number == Some(*at))
    }

    /// The turns of the phases of `point` that it shows, if the metric depends on them.
    fn turns(&self, point: &PointResult) -> BTreeSet<Option<Turn>> {
        let has_turns = matches!(self.phases, Phases::Each(_)) && self.metric.depends_on_turn();
        let shown =
            point.phases_in_turn().filter(|(own, _)| has_turns && self.phases.has(&own.name));
        shown.map(|(_, turn)| turn).collect()
    }

    fn add(
        &mut self,
        point: &'a PointResult,
        turn: Option<Option<Turn>>,
        panel: Name,
        series: Name,
    ) {
        let text = self.x.text(point);
        let stop = self.stops.iter().position(|(own, _)| Some(&own.raw) == text.as_ref());
        let place =
            [intern(&mut self.panels, panel), intern(&mut self.series, series), stop.unwrap_or(0)];
        self.data.insert(place, Datum::of(point, &self.phases, turn, &self.metric));
    }

    /// Gives each point a series of its own, all in one panel.
    pub(super) fn give_each_a_series(&mut self, points: &[&PointResult]) {
        let varied = Dimension::varied(points);
        let names = points.iter().zip(crate::output::notes::names(points));
        self.series = names.map(|(point, raw)| Name { raw, ..Name::of(&varied, point) }).collect();
        self.panels = vec![Name::default()];
    }
}
