//! `[[adversary.rule]]`

use std::ops::RangeInclusive;

use serde_json::Value;
use uclab_runtime::PartyId;
use uclab_runtime::adversary::{ABORT_NOTICE, Action, Rule};
use uclab_runtime::codec::{MAX_MESSAGE_BYTES, Mutation};
use uclab_runtime::registry::{Field, Spec};

use super::keys::{Keys, choice, declared_name, integer, named, party, phase};
use super::units;
use crate::error::BadInput;
use crate::output::format;

pub(crate) const ACTIONS: &[&str] = &[
    "drop",
    "delay",
    "duplicate",
    "replay",
    "truncate",
    "garbage",
    "crash",
    "equivocate",
    "tamper",
];

/// What `tamper` can do to a single byte.
const BYTE_MUTATIONS: &[Mutation] = &[Mutation::PlusOne, Mutation::Zero, Mutation::Random];

/// `corrupt` are those who are corrupt at any time.
pub(super) fn read_rule(
    keys: &mut Keys,
    table: &str,
    spec: &Spec,
    parties: &[PartyId],
    corrupt: &[PartyId],
) -> Result<Rule, BadInput> {
    let key = |name: &str| format!("{table}.{name}");
    let from = keys.read(&key("from"), party(parties))?;
    if corrupt.is_empty() || from.is_some_and(|from| !corrupt.contains(&from)) {
        let party = from.unwrap_or(parties[0]);
        let party = party.number().map_or(format!("\"{party}\""), |number| number.to_string());
        let help = format!("list the sender under [adversary], as in corrupt = [{party}]");
        return Err(keys.error(&key("from"), "a rule acts on corrupt senders alone", help));
    }
    let functionalities = Vec::from_iter(spec.functionalities().iter().map(|f| f.name));
    let to = keys.read(&key("to"), |value| {
        let party = party(parties)(value).map(|party| party.to_string());
        let functionality = choice(&functionalities)(value).map(str::to_owned);
        party.or_else(|help| {
            functionality.map_err(|more| format!("{help}; for a functionality, {more}"))
        })
    })?;
    let messages = Vec::from_iter(spec.messages().iter().map(|m| m.name).chain([ABORT_NOTICE]));
    let message = keys.read(&key("message"), declared_name(spec, &messages))?;

    let mut rule = Rule::new(read_action(keys, table, spec, message)?);
    (rule.from, rule.to, rule.message) = (from, to, message.map(str::to_owned));
    rule.phase = keys.read(&key("phase"), phase(spec.phases()))?;
    rule.nth = keys.read(&key("nth"), ordinals)?;
    rule.probability = keys.read(&key("probability"), units::share(1.0))?;
    rule.after = keys.read(&key("after"), units::duration)?;
    rule.before = keys.read(&key("before"), units::duration)?;
    if rule.before.is_some_and(|before| before <= rule.after.unwrap_or(0)) {
        let help = "the rule holds from `after` until `before`, and both are moments";
        return Err(keys.error(&key("before"), "the rule ends before it begins", help));
    }
    Ok(rule)
}

/// One number, or a range of which either end may be left out.
fn ordinals(value: &Value) -> Result<RangeInclusive<u64>, String> {
    let ordinal = integer(1..=u64::from(u32::MAX));
    let help = "a range, as in { from = 30, to = 60 }";
    let Some(ends) = value.as_object() else {
        return ordinal(value).map(|nth| nth..=nth).map_err(|first| format!("{first}, or {help}"));
    };
    let end = |name, default| ends.get(name).map_or(Ok(default), &ordinal);
    let range = end("from", 1)?..=end("to", u64::MAX)?;
    let is_range = !ends.is_empty() && ends.keys().all(|key| key == "from" || key == "to");
    (is_range && !range.is_empty()).then_some(range).ok_or(format!("give {help}"))
}

fn read_action(
    keys: &mut Keys,
    table: &str,
    spec: &Spec,
    message: Option<&str>,
) -> Result<Action, BadInput> {
    let key = |name: &str| format!("{table}.{name}");
    let help = format!("add an action, one of: {}", format::list(ACTIONS));
    let action = keys.need(&key("action"), choice(ACTIONS), help)?;
    for (option, owner) in
        [("by", "delay"), ("field", "tamper"), ("with", "tamper"), ("offset", "tamper")]
    {
        if action != owner && keys.rank(&key(option)).is_some() {
            let cause = format!("`{option}` means nothing to the action `{action}`");
            return Err(keys.error(&key(option), cause, format!("remove it, or use `{owner}`")));
        }
    }
    Ok(match action {
        "drop" => Action::Drop,
        "delay" => Action::Delay(keys.need(&key("by"), units::duration, r#"add by = "5ms""#)?),
        "duplicate" => Action::Duplicate,
        "replay" => Action::Replay,
        "truncate" => Action::Truncate,
        "garbage" => Action::Garbage,
        "crash" => Action::Crash,
        "equivocate" => Action::Equivocate,
        _ => {
            let selected =
                spec.messages().iter().filter(|m| message.is_none_or(|name| name == m.name));
            read_tampering(keys, table, &Vec::from_iter(selected.flat_map(|m| &m.fields)))?
        }
    })
}

fn read_tampering(keys: &mut Keys, table: &str, fields: &[&Field]) -> Result<Action, BadInput> {
    let (field_key, with_key) = (format!("{table}.field"), format!("{table}.with"));
    let field = named(fields, |field| field.name.clone());
    if let Some(offset) =
        keys.read(&format!("{table}.offset"), integer(0..=MAX_MESSAGE_BYTES as u64 - 1))?
    {
        return Ok(Action::TamperByte {
            field: keys.read(&field_key, field)?.map(|field| field.name.clone()),
            offset: offset as usize,
            with: keys.read_or(&with_key, "plus-one", named(BYTE_MUTATIONS, |with| with.name()))?,
        });
    }
    let names = format::list(fields.iter().map(|field| &field.name));
    let field =
        keys.need(&field_key, field, format!("add an offset, or a field, one of: {names}"))?;
    // Without a message, fields of one name may have several types.
    let applies = |with: &&Mutation| {
        fields.iter().any(|other| other.name == field.name && other.mutations.contains(with))
    };
    let possible: Vec<Mutation> = Mutation::ALL.iter().filter(applies).copied().collect();
    let with = keys.read_or(&with_key, "plus-one", |value| {
        let parsed = named(&possible, |with| with.name())(value);
        parsed.map_err(|help| format!("`{}` has the type {}; {help}", field.name, field.kind))
    })?;
    Ok(Action::Tamper { field: field.name.clone(), with })
}
