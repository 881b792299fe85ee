//! The keys that a scenario may use.

use std::collections::BTreeSet;

use Shape::{
    Findings, Flag, Integer, Labels, Name, Names, Number, Ordinals, Parties, Quantity, Rate, Share,
    Sources, Text,
};
use uclab_runtime::registry::{Registry, Spec};

use super::document::Layer;
use super::keys::Keys;
use super::sweep::Draft;
use crate::error::{BadInput, Place, nearest, suggest};
use crate::output::format;

/// The form of a key's value.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Shape {
    Integer,
    Number,
    /// A whole number, or a table with `from` and `to`.
    Ordinals,
    Flag,
    Text,
    /// A number with its unit.
    Quantity,
    /// A number, which may be written as text with a sign such as `%`.
    Share,
    /// The same, or a list of tables with `at` and `rate`.
    Rate,
    /// In any letter case. A server's name is its number.
    Name,
    Names,
    /// A list of parties, or the name of a group of them.
    Parties,
    /// Names, one name, or `false`.
    Findings,
    /// A table of texts, under any keys.
    Labels,
    /// A list of tables with `source`, `values` and `beside`.
    Sources,
}

/// Every key outside `[params]` and `[realize]`. `N` stands for a table's number in its list.
#[rustfmt::skip]
pub(crate) const KEYS: &[(&str, Shape, &str)] = &[
    ("format", Integer, "The scenario format's version, 1"),
    ("title", Text, "One line about the scenario"),
    ("protocol", Name, "The protocol to run"),
    ("seed", Integer, "Fixes all randomness; at most 2^53 - 1, and by default 1"),
    ("runs", Integer, "Repetitions, each with a seed of its own; default 1"),
    ("warmup", Integer, "Requests that run before the measured ones, as the phase `warmup`; default 0"),
    ("network.model", Name, "`paced`, the default: congestion windows, pacing and headers; `flow`: the textbook formula; `quic`: simulated packets; `live`: real processes"),
    ("network.transport", Name, "For `paced`: `quic`, the default, or `tcp`, which is Linux's TCP with TLS"),
    ("network.nagle", Flag, "For `tcp`: whether Nagle's rule is on; by default it is off, as with TCP_NODELAY"),
    ("network.preset", Name, "Defaults for the other network keys; default `lan`"),
    ("network.rtt", Quantity, "The round trip between any two parties, such as \"100ms\""),
    ("network.matrix", Text, "A CSV file of round trips between sites, relative to the scenario"),
    ("network.one_way", Flag, "Whether the matrix holds one-way delays, and not round trips"),
    ("network.columns", Names, "The columns of a long matrix: source, destination and time. Repeated pairs give their median"),
    ("network.servers", Names, "Sites, dealt out to servers 1..=n in turn"),
    ("network.client", Name, "The client's site"),
    ("network.bandwidth", Quantity, "Per host and direction, such as \"1Gbps\", or \"unlimited\""),
    ("network.window", Quantity, "The bytes that a link carries per round trip, such as \"64KiB\"; by default 32 MiB over QUIC, 4 MiB over TCP, and no limit under `flow`"),
    ("network.jitter", Quantity, "The most that is added to a message's delay, uniformly; default none"),
    ("network.loss", Share, "The share of packets that are lost, such as \"1%\"; for `quic` and live runs"),
    ("network.queue", Quantity, "The longest that a packet waits for a link; default \"100ms\""),
    ("network.connections", Name, "`warm`, the default, or `cold`: each phase begins with handshakes"),
    ("host.N.parties", Parties, "The parties that differ from all others: a list, \"servers\" or \"clients\". Later tables win"),
    ("host.N.up", Quantity, "The rate of each one's uplink"),
    ("host.N.down", Quantity, "The rate of each one's downlink"),
    ("host.N.delay", Quantity, "It is added once to whatever leaves the host, and once to whatever reaches it"),
    ("host.N.loss", Share, "The share of its packets that are lost, both ways; for `quic` and live runs"),
    ("host.N.cores", Integer, "Its cores. A client that has some is one machine under a workload"),
    ("host.N.scale", Number, "Multiplies its CPU time, be that measured or declared"),
    ("live.dealer", Flag, "Whether a trusted dealer process may stand in for an ideal `setup`"),
    ("live.shape", Flag, "Whether the [network] keys are applied to the packets; by default they are, except with --roster"),
    ("live.timeout", Quantity, "How long a process may be silent; default \"10s\""),
    ("live.deadline", Quantity, "How long a phase may take; default \"10min\""),
    ("live.allowance", Quantity, "The most that one party takes from another in a phase, or in a second of a workload; default \"512MiB\""),
    ("compute.mode", Name, "`measured`, the default, charges each party its CPU time; `declared` charges `costs`; `free` charges nothing"),
    ("compute.costs.STEP", Quantity, "For `declared`: the time of a span or another step, such as sign = \"0.2ms\". `uclab calibrate` measures all"),
    ("compute.cores", Integer, "Each party's cores, for work that it spreads over threads; default 1"),
    ("compute.scale", Number, "Multiplies CPU time, be that measured or declared; default 1.0"),
    ("compute.sync", Quantity, "The time to put a spent index on disk, or \"measured\"; default none"),
    ("adversary.corrupt", Names, "The corrupt parties: server numbers, and \"client\""),
    ("adversary.attack", Name, "A named attack, from `uclab list PROTOCOL`"),
    ("adversary.rushing", Flag, "Whether corrupt parties get their mail at its departure"),
    ("adversary.rule.N.from", Name, "Selects a corrupt sender"),
    ("adversary.rule.N.to", Name, "Selects a receiver: a party, or an ideal functionality by name"),
    ("adversary.rule.N.message", Name, "Selects a message by name"),
    ("adversary.rule.N.phase", Name, "Selects the phases of a name, or one of them, such as \"sign/3\""),
    ("adversary.rule.N.after", Quantity, "Selects what is sent from this time on. It counts as a fault's does, from the start of `phase` if there is one"),
    ("adversary.rule.N.before", Quantity, "Selects what is sent until this time"),
    ("adversary.rule.N.probability", Share, "The chance that a message is selected"),
    ("adversary.rule.N.nth", Ordinals, "Selects one of the messages so chosen, from 1, per link; or a range, such as { from = 30, to = 60 }"),
    ("adversary.rule.N.action", Name, "What to do with the selected messages"),
    ("adversary.rule.N.by", Quantity, "For `delay`: how long"),
    ("adversary.rule.N.field", Name, "For `tamper`: the field"),
    ("adversary.rule.N.offset", Integer, "For `tamper`: changes the one byte at this position, from 0, of the field or else of the message"),
    ("adversary.rule.N.with", Name, "For `tamper`: the change; default `plus-one`"),
    ("adversary.move.N.before", Name, "The phase at whose start the adversary moves, such as \"sign/2\""),
    ("adversary.move.N.corrupt", Names, "The corrupt parties from then on"),
    ("workload.rate", Rate, "Requests per second, of all clients together; or stages with ramps between, such as [{ at = \"0s\", rate = 10 }, { at = \"5s\", rate = 500 }]"),
    ("workload.concurrency", Integer, "In place of `rate`: so many requests are always open"),
    ("workload.arrivals", Name, "`poisson`, the default, or `constant`"),
    ("workload.duration", Quantity, "For how long requests arrive; default \"10s\""),
    ("workload.clients", Integer, "The number of clients; default one, or one per site"),
    ("workload.sites", Names, "Sites, dealt out to the clients in turn; default network.client"),
    ("workload.timeout", Quantity, "How long a client waits for one attempt; default \"1s\""),
    ("workload.retries", Integer, "Attempts after a request's first; default 1"),
    ("workload.signers", Name, "How a client chooses: `fixed`, the default, `nearest` or `random`"),
    ("workload.avoid", Quantity, "How long a client avoids a server that it suspects, before one request probes it; default \"5s\""),
    ("workload.suspicion", Name, "`own`, the default, or `shared` among all clients"),
    ("workload.hedge", Flag, "Whether a client starts another attempt as soon as t signers are free, and waits for no timeout; default false"),
    ("workload.indices", Name, "`pooled`, the default: any client may get any presignature; or `owned`: client k of c has those that are k - 1 modulo c"),
    ("workload.refill", Name, "When presignatures run out: `none`, the default, `blocking` or `background`"),
    ("workload.low_water", Share, "The share of a batch that is left when a background refill starts; default \"50%\""),
    ("fault.N.kind", Name, "`down`, `slow`, `partition`, `outage`, `restart`, `snapshot` or `restore`"),
    ("fault.N.parties", Names, "The parties that the fault affects"),
    ("fault.N.to", Names, "For `outage`: only what `parties` send to these is affected"),
    ("fault.N.phase", Name, "The phase from whose start the times count, such as \"keygen\" or \"sign/3\". By default they count from the workload's start, or else from the run's"),
    ("fault.N.at", Quantity, "When the fault begins; with a `phase`, by default at its start"),
    ("fault.N.until", Quantity, "When the fault ends. Without it a fault lasts to the end of the run, except `restart`, which is instant"),
    ("fault.N.factor", Number, "For `slow`: how many times as long computation takes"),
    ("weaken.skip", Names, "Checks to switch off"),
    ("weaken.eavesdrop", Flag, "Whether the adversary reads what honest parties send each other"),
    ("weaken.volatile_store", Flag, "Whether a party that goes down or restarts forgets its spent indices"),
    ("distinguish.layer", Name, "The functionality to compare; default the protocol's top one"),
    ("distinguish.trials", Integer, "Runs per world; default 100"),
    ("explore.trials", Integer, "The most trials to make; default 1000"),
    ("explore.time", Quantity, "When to stop trying; default \"30s\", unless `trials` is set"),
    ("explore.faults", Share, "The share of trials in which faults are drawn; default \"50%\""),
    ("output.phases", Names, "The phases that tables show; default all. The JSON always has all"),
    ("output.artifacts", Flag, "Whether the JSON has keys and signatures; default true"),
    ("figure.N.name", Text, "The name of a figure's files, in small letters, digits and hyphens"),
    ("figure.N.title", Text, "The start of its caption; by default the scenario's title"),
    ("figure.N.x", Text, "As --x of `uclab report`"),
    ("figure.N.y", Text, "As --y of `uclab report`"),
    ("figure.N.series", Names, "The keys that get a line per value"),
    ("figure.N.phase", Text, "A phase; or \"total\", or several such as \"setup,expand\", for their sum"),
    ("figure.N.where", Names, "Keeps the points that meet all of these, such as \"t=3\" or \"case=a|b\""),
    ("figure.N.x_scale", Name, "`linear` or `log`"),
    ("figure.N.y_scale", Name, "`linear` or `log`"),
    ("figure.N.stack", Name, "Splits each value by `phase`, `step` or `path`"),
    ("figure.N.baseline", Text, "Divides each value by that of the point with this value, such as \"protocol=dkl23\""),
    ("figure.N.x_label", Text, "The title of the x axis, without its unit"),
    ("figure.N.y_label", Text, "The title of the y axis, without its unit"),
    ("figure.N.labels", Labels, "What to call keys, values, phases and steps, such as { dkl23 = \"DKL+23\" }"),
    ("figure.N.order", Names, "The values whose series, panels and bars come first"),
    ("figure.N.font", Name, "For a PDF: `times`, the default, `computer-modern` or `libertine`"),
    ("figure.N.width", Text, "In print: \"column\", the default, \"page\", or a length such as \"12.2cm\""),
    ("figure.N.published", Sources, "Other people's figures: tables with a `source`, its `values` by x, and the points that they stand `beside`"),
    ("expect.outcome", Name, "Every run ends in this: `success`, `abort` or `stalled`"),
    ("expect.check", Name, "In every run, some abort is on this check"),
    ("expect.party", Name, "That abort is at this party"),
    ("expect.culprit", Name, "That abort blames this party, among any others, or \"none\""),
    ("expect.adversary_won", Findings, "In every run, the referee confirms exactly these wins"),
    ("expect.damage", Findings, "In every run, the referee finds exactly this damage"),
    ("expect.bound.N.phase", Name, "The phases that the bound is on, such as \"sign\" or \"sign/3\"; by default as for `uclab report`"),
    ("expect.bound.N.metric", Name, "Any --y of `uclab report`; by default `latency`, or `p99` of a workload"),
    ("expect.bound.N.max", Share, "The most that it may be in any of those phases of any run, such as \"105ms\", \"2kB\" or 3"),
    ("expect.bound.N.min", Share, "The least that it may be"),
    ("expect.verdict", Name, "For `distinguish`: `not-distinguished`, the default, or `distinguished`"),
    ("expect.by", Name, "For `distinguish`: the test that tells the worlds apart"),
];

/// The keys that hold a list of tables.
pub(super) const LISTS: &[&str] =
    &["adversary.rule", "adversary.move", "request", "fault", "host", "expect.bound", FIGURES];
/// The list that belongs to the whole file, and not to its points.
pub(super) const FIGURES: &str = "figure";
/// The table whose keys are the names of steps.
pub(super) const COSTS: &str = "compute.costs";
/// The tables that may be empty.
pub(super) const SECTIONS: &[&str] = &[
    "params",
    "realize",
    "network",
    "live",
    "compute",
    "adversary",
    "workload",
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
    figures: &Layer,
    source: &Place,
    registry: &Registry,
) -> Result<(), BadInput> {
    let mut known: BTreeSet<String> = KEYS.iter().map(|(key, ..)| (*key).to_owned()).collect();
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
    let mut of_points = entries.clone();
    if let Some((_, entry)) = of_points.find(|(key, _)| key.starts_with(&format!("{FIGURES}."))) {
        let help = "put [[figure]] at the top level, and choose its points with `where`";
        return Err(entry.key_place.error("a figure belongs to the whole file", help));
    }
    let entries = entries.chain(&figures.entries);
    let unknown =
        entries.filter(|(key, entry)| !entry.is_implied && !known.contains(&generalise(key)));
    if let Some((key, entry)) = unknown.min_by_key(|(_, entry)| entry.key_place.span.start) {
        let help = suggest_key(&generalise(key), &Vec::from_iter(known));
        return Err(entry.key_place.error(format!("unknown key `{key}`"), help));
    }
    without_protocol.map_or(Ok(()), Err)
}

/// Writes `N` for a table's number, and `STEP` for the name of a step.
pub(super) fn generalise(key: &str) -> String {
    if key.strip_prefix(COSTS).is_some_and(|step| step.len() > 1 && step.starts_with('.')) {
        return format!("{COSTS}.STEP");
    }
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
            let sections = format::list(SECTIONS.iter().chain(&["sweep", "case", FIGURES]));
            format!(
                "the top level has format, title, protocol, seed, runs, warmup and the tables {sections}"
            )
        }
        None => suggest(&name, siblings),
    }
}

/// Whether a table at `key` is that key's value, and not a set of further keys.
pub(super) fn holds_table(key: &str) -> bool {
    let key = generalise(key);
    KEYS.iter().any(|(known, shape, _)| *known == key && matches!(shape, Ordinals | Labels))
}

pub(super) fn holds_names(key: &str) -> bool {
    let key = generalise(key);
    KEYS.iter().any(|(known, shape, _)| {
        *known == key && matches!(shape, Name | Names | Parties | Findings)
    })
}
