//! The figures that a phase has, by name.

use uclab_runtime::load::{Interval, LoadReport};
use uclab_runtime::sim::PhaseReport;
use uclab_runtime::trace::CriticalPath;

use super::PointResult;
use crate::output::format;

/// The latency of a request that failed. It ranks behind all others.
pub(crate) const NEVER: u64 = u64::MAX;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Unit {
    Nanoseconds,
    Bytes,
    Count,
    /// Of a count.
    Thousandths,
}

impl Unit {
    pub(crate) fn show(self, amount: u64) -> String {
        match self {
            _ if amount == NEVER => "failed".to_owned(),
            Self::Nanoseconds => format::time(amount),
            Self::Bytes => format::bytes(amount),
            Self::Count => amount.to_string(),
            Self::Thousandths => format::significant(amount as f64 / 1e3, true),
        }
    }

    /// For a CSV file.
    pub(crate) fn plain(self, amount: u64) -> String {
        match self {
            _ if amount == NEVER => String::new(),
            Self::Thousandths => format::number(amount as f64 / 1e3),
            _ => amount.to_string(),
        }
    }
}

pub(crate) fn percent(share: f64) -> u64 {
    (100.0 * share).round() as u64
}

fn thousandths(value: f64) -> u64 {
    (1e3 * value).round() as u64
}

type Read = dyn Fn(&PhaseReport) -> Option<u64>;

pub(crate) struct Metric {
    /// On the command line.
    pub(crate) name: String,
    /// On an axis or a column.
    pub(crate) title: String,
    pub(crate) unit: Unit,
    /// Whether it means anything when computation is free.
    needs_meter: bool,
    read: Box<Read>,
}

impl Metric {
    fn new(
        [name, title]: [&str; 2],
        unit: Unit,
        read: impl Fn(&PhaseReport) -> Option<u64> + 'static,
    ) -> Self {
        let (name, title) = (name.to_owned(), title.to_owned());
        Self { name, title, unit, needs_meter: false, read: Box::new(read) }
    }

    fn metered(names: [&str; 2], read: impl Fn(&PhaseReport) -> Option<u64> + 'static) -> Self {
        Self { needs_meter: true, ..Self::new(names, Unit::Nanoseconds, read) }
    }

    pub(crate) fn applies(&self, point: &PointResult) -> bool {
        !self.needs_meter || point.is_measured()
    }

    /// Whether its value for `phase` is that of an ideal stand-in, and so says nothing. What parties
    /// store is the same whoever made it.
    pub(crate) fn is_ideal_in(&self, phase: &PhaseReport) -> bool {
        phase.ideal && self.name != "stored-bytes"
    }

    /// Whether it depends on how far the links' windows have opened.
    pub(crate) fn depends_on_turn(&self) -> bool {
        self.name == "latency" || self.name.starts_with("path.")
    }

    pub(crate) fn of(&self, phase: &PhaseReport) -> Option<u64> {
        (self.read)(phase)
    }

    /// Its column in a CSV file.
    pub(crate) fn column(&self) -> String {
        let suffix = if self.unit == Unit::Nanoseconds { "_ns" } else { "" };
        self.name.replace(['-', '.'], "_") + suffix
    }

    pub(crate) fn latency() -> Self {
        Self::new(["latency", "latency"], Unit::Nanoseconds, |phase| Some(phase.latency_ns))
    }

    /// What every phase has, beside its latency.
    pub(crate) fn costs() -> Vec<Self> {
        vec![
            Self::new(["rounds", "rounds"], Unit::Count, |phase| Some(phase.rounds.into())),
            Self::new(["messages", "messages"], Unit::Count, |phase| Some(phase.messages)),
            Self::new(["bytes", "bytes"], Unit::Bytes, |phase| Some(phase.bytes)),
            Self::new(["wire-bytes", "on the wire"], Unit::Bytes, |phase| phase.wire_bytes),
            Self::metered(["cpu", "max CPU"], |phase| phase.cpu_ns.values().copied().max()),
            Self::new(["stored-bytes", "max stored"], Unit::Bytes, |phase| {
                phase.stored_bytes.values().copied().max()
            }),
        ]
    }

    /// What the phase `load` has.
    pub(crate) fn load() -> Vec<Self> {
        let figure = |names, unit, read: fn(&LoadReport) -> Option<u64>| {
            Self::new(names, unit, move |phase| read(phase.load.as_ref()?))
        };
        let time = |name, read: fn(&LoadReport) -> Option<u64>| {
            Self::new([name, name], Unit::Nanoseconds, move |phase| {
                let load = phase.load.as_ref()?;
                read(load).or((load.completed < load.requests).then_some(NEVER))
            })
        };
        vec![
            figure(["requests", "requests"], Unit::Count, |load| Some(load.requests)),
            figure(["failed", "failed"], Unit::Count, |load| {
                Some(load.requests.saturating_sub(load.completed))
            }),
            figure(["throughput", "per second"], Unit::Thousandths, |load| {
                Some(thousandths(load.throughput))
            }),
            time("mean", |load| load.mean_ns),
            time("p50", |load| load.p50_ns),
            time("p95", |load| load.p95_ns),
            time("p99", |load| load.p99_ns),
            time("p99.9", |load| load.p999_ns),
            figure(["utilisation", "busiest server, %"], Unit::Count, |load| {
                load.utilisation
                    .iter()
                    .filter(|(party, _)| party.number().is_some())
                    .map(|(_, share)| percent(*share))
                    .max()
            }),
            figure(["bottleneck", "bottleneck, %"], Unit::Count, |load| {
                load.bottleneck_utilisation.map(percent)
            }),
        ]
    }

    /// Its value over one stretch of a workload, if it has such values.
    pub(crate) fn over_time(&self) -> Option<fn(&Interval) -> Option<u64>> {
        Some(match &*self.name {
            "failed" => |interval| Some(interval.failed),
            "throughput" => |interval| Some(thousandths(interval.throughput)),
            "p50" => |interval| interval.p50_ns.or((interval.failed > 0).then_some(NEVER)),
            "p99" => |interval| interval.p99_ns.or((interval.failed > 0).then_some(NEVER)),
            "utilisation" => |interval| Some(percent(interval.utilisation)),
            _ => return None,
        })
    }

    /// The parts of the critical path, in a traced run.
    pub(crate) fn path_parts() -> Vec<Self> {
        let part = |name: &str, read: fn(&CriticalPath) -> u64| {
            let read = move |phase: &PhaseReport| phase.critical_path.as_ref().map(read);
            Self::new([&format!("path.{name}"), name], Unit::Nanoseconds, read)
        };
        vec![
            part("compute", |path| path.compute_ns),
            part("propagation", |path| path.propagation_ns),
            part("transmission", |path| path.transmission_ns),
            part("waiting", |path| path.waiting_ns),
        ]
    }

    /// The spans that occur in `phases`, in the order of first use.
    pub(crate) fn spans<'a>(phases: impl Iterator<Item = &'a PhaseReport>) -> Vec<Self> {
        let mut spans: Vec<Self> = Vec::new();
        for (name, _) in phases.flat_map(|phase| &phase.spans) {
            if spans.iter().all(|known| known.title != *name) {
                let own = name.clone();
                let read = move |phase: &PhaseReport| {
                    phase.spans.iter().find(|(name, _)| *name == own).map(|(_, time)| *time)
                };
                spans.push(Self::metered([&format!("spans.{name}"), name], read));
            }
        }
        spans
    }

    pub(crate) fn all<'a>(phases: impl Iterator<Item = &'a PhaseReport>) -> Vec<Self> {
        let total_cpu = Self::metered(["total-cpu", "total CPU"], |phase| {
            phase.cpu_ns.values().copied().reduce(u64::saturating_add)
        });
        let groups = [vec![Self::latency()], Self::costs(), vec![total_cpu], Self::spans(phases)];
        groups.into_iter().flatten().chain(Self::load()).chain(Self::path_parts()).collect()
    }
}
