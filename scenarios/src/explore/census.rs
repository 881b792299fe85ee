//! What an honest run sends and when, from which trials draw their targets.

use std::collections::BTreeMap;

use serde_json::Value;
use uclab_netsim::Nanos;
use uclab_runtime::PartyId;
use uclab_runtime::sim::RunReport;

use super::plan::party_value;

/// One message of an honest run.
pub(super) struct Sent {
    pub(super) from: PartyId,
    /// A party, or an ideal functionality.
    pub(super) to: Value,
    /// The position of its phase.
    pub(super) phase: usize,
    /// When it left, from the start of its phase.
    pub(super) time: Nanos,
    /// Among those of its name on its link.
    pub(super) nth: u64,
    pub(super) bytes: u64,
}

pub(super) struct SeenPhase {
    pub(super) name: String,
    /// Its name with its ordinal, as in `sign/2`.
    pub(super) label: String,
    pub(super) latency: Nanos,
    /// Whether a party has spent time in it, which a slowdown could stretch.
    pub(super) has_work: bool,
}

pub(super) struct Census {
    /// By name, so that a rare message is tried as often as a common one.
    pub(super) messages: BTreeMap<String, Vec<Sent>>,
    pub(super) phases: Vec<SeenPhase>,
    /// The position of the workload, or else of the first phase that has the name of the last.
    pub(super) first_request: usize,
}

/// Each phase's name with its ordinal.
pub(super) fn labels(report: &RunReport) -> Vec<String> {
    let mut counts = BTreeMap::<&str, u64>::new();
    let names = report.phases.iter().map(|phase| phase.name.trim_start_matches("abandoned-"));
    let label = |name| {
        format!("{name}/{}", counts.entry(name).and_modify(|count| *count += 1).or_insert(1))
    };
    names.map(label).collect()
}

impl Census {
    /// `None` if the run has no trace.
    pub(super) fn of(report: &RunReport) -> Option<Self> {
        let trace = report.trace.as_ref()?;
        let (mut messages, mut counts) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, u64>::new());
        for transfer in &trace.transfers {
            let [from, to] = [transfer.from, transfer.to].map(|host| &trace.hosts[host].name);
            let Ok(from) = from.parse() else { continue };
            let nth = counts.entry((from, to, &transfer.message)).or_default();
            *nth += 1;
            messages.entry(transfer.message.clone()).or_default().push(Sent {
                from,
                to: to.parse().map_or_else(|_| to.as_str().into(), party_value),
                phase: transfer.phase,
                time: transfer.sent_ns - report.phases[transfer.phase].start_ns,
                nth: *nth,
                bytes: transfer.bytes,
            });
        }
        let phases = report.phases.iter().zip(labels(report)).map(|(phase, label)| SeenPhase {
            name: phase.name.clone(),
            label,
            latency: phase.latency_ns,
            has_work: phase.cpu_ns.values().any(|&time| time > 0),
        });
        let last = report.phases.last().map(|phase| &phase.name);
        let workload = report.phases.iter().position(|phase| phase.load.is_some());
        let first_request = workload
            .or(report.phases.iter().position(|phase| Some(&phase.name) == last))
            .unwrap_or(0);
        Some(Self { messages, phases: phases.collect(), first_request })
    }
}
