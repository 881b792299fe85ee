//! What a reader must know beside the figures: what was ideal, caveats, aborts and stalls.

use std::collections::BTreeMap;
use std::io::{self, Write};

use uclab_runtime::sim::{RunReport, Waiting};

use super::format;
use crate::machine::Provenance;
use crate::runner::PointResult;

/// Different notes per point beyond this are left to the JSON.
const MOST_NOTES: usize = 20;

pub(super) fn write(results: &[PointResult], out: &mut dyn Write) -> io::Result<()> {
    let provenance = Provenance::here();
    let notes: Vec<Vec<String>> = results.iter().map(|result| notes(result, &provenance)).collect();
    let common = |note: &&String| notes.iter().all(|all| all.contains(note));
    for note in notes.iter().take(1).flatten().filter(common) {
        writeln!(out, "{note}")?;
    }
    // Points with the same notes, as in a sweep, share them.
    let mut groups: Vec<(Vec<&String>, Vec<&str>)> = Vec::new();
    for (result, all) in results.iter().zip(&notes) {
        let own = Vec::from_iter(all.iter().filter(|note| !common(note)));
        match groups.iter_mut().find(|(known, _)| *known == own) {
            Some((_, labels)) => labels.push(&result.point.label),
            None => groups.push((own, vec![&result.point.label])),
        }
    }
    for (own, labels) in groups.iter().filter(|(own, _)| !own.is_empty()) {
        writeln!(out, "With {}:", describe(labels, results))?;
        own.iter().try_for_each(|note| writeln!(out, "  {note}"))?;
    }
    writeln!(out)
}

/// The words that `labels` share if those single them out, and otherwise all of them.
fn describe(labels: &[&str], results: &[PointResult]) -> String {
    let has = |label: &str, word: &str| label.split(' ').any(|own| own == word);
    let shared =
        Vec::from_iter(labels[0].split(' ').filter(|word| labels.iter().all(|l| has(l, word))));
    let matching = results.iter().filter(|r| shared.iter().all(|word| has(&r.point.label, word)));
    if matching.count() == labels.len() { shared.join(" ") } else { labels.join("; ") }
}

fn notes(result: &PointResult, provenance: &Provenance) -> Vec<String> {
    let (point, ideal) = (result.point, result.ideal());
    let mut notes = vec![if point.measured {
        let Provenance { cpu, profile, .. } = provenance;
        format!("Computation is measured, on {cpu} in a {profile} build. Figures are medians.")
    } else {
        "Computation is free: times are the network's alone.".to_owned()
    }];
    if !ideal.is_empty() {
        notes.push(format!("Ideal, and so free of time and traffic: {}.", ideal.join(", ")));
    }
    notes.extend(point.caveats.iter().map(|caveat| format!("Caveat: {caveat}.")));
    let mut events = Vec::new();
    for event in result.runs.iter().flat_map(run_events) {
        if events.len() == MOST_NOTES {
            events.push("There is more in the output of --json.".to_owned());
            break;
        }
        if !events.contains(&event) {
            events.push(event);
        }
    }
    notes.append(&mut events);
    if point.expect.is_given() && result.failures.is_empty() {
        notes.push("The expectations hold.".to_owned());
    }
    notes
}

fn run_events(run: &RunReport) -> Vec<String> {
    let mut aborts: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for abort in &run.aborts {
        let parties = aborts.entry((&abort.phase, &abort.check, abort.culprit)).or_default();
        if !parties.contains(&abort.party) {
            parties.push(abort.party);
        }
    }
    let aborts = aborts.into_iter().map(|((phase, check, culprit), parties)| {
        let blame = culprit.map(|culprit| format!(", blaming {culprit}")).unwrap_or_default();
        format!("Abort in {phase}: {check} at {}{blame}.", format::list(parties))
    });
    let wins = run.adversary_won.iter().map(|win| format!("The adversary won: {win}."));
    let damage = run.damage.iter().map(|damage| format!("Damage: {damage}."));
    wins.chain(damage).chain(aborts).chain(run.waiting.iter().map(stall)).collect()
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
