//! Several phases of one run as one.

use std::collections::BTreeMap;

use uclab_runtime::PartyId;
use uclab_runtime::sim::PhaseReport;

fn add(sum: &mut u64, amount: u64) {
    *sum = sum.saturating_add(amount);
}

fn add_by_party(sums: &mut BTreeMap<PartyId, u64>, amounts: &BTreeMap<PartyId, u64>) {
    amounts.iter().for_each(|(party, amount)| add(sums.entry(*party).or_default(), *amount));
}

/// The time during which any of `phases` was going on. Those that overlap, as a refill does a
/// workload, count once.
fn covered_time(phases: &[&PhaseReport]) -> u64 {
    let mut by_start = phases.to_vec();
    by_start.sort_by_key(|phase| phase.start_ns);
    let (mut covered, mut reached) = (0, 0);
    for phase in by_start {
        let end = phase.start_ns.saturating_add(phase.latency_ns);
        covered += end.saturating_sub(phase.start_ns.max(reached));
        reached = reached.max(end);
    }
    covered
}

/// A phase that has the costs of all `phases`, party by party. An ideal one adds only what parties
/// store, and the sum is ideal if all are.
pub(crate) fn of_phases(phases: &[&PhaseReport]) -> Option<PhaseReport> {
    let (ideal, real): (Vec<&PhaseReport>, Vec<_>) = phases.iter().partition(|phase| phase.ideal);
    let mut all = real.iter().chain(&ideal);
    let mut sum = PhaseReport::clone(all.next()?);
    (sum.load, sum.latency_ns) = (None, covered_time(&real));
    for phase in all {
        sum.outcome = sum.outcome.max(phase.outcome);
        add_by_party(&mut sum.stored_bytes, &phase.stored_bytes);
        if !phase.ideal {
            add_costs(&mut sum, phase);
        }
    }
    Some(sum)
}

fn add_costs(sum: &mut PhaseReport, phase: &PhaseReport) {
    sum.rounds = sum.rounds.saturating_add(phase.rounds);
    add(&mut sum.messages, phase.messages);
    add(&mut sum.bytes, phase.bytes);
    add(&mut sum.lost_bytes, phase.lost_bytes);
    if let Some(bytes) = phase.wire_bytes {
        add(sum.wire_bytes.get_or_insert(0), bytes);
    }
    add_by_party(&mut sum.sent_bytes, &phase.sent_bytes);
    add_by_party(&mut sum.received_bytes, &phase.received_bytes);
    add_by_party(&mut sum.cpu_ns, &phase.cpu_ns);
    for (name, time) in &phase.spans {
        match sum.spans.iter_mut().find(|(known, _)| known == name) {
            Some((_, total)) => add(total, *time),
            None => sum.spans.push((name.clone(), *time)),
        }
    }
    match (&mut sum.critical_path, &phase.critical_path) {
        (Some(total), Some(path)) => {
            add(&mut total.compute_ns, path.compute_ns);
            add(&mut total.propagation_ns, path.propagation_ns);
            add(&mut total.transmission_ns, path.transmission_ns);
            add(&mut total.waiting_ns, path.waiting_ns);
        }
        // A path that lacks a phase would not add up to the latency.
        (total, _) => *total = None,
    }
}
