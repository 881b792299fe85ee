//! The measurements of a run so far, by phase.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use twox_hash::{XxHash3_64, XxHash3_128};
use uclab_netsim::Nanos;

use crate::abort::{Abort, TIMEOUT};
use crate::host::machine::Host;
use crate::kernel::events::Turn;
use crate::packet::Packet;
use crate::party::PartyId;
use crate::report::load::Cost;
use crate::report::run::{AbortReport, Interrupted, Outcome, PhaseReport, Waiting};
use crate::report::trace::CriticalPath;
use crate::session::{PhaseLabel, Session};
use crate::spec::declarations::Spec;

const MOST_INCIDENTS: usize = 32;

#[derive(Default)]
pub(crate) struct Ledger {
    phases: Vec<Entry>,
    /// How many phases of each name there have been.
    counts: BTreeMap<&'static str, u64>,
    pub(crate) aborts: Vec<(usize, AbortReport)>,
    /// Each abort with its phase and its party.
    listed_aborts: BTreeSet<(usize, PartyId, Abort)>,
    pub(crate) waiting: Vec<Waiting>,
    pub(crate) interrupted: Vec<Interrupted>,
    pub(crate) incidents: Vec<String>,
    /// The sum of all packets' hashes. A sum, because timing may reorder concurrent sessions.
    /// Those hashes are fast and not one-way, so the sum leaves only as [`Self::take_trace_hash`].
    pub(crate) trace_sum: u128,
    /// The same for what the adversary sees of packets, without their contents, if that is wanted.
    pub(crate) shape_sum: Option<u128>,
}

struct Entry {
    report: PhaseReport,
    label: PhaseLabel,
    /// The number of the turn that ends it.
    last_turn: Option<usize>,
    /// True if every member is corrupt. Otherwise only honest members count towards latency.
    all_corrupt: bool,
    /// Whether a party has done more than call functionalities.
    has_real_work: bool,
    spans: BTreeMap<(&'static str, PartyId), Nanos>,
    /// The bytes by sender and by receiver. The report's ordered maps are too slow for every packet.
    traffic: [FxHashMap<PartyId, u64>; 2],
}

impl Ledger {
    /// Counts one more phase called `name`.
    pub(crate) fn next_label(&mut self, name: &'static str) -> PhaseLabel {
        let count = self.counts.entry(name).or_default();
        *count += 1;
        PhaseLabel { name, ordinal: *count }
    }

    /// Returns the phase's position in the run.
    pub(crate) fn open(&mut self, label: PhaseLabel, start: Nanos, all_corrupt: bool) -> usize {
        self.phases.push(Entry {
            report: PhaseReport::new(label.name, start),
            label,
            last_turn: None,
            all_corrupt,
            has_real_work: false,
            spans: BTreeMap::new(),
            traffic: Default::default(),
        });
        self.phases.len() - 1
    }

    /// The position of the next phase.
    pub(crate) fn len(&self) -> usize {
        self.phases.len()
    }

    pub(crate) fn label(&self, phase: usize) -> PhaseLabel {
        self.phases[phase].label
    }

    /// Takes what has been measured in `phase`. If that goes on, it starts again from nothing.
    pub(crate) fn take_report(&mut self, phase: usize) -> PhaseReport {
        let report = &mut self.phases[phase].report;
        std::mem::replace(report, PhaseReport::new(&report.name, report.start_ns))
    }

    /// Whether a party has done more in `phase` than call functionalities.
    pub(crate) fn has_real_work(&mut self, phase: usize) -> &mut bool {
        &mut self.phases[phase].has_real_work
    }

    /// Notes a turn that `host` has had in another process. They come in the order of their ends.
    pub(crate) fn record_remote_turn(&mut self, host: &Host, phase: usize, number: usize) {
        let entry = &mut self.phases[phase];
        if !host.id.is_trusted() && (!host.corrupt.get() || entry.all_corrupt) {
            entry.last_turn = Some(number);
        }
    }

    /// Notes once what has gone wrong with a link, unless there is too much of that already.
    pub(crate) fn record_incident(&mut self, what: String) {
        if self.incidents.len() < MOST_INCIDENTS && !self.incidents.contains(&what) {
            self.incidents.push(what);
        }
    }

    pub(crate) fn report(&mut self, phase: usize) -> &mut PhaseReport {
        &mut self.phases[phase].report
    }

    /// Brings the reports of `phases` up to date. They have shared the network's `wire_bytes`, if
    /// it counts those, so each gets its part by what it has sent.
    pub(crate) fn settle(&mut self, phases: &[usize], wire_bytes: Option<u64>) {
        const ROUGH_HEADERS: u128 = 200;
        let weight = |report: &PhaseReport| {
            u128::from(report.bytes) + ROUGH_HEADERS * u128::from(report.messages)
        };
        let mut total: u128 = phases.iter().map(|&phase| weight(&self.phases[phase].report)).sum();
        let mut unshared = wire_bytes;
        for &phase in phases {
            let Entry { report, traffic, .. } = &mut self.phases[phase];
            for (counts, new) in [&mut report.sent_bytes, &mut report.received_bytes]
                .into_iter()
                .zip(std::mem::take(traffic))
            {
                for (party, bytes) in new {
                    *counts.entry(party).or_default() += bytes;
                }
            }
            if let Some(unshared) = &mut unshared {
                let part = (u128::from(*unshared) * weight(report))
                    .checked_div(total)
                    .map_or(*unshared, |part| part as u64);
                *report.wire_bytes.get_or_insert(0) += part;
                *unshared -= part;
                total -= weight(report);
            }
        }
    }

    /// Ends the last phase with a timeout at those of `hosts` that have not aborted in it.
    pub(crate) fn time_out<'h>(&mut self, hosts: impl Iterator<Item = &'h Host>) {
        let Some(last) = self.phases.len().checked_sub(1) else { return };
        self.worsen(last, Outcome::Abort);
        for host in hosts {
            if !self.aborts.iter().any(|(phase, abort)| *phase == last && abort.party == host.id) {
                self.list_abort(host, last, &Abort::new(&TIMEOUT, None));
            }
        }
    }

    /// All phases' work for each of so many `requests`, of which that of the phase `online` is for
    /// the requests themselves.
    pub(crate) fn cost(&self, spec: &Spec, online: usize, requests: u64) -> Option<Cost> {
        let counted = || {
            self.phases.iter().enumerate().filter(|(_, entry)| !spec.is_one_time(entry.label.name))
        };
        let each = |is_online: bool, read: fn(&PhaseReport) -> u64| {
            let own = counted().filter(|(phase, _)| (*phase == online) == is_online);
            own.map(|(_, entry)| read(&entry.report))
                .fold(0, u64::saturating_add)
                .checked_div(requests)
        };
        let cpu =
            |report: &PhaseReport| report.cpu_ns.values().copied().fold(0, u64::saturating_add);
        Some(Cost {
            online_cpu_ns: each(true, cpu)?,
            online_bytes: each(true, |report| report.bytes)?,
            offline_cpu_ns: each(false, cpu)?,
            offline_bytes: each(false, |report| report.bytes)?,
            incomplete: counted().any(|(_, entry)| entry.report.ideal),
        })
    }

    pub(super) fn record_turn(&mut self, turn: &Turn) {
        let Turn { host, work, .. } = *turn;
        if host.id.is_trusted() || host.twin {
            return;
        }
        let entry = &mut self.phases[turn.session.phase];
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
        if !host.corrupt.get() || entry.all_corrupt {
            report.rounds = report.rounds.max(work.depth);
            let elapsed = turn.time.end.saturating_sub(report.start_ns);
            if elapsed >= report.latency_ns {
                (report.latency_ns, entry.last_turn) = (elapsed, Some(turn.number));
            }
        }
    }

    pub(super) fn record_departure(&mut self, packet: &Packet) {
        let Entry { report, traffic: [sent, _], .. } = &mut self.phases[packet.session.phase];
        report.ideal |= packet.to.is_trusted() && packet.abort.is_none();
        if packet.is_between_parties() {
            report.messages += 1;
            report.bytes += packet.payload.len() as u64;
            *sent.entry(packet.from).or_default() += packet.payload.len() as u64;
        }
        let header =
            [packet.session.key(), packet.from.code(), packet.to.code()].map(u64::to_le_bytes);
        let place = XxHash3_64::oneshot(header.as_flattened());
        let seed = XxHash3_64::oneshot_with_seed(place, packet.name.as_bytes());
        self.trace_sum =
            self.trace_sum.wrapping_add(XxHash3_128::oneshot_with_seed(seed, &packet.payload));
    }

    pub(crate) fn record_arrival(&mut self, packet: &Packet, bytes: u64, is_delivered: bool) {
        if packet.is_between_parties() {
            let Entry { report, traffic: [_, received], .. } =
                &mut self.phases[packet.session.phase];
            let count = if is_delivered {
                received.entry(packet.to).or_default()
            } else {
                &mut report.lost_bytes
            };
            *count += bytes;
        }
    }

    pub(super) fn record_shape(&mut self, packet: &Packet, [from, to]: [&str; 2]) {
        if let Some(sum) = &mut self.shape_sum {
            let shape =
                format!("{from} {to} {} {} {}", packet.path(), packet.name, packet.payload.len());
            let hash = blake3::hash(shape.as_bytes());
            *sum = sum.wrapping_add(u128::from_le_bytes(hash.as_bytes().as_chunks().0[0]));
        }
    }

    pub(crate) fn record_abort(&mut self, host: &Host, session: &Session, abort: &Abort) {
        self.list_abort(host, session.phase, abort);
    }

    /// Only the aborts of honest parties count.
    pub(crate) fn list_abort(&mut self, host: &Host, position: usize, abort: &Abort) {
        if host.corrupt.get() || host.twin || host.id.is_trusted() {
            return;
        }
        let phase = self.worsen(position, Outcome::Abort).to_owned();
        let (party, listed) = (host.id, Abort { silent: Vec::new(), ..abort.clone() });
        // Under load a party may abort many times in one phase. Equal aborts are listed once.
        if self.listed_aborts.insert((position, party, listed.clone())) {
            let Abort { check, culprits, conflicts, .. } = listed;
            let (check, culprit) = (check.to_owned(), culprits.first().copied());
            let report = AbortReport { party, check, culprit, culprits, conflicts, phase };
            self.aborts.push((position, report));
        }
    }

    /// A fault has kept the honest `party` from ending `phase`.
    pub(crate) fn record_interruption(&mut self, party: PartyId, phase: usize) {
        let phase = self.worsen(phase, Outcome::Stalled).to_owned();
        self.interrupted.push(Interrupted { party, phase });
    }

    /// Returns the phase's name.
    pub(crate) fn worsen(&mut self, phase: usize, outcome: Outcome) -> &'static str {
        let Entry { report, label, .. } = &mut self.phases[phase];
        report.outcome = report.outcome.max(outcome);
        label.name
    }

    pub(crate) fn take_trace_hash(&mut self) -> blake3::Hash {
        blake3::hash(&std::mem::take(&mut self.trace_sum).to_le_bytes())
    }

    /// `path` gives the critical path from a start to the end of a turn, if there is a trace.
    pub(crate) fn take_phases(
        &mut self,
        path: impl Fn(Nanos, usize) -> Option<CriticalPath>,
    ) -> Vec<PhaseReport> {
        let finish = |Entry { report, last_turn, has_real_work, .. }| {
            // So far `ideal` says only that a functionality was used.
            let is_real = has_real_work || report.messages > 0 || !report.spans.is_empty();
            let critical_path = last_turn.and_then(|last| path(report.start_ns, last));
            PhaseReport { critical_path, ideal: report.ideal && !is_real, ..report }
        };
        self.phases.drain(..).map(finish).collect()
    }
}
