//! What has happened in one phase of a trace, as rows of a diagram. Events that are alike share a row.

use std::collections::{BTreeMap, BTreeSet};

use uclab_runtime::PartyId;
use uclab_runtime::adversary::ABORT_NOTICE;
use uclab_runtime::sim::RunReport;
use uclab_runtime::trace::{Slice, Trace, Transfer};

use crate::output::format;
use crate::results::parts::party_name;

/// The check on which a party only follows another's abort.
pub(super) const PEER_ABORTED: &str = "peer-aborted";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Tone {
    /// The protocol goes as it should.
    Plain,
    Cheat,
    /// A check stops a party.
    Tripped,
    /// A check would have done so.
    Ignored,
    /// A fault, a stall, or an abort that follows another.
    Mishap,
}

#[derive(Clone, PartialEq)]
pub(super) struct Row {
    pub(super) text: String,
    pub(super) tone: Tone,
    /// The senders and receivers of its messages, as positions of hosts.
    pub(super) links: BTreeSet<[usize; 2]>,
    pub(super) has_arrived: bool,
    /// The hosts at which something else has happened.
    pub(super) hosts: BTreeSet<usize>,
    pub(super) count: usize,
}

/// When something has happened, and its place among all that happened in the same instant.
type Moment = (u64, usize, u8);

struct Course<'a> {
    run: &'a RunReport,
    trace: &'a Trace,
    phase: usize,
    meanings: &'a BTreeMap<String, String>,
    slices: Vec<(usize, &'a Slice)>,
    transfers: Vec<&'a Transfer>,
    /// By what tells them apart, each with its first moment.
    rows: BTreeMap<(Tone, String, String), (Moment, Row)>,
}

/// The rows of each phase of `run`.
pub(super) fn rows(
    run: &RunReport,
    trace: &Trace,
    meanings: &BTreeMap<String, String>,
) -> Vec<Vec<Row>> {
    let new = |phase| Course {
        run,
        trace,
        phase,
        meanings,
        slices: Vec::new(),
        transfers: Vec::new(),
        rows: BTreeMap::new(),
    };
    let mut courses = Vec::from_iter((0..run.phases.len()).map(new));
    for (position, slice) in trace.slices.iter().enumerate() {
        courses[slice.phase].slices.push((position, slice));
    }
    for transfer in trace.transfers.iter().filter(|own| own.message != ABORT_NOTICE) {
        courses[transfer.phase].transfers.push(transfer);
    }
    courses.into_iter().map(Course::into_rows).collect()
}

fn same_place(transfer: &Transfer) -> ([usize; 2], &str, &str) {
    ([transfer.from, transfer.to], &transfer.session, &transfer.message)
}

impl Course<'_> {
    fn into_rows(mut self) -> Vec<Row> {
        self.add_messages();
        for (position, slice) in self.slices.clone() {
            self.add_slice(position, slice);
        }
        self.add_stalls();
        let mut rows = Vec::from_iter(self.rows.into_values());
        rows.sort_by_key(|(moment, _)| *moment);
        rows.into_iter().map(|(_, row)| row).collect()
    }

    /// `group` tells apart rows that have the same text.
    fn row(&mut self, moment: Moment, tone: Tone, text: String, group: String) -> &mut Row {
        let new = Row {
            text: text.clone(),
            tone,
            links: BTreeSet::new(),
            has_arrived: true,
            hosts: BTreeSet::new(),
            count: 0,
        };
        let (first, row) = self.rows.entry((tone, text, group)).or_insert((moment, new));
        *first = moment.min(*first);
        row.count += 1;
        row
    }

    fn is_corrupt(&self, host: usize) -> bool {
        self.trace.hosts[host].corrupt
    }

    fn add_messages(&mut self) {
        let places = |test: fn(&Transfer) -> bool| {
            BTreeSet::from_iter(
                self.transfers.iter().copied().filter(|own| test(own)).map(same_place),
            )
        };
        let made_up = places(|own| own.tampered && own.sent_by.is_none());
        let withheld = places(|own| own.departed_ns.is_none());
        let (chosen, checked) = (self.sent_after_a_choice(), self.checked_messages());
        let has_changes = self.transfers.iter().any(|own| own.tampered) || !chosen.is_empty();
        for (position, transfer) in self.transfers.clone().into_iter().enumerate() {
            let place = same_place(transfer);
            let deed = match transfer.departed_ns {
                _ if !self.is_corrupt(transfer.from) => None,
                // The one that has taken its place says so.
                None if made_up.contains(&place) => continue,
                None => Some("withheld".to_owned()),
                Some(_) if transfer.tampered => Some(change(transfer, withheld.contains(&place))),
                Some(at) if at > transfer.sent_ns => Some("held back".to_owned()),
                _ if chosen.contains(&position) => {
                    Some("made from the adversary's value".to_owned())
                }
                _ if checked.contains(&position) && !has_changes => {
                    Some("what the check below is about".to_owned())
                }
                _ => None,
            };
            let is_lost = transfer.arrived_ns.is_none();
            let (tone, text, group) = match deed {
                Some(deed) => (
                    Tone::Cheat,
                    format!("{}: {deed}", transfer.message),
                    transfer.from.to_string(),
                ),
                None if is_lost => {
                    (Tone::Mishap, format!("{}: never arrives", transfer.message), String::new())
                }
                None => (Tone::Plain, transfer.message.clone(), String::new()),
            };
            // The same step of a sub-protocol between each two parties is one row.
            let session = transfer.session.replace(|c: char| c.is_ascii_digit(), "");
            let moment = (
                transfer.departed_ns.unwrap_or(transfer.sent_ns),
                transfer.sent_by.unwrap_or(usize::MAX),
                1,
            );
            let row = self.row(moment, tone, text, format!("{group} {session}"));
            row.links.insert([transfer.from, transfer.to]);
            row.has_arrived = !is_lost;
        }
    }

    /// The positions of the first messages that a party sends once the adversary has set its value.
    fn sent_after_a_choice(&self) -> BTreeSet<usize> {
        let mut by_slice = BTreeMap::<_, Vec<usize>>::new();
        for (position, transfer) in self.transfers.iter().enumerate() {
            by_slice.entry((transfer.from, transfer.sent_by)).or_default().push(position);
        }
        let next = |&(position, slice): &(usize, &Slice)| {
            let mut later = by_slice.range((slice.host, Some(position))..(slice.host + 1, None));
            later.next().map(|(_, positions)| positions.clone())
        };
        let choices = self.slices.iter().filter(|(_, slice)| !slice.set_by_adversary.is_empty());
        choices.filter_map(next).flatten().collect()
    }

    /// The positions of the last messages that corrupt parties got to a party before its check failed.
    fn checked_messages(&self) -> BTreeSet<usize> {
        let has_failed = |slice: &&Slice| {
            !self.is_corrupt(slice.host)
                && (!slice.ignored.is_empty()
                    || slice.abort.as_ref().is_some_and(|own| own != PEER_ABORTED))
        };
        let mut arrivals = BTreeMap::new();
        for (position, own) in
            self.transfers.iter().enumerate().filter(|(_, own)| self.is_corrupt(own.from))
        {
            arrivals.extend(own.arrived_ns.map(|at| ((own.to, at), position)));
        }
        let last = |slice: &Slice| {
            arrivals.range((slice.host, 0)..=(slice.host, slice.start_ns)).next_back()
        };
        self.slices
            .iter()
            .map(|(_, slice)| *slice)
            .filter(has_failed)
            .filter_map(last)
            .map(|(_, &own)| own)
            .collect()
    }

    fn add_slice(&mut self, position: usize, slice: &Slice) {
        let (start, end) = ((slice.start_ns, position, 0), (slice.end_ns, position, 2));
        let mut remarks = Vec::new();
        for (verb, names) in
            [("reads", &slice.read_by_adversary), ("controls", &slice.set_by_adversary)]
        {
            remarks.extend(names.iter().map(|name| {
                (start, Tone::Cheat, format!("The adversary {verb} the value {name}."))
            }));
        }
        for ignored in &slice.ignored {
            let (check, blame) = (&ignored.check, blame(ignored.culprit.as_slice()));
            let text = format!(
                "The check {check} is off. It would have failed here{blame}.{}",
                self.meaning(check)
            );
            remarks.push((start, Tone::Ignored, text));
        }
        match slice.abort.as_deref().filter(|_| !self.is_corrupt(slice.host)) {
            Some(PEER_ABORTED) => {
                remarks.push((end, Tone::Mishap, "Stops, since a peer has.".to_owned()))
            }
            Some(check) => {
                let (name, phase) =
                    (&self.trace.hosts[slice.host].name, &self.run.phases[self.phase].name);
                let mut aborts =
                    self.run.aborts.iter().filter(|own| own.check == check && own.phase == *phase);
                let abort = aborts.find(|own| own.party.to_string() == *name);
                let blame = blame(abort.map_or(&[], |own| &own.culprits));
                remarks.push((
                    end,
                    Tone::Tripped,
                    format!("The check {check} fails{blame}.{}", self.meaning(check)),
                ));
            }
            None => {}
        }
        for (moment, tone, text) in remarks {
            self.row(moment, tone, text, String::new()).hosts.insert(slice.host);
        }
    }

    fn meaning(&self, check: &str) -> String {
        let meaning = self.meanings.get(&format!("check.{check}"));
        meaning.map(|text| format!(" Its meaning: {text}.")).unwrap_or_default()
    }

    fn add_stalls(&mut self) {
        let (run, last) = (self.run, (u64::MAX, 0, 0));
        let name = &run.phases[self.phase].name;
        let ordinal = run.phases[..=self.phase].iter().filter(|own| own.name == *name).count();
        let root = format!("{name}/{ordinal}");
        let is_here = |session: &str| {
            session.strip_prefix(&root).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        for waiting in run.waiting.iter().filter(|own| is_here(&own.session)) {
            let from =
                if waiting.from.is_empty() { "anyone".into() } else { format::list(&waiting.from) };
            let host =
                self.trace.hosts.iter().position(|host| host.name == waiting.party.to_string());
            let text = format!("Still waits for {} from {from}.", waiting.message);
            self.row(last, Tone::Mishap, text, String::new()).hosts.extend(host);
        }
    }
}

fn blame(culprits: &[PartyId]) -> String {
    match culprits {
        [] => String::new(),
        _ => format!(", blaming {}", format::list(culprits.iter().copied().map(party_name))),
    }
}

/// What the adversary has done to a message that differs from what the honest code sent.
fn change(transfer: &Transfer, has_replaced_one: bool) -> String {
    match (transfer.sent_by, transfer.original_bytes, &transfer.changed_fields[..]) {
        (None, ..) if has_replaced_one => "replaced by another".to_owned(),
        (None, ..) => "an extra one, from the adversary".to_owned(),
        (_, Some(before), _) => format!("changed from {before} to {} bytes", transfer.bytes),
        (_, None, []) => "changed".to_owned(),
        (_, None, [field]) => format!("the field “{field}” is changed"),
        (_, None, fields) => format!("the fields “{}” are changed", fields.join("”, “")),
    }
}
