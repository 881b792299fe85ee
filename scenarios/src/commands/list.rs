use std::io::{self, Write};

use serde_json::{Value, json};
use uclab_runtime::registry::{Registry, Spec};

use super::{Completion, find_protocol};
use crate::bundled;
use crate::error::Error;
use crate::output::{format, json, new_table};
use crate::scenario::{CONFLICTS, KEYS, PRESETS, REGIONS};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Show everything about this protocol alone
    protocol: Option<String>,
    /// Print one JSON document instead of tables
    #[arg(long)]
    json: bool,
}

pub(crate) fn execute(
    args: &Args,
    registry: &Registry,
    out: &mut dyn Write,
) -> Result<Completion, Error> {
    let specs = match &args.protocol {
        Some(name) => vec![find_protocol(name, registry)?],
        None => registry.specs().collect(),
    };
    if args.json {
        let named = |name: &str, summary: &str| json!({ "name": name, "summary": summary });
        let scenarios = scenarios().map(|[name, title]| json!({ "name": name, "title": title }));
        let document = json!({
            "format": json::FORMAT,
            "protocols": specs,
            "keys": Value::from_iter(KEYS.iter().map(|(key, _, summary)| named(key, summary))),
            "conflicts": Value::from_iter(conflicts().map(|[first, second, reason]| json!({ "features": [first, second], "reason": reason }))),
            "presets": Value::from_iter(PRESETS.iter().map(|p| named(p.name, &p.summary()))),
            "regions": Value::from_iter(REGIONS.iter().map(|r| named(r.name, r.city))),
            "scenarios": Value::from_iter(scenarios),
        });
        json::write(&document, out)?;
    } else if args.protocol.is_some() {
        describe(specs[0], out)?;
    } else {
        overview(&specs, out)?;
    }
    Ok(Completion::Held)
}

/// The bundled scenarios' names and titles.
fn scenarios() -> impl Iterator<Item = [String; 2]> {
    bundled::scenarios().map(|(name, text)| {
        let table: toml::Table = text.parse().unwrap_or_default();
        [name, table.get("title").and_then(toml::Value::as_str).unwrap_or_default().to_owned()]
    })
}

/// The pairs of features that do not go together, each with its reason.
fn conflicts() -> impl Iterator<Item = [String; 3]> {
    CONFLICTS
        .iter()
        .map(|&(first, second, reason)| [first.name(), second.name(), reason].map(String::from))
}

/// Writes a table, unless it has no rows.
fn section<const N: usize>(
    out: &mut dyn Write,
    header: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> io::Result<()> {
    let mut table = new_table(header);
    if table.add_rows(rows).is_empty() { Ok(()) } else { writeln!(out, "{}\n", table.trim_fmt()) }
}

fn overview(specs: &[&Spec], out: &mut dyn Write) -> io::Result<()> {
    let protocols = specs.iter().map(|spec| [spec.name().into(), spec.summary().into()]);
    section(out, ["protocol", "what it is"], protocols)?;
    let presets = PRESETS.iter().map(|preset| [preset.name.into(), preset.summary()]);
    section(out, ["network preset", "what it is"], presets)?;
    let regions = REGIONS.iter().map(|region| [region.name.into(), region.city.into()]);
    section(out, ["cloud region", "where"], regions)?;
    section(out, ["feature", "does not go with", "because"], conflicts())?;
    section(out, ["bundled scenario", "title"], scenarios())?;
    writeln!(out, "`uclab list PROTOCOL` shows parameters, functionalities, messages and checks.")
}

fn describe(spec: &Spec, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{}: {}\n\nPhases: {}\n", spec.name(), spec.summary(), spec.phases().join(", "))?;
    for (prefix, parameters) in [("params", spec.parameters()), ("request", spec.request_keys())] {
        let rows = parameters.iter().map(|parameter| {
            let default = parameter.default.as_ref().map(format::value).unwrap_or_default();
            [
                format!("{prefix}.{}", parameter.name),
                parameter.kind.to_string(),
                default,
                parameter.summary.into(),
            ]
        });
        section(out, ["key", "values", "default", "meaning"], rows)?;
    }
    let functionalities = spec.functionalities().iter().map(|functionality| {
        let key = format!("realize.{}", functionality.name);
        [key, functionality.realizations.join(", "), functionality.summary.clone()]
    });
    section(out, ["functionality", "realizations, default first", "meaning"], functionalities)?;
    let messages = spec.messages().iter().map(|message| {
        let fields = message.fields.iter().map(|field| format!("{} ({})", field.name, field.kind));
        [message.name.into(), fields.collect::<Vec<_>>().join(", ")]
    });
    section(out, ["message", "fields"], messages)?;
    let checks = spec.checks().iter().map(|check| {
        [check.name.into(), if check.skippable { "yes" } else { "no" }.into(), check.summary.into()]
    });
    section(out, ["check", "skippable", "meaning"], checks)?;
    let attacks = spec.attacks().iter().map(|attack| [attack.name.into(), attack.summary.into()]);
    section(out, ["attack", "what it does"], attacks)?;
    let layers = spec.layers().iter().map(|layer| [layer.name.into(), layer.summary.into()]);
    section(out, ["layer, top one first", "what `distinguish` compares"], layers)?;
    let findings = spec.findings().iter().map(|finding| {
        let list = if finding.is_win { "adversary_won" } else { "damage" };
        [finding.name.into(), list.into(), finding.summary.into()]
    });
    section(out, ["referee's finding", "listed under", "meaning"], findings)
}
