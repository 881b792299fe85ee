//! A random fault, at a moment at which something happens in the honest run.

use rand::RngExt;
use rand::seq::{IndexedRandom, IteratorRandom};
use uclab_netsim::Nanos;
use uclab_runtime::Rng;

use super::census::Census;
use super::plan::{Table, parties_value, table, time_value};
use crate::scenario::Point;

/// A store that goes back to a snapshot is outside every protocol's claim, so `restore` is left out.
const KINDS: [&str; 7] = ["restart", "restart", "down", "partition", "outage", "outage", "slow"];

/// `None` if the honest run sends nothing.
pub(super) fn draw_fault(
    point: &Point,
    census: &Census,
    delays: &[Nanos],
    rng: &mut Rng,
) -> Option<Table> {
    // Requests take most of a service's life, however many kinds of messages its setup has.
    let sent = census.messages.values().choose(rng)?.choose(rng)?;
    let in_requests =
        census.messages.values().flatten().filter(|sent| sent.phase >= census.first_request);
    let sent = if rng.random() { in_requests.choose(rng).unwrap_or(sent) } else { sent };
    let phase = &census.phases[sent.phase];

    let kinds = &KINDS[..KINDS.len() - usize::from(!phase.has_work)];
    let kind = *kinds.choose(rng)?;
    let other = *point.parties.choose(rng)?;
    let mut parties = vec![if rng.random_bool(0.6) { sent.from } else { other }];
    parties.extend(
        point.parties.choose(rng).filter(|&second| *second != parties[0] && rng.random_bool(0.2)),
    );
    // It begins as the message leaves, or while the message is under way.
    let round_trip = point.topology().longest_round_trip();
    let at = (sent.time + rng.random_range(..=round_trip / 2) * u64::from(rng.random::<bool>()))
        / 1000
        * 1000;
    let mut fault = vec![
        ("kind", kind.into()),
        ("parties", parties_value(&parties)),
        ("phase", phase.label.as_str().into()),
        ("at", time_value(at)),
    ];
    if kind != "restart" && rng.random_bool(0.9) {
        let lasts = if rng.random() {
            *delays.choose(rng)?
        } else {
            rng.random_range(..=phase.latency / 3)
        };
        fault.push(("until", time_value((at + lasts + 1).next_multiple_of(1000))));
    }
    match kind {
        "slow" => fault.push(("factor", 10.into())),
        "outage" if other != parties[0] && rng.random() => {
            fault.push(("to", parties_value(&[other])))
        }
        _ => {}
    }
    Some(table(fault))
}
