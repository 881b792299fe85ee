//! A random rule, aimed at a message of the honest run.

use rand::RngExt;
use rand::seq::IndexedRandom;
use serde_json::{Value, json};
use uclab_netsim::Nanos;
use uclab_runtime::registry::Spec;
use uclab_runtime::{PartyId, Rng};

use super::census::{Census, Sent};
use super::plan::{Table, party_value, table, time_value};
use crate::scenario::ACTIONS;

type Entries = Vec<(&'static str, Value)>;

/// `None` if the `corrupt` parties send nothing.
pub(super) fn draw_rule(
    spec: &Spec,
    census: &Census,
    corrupt: &[PartyId],
    delays: &[Nanos],
    rng: &mut Rng,
) -> Option<Table> {
    let is_ours = |sent: &&Sent| corrupt.contains(&sent.from);
    let names = census.messages.iter().filter(|(_, all)| all.iter().any(|sent| is_ours(&sent)));
    let &(name, all) = Vec::from_iter(names).choose(rng)?;
    let sent = *Vec::from_iter(all.iter().filter(is_ours)).choose(rng)?;
    let selectors = [
        vec![("from", party_value(sent.from))],
        vec![("to", sent.to.clone())],
        occasion(census, sent, rng),
    ];
    let mut rule = Vec::from_iter(selectors.into_iter().filter(|_| rng.random()).flatten());
    rule.push(("message", name.as_str().into()));
    rule.extend(action(spec, name, sent, delays, rng)?);
    Some(table(rule))
}

/// Selectors that single out `sent`, or some messages like it.
fn occasion(census: &Census, sent: &Sent, rng: &mut Rng) -> Entries {
    let phase = &census.phases[sent.phase];
    match rng.random_range(..7u8) {
        0 | 1 => vec![("nth", sent.nth.into())],
        2 => vec![("nth", json!({ "from": sent.nth, "to": sent.nth + rng.random_range(1..=8) }))],
        3 => vec![("phase", phase.name.as_str().into())],
        4 => vec![("phase", phase.label.as_str().into()), ("after", time_value(sent.time))],
        5 => vec![("phase", phase.label.as_str().into()), ("before", time_value(sent.time + 1))],
        _ => vec![("probability", 0.3.into())],
    }
}

fn action(
    spec: &Spec,
    name: &str,
    sent: &Sent,
    delays: &[Nanos],
    rng: &mut Rng,
) -> Option<Entries> {
    let message = spec.messages().iter().find(|message| message.name == name);
    let field =
        message.and_then(|message| message.fields.choose(rng)).filter(|_| rng.random_bool(0.55));
    if let Some((field, with)) = field.and_then(|field| Some((field, field.mutations.choose(rng)?)))
    {
        return Some(vec![
            ("action", "tamper".into()),
            ("field", field.name.as_str().into()),
            ("with", with.name().into()),
        ]);
    }
    let action = *ACTIONS.choose(rng)?;
    let option = match action {
        "delay" => Some(("by", time_value(*delays.choose(rng)?))),
        "tamper" => Some(("offset", rng.random_range(..sent.bytes.max(1)).into())),
        _ => None,
    };
    Some([("action", action.into())].into_iter().chain(option).collect())
}
