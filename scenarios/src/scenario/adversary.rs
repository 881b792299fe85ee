//! `[adversary]` and `[weaken]`

use uclab_runtime::PartyId;
use uclab_runtime::adversary::{ABORT_NOTICE, Action, Rule};
use uclab_runtime::codec::Mutation;
use uclab_runtime::registry::{Attack, Field, Spec};
use uclab_runtime::sim::RunReport;

use super::keys::{Keys, choice, flag, integer, is_word, list, named, party};
use super::units;
use crate::error::{BadInput, Place};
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

/// Who cheats and how, and which checks are off.
pub(crate) struct Threat {
    pub(crate) corrupt: Vec<PartyId>,
    pub(crate) rushing: bool,
    pub(crate) eavesdropping: bool,
    pub(crate) attack: Option<Attack>,
    pub(crate) rules: Vec<Rule>,
    pub(crate) skipped: Vec<String>,
    rule_places: Vec<Place>,
    skip_place: Place,
}

impl Threat {
    pub(super) fn resolve(
        keys: &mut Keys,
        spec: &Spec,
        parties: &[PartyId],
    ) -> Result<Self, BadInput> {
        let none: Vec<u64> = Vec::new();
        let corrupt = keys.read_or("adversary.corrupt", none.clone(), list(party(parties)))?;
        if let Some(i) = (0..corrupt.len()).find(|&i| corrupt[..i].contains(&corrupt[i])) {
            let cause = format!("the corrupt party {} is repeated", corrupt[i]);
            return Err(keys.error("adversary.corrupt", cause, "list each party once"));
        }
        let tables = keys.tables("adversary.rule");
        let rules = tables.iter().map(|table| read_rule(keys, table, spec, parties, &corrupt));
        let rules = rules.collect::<Result<_, _>>()?;
        let skipped = keys.read_or("weaken.skip", none, list(|name| skippable(spec, name)))?;
        let attack = keys.read("adversary.attack", named(spec.attacks(), |attack| attack.name))?;
        if let Some((attack, Err(help))) = attack.map(|a| (a, a.build(&keys.settings, &corrupt))) {
            let cause = format!("the attack {} does not apply to this scenario", attack.name);
            let forced = keys
                .rank("distinguish.layer")
                .map(|_| "; under `distinguish`, the layer decides [realize]");
            return Err(keys.error("adversary.attack", cause, help + forced.unwrap_or_default()));
        }
        Ok(Self {
            attack,
            rushing: keys.read_or("adversary.rushing", false, flag)?,
            eavesdropping: keys.read_or("weaken.eavesdrop", false, flag)?,
            rule_places: tables
                .iter()
                .map(|table| keys.place(&format!("{table}.action")))
                .collect(),
            skip_place: keys.place("weaken.skip"),
            corrupt,
            rules,
            skipped,
        })
    }

    /// What the scenario asked for that made no difference in any run.
    pub(crate) fn idle_parts<'a>(
        &self,
        runs: impl Iterator<Item = &'a RunReport> + Clone,
    ) -> Vec<(&Place, String)> {
        let mut idle = Vec::new();
        for (index, place) in self.rule_places.iter().enumerate() {
            if runs.clone().all(|run| run.rule_firings[index] == 0) {
                let why = "it selected no message, or changed none";
                idle.push((place, format!("rule {} never fired: {why}", index + 1)));
            }
        }
        for check in &self.skipped {
            if runs.clone().all(|run| !run.ignored_failures.contains(check)) {
                idle.push((&self.skip_place, format!("the skipped check {check} never failed")));
            }
        }
        idle
    }
}

fn skippable(spec: &Spec, name: &serde_json::Value) -> Result<String, String> {
    if spec.checks().iter().any(|check| is_word(name, check.name) && !check.skippable) {
        return Err(format!(
            "{name} yields a value that later code needs, so it cannot be skipped"
        ));
    }
    let checks = spec.checks().iter().filter(|check| check.skippable).map(|check| check.name);
    choice(&Vec::from_iter(checks))(name).map(str::to_owned)
}

fn read_rule(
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
    let message = keys.read(&key("message"), choice(&messages))?;

    let mut rule = Rule::new(read_action(keys, table, spec, message)?);
    (rule.from, rule.to, rule.message) = (from, to, message.map(str::to_owned));
    rule.phase = keys.read(&key("phase"), choice(spec.phases()))?.map(str::to_owned);
    rule.nth = keys.read(&key("nth"), integer(1..=u64::from(u32::MAX)))?;
    Ok(rule)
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
    for (option, owner) in [("by", "delay"), ("field", "tamper"), ("with", "tamper")] {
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
    let help = format!("add a field, one of: {}", format::list(fields.iter().map(|f| &f.name)));
    let field = keys.need(&format!("{table}.field"), named(fields, |f| f.name.clone()), help)?;
    // Without a message, fields of one name may have several types.
    let applies = |with: &&Mutation| {
        fields.iter().any(|other| other.name == field.name && other.mutations.contains(with))
    };
    let possible: Vec<Mutation> = Mutation::ALL.iter().filter(applies).copied().collect();
    let with = keys.read_or(&format!("{table}.with"), "plus-one", |value| {
        let parsed = named(&possible, |with| with.name())(value);
        parsed.map_err(|help| format!("`{}` has the type {}; {help}", field.name, field.kind))
    })?;
    Ok(Action::Tamper { field: field.name.clone(), with })
}
