use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use twox_hash::{XxHash3_64, XxHash3_128};
use uclab_netsim::Nanos;

use super::host::{Host, Work};
use crate::abort::TIMEOUT;
use crate::adversary::Packet;
use crate::load::Cost;
use crate::report::{AbortReport, Outcome, PhaseReport, Waiting};
use crate::session::Session;
use crate::trace::Trace;
use crate::{Abort, PartyId};

/// The measurements of a run so far.
#[derive(Default)]
pub(crate) struct Ledger {
    phases: Vec<Entry>,
    pub(crate) aborts: Vec<(usize, AbortReport)>,
    /// Each abort's phase, party, check and culprit.
    listed_aborts: BTreeSet<(usize, PartyId, &'static str, Option<PartyId>)>,
    pub(crate) waiting: Vec<Waiting>,
    /// The sum of all packets' hashes. A sum, because timing may reorder concurrent sessions.
    /// Those hashes are fast and not one-way, so the sum leaves only as [`Self::take_trace_hash`].
    pub(super) trace_sum: u128,
    /// The same for what the adversary sees of packets, without their contents, if that is wanted.
    pub(crate) shape_sum: Option<u128>,
}

struct Entry {
    report: PhaseReport,
    name: &'static str,
    /// In a trace, the slice that ends the phase.
    last_slice: Option<usize>,
    /// True if every member is corrupt. Otherwise only honest members count towards latency.
    all_corrupt: bool,
    /// Whether a party has done more than call functionalities.
    has_real_work: bool,
    spans: BTreeMap<(&'static str, PartyId), Nanos>,
}

impl Ledger {
    /// Returns the phase's position in the run.
    pub(crate) fn open(&mut self, name: &'static str, start: Nanos, all_corrupt: bool) -> usize {
        let report = PhaseReport::new(name, start);
        self.phases.push(Entry {
            report,
            name,
            last_slice: None,
            all_corrupt,
            has_real_work: false,
            spans: BTreeMap::new(),
        });
        self.phases.len() - 1
    }

    /// The name of the phase that `session` belongs to.
    pub(crate) fn name(&self, session: &Session) -> &'static str {
        self.phases[session.phase].name
    }

    /// The position of the next phase.
    pub(crate) fn len(&self) -> usize {
        self.phases.len()
    }

    pub(crate) fn report(&mut self, phase: usize) -> &mut PhaseReport {
        &mut self.phases[phase].report
    }

    /// Phases that run at the same time share packets, so each gets its part by its `bytes`.
    pub(super) fn share_wire_bytes(&mut self, phases: Range<usize>, mut wire_bytes: u64) {
        let weight = |report: &PhaseReport| u128::from(report.bytes) + 1;
        let mut total: u128 = self.phases[phases.clone()].iter().map(|a| weight(&a.report)).sum();
        for Entry { report, .. } in &mut self.phases[phases] {
            let part = (u128::from(wire_bytes) * weight(report) / total) as u64;
            (wire_bytes, total, report.wire_bytes) =
                (wire_bytes - part, total - weight(report), Some(part));
        }
    }

    /// Ends the last phase with a timeout at those of `parties` that have not aborted in it.
    pub(super) fn time_out(&mut self, parties: impl Iterator<Item = PartyId>) {
        let Some(last) = self.phases.len().checked_sub(1) else { return };
        self.phases[last].report.outcome = Outcome::Abort;
        for party in parties {
            if !self.aborts.iter().any(|(phase, abort)| *phase == last && abort.party == party) {
                let (check, phase) = (TIMEOUT.0.name.to_owned(), self.phases[last].name.to_owned());
                self.aborts.push((last, AbortReport { party, check, culprit: None, phase }));
            }
        }
    }

    /// All phases' work for each of `completed` requests.
    pub(crate) fn cost(&self, completed: u64, incomplete: bool) -> Option<Cost> {
        let each = |is_online: bool, read: fn(&PhaseReport) -> u64| {
            let own = self
                .phases
                .iter()
                .filter(|a| a.name != "keygen" && (a.name == "load") == is_online);
            own.map(|entry| read(&entry.report)).fold(0, u64::saturating_add).checked_div(completed)
        };
        let cpu =
            |report: &PhaseReport| report.cpu_ns.values().copied().fold(0, u64::saturating_add);
        Some(Cost {
            online_cpu_ns: each(true, cpu)?,
            online_bytes: each(true, |report| report.bytes)?,
            offline_cpu_ns: each(false, cpu)?,
            offline_bytes: each(false, |report| report.bytes)?,
            incomplete,
        })
    }

    pub(super) fn record_work(
        &mut self,
        host: &Host,
        session: &Session,
        work: &Work,
        slice: Option<usize>,
    ) {
        if host.id.is_trusted() || host.twin {
            return;
        }
        let entry = &mut self.phases[session.phase];
        entry.has_real_work |= work.is_substantial;
        let report = &mut entry.report;
        let cpu = report.cpu_ns.entry(host.id).or_default();
        *cpu = cpu.saturating_add(work.cpu);
        report.ideal |= work.skipped_as_ideal;
        if work.stored > 0 {
            *report.stored_bytes.entry(host.id).or_default() += work.stored;
        }
        for &(name, time) in &work.spans {
            let total = entry.spans.entry((name, host.id)).or_default();
            *total += time;
            report.record_span(name, *total);
        }
        if !host.corrupt || entry.all_corrupt {
            report.rounds = report.rounds.max(work.depth);
            let elapsed = host.clock.get() - report.start_ns;
            if elapsed >= report.latency_ns {
                (report.latency_ns, entry.last_slice) = (elapsed, slice);
            }
        }
    }

    pub(super) fn record_packet(&mut self, packet: &Packet, on_network: bool) {
        let report = &mut self.phases[packet.session.phase].report;
        report.ideal |= packet.to.is_trusted() && packet.abort.is_none();
        if on_network {
            report.messages += 1;
            report.bytes += packet.payload.len() as u64;
        }
        let header =
            [packet.session.key(), packet.from.code(), packet.to.code()].map(u64::to_le_bytes);
        let place = XxHash3_64::oneshot(header.as_flattened());
        let seed = XxHash3_64::oneshot_with_seed(place, packet.name.as_bytes());
        self.trace_sum =
            self.trace_sum.wrapping_add(XxHash3_128::oneshot_with_seed(seed, &packet.payload));
    }

    pub(super) fn record_shape(&mut self, packet: &Packet, [from, to]: [&str; 2]) {
        if let Some(sum) = &mut self.shape_sum {
            let shape =
                format!("{from} {to} {} {} {}", packet.path(), packet.name, packet.payload.len());
            let hash = blake3::hash(shape.as_bytes());
            *sum = sum.wrapping_add(u128::from_le_bytes(hash.as_bytes().as_chunks().0[0]));
        }
    }

    pub(crate) fn record_abort(&mut self, host: &Host, session: &Session, abort: Abort) {
        if host.corrupt || host.id.is_trusted() {
            return;
        }
        let (phase, Abort { check, culprit }) = (self.worsen(session, Outcome::Abort), abort);
        // Under load a party may abort many times in one phase. Equal aborts are listed once.
        if self.listed_aborts.insert((session.phase, host.id, check, culprit)) {
            let (check, phase) = (check.to_owned(), phase.to_owned());
            self.aborts
                .push((session.phase, AbortReport { party: host.id, check, culprit, phase }));
        }
    }

    /// Returns the phase's name.
    pub(crate) fn worsen(&mut self, session: &Session, outcome: Outcome) -> &'static str {
        let report = &mut self.phases[session.phase].report;
        report.outcome = report.outcome.max(outcome);
        self.name(session)
    }

    pub(crate) fn take_trace_hash(&mut self) -> blake3::Hash {
        blake3::hash(&std::mem::take(&mut self.trace_sum).to_le_bytes())
    }

    pub(crate) fn take_phases(&mut self, trace: Option<&Trace>) -> Vec<PhaseReport> {
        let finish = |Entry { report, last_slice, has_real_work, .. }| {
            let path =
                trace.zip(last_slice).map(|(t, last)| t.critical_path(last, report.start_ns));
            // So far `ideal` says only that a functionality was used.
            let is_real = has_real_work || report.messages > 0 || !report.spans.is_empty();
            let ideal = report.ideal && !is_real;
            PhaseReport { critical_path: path, ideal, ..report }
        };
        self.phases.drain(..).map(finish).collect()
    }
}
