//! An axis with round numbers on it.

use crate::output::format;

#[derive(Clone)]
pub(super) struct Axis {
    pub(super) ends: [f64; 2],
    pub(super) logarithmic: bool,
    pub(super) ticks: Vec<(f64, String)>,
}

/// An axis that reaches 100,000 abbreviates its thousands, millions and billions.
fn numbered(ticks: impl IntoIterator<Item = f64>) -> Vec<(f64, String)> {
    let ticks = Vec::from_iter(ticks);
    let is_long = ticks.last().is_some_and(|&last| last >= 1e5);
    let label = |tick: f64| {
        let mut prefixes = [(1e9, "G"), (1e6, "M"), (1e3, "k")].into_iter();
        let (size, prefix) = prefixes.find(|own| is_long && tick >= own.0).unwrap_or((1.0, ""));
        format::number(tick / size) + prefix
    };
    ticks.iter().map(|&tick| (tick, label(tick))).collect()
}

impl Axis {
    /// From a round number at or below `low` to one at or above `high`, in steps of at least `finest`.
    pub(super) fn linear(low: f64, high: f64, finest: f64) -> Self {
        let rough = (if high > low { high - low } else { high.abs().max(1.0) } / 6.0).max(finest);
        let decade = 10f64.powf(rough.log10().floor());
        let step = [1.0, 2.0, 5.0]
            .map(|k| k * decade)
            .into_iter()
            .find(|&s| s >= rough)
            .unwrap_or(10.0 * decade);
        let first = (low / step).floor();
        let steps = ((high / step).ceil() - first).clamp(1.0, 12.0);
        let ticks = numbered((0..=steps as u32).map(|k| (first + f64::from(k)) * step));
        Self { ends: [first * step, (first + steps) * step], logarithmic: false, ticks }
    }

    /// Both ends are above zero.
    pub(super) fn logarithmic(low: f64, high: f64) -> Self {
        let decades = low.log10().floor() as i32 - 1..=high.log10().ceil() as i32 + 1;
        let multiples: &[f64] = if high / low > 300.0 { &[1.0] } else { &[1.0, 2.0, 5.0] };
        let all =
            Vec::from_iter(decades.flat_map(|d| multiples.iter().map(move |k| k * 10f64.powi(d))));
        let first = all.iter().rposition(|&tick| tick <= low).unwrap_or(0);
        let last = all.iter().position(|&tick| tick >= high).unwrap_or(0).max(first + 1);
        Self {
            ends: [all[first], all[last]],
            logarithmic: true,
            ticks: numbered(all[first..=last].iter().copied()),
        }
    }

    /// With a tick at each of `stops`, which are in rising order, and a margin beyond them.
    pub(super) fn through(stops: Vec<(f64, String)>, logarithmic: bool) -> Self {
        let [low, high] = [stops.first(), stops.last()].map(|stop| stop.map_or(1.0, |stop| stop.0));
        let margin = 0.5 / stops.len().max(2) as f64;
        let ends = match logarithmic {
            true => [
                low / (high / low).max(2.0).powf(margin),
                high * (high / low).max(2.0).powf(margin),
            ],
            false => {
                let span = if high > low { high - low } else { 1.0 };
                [low - span * margin, high + span * margin]
            }
        };
        Self { ends, logarithmic, ticks: stops }
    }

    /// `title`, with a word on the scale unless it is linear.
    pub(super) fn title(&self, title: &str) -> String {
        if self.logarithmic { format!("{title}, log\u{a0}scale") } else { title.to_owned() }
    }

    /// The ticks whose labels have room on an axis of this `length`, at even steps. `extent` is what a
    /// label takes along the axis.
    pub(super) fn roomy_ticks(
        &self,
        length: f64,
        extent: impl Fn(&str) -> f64,
    ) -> Vec<&(f64, String)> {
        let fit = |[a, b]: [&(f64, String); 2]| {
            (self.fraction(b.0) - self.fraction(a.0)) * length
                >= (extent(&a.1) + extent(&b.1)) / 2.0
        };
        let every = |step: usize| Vec::from_iter(self.ticks.iter().step_by(step));
        let mut choices = (1..=self.ticks.len()).map(every);
        choices.find(|ticks| ticks.windows(2).all(|two| fit([two[0], two[1]]))).unwrap_or_default()
    }

    /// Where `value` lies, from 0 to 1.
    pub(super) fn fraction(&self, value: f64) -> f64 {
        let [value, low, high] =
            [value, self.ends[0], self.ends[1]].map(|v| if self.logarithmic { v.ln() } else { v });
        ((value - low) / (high - low)).clamp(0.0, 1.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(axis: &Axis) -> String {
        Vec::from_iter(axis.ticks.iter().map(|(_, label)| label.as_str())).join(" ")
    }

    #[test]
    fn ticks_are_round_and_enclose_the_values() {
        assert_eq!(labels(&Axis::linear(0.0, 259.3, 0.0)), "0 50 100 150 200 250 300");
        assert_eq!(labels(&Axis::linear(0.0, 0.3, 0.0)), "0 0.05 0.1 0.15 0.2 0.25 0.3");
        assert_eq!(labels(&Axis::linear(0.0, 2.0, 1.0)), "0 1 2");
        assert_eq!(labels(&Axis::linear(0.0, 0.0, 1.0)), "0 1");
        let axis = Axis::logarithmic(2.2, 47.0);
        assert_eq!(
            (labels(&axis).as_str(), (axis.fraction(10.0) * 100.0).round()),
            ("2 5 10 20 50", 50.0)
        );
    }
}
