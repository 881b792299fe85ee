//! From keys and values to the words that a reader of a figure sees.

use std::collections::BTreeMap;

use super::dimension::Dimension;
use super::phases::Phases;
use crate::output::format;
use crate::output::terminal::one_line;
use crate::results::PointResult;
use crate::results::metric::Metric;

/// A key, its title on an axis, and its name in a legend.
#[rustfmt::skip]
const KEYS: &[(&str, &str, &str)] = &[
    ("params.t", "Threshold t", "t"),
    ("params.n", "Parties n", "n"),
    ("params.batch", "Batch size", "Batch"),
    ("network.rtt", "Round-trip time", "RTT"),
    ("network.loss", "Packet loss", "Loss"),
    ("network.model", "Network model", "Model"),
    ("workload.rate", "Requests per second", "Rate"),
    ("workload.concurrency", "Open requests", "Open requests"),
    ("compute.scale", "Factor on CPU time", "CPU factor"),
    ("realize.mul", "Multiplier", "Multiplier"),
    ("realize.keygen", "Key generation", "Key generation"),
    ("realize.prep", "Preprocessing", "Preprocessing"),
    ("requests", "Requests served", "Requests"),
    ("site", "Site of the clients", "Site"),
];

/// The values of these say what they are.
const SELF_EVIDENT: [&str; 6] = ["file", "case", "protocol", "network.preset", "part", "turn"];

#[rustfmt::skip]
const WORDS: &[(&str, &str)] = &[
    ("lan", "LAN"), ("wan", "WAN"), ("dkl23-wan", "WAN of DKL+23"),
    ("keygen", "key generation"), ("expand", "expansion"), ("sign", "signing"),
    ("presign", "presigning"), ("multiply", "multiplication"), ("show", "showing"),
    ("evaluate", "evaluation"), ("warmup", "warm-up"), ("load", "the workload"),
    ("run", "the run"), ("exchange", "the exchange"), ("request", "a request"),
];

#[rustfmt::skip]
const METRICS: &[(&str, &str)] = &[
    ("bytes", "Traffic"), ("wire-bytes", "Traffic on the wire"),
    ("cpu", "CPU time per party, at most"), ("total-cpu", "CPU time of all parties"),
    ("stored-bytes", "Storage per party, at most"), ("sent-bytes", "Sent per party, at most"),
    ("received-bytes", "Received per party, at most"),
    ("mean", "Mean latency"), ("p50", "Median latency"), ("p95", "95th percentile of latency"),
    ("p99", "99th percentile of latency"), ("p99.9", "99.9th percentile of latency"),
    ("throughput", "Completed requests per second"), ("failed", "Failed requests"),
    ("utilisation", "Busiest server, in %"), ("bottleneck", "Busiest resource, in %"),
    ("most-attempts", "Most attempts at a request"),
];

/// What a series, a panel or a place along x stands for.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Name {
    /// As the scenario would say it. Tables have this.
    pub(super) raw: String,
    /// Keys, each with its value.
    pub(super) parts: Vec<(String, String)>,
}

impl Name {
    pub(super) fn of(dimensions: &[Dimension], point: &PointResult) -> Self {
        let part = |own: &Dimension| Some((own.0.clone(), own.text(point)?));
        Self {
            raw: format::list(dimensions.iter().filter_map(|own| own.label(point))),
            parts: dimensions.iter().filter_map(part).collect(),
        }
    }

    pub(super) fn single(key: &str, value: &str) -> Self {
        Self { raw: one_line(value), parts: vec![(key.to_owned(), one_line(value))] }
    }

    pub(super) fn and(mut self, other: Self) -> Self {
        self.raw = format::list([self.raw, other.raw].into_iter().filter(|own| !own.is_empty()));
        self.parts.extend(other.parts);
        self
    }

    /// Whether a scenario may mean it, or a part of it, by `text`.
    pub(super) fn is_called(&self, text: &str) -> bool {
        let mut spellings = self.parts.iter().flat_map(|(key, value)| spellings(key, value));
        spellings.any(|own| own == text.to_lowercase())
    }
}

fn short(key: &str) -> &str {
    key.rsplit('.').next().unwrap_or_default()
}

/// The ways to name a value in `labels` and `order`, from the most particular on.
fn spellings(key: &str, value: &str) -> [String; 3] {
    [format!("{key}={value}"), format!("{}={value}", short(key)), value.to_owned()]
        .map(|spelling| spelling.to_lowercase())
}

pub(super) fn capitalised(text: &str) -> String {
    let mut characters = text.chars();
    characters.next().into_iter().flat_map(char::to_uppercase).chain(characters).collect()
}

/// As it stands after a colon. An abbreviation keeps its capitals.
pub(super) fn lowered(title: &str) -> String {
    match title.get(1..).filter(|rest| rest.starts_with(char::is_lowercase)) {
        Some(rest) => title[..1].to_lowercase() + rest,
        None => title.to_owned(),
    }
}

fn look_up(table: &[(&str, &'static str)], name: &str) -> Option<&'static str> {
    table.iter().find(|(own, _)| *own == name).map(|(_, words)| *words)
}

/// A quantity gets a space before its unit.
pub(super) fn spaced(value: &str) -> String {
    let unit = value.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    match unit.len() < value.len() && !unit.is_empty() && unit.chars().all(char::is_alphabetic) {
        true => format!("{} {unit}", &value[..value.len() - unit.len()]),
        false => value.to_owned(),
    }
}

/// A scenario's own labels, with uclab's words for all else.
#[derive(Clone, Copy)]
pub(super) struct Naming<'a>(pub(super) &'a BTreeMap<String, String>);

impl Naming<'_> {
    fn chosen(self, name: &str) -> Option<String> {
        self.0.get(name).map(|label| one_line(label))
    }

    fn chosen_value(self, key: &str, value: &str) -> Option<String> {
        spellings(key, value).iter().find_map(|spelling| self.chosen(spelling))
    }

    /// Its title on an axis, and its name in a legend.
    fn key(self, key: &str) -> [String; 2] {
        let usual =
            KEYS.iter().find(|own| own.0 == key).map(|own| [own.1, own.2].map(str::to_owned));
        let plain = || capitalised(&one_line(short(key)).replace(['_', '-'], " "));
        match self.chosen(key).or_else(|| self.chosen(short(key))) {
            Some(label) => [label.clone(), label],
            None => usual.unwrap_or_else(|| [plain(), plain()]),
        }
    }

    pub(super) fn axis(self, key: &str) -> String {
        let [title, _] = self.key(key);
        title
    }

    /// Without its key.
    pub(super) fn value(self, key: &str, value: &str) -> String {
        let has_words = ["phase", "network.preset"].contains(&key);
        let usual = look_up(WORDS, value).filter(|_| has_words).map(str::to_owned);
        self.chosen_value(key, value).or(usual).unwrap_or_else(|| spaced(value))
    }

    pub(super) fn label(self, name: &Name) -> String {
        let part = |(key, value): &(String, String)| {
            let ([_, short], words) = (self.key(key), self.value(key, value));
            match &**key {
                _ if self.chosen_value(key, value).is_some() => words,
                "phase" | "part" => capitalised(&words),
                key if SELF_EVIDENT.contains(&key) => words,
                _ if value.starts_with(|c: char| c.is_ascii_digit()) => {
                    format!("{short} = {words}")
                }
                _ => format!("{short}: {words}"),
            }
        };
        format::list(name.parts.iter().map(part).filter(|words| !words.is_empty()))
    }

    /// For a table, which keeps the scenario's own words unless it has chosen others.
    pub(super) fn in_table(self, name: &Name) -> String {
        let is_chosen =
            name.parts.iter().any(|(key, value)| self.chosen_value(key, value).is_some());
        if is_chosen { self.label(name) } else { name.raw.clone() }
    }

    /// As they would stand within a sentence.
    pub(super) fn phases(self, phases: &Phases) -> String {
        let words = |name: &String| self.value("phase", name);
        match phases {
            Phases::Each(name) => words(name),
            Phases::Sum(names) => Vec::from_iter(names.iter().map(words)).join(" and "),
            Phases::Total => "all phases".to_owned(),
        }
    }
}

pub(super) fn metric(metric: &Metric) -> String {
    match look_up(METRICS, &metric.name) {
        Some(words) => words.to_owned(),
        None if metric.name.starts_with("spans.") => one_line(&format!("Time of {}", metric.title)),
        None => capitalised(&one_line(&metric.title)),
    }
}
