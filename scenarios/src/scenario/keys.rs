//! The keys that every scenario may use, and typed access to a point's keys.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::ops::RangeInclusive;

use serde_json::Value;
use uclab_runtime::PartyId;
use uclab_runtime::registry::{Invalid, Registry, Settings, Spec};

use super::document::{Entry, Layer};
use super::sweep::Draft;
use crate::error::{BadInput, Place, nearest, suggest};
use crate::output::format;

/// Every key outside `[params]` and `[realize]`. `N` stands for a table's number in its list.
pub(crate) const KEYS: &[(&str, &str)] = &[
    ("format", "The scenario format's version, 1"),
    ("title", "One line about the scenario"),
    ("protocol", "The protocol to run"),
    ("seed", "Fixes all randomness; default 1"),
    ("runs", "Repetitions, each with a seed of its own; default 1"),
    ("network.model", "`flow`: ordered, reliable links with shared bandwidth"),
    ("network.preset", "Defaults for the other network keys; default `lan`"),
    ("network.rtt", "The round trip between any two parties, such as \"100ms\""),
    ("network.matrix", "A CSV file of round trips between sites, relative to the scenario"),
    ("network.servers", "Sites, dealt out to servers 1..=n in turn"),
    ("network.client", "The client's site"),
    ("network.bandwidth", "Per host and direction, such as \"1Gbps\", or \"unlimited\""),
    ("network.window", "The bytes that a link carries per round trip, such as \"64KiB\""),
    ("network.jitter", "The most that is added to a message's delay, uniformly; default none"),
    ("compute.mode", "`measured` charges each party its CPU time; `free` charges nothing"),
    ("compute.cores", "Each party's cores, for work that it spreads over threads; default 1"),
    ("compute.scale", "Multiplies measured CPU time; default 1.0"),
    ("adversary.corrupt", "The corrupt parties: server numbers, and \"client\""),
    ("adversary.attack", "A named attack, from `uclab list PROTOCOL`"),
    ("adversary.rushing", "Whether corrupt parties get their mail at its departure"),
    ("adversary.rule.N.from", "Selects a corrupt sender"),
    ("adversary.rule.N.to", "Selects a receiver: a party, or an ideal functionality by name"),
    ("adversary.rule.N.message", "Selects a message by name"),
    ("adversary.rule.N.phase", "Selects a phase by name"),
    ("adversary.rule.N.nth", "Selects one of the messages so chosen, from 1, per link"),
    ("adversary.rule.N.action", "What to do with the selected messages"),
    ("adversary.rule.N.by", "For `delay`: how long"),
    ("adversary.rule.N.field", "For `tamper`: the field"),
    ("adversary.rule.N.with", "For `tamper`: the change; default `plus-one`"),
    ("weaken.skip", "Checks to switch off"),
    ("weaken.eavesdrop", "Whether the adversary reads what honest parties send each other"),
    ("distinguish.layer", "The functionality to compare; default the protocol's top one"),
    ("distinguish.trials", "Runs per world; default 100"),
    ("explore.trials", "The most adversaries to try; default 1000"),
    ("explore.time", "When to stop trying; default \"30s\", unless `trials` is set"),
    ("output.phases", "The phases that tables show; default all. The JSON always has all"),
    ("expect.outcome", "Every run ends in this: `success`, `abort` or `stalled`"),
    ("expect.check", "In every run, some abort is on this check"),
    ("expect.party", "That abort is at this party"),
    ("expect.culprit", "That abort blames this party, or \"none\""),
    ("expect.adversary_won", "In every run, the referee confirms exactly these wins"),
    ("expect.damage", "In every run, the referee finds exactly this damage"),
    ("expect.verdict", "For `distinguish`: `not-distinguished`, the default, or `distinguished`"),
    ("expect.by", "For `distinguish`: the test that tells the worlds apart"),
];

/// The keys that hold a list of tables.
pub(super) const LISTS: &[&str] = &["adversary.rule", "request"];
/// The tables that may be empty.
pub(super) const SECTIONS: &[&str] = &[
    "params",
    "realize",
    "network",
    "compute",
    "adversary",
    "weaken",
    "distinguish",
    "explore",
    "output",
    "expect",
];

fn protocol_keys(spec: &Spec) -> impl Iterator<Item = String> {
    let parameters = spec.parameters().iter().map(|p| format!("params.{}", p.name));
    let requests = spec.request_keys().iter().map(|key| format!("request.N.{}", key.name));
    parameters
        .chain(requests)
        .chain(spec.functionalities().iter().map(|f| format!("realize.{}", f.name)))
}

/// A key must be known to the protocol of some point; the other points ignore it.
pub(super) fn refuse_unknown(
    drafts: &[Draft],
    source: &Place,
    registry: &Registry,
) -> Result<(), BadInput> {
    let mut known: BTreeSet<String> = KEYS.iter().map(|(key, _)| (*key).to_owned()).collect();
    let mut without_protocol = None;
    for draft in drafts {
        match Keys::new(&draft.layer, source).protocol(registry) {
            Ok(spec) => known.extend(protocol_keys(spec)),
            Err(error) => without_protocol = Some(error),
        }
    }
    if without_protocol.is_some() {
        // A misspelt `protocol` is then reported as such, and the parameters are not blamed.
        known.extend(registry.specs().flat_map(protocol_keys));
    }
    let entries = drafts.iter().flat_map(|draft| &draft.layer.entries);
    let unknown = entries.filter(|(key, _)| !known.contains(&generalise(key)));
    if let Some((key, entry)) = unknown.min_by_key(|(_, entry)| entry.key_place.span.start) {
        let help = suggest_key(&generalise(key), &Vec::from_iter(known));
        return Err(entry.key_place.error(format!("unknown key `{key}`"), help));
    }
    without_protocol.map_or(Ok(()), Err)
}

/// Writes `N` for a table's number.
pub(super) fn generalise(key: &str) -> String {
    let is_number = |part: &str| part.parse::<u32>().is_ok_and(|n| n > 0 && n.to_string() == part);
    let parts = key.split('.').map(|part| match part {
        "N" => "n",
        _ if is_number(part) => "N",
        _ => part,
    });
    parts.collect::<Vec<_>>().join(".")
}

fn suggest_key(key: &str, known: &[String]) -> String {
    let split = |key: &'_ str| {
        key.rsplit_once('.').map_or((String::new(), key.to_owned()), |(a, b)| (a.into(), b.into()))
    };
    let (section, name) = split(key);
    let parts: Vec<_> = known.iter().map(|key| split(key)).collect();
    let siblings = Vec::from_iter(parts.iter().filter(|p| p.0 == section).map(|p| p.1.clone()));
    let elsewhere = parts.iter().position(|part| part.1 == name).map(|index| &known[index]);
    match elsewhere.or_else(|| nearest(key, known).filter(|_| siblings.is_empty())) {
        Some(other) => format!("did you mean `{other}`?"),
        None if siblings.is_empty()
            || (section.is_empty() && nearest(&name, &siblings).is_none()) =>
        {
            let sections = format::list(SECTIONS.iter().chain(&["sweep", "case"]));
            format!(
                "the top level has format, title, protocol, seed, runs and the tables {sections}"
            )
        }
        None => suggest(&name, siblings),
    }
}

/// Reads one point's keys, and records each resolved value.
pub(super) struct Keys<'a> {
    entries: &'a BTreeMap<String, Entry>,
    source: &'a Place,
    pub(super) settings: Settings,
}

impl<'a> Keys<'a> {
    pub(super) fn new(layer: &'a Layer, source: &'a Place) -> Self {
        Self { entries: &layer.entries, source, settings: Settings::default() }
    }

    /// The precedence of the layer that set `key`, if the user did.
    pub(super) fn rank(&self, key: &str) -> Option<usize> {
        self.entries.get(key).map(|entry| entry.rank)
    }

    /// Where `key` was set, or else where a key beside it was, or else the file's start.
    pub(super) fn place(&self, key: &str) -> Place {
        let section = key.rfind('.').map(|dot| &key[..=dot]);
        let beside = self.entries.iter().filter(|(k, _)| section.is_some_and(|s| k.starts_with(s)));
        let beside = || beside.map(|(_, entry)| entry).min_by_key(|entry| entry.place.span.start);
        self.entries.get(key).or_else(beside).map_or(self.source, |entry| &entry.place).clone()
    }

    pub(super) fn error(&self, key: &str, cause: impl Display, help: impl Display) -> BadInput {
        self.place(key).error(cause, help)
    }

    pub(super) fn locate(&self, invalid: Invalid) -> BadInput {
        let key = invalid.keys.iter().find(|key| self.rank(key).is_some());
        self.error(key.unwrap_or(&invalid.keys[0]), invalid.cause, invalid.help)
    }

    /// The prefixes of the tables in a list, in order: `adversary.rule.1`, ...
    pub(super) fn tables(&self, list: &str) -> Vec<String> {
        let number = |key: &String| {
            key.strip_prefix(list)?.strip_prefix('.')?.split('.').next()?.parse::<u32>().ok()
        };
        let numbers: BTreeSet<u32> = self.below(list).iter().filter_map(number).collect();
        numbers.into_iter().map(|number| format!("{list}.{number}")).collect()
    }

    /// The keys that the user has set below `list`.
    pub(super) fn below(&self, list: &str) -> Vec<String> {
        let below = self.entries.range(format!("{list}.")..format!("{list}/"));
        below.map(|(key, _)| key.clone()).collect()
    }

    /// The value that `key` has unless the user set it.
    pub(super) fn default(&mut self, key: &str, value: impl Into<Value>) -> &mut Self {
        self.settings.set(key, value);
        self
    }

    /// Parses the value of `key`, if it has one. `parse` fails with a suggestion.
    pub(super) fn read<T>(
        &mut self,
        key: &str,
        parse: impl FnOnce(&Value) -> Result<T, String>,
    ) -> Result<Option<T>, BadInput> {
        let value = self.entries.get(key).map(|entry| &entry.value).or(self.settings.get(key));
        let Some(value) = value.cloned() else { return Ok(None) };
        let cause = || format!("`{key}` cannot be {value}");
        let parsed = parse(&value).map_err(|help| self.error(key, cause(), help))?;
        self.settings.set(key, value);
        Ok(Some(parsed))
    }

    /// Like [`Self::read`], for a key that must have a value. `help` says how to give it one.
    pub(super) fn need<T>(
        &mut self,
        key: &str,
        parse: impl FnOnce(&Value) -> Result<T, String>,
        help: impl Display,
    ) -> Result<T, BadInput> {
        self.read(key, parse)?.ok_or_else(|| self.error(key, format!("`{key}` is missing"), help))
    }

    /// Like [`Self::read`], with a default.
    pub(super) fn read_or<T>(
        &mut self,
        key: &str,
        default: impl Into<Value>,
        parse: impl FnOnce(&Value) -> Result<T, String>,
    ) -> Result<T, BadInput> {
        self.default(key, default).need(key, parse, "")
    }

    pub(super) fn protocol<'r>(&mut self, registry: &'r Registry) -> Result<&'r Spec, BadInput> {
        let specs: Vec<&Spec> = registry.specs().collect();
        let help =
            format!("set protocol to one of: {}", format::list(specs.iter().map(|s| s.name())));
        self.need("protocol", named(&specs, |spec| spec.name()), help)
    }
}

pub(super) fn text(value: &Value) -> Result<String, String> {
    value.as_str().map(str::to_owned).ok_or_else(|| "give text in quotes".to_owned())
}

pub(super) fn flag(value: &Value) -> Result<bool, String> {
    value.as_bool().ok_or_else(|| "give true or false, without quotes".to_owned())
}

pub(super) fn integer(range: RangeInclusive<u64>) -> impl Fn(&Value) -> Result<u64, String> {
    move |value| {
        let help = || format!("give a whole number from {} to {}", range.start(), range.end());
        value.as_u64().filter(|number| range.contains(number)).ok_or_else(help)
    }
}

pub(super) fn list<T>(
    item: impl Fn(&Value) -> Result<T, String>,
) -> impl Fn(&Value) -> Result<Vec<T>, String> {
    move |value| match value.as_array() {
        Some(items) => items.iter().map(&item).collect(),
        None => Err(format!("give a list, such as [{value}]")),
    }
}

/// One of `options`, by its name.
pub(super) fn named<T: Clone, S: AsRef<str>>(
    options: &[T],
    name: impl Fn(&T) -> S,
) -> impl Fn(&Value) -> Result<T, String> {
    move |value| {
        let given = format::value(value);
        let found = options.iter().find(|option| name(option).as_ref() == given);
        found.cloned().ok_or_else(|| suggest(&given, options.iter().map(&name)))
    }
}

pub(super) fn choice(names: &[&'static str]) -> impl Fn(&Value) -> Result<&'static str, String> {
    named(names, |name| *name)
}

/// One of `parties`, as a number or as text.
pub(super) fn party(parties: &[PartyId]) -> impl Fn(&Value) -> Result<PartyId, String> {
    move |value| {
        let party = format::value(value).parse().ok().filter(|party| parties.contains(party));
        party.ok_or_else(|| {
            let servers = parties.iter().filter(|party| party.number().is_some()).count();
            let client = if parties.len() > servers { r#", and "client""# } else { "" };
            format!("the parties are 1 to {servers}{client}")
        })
    }
}
