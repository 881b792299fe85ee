//! The JSON Schema of scenario files, from the registry. It knows each name in its usual spelling.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value, json};
use uclab_runtime::adversary::ABORT_NOTICE;
use uclab_runtime::codec::Mutation;
use uclab_runtime::registry::{Kind, Registry, Spec};
use uclab_runtime::sim::Outcome;

use super::known::{KEYS, LISTS, Shape};
use super::model::{CONNECTIONS, MODELS, TRANSPORTS};
use super::{ACTIONS, PRESETS, VERDICTS, arrivals, compute, faults, workload};

/// By dotted key, the schemas of which its value must fit one.
type Leaves = BTreeMap<String, (String, Vec<Value>)>;

pub(crate) fn schema(registry: &Registry) -> Value {
    let leaves = leaves(registry);
    let (list, range) = (json!({ "type": "array" }), json!({ "type": "object" }));
    let sweep = json!({
        "description": "Dotted keys, each with a list of values or a range { from, to }",
        "type": "object",
        "additionalProperties": { "anyOf": [list, range] },
    });
    let mut keys = table(&leaves, "");
    keys["properties"]["sweep"] = sweep;
    let mut case = keys.clone();
    case["properties"]["name"] = json!({ "type": "string" });
    case["required"] = json!(["name"]);
    keys["properties"]["case"] =
        json!({ "description": "Configurations side by side", "type": "array", "items": case });
    keys["$schema"] = "http://json-schema.org/draft-07/schema#".into();
    keys["title"] = "uclab scenario".into();
    keys
}

fn leaves(registry: &Registry) -> Leaves {
    let mut leaves = Leaves::new();
    let mut add = |key: String, about: &str, schema: Value| {
        let (_, known) = leaves.entry(key).or_insert((about.into(), Vec::new()));
        if !known.contains(&schema) {
            known.push(schema);
        }
    };
    for &(key, shape, about) in KEYS {
        add(key.into(), about, of_shape(shape, names(key, registry)));
        let is_open = ["adversary.rule.N.message", "expect.check"].contains(&key);
        if is_open && registry.specs().any(Spec::has_open_names) {
            add(key.into(), about, of_kind(&Kind::Text));
        }
    }
    for spec in registry.specs() {
        for (prefix, parameters) in
            [("params", spec.parameters()), ("request.N", spec.request_keys())]
        {
            parameters
                .iter()
                .for_each(|p| add(format!("{prefix}.{}", p.name), p.summary, of_kind(&p.kind)));
        }
        for f in spec.functionalities() {
            add(format!("realize.{}", f.name), &f.summary, json!({ "enum": f.realizations }));
        }
    }
    leaves
}

/// The schema of the table whose keys begin with `prefix`.
fn table(leaves: &Leaves, prefix: &str) -> Value {
    let names = leaves.keys().filter_map(|key| key.strip_prefix(prefix)?.split('.').next());
    let mut properties = Map::new();
    for name in BTreeSet::from_iter(names) {
        let key = format!("{prefix}{name}");
        let below = || table(leaves, &format!("{key}."));
        if name == "N" {
            return json!({ "type": "object", "patternProperties": { "^[0-9]+$": below() }, "additionalProperties": false });
        }
        if name == "STEP" {
            let (about, schemas) = &leaves[&key];
            return json!({ "description": about, "type": "object", "additionalProperties": { "anyOf": schemas } });
        }
        let schema = match leaves.get(&key) {
            Some((about, schemas)) => json!({ "description": about, "anyOf": schemas }),
            None if LISTS.contains(&key.as_str()) => {
                json!({ "anyOf": [{ "type": "array", "items": table(leaves, &format!("{key}.N.")) }, below()] })
            }
            None => below(),
        };
        properties.insert(name.to_owned(), schema);
    }
    // A quoted key may have dots in it.
    json!({ "type": "object", "properties": properties, "patternProperties": { "\\.": {} }, "additionalProperties": false })
}

fn of_shape(shape: Shape, names: BTreeSet<&str>) -> Value {
    let name = if names.is_empty() {
        json!({ "type": ["string", "integer"] })
    } else {
        json!({ "enum": names })
    };
    let list = json!({ "type": "array", "items": name });
    match shape {
        Shape::Integer => json!({ "type": "integer", "minimum": 0 }),
        Shape::Number => json!({ "type": "number", "minimum": 0 }),
        Shape::Ordinals => {
            let ordinal = json!({ "type": "integer", "minimum": 1 });
            let ends = json!({ "from": ordinal, "to": ordinal });
            json!({ "anyOf": [ordinal, { "type": "object", "properties": ends, "additionalProperties": false }] })
        }
        Shape::Flag => json!({ "type": "boolean" }),
        Shape::Text => json!({ "type": "string" }),
        Shape::Quantity => json!({ "type": ["string", "integer"] }),
        Shape::Share => json!({ "type": ["string", "number"] }),
        Shape::Rate => {
            let rate = of_shape(Shape::Share, names);
            let stage = json!({ "type": "object", "properties": { "at": rate, "rate": rate }, "required": ["at", "rate"], "additionalProperties": false });
            json!({ "anyOf": [rate, { "type": "array", "items": stage }] })
        }
        Shape::Labels => json!({ "type": "object", "additionalProperties": { "type": "string" } }),
        Shape::Sources => {
            let keys = json!({ "source": { "type": "string" }, "beside": list, "values": { "type": "object" } });
            let table = json!({ "type": "object", "properties": keys, "required": ["source", "values"], "additionalProperties": false });
            json!({ "type": "array", "items": table })
        }
        Shape::Name => name,
        Shape::Names => list,
        Shape::Parties => json!({ "anyOf": [list, { "enum": ["servers", "clients"] }] }),
        Shape::Findings => json!({ "anyOf": [list, name, { "const": false }] }),
    }
}

fn of_kind(kind: &Kind) -> Value {
    match kind {
        Kind::Integer(range) => {
            json!({ "type": "integer", "minimum": range.start(), "maximum": range.end() })
        }
        Kind::Integers(range) => {
            json!({ "type": "array", "items": of_kind(&Kind::Integer(range.clone())) })
        }
        Kind::Choice(names) => json!({ "enum": names }),
        Kind::Text => json!({ "type": "string" }),
        Kind::Texts => json!({ "type": "array", "items": of_kind(&Kind::Text) }),
        Kind::Flag => of_shape(Shape::Flag, BTreeSet::new()),
        Kind::Duration => of_shape(Shape::Quantity, BTreeSet::new()),
        _ => json!({}),
    }
}

/// The values of `key`, if they are a closed list.
fn names(key: &str, registry: &Registry) -> BTreeSet<&'static str> {
    let of_spec = |spec: &Spec| -> Vec<&'static str> {
        let findings = spec.findings().iter();
        match key {
            "protocol" => vec![spec.name()],
            "network.model" => MODELS.into(),
            "network.transport" => TRANSPORTS.into(),
            "network.connections" => CONNECTIONS.into(),
            "workload.arrivals" => arrivals::ARRIVALS.into(),
            "workload.suspicion" => workload::SUSPICIONS.into(),
            "workload.indices" => workload::INDICES.into(),
            "workload.signers" => workload::CHOICES.into(),
            "workload.refill" => workload::REFILLS.into(),
            "fault.N.kind" => faults::KINDS.into(),
            "network.preset" => PRESETS.iter().map(|preset| preset.name).collect(),
            "compute.mode" => compute::MODES.map(|(name, _)| name).into(),
            "adversary.attack" => spec.attacks().iter().map(|attack| attack.name).collect(),
            "adversary.rule.N.action" => ACTIONS.into(),
            "adversary.rule.N.with" => Mutation::ALL.iter().map(|with| with.name()).collect(),
            "adversary.rule.N.message" => {
                spec.messages().iter().map(|m| m.name).chain([ABORT_NOTICE]).collect()
            }
            "figure.N.x_scale" | "figure.N.y_scale" => vec!["linear", "log"],
            "figure.N.stack" => vec!["phase", "step", "path"],
            "figure.N.font" => vec!["times", "computer-modern", "libertine"],
            "output.phases" => spec.phases().into(),
            "weaken.skip" => spec.checks().iter().filter(|c| c.skippable).map(|c| c.name).collect(),
            "distinguish.layer" => spec.layers().iter().map(|layer| layer.name).collect(),
            "expect.outcome" => Outcome::ALL.iter().map(|outcome| outcome.name()).collect(),
            "expect.check" => spec.checks().iter().map(|check| check.name).collect(),
            "expect.adversary_won" => findings.filter(|f| f.is_win).map(|f| f.name).collect(),
            "expect.damage" => findings.filter(|f| !f.is_win).map(|f| f.name).collect(),
            "expect.verdict" => VERDICTS.into(),
            _ => Vec::new(),
        }
    };
    registry.specs().flat_map(of_spec).collect()
}
