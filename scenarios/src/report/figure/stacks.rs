//! Each value as a bar of its parts. The parts become the series, and all that told the values apart
//! goes along x.

use std::collections::BTreeMap;

use uclab_runtime::sim::PhaseReport;

use super::{Datum, Figure};
use crate::error::BadInput;
use crate::intern;
use crate::report::naming::Name;
use crate::report::phases::Phases;
use crate::results::metric::Metric;
use crate::results::request::{Spacing, Stack};
use crate::results::sample::Summary;

/// What is left of a latency beside its steps.
const REST: &str = "network and other";

/// `None` if steps have overlapped, so that they add up to more than the latency.
fn rest(phase: &PhaseReport) -> Option<u64> {
    phase.spans.iter().try_fold(phase.latency_ns, |left, (_, time)| left.checked_sub(*time))
}

impl<'a> Figure<'a> {
    pub(super) fn split_into_stacks(&mut self) -> Result<(), BadInput> {
        let Some(stack) = self.request.stack else { return Ok(()) };
        self.admit_stack(stack)?;
        let (mut data, mut parts, mut bars) = (BTreeMap::new(), Vec::new(), Vec::new());
        let mut wholes = Vec::from_iter(&self.data);
        wholes.sort_by_key(|(place, _)| [place[0], place[2], place[1]]);
        for (&[panel, series, _], whole) in wholes {
            let along_x = Name::of(std::slice::from_ref(&self.x), whole.point);
            let bar = intern(&mut bars, self.series[series].clone().and(along_x));
            for (name, datum) in self.parts_of(whole, stack) {
                let datum = Datum { bound: whole.bound, ..datum };
                data.insert([panel, intern(&mut parts, name), bar], datum);
            }
        }
        if data.values().all(|datum| datum.summary.is_none_or(|summary| summary.median == 0)) {
            let help = "steps need computation that takes time, and a path needs `run --trace`";
            return Err(BadInput::new("the values have no such parts", help));
        }
        (self.data, self.series, self.x_unit) = (data, parts, None);
        self.stops = bars.into_iter().zip((0..).map(f64::from)).collect();
        Ok(())
    }

    fn admit_stack(&self, stack: Stack) -> Result<(), BadInput> {
        let (cause, help) = match stack {
            _ if self.request.y_scale == Some(Spacing::Log) => {
                ("parts do not add up on a logarithmic axis", "use a linear one")
            }
            Stack::Phase if matches!(self.phases, Phases::Each(_)) => {
                ("one phase cannot be split into phases", "give --phase total, or a list")
            }
            Stack::Step | Stack::Path if self.metric.name != "latency" => {
                ("only a latency consists of steps, or has a critical path", "choose --y latency")
            }
            _ => return Ok(()),
        };
        Err(BadInput::new(cause, help))
    }

    fn parts_of(&self, whole: &Datum<'a>, stack: Stack) -> Vec<(Name, Datum<'a>)> {
        let Datum { point, turn, .. } = *whole;
        let of_metric = |metric: Metric| {
            (Name::single("part", &metric.title), Datum::of(point, &self.phases, turn, &metric))
        };
        match stack {
            Stack::Phase => {
                let mut names = Vec::new();
                for phase in point.phases().filter(|phase| self.phases.has(&phase.name)) {
                    intern(&mut names, &phase.name);
                }
                let of_phase = |name: &String| {
                    let datum =
                        Datum::of(point, &Phases::Sum(vec![name.clone()]), None, &self.metric);
                    (Name::single("phase", name), datum)
                };
                names.into_iter().map(of_phase).collect()
            }
            Stack::Path => Metric::path_parts().into_iter().map(of_metric).collect(),
            Stack::Step => {
                let samples = self.phases.samples(point, turn).phases;
                let steps = Metric::spans(samples.iter().map(|phase| &**phase));
                let rests: Option<Vec<u64>> = samples.iter().map(|phase| rest(phase)).collect();
                let summary = rests.and_then(Summary::of).filter(|_| whole.summary.is_some());
                let rest = (Name::single("part", REST), Datum { summary, ..whole.clone() });
                steps.into_iter().map(of_metric).chain([rest]).collect()
            }
        }
    }
}
