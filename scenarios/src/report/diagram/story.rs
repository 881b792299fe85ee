//! What a diagram says: its lanes, the phases that are worth showing, and the verdict.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use uclab_runtime::registry::Settings;
use uclab_runtime::sim::{Outcome, RunReport};
use uclab_runtime::trace::{Trace, TracedHost};

use super::course::{self, PEER_ABORTED, Row, Tone};
use crate::intern;
use crate::output::format;
use crate::output::terminal::one_line;
use crate::report::naming::capitalised;

/// The parties beyond these share a lane.
const MOST_LANES: usize = 6;
/// Of the phases in which something happens, this many are shown, and the last.
const MOST_PHASES: usize = 3;
const MOST_ROWS: usize = 24;

#[derive(PartialEq)]
pub(super) struct Lane {
    pub(super) name: String,
    pub(super) is_corrupt: bool,
}

pub(super) enum Entry {
    /// A phase begins, or some are left out.
    Heading(String),
    /// Its positions are those of lanes.
    Row(Row),
}

pub(crate) struct Story {
    pub(super) title: String,
    /// Who is corrupt, with which attack, and which checks are off.
    pub(super) preface: String,
    pub(super) lanes: Vec<Lane>,
    pub(super) entries: Vec<Entry>,
    pub(super) verdict: Vec<(Tone, String)>,
}

fn host_name(host: &TracedHost) -> String {
    match host.name.parse::<u16>() {
        Ok(number) => format!("Server {number}"),
        Err(_) if host.ideal => format!("Ideal {}", host.name),
        Err(_) => capitalised(&host.name),
    }
}

fn is_notable(row: &Row) -> bool {
    row.tone != Tone::Plain
}

fn hosts_in(row: &Row) -> impl Iterator<Item = usize> {
    row.links.iter().flatten().chain(&row.hosts).copied()
}

impl Story {
    /// `None` unless `run` has a trace.
    pub(crate) fn of(
        run: &RunReport,
        settings: &Settings,
        meanings: &BTreeMap<String, String>,
    ) -> Option<Self> {
        let trace = run.trace.as_ref().filter(|_| run.is_consistent())?;
        let mut entries = entries(run, course::rows(run, trace, meanings));
        let lanes = assign_lanes(trace, &mut entries);
        let title =
            settings.get("title").and_then(Value::as_str).unwrap_or("The messages of one run");
        Some(Self {
            title: one_line(title),
            preface: one_line(&preface(trace, settings, meanings)),
            lanes,
            entries,
            verdict: verdict(run, trace, meanings),
        })
    }
}

/// The phases in which something happens. If nothing does, they are the first of each name.
fn entries(run: &RunReport, phases: Vec<Vec<Row>>) -> Vec<Entry> {
    let mut shown =
        Vec::from_iter((0..phases.len()).filter(|&own| phases[own].iter().any(is_notable)));
    if shown.is_empty() {
        let mut seen = BTreeSet::new();
        shown.extend(
            (0..phases.len())
                .filter(|&own| !phases[own].is_empty() && seen.insert(&run.phases[own].name)),
        );
    }
    let eventful = BTreeSet::from_iter(
        shown.iter().copied().filter(|&own| phases[own].iter().any(is_notable)),
    );
    if shown.len() > MOST_PHASES + 1 {
        shown.drain(MOST_PHASES..shown.len() - 1);
    }
    let (mut entries, mut next) = (Vec::new(), 0);
    let left_out = |range: std::ops::Range<usize>| {
        let names = BTreeSet::from_iter(run.phases[range.clone()].iter().map(|phase| &phase.name));
        let (count, names) = (format::count(range.len(), "phase"), format::list(names));
        let state = match eventful.range(range.clone()).count() {
            0 => "with nothing amiss".to_owned(),
            more => format!("with more such events in {more}"),
        };
        (!range.is_empty())
            .then(|| Entry::Heading(one_line(&format!("Not shown: {count} ({names}), {state}"))))
    };
    for position in shown {
        entries.extend(left_out(next..position));
        let name = &run.phases[position].name;
        let ordinal = run.phases[..=position].iter().filter(|own| own.name == *name).count();
        let is_repeated = run.phases.iter().filter(|own| own.name == *name).count() > 1;
        let label =
            if is_repeated { format!("Phase {name}/{ordinal}") } else { format!("Phase {name}") };
        entries.push(Entry::Heading(one_line(&label)));
        entries.extend(shorten(&phases[position]));
        next = position + 1;
    }
    entries.extend(left_out(next..phases.len()));
    entries
}

/// A long phase keeps its notable rows, and the plain ones beside those.
fn shorten(rows: &[Row]) -> Vec<Entry> {
    let is_near_event =
        |own: usize| rows[own.saturating_sub(1)..rows.len().min(own + 2)].iter().any(is_notable);
    let is_wanted = |&own: &usize| {
        rows.len() <= MOST_ROWS || is_near_event(own) || !rows.iter().any(is_notable)
    };
    let mut kept = Vec::from_iter((0..rows.len()).filter(is_wanted));
    if kept.len() > MOST_ROWS {
        kept.drain(MOST_ROWS / 2..kept.len() - MOST_ROWS / 2);
    }
    let gap = |count: usize| {
        (count > 0).then(|| Entry::Heading(format!("Not shown: {}", format::count(count, "step"))))
    };
    let (mut entries, mut next) = (Vec::new(), 0);
    for position in kept {
        entries.extend(gap(position - next));
        entries.push(Entry::Row(Row {
            text: one_line(&rows[position].text),
            ..rows[position].clone()
        }));
        next = position + 1;
    }
    entries.extend(gap(rows.len() - next));
    entries
}

/// Puts lanes in place of the hosts in `entries`. Where not all hosts can have their own, the corrupt
/// ones come first, and then those at which something happens.
fn assign_lanes(trace: &Trace, entries: &mut [Entry]) -> Vec<Lane> {
    let mut rows = Vec::from_iter(entries.iter_mut().filter_map(|entry| match entry {
        Entry::Row(row) => Some(row),
        Entry::Heading(_) => None,
    }));
    let used = BTreeSet::from_iter(rows.iter().flat_map(|row| hosts_in(row)));
    let notable = BTreeSet::from_iter(
        rows.iter().filter(|row| is_notable(row)).flat_map(|row| hosts_in(row)),
    );
    let mut own = Vec::from_iter(used.iter().copied());
    if own.len() > MOST_LANES {
        own.sort_by_key(|&host| (!trace.hosts[host].corrupt, !notable.contains(&host), host));
        own.truncate(MOST_LANES - 2);
    }
    let lane = |host: usize| {
        let traced @ TracedHost { corrupt, ideal, .. } = &trace.hosts[host];
        let name = match (own.contains(&host), ideal, corrupt) {
            (true, ..) => one_line(&host_name(traced)),
            (_, true, _) => "Ideal parties".to_owned(),
            (.., true) => "Others".to_owned(),
            _ => "Other parties".to_owned(),
        };
        Lane { name, is_corrupt: *corrupt }
    };
    let mut lanes = Vec::new();
    let positions =
        BTreeMap::from_iter(used.iter().map(|&host| (host, intern(&mut lanes, lane(host)))));
    for row in &mut rows {
        row.links = row.links.iter().map(|link| link.map(|host| positions[&host])).collect();
        row.hosts = row.hosts.iter().map(|host| positions[host]).collect();
    }
    lanes
}

fn preface(trace: &Trace, settings: &Settings, meanings: &BTreeMap<String, String>) -> String {
    let corrupt = Vec::from_iter(trace.hosts.iter().filter(|host| host.corrupt).map(host_name));
    let mut sentences = vec![match corrupt.len() {
        0 => "No party is corrupt.".to_owned(),
        _ => format!("Corrupt: {}.", format::list(corrupt).to_lowercase()),
    }];
    for (key, meaning) in meanings {
        sentences.extend(
            key.strip_prefix("attack.").map(|name| format!("The attack {name}: {meaning}.")),
        );
    }
    let skipped =
        settings.get("weaken.skip").and_then(Value::as_array).filter(|all| !all.is_empty());
    sentences.extend(
        skipped
            .map(|all| format!("Switched off: {}.", format::list(all.iter().map(format::value)))),
    );
    let is_on = |key: &str| settings.get(key) == Some(&true.into());
    let powers = [
        ("adversary.rushing", "Corrupt parties get their mail at once."),
        ("weaken.eavesdrop", "The adversary reads all channels."),
        ("weaken.volatile_store", "A party that restarts forgets what it has spent."),
    ];
    sentences
        .extend(powers.into_iter().filter(|(key, _)| is_on(key)).map(|(_, text)| text.to_owned()));
    for number in settings.numbers_below("fault") {
        let get = |name: &str| settings.get(&format!("fault.{number}.{name}")).map(format::value);
        let [kind, parties, at] =
            ["kind", "parties", "at"].map(|name| get(name).unwrap_or_default());
        let phase = get("phase").map(|phase| format!(" into {phase}")).unwrap_or_default();
        sentences.push(format!(
            "Fault: {kind} of {}, at {at}{phase}.",
            parties.replace(['[', ']', '"'], "")
        ));
    }
    sentences.join(" ")
}

fn verdict(
    run: &RunReport,
    trace: &Trace,
    meanings: &BTreeMap<String, String>,
) -> Vec<(Tone, String)> {
    let mut verdict = Vec::new();
    for (what, names) in [("a win of the adversary", &run.adversary_won), ("damage", &run.damage)] {
        for name in names {
            let meaning = meanings.get(&format!("finding.{name}")).map(|text| format!(" {text}."));
            verdict.push((
                Tone::Cheat,
                format!("The referee confirms {what}: {name}.{}", meaning.unwrap_or_default()),
            ));
        }
    }
    let has_findings = !verdict.is_empty();
    let tripped =
        run.aborts.iter().map(|abort| &abort.check).filter(|check| *check != PEER_ABORTED);
    let tripped = format::list(BTreeSet::from_iter(tripped));
    if !run.ignored_failures.is_empty() {
        let checks = format::list(&run.ignored_failures);
        verdict.push((
            Tone::Ignored,
            format!("With {checks} switched on, an honest party would have stopped."),
        ));
    } else if has_findings && tripped.is_empty() {
        verdict.push((Tone::Plain, "No check that was made has failed.".to_owned()));
    }
    if !has_findings {
        let has_cheater = trace.hosts.iter().any(|host| host.corrupt);
        let ending = match run.outcome {
            Outcome::Abort if has_cheater && !tripped.is_empty() => {
                format!("The cheating is stopped by {tripped}.")
            }
            Outcome::Success => "All honest parties finish.".to_owned(),
            outcome => format!("The outcome is: {}.", outcome.name()),
        };
        verdict
            .push((Tone::Tripped, format!("{ending} The referee confirms no win and no damage.")));
    }
    verdict.into_iter().map(|(tone, text)| (tone, one_line(&text))).collect()
}
