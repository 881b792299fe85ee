//! The figures that a phase has, by name.

use uclab_runtime::PartyId;
use uclab_runtime::load::{Interval, LoadReport, SiteReport};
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
    /// Of a ratio.
    Millionths,
}

impl Unit {
    pub(crate) fn show(self, amount: u64) -> String {
        match self {
            _ if amount == NEVER => "failed".to_owned(),
            Self::Nanoseconds => format::time(amount),
            Self::Bytes => format::bytes(amount),
            Self::Count => amount.to_string(),
            Self::Thousandths => format::significant(amount as f64 / 1e3, true),
            Self::Millionths => format::significant(amount as f64 / 1e6, true),
        }
    }

    /// Without rounding.
    pub(crate) fn exact(self, amount: u64) -> String {
        match self {
            Self::Nanoseconds => format!("{amount} ns"),
            Self::Bytes => format!("{amount} B"),
            _ => self.plain(amount),
        }
    }

    /// For a CSV file.
    pub(crate) fn plain(self, amount: u64) -> String {
        match self {
            _ if amount == NEVER => String::new(),
            Self::Thousandths => format::number(amount as f64 / 1e3),
            Self::Millionths => format::number(amount as f64 / 1e6),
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

type Read = dyn Fn(&PhaseReport) -> Option<u64> + Send + Sync;

pub(crate) struct Metric {
    /// On the command line.
    pub(crate) name: String,
    /// On an axis or a column.
    pub(crate) title: String,
    pub(crate) unit: Unit,
    /// Whether it means anything when computation is free.
    pub(crate) needs_meter: bool,
    /// The party or the site that it is about, if it is about one alone.
    pub(crate) party: Option<PartyId>,
    pub(crate) site: Option<String>,
    pub(super) read: Box<Read>,
}

impl Metric {
    pub(super) fn new(
        [name, title]: [&str; 2],
        unit: Unit,
        read: impl Fn(&PhaseReport) -> Option<u64> + Send + Sync + 'static,
    ) -> Self {
        let (name, title) = (name.to_owned(), title.to_owned());
        Self {
            name,
            title,
            unit,
            needs_meter: false,
            party: None,
            site: None,
            read: Box::new(read),
        }
    }

    pub(super) fn metered(
        names: [&str; 2],
        read: impl Fn(&PhaseReport) -> Option<u64> + Send + Sync + 'static,
    ) -> Self {
        Self { needs_meter: true, ..Self::new(names, Unit::Nanoseconds, read) }
    }

    pub(crate) fn applies(&self, point: &PointResult) -> bool {
        !self.needs_meter || point.has_computation()
    }

    /// Whether its value for `phase` is that of an ideal stand-in, and so says nothing. What parties
    /// store is the same whoever made it.
    pub(crate) fn is_ideal_in(&self, phase: &PhaseReport) -> bool {
        phase.ideal && self.is_cost_of_making()
    }

    /// Whether an ideal stand-in would lower it.
    pub(crate) fn is_cost_of_making(&self) -> bool {
        !self.name.starts_with("stored-bytes")
    }

    /// Whether it depends on how far the links' windows have opened.
    pub(crate) fn depends_on_turn(&self) -> bool {
        self.name == "latency" || self.name.starts_with("path.")
    }

    pub(crate) fn of(&self, phase: &PhaseReport) -> Option<u64> {
        (self.read)(phase)
    }

    /// How many of the requests that it is about have failed in `phase`.
    pub(crate) fn failed_requests(&self, phase: &PhaseReport) -> u64 {
        let requests = requests_from(phase, self.site.as_deref());
        requests.map_or(0, |own| own.requests.saturating_sub(own.completed))
    }

    /// Whether a user may mean it by `name`.
    pub(crate) fn is_called(&self, name: &str) -> bool {
        [&self.name, &self.column(), &self.title].iter().any(|own| own.eq_ignore_ascii_case(name))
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

    /// The counts and latencies of a workload's requests, or of those from one `site`.
    pub(crate) fn of_requests(site: Option<&str>) -> Vec<Self> {
        let figure = |name, unit, read: fn(&SiteReport) -> Option<u64>| {
            let own = site.map(str::to_owned);
            let read = move |phase: &PhaseReport| {
                let requests = requests_from(phase, own.as_deref())?;
                read(&requests).or((requests.completed < requests.requests).then_some(NEVER))
            };
            Self { site: site.map(str::to_owned), ..Self::new([name, name], unit, read) }
        };
        vec![
            figure("requests", Unit::Count, |own| Some(own.requests)),
            figure("failed", Unit::Count, |own| Some(own.requests.saturating_sub(own.completed))),
            figure("mean", Unit::Nanoseconds, |own| own.mean_ns),
            figure("p50", Unit::Nanoseconds, |own| own.p50_ns),
            figure("p95", Unit::Nanoseconds, |own| own.p95_ns),
            figure("p99", Unit::Nanoseconds, |own| own.p99_ns),
            figure("p99.9", Unit::Nanoseconds, |own| own.p999_ns),
        ]
    }

    /// What the phase `load` has.
    pub(crate) fn load() -> Vec<Self> {
        let figure = |names, unit, read: fn(&LoadReport) -> Option<u64>| {
            Self::new(names, unit, move |phase| read(phase.load.as_ref()?))
        };
        let mut metrics = Self::of_requests(None);
        let throughput = figure(["throughput", "per second"], Unit::Thousandths, |load| {
            Some(thousandths(load.throughput))
        });
        metrics.insert(2, throughput);
        metrics.extend([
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
            // Results from before these were counted have a zero for them.
            figure(["attempts", "attempts"], Unit::Count, |load| {
                Some(load.attempts).filter(|&count| count > 0)
            }),
            figure(["most-attempts", "most for one"], Unit::Count, |load| {
                Some(load.most_attempts.into()).filter(|&count| count > 0)
            }),
        ]);
        metrics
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

    pub(super) fn span(name: &str) -> Self {
        let own = name.to_owned();
        Self::metered([&format!("spans.{name}"), name], move |phase| {
            let mut spans = phase.spans.iter();
            spans.find(|(name, _)| name.eq_ignore_ascii_case(&own)).map(|(_, time)| *time)
        })
    }

    /// The spans that occur in `phases`, in the order of first use.
    pub(crate) fn spans<'a>(phases: impl Iterator<Item = &'a PhaseReport>) -> Vec<Self> {
        let mut spans: Vec<Self> = Vec::new();
        for (name, _) in phases.flat_map(|phase| &phase.spans) {
            if spans.iter().all(|known| known.title != *name) {
                spans.push(Self::span(name));
            }
        }
        spans
    }

    pub(crate) fn all<'a>(phases: impl Iterator<Item = &'a PhaseReport>) -> Vec<Self> {
        let total_cpu = Self::metered(["total-cpu", "total CPU"], |phase| {
            phase.cpu_ns.values().copied().reduce(u64::saturating_add)
        });
        let groups = [vec![Self::latency()], Self::costs(), vec![total_cpu], Self::spans(phases)];
        let traffic = [
            Self::new(["sent-bytes", "max sent"], Unit::Bytes, |phase| {
                phase.sent_bytes.values().copied().max().or((phase.bytes == 0).then_some(0))
            }),
            Self::new(["received-bytes", "max received"], Unit::Bytes, |phase| {
                let has_none = phase.bytes == phase.lost_bytes;
                phase.received_bytes.values().copied().max().or(has_none.then_some(0))
            }),
        ];
        let later = Self::load().into_iter().chain(Self::path_parts()).chain(traffic);
        groups.into_iter().flatten().chain(later).collect()
    }
}

/// The requests of `phase`, or those from one `site`.
fn requests_from(phase: &PhaseReport, site: Option<&str>) -> Option<SiteReport> {
    let load = phase.load.as_ref()?;
    site.map_or_else(|| Some(load.overall()), |site| load.sites.get(site).cloned())
}
