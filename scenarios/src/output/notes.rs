//! What a reader must know beside the figures: what was ideal, caveats, aborts and stalls.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use uclab_runtime::load::LoadReport;
use uclab_runtime::sim::{AbortReport, Interrupted, RunReport, Waiting};

use super::format;
use crate::machine::Provenance;
use crate::results::PointResult;
use crate::results::metric::percent;

/// Different notes per point beyond this are left to the JSON.
const MOST_NOTES: usize = 20;

/// A figure says more exactly what its values are, and so leaves this out.
pub(crate) const MEDIANS: &str = " Figures are medians.";

pub(crate) struct Group {
    /// The points that the notes are about, unless it is all.
    pub(crate) about: Option<String>,
    pub(crate) notes: Vec<String>,
}

/// The conditions and the events of `points`.
pub(crate) fn grouped(points: &[PointResult], provenance: &Provenance) -> Vec<Group> {
    group(&Vec::from_iter(points), |point| [conditions(point, provenance), events(point)].concat())
}

/// Points with the same notes, as in a sweep, share them.
pub(crate) fn group(
    points: &[&PointResult],
    notes: impl Fn(&PointResult) -> Vec<String>,
) -> Vec<Group> {
    let notes = Vec::from_iter(points.iter().map(|point| notes(point)));
    let mut common = notes.first().cloned().unwrap_or_default();
    common.retain(|note| notes.iter().all(|all| all.contains(note)));
    let mut groups: Vec<(Vec<String>, Vec<usize>)> = Vec::new();
    for (position, mut own) in notes.into_iter().enumerate() {
        own.retain(|note| !common.contains(note));
        match groups.iter_mut().find(|(known, _)| *known == own) {
            Some((_, members)) => members.push(position),
            None => groups.push((own, vec![position])),
        }
    }
    let names = names(points);
    let groups = groups
        .into_iter()
        .map(|(notes, members)| Group { about: Some(describe(&members, points, &names)), notes });
    let all = std::iter::once(Group { about: None, notes: common }).chain(groups);
    all.filter(|group| !group.notes.is_empty()).collect()
}

/// The points' labels, each after its file if there are several.
pub(crate) fn names(points: &[&PointResult]) -> Vec<String> {
    let has_several_files = points.iter().any(|point| point.file != points[0].file);
    let name = |point: &&PointResult| match has_several_files {
        true => format!("{} {}", point.file, point.label).trim_end().to_owned(),
        false => point.label.clone(),
    };
    points.iter().map(name).collect()
}

/// The words that the names at `members` share if those single them out, and otherwise their cases
/// or the names themselves.
pub(crate) fn describe(members: &[usize], points: &[&PointResult], names: &[String]) -> String {
    let has = |name: &str, word: &str| name.split(' ').any(|own| own == word);
    let words = names[members[0]].split(' ');
    let shared = Vec::from_iter(words.filter(|word| members.iter().all(|&k| has(&names[k], word))));
    let matching = names.iter().filter(|name| shared.iter().all(|word| has(name, word)));
    if matching.count() == members.len() {
        return shared.join(" ");
    }
    let is_outside = |k: &usize| members.binary_search(k).is_err();
    let split = BTreeSet::from_iter((0..points.len()).filter(is_outside).map(|k| &points[k].case));
    let mut parts = Vec::from_iter(members.iter().map(|&k| {
        let case = &points[k].case;
        case.as_deref().filter(|_| !split.contains(case)).unwrap_or(&names[k])
    }));
    parts.dedup();
    parts.join("; ")
}

/// What no figure may go without.
pub(crate) fn conditions(point: &PointResult, provenance: &Provenance) -> Vec<String> {
    let mut notes = vec![match point.text("compute.mode") {
        Some("free") => "Computation is free: times are the network's alone.".to_owned(),
        Some("declared") => {
            "Computation takes its declared costs, and any other is free.".to_owned()
        }
        _ => format!("Computation is measured, on {provenance}.{MEDIANS}"),
    }];
    notes.push(format!("The network is {}.", point.network()));
    if point.text("network.model") == Some("live") {
        notes.push("Live: each party was a process, and times are the wall clock's.".into());
    } else if !point.all_ideal().is_empty() {
        notes.push(format!("Ideal, and so free of time and traffic: {}.", point.all_ideal()));
    }
    notes.extend(shared_by_clients(point));
    notes.extend(point.caveats.iter().map(|caveat| format!("Caveat: {caveat}.")));
    notes.extend(point.wins().iter().map(|win| format!("The adversary won: {win}.")));
    notes.extend(point.damage().iter().map(|damage| format!("Damage: {damage}.")));
    let reused = BTreeSet::from_iter(point.runs.iter().flat_map(|run| &run.reused));
    notes.extend(reused.iter().map(|set| format!("An honest party used one of its {set} twice.")));
    if !point.bottlenecks().is_empty() {
        notes.push(format!(
            "The busiest resource, and so the bottleneck: {}.",
            format::list(point.bottlenecks())
        ));
    }
    notes
}

/// What a workload's clients have in common, as no deployment's would have it for nothing.
fn shared_by_clients(point: &PointResult) -> Option<String> {
    point.settings.optional::<u64>("workload.clients").filter(|&clients| clients > 1)?;
    let shared = [
        ("workload.indices", "pooled", "one pool of indices"),
        ("workload.suspicion", "shared", "their suspicions"),
    ];
    let shared = shared.iter().filter(|(key, value, _)| point.text(key) == Some(value));
    let shared = Vec::from_iter(shared.map(|(.., what)| *what)).join(" and ");
    (!shared.is_empty()).then(|| format!("The clients share {shared}, at no cost."))
}

pub(crate) fn events(point: &PointResult) -> Vec<String> {
    let mut events = Vec::new();
    for event in point.runs.iter().flat_map(run_events) {
        if events.len() == MOST_NOTES {
            events.push("There is more in the output of --json.".to_owned());
            break;
        }
        if !events.contains(&event) {
            events.push(event);
        }
    }
    if point.has_expectations() && point.failures.is_empty() {
        events.push("The expectations hold.".to_owned());
    }
    if point.expects_a_comparison() {
        events.push("Only `uclab distinguish` checks `verdict` and `by`.".to_owned());
    }
    events
}

/// What follows the party that has aborted.
fn blame(abort: &AbortReport) -> String {
    let culprits = (!abort.culprits.is_empty()).then(|| format::list(&abort.culprits));
    let conflicts = abort.conflicts.iter().map(|[one, other]| format!("one of {one} and {other}"));
    let named = Vec::from_iter(culprits.into_iter().chain(conflicts));
    if named.is_empty() { String::new() } else { format!(", blaming {}", named.join("; ")) }
}

fn run_events(run: &RunReport) -> Vec<String> {
    let mut aborts: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for abort in &run.aborts {
        let parties = aborts.entry((&abort.phase, &abort.check, blame(abort))).or_default();
        if !parties.contains(&abort.party) {
            parties.push(abort.party);
        }
    }
    let aborts = aborts.into_iter().map(|((phase, check, blame), parties)| {
        format!("Abort in {phase}: {check} at {}{blame}.", format::list(parties))
    });
    let halted = run.halted.iter().map(|why| format!("The run was given up: {why}."));
    let load = run.phases.iter().filter_map(|phase| phase.load.as_deref()).flat_map(load_events);
    let interrupted = run.interrupted.iter().map(|Interrupted { party, phase, .. }| {
        format!("A fault kept party {party} from finishing the phase {phase}.")
    });
    halted
        .chain(load)
        .chain(interrupted)
        .chain(aborts)
        .chain(run.waiting.iter().map(stall))
        .chain(outputs(run))
        .collect()
}

/// The start of each different value in the artifact `outputs`, with the parties that have it.
fn outputs(run: &RunReport) -> Vec<String> {
    const MOST_CHARACTERS: usize = 200;
    let mut groups: Vec<(&Value, Vec<&String>)> = Vec::new();
    for (party, value) in
        run.artifacts.get("outputs").and_then(Value::as_object).into_iter().flatten()
    {
        match groups.iter_mut().find(|(known, _)| *known == value) {
            Some((_, parties)) => parties.push(party),
            None => groups.push((value, vec![party])),
        }
    }
    let describe = |(value, parties): (&Value, _)| {
        let mut text = value.to_string();
        if let Some((end, _)) = text.char_indices().nth(MOST_CHARACTERS) {
            text.replace_range(end.., "...");
        }
        format!("Output at {}: {text}", format::list(parties))
    };
    groups.into_iter().map(describe).collect()
}

fn load_events(load: &LoadReport) -> Vec<String> {
    let by_cause = |(what, causes): (&str, &BTreeMap<String, u64>)| {
        let counts =
            format::list(causes.iter().map(|(cause, count)| format!("{count} for {cause}")));
        (!causes.is_empty()).then(|| format!("{what}: {counts}."))
    };
    let mut events = Vec::from_iter(
        [("Failed requests", &load.failures), ("Retries", &load.retries)]
            .into_iter()
            .filter_map(by_cause),
    );
    let servers = load.utilisation.iter().filter(|(party, _)| party.number().is_some());
    let shares = servers.map(|(party, share)| format!("{}% at {party}", percent(*share)));
    events.push(format!("Utilisation of the servers: {}.", format::list(shares)));
    events.extend(load.slowest.iter().map(|path| {
        let [compute, propagation, transmission, waiting] =
            [path.compute_ns, path.propagation_ns, path.transmission_ns, path.waiting_ns].map(format::time);
        format!(
            "The slowest completed request took {compute} of computation, {propagation} of propagation, \
             {transmission} of transmission and {waiting} of waiting."
        )
    }));
    events.extend(load.cost.iter().map(|cost| {
        let [online, offline] =
            [(cost.online_cpu_ns, cost.online_bytes), (cost.offline_cpu_ns, cost.offline_bytes)]
                .map(|(cpu, bytes)| {
                    format!("{} of CPU and {}", format::time(cpu), format::bytes(bytes))
                });
        let (at_least, why) =
            if cost.incomplete { ("at least ", "; incomplete, as some of it was ideal") } else { ("", "") };
        format!("Per completed request: {at_least}{online} online, and {at_least}{offline} offline{why}.")
    }));
    events
}

fn stall(waiting: &Waiting) -> String {
    let Waiting { party, session, message, at, .. } = waiting;
    let mut from = if waiting.from.is_empty() { "anyone".into() } else { waiting.from.join(", ") };
    if !waiting.behind.is_empty() {
        from += &format!(" (which waits for {})", format::list(&waiting.behind));
    }
    let mut text = format!("Stall in {session}: {party} waits for {message} from {from}, at {at}.");
    if !waiting.unread.is_empty() {
        let unread = waiting.unread.iter().map(|m| format!("{} from {}", m.message, m.from));
        text += &format!(" Unread: {}.", format::list(unread));
    }
    text
}
