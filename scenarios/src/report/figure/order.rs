//! The order of series, panels and named values, and the names in a request that fit nothing.

use super::Figure;
use crate::report::naming::Name;

/// Sorts `items` by the places of their names in `order`, and returns where each has gone. Those
/// that it does not name come last, as they were.
fn sort<T: Clone>(items: &mut Vec<T>, name: impl Fn(&T) -> &Name, order: &[String]) -> Vec<usize> {
    let rank = |&position: &usize| {
        let places =
            (0..order.len()).filter(|&place| name(&items[position]).is_called(&order[place]));
        Vec::from_iter(places.chain([order.len()]))
    };
    let mut sorted = Vec::from_iter(0..items.len());
    sorted.sort_by_cached_key(rank);
    let mut moves = vec![0; items.len()];
    sorted.iter().enumerate().for_each(|(new, &old)| moves[old] = new);
    *items = sorted.into_iter().map(|old| items[old].clone()).collect();
    moves
}

impl Figure<'_> {
    pub(super) fn put_in_order(&mut self) {
        let order = &self.request.order[..];
        let panels = sort(&mut self.panels, |name| name, order);
        let series = sort(&mut self.series, |name| name, order);
        // Numbers have an order of their own.
        let stops =
            sort(&mut self.stops, |stop| &stop.0, if self.x_unit.is_none() { order } else { &[] });
        if self.x_unit.is_none() {
            self.stops.iter_mut().zip(0..).for_each(|(stop, at)| stop.1 = f64::from(at));
        }
        let data = std::mem::take(&mut self.data).into_iter();
        self.data =
            data.map(|([a, b, c], datum)| ([panels[a], series[b], stops[c]], datum)).collect();
        for found in &mut self.break_evens {
            found.panel = panels[found.panel];
            found.series = found.series.map(|own| series[own]);
        }
    }

    /// The entries of `labels` and `order` that have no effect, as when they are misspelt.
    pub(crate) fn idle_names(&self) -> Vec<&String> {
        let stops = self.stops.iter().map(|(name, _)| name);
        let names = Vec::from_iter(
            self.panels.iter().chain(&self.series).chain(stops).chain(&self.baseline),
        );
        let is_used = |text: &String| {
            let is_key = |key: &String| key == text || key.ends_with(&format!(".{text}"));
            self.phases.to_string().split(',').any(|phase| phase == text)
                || is_key(&self.x.0)
                || names
                    .iter()
                    .any(|own| own.is_called(text) || own.parts.iter().any(|part| is_key(&part.0)))
        };
        self.request
            .labels
            .keys()
            .chain(&self.request.order)
            .filter(|text| !is_used(text))
            .collect()
    }
}
