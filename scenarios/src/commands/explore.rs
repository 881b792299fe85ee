use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use uclab_runtime::registry::Registry;

use super::{Completion, Files};
use crate::error::{BadInput, Error};
use crate::explore::{Exploration, Explorer, Violation};
use crate::folder::write_whole;
use crate::machine;
use crate::output::terminal::one_line;
use crate::output::{format, json};
use crate::results::paths;
use crate::runner::{Batch, Progress, plan_jobs};
use crate::scenario::{Feature, Point, Purpose, points};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    files: Files,
    /// Print one JSON document instead of text
    #[arg(long)]
    json: bool,
    /// Save each finding in this new folder, as a scenario and as a message diagram
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Runs at a time [default: one per core]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

pub(crate) fn execute(
    args: &Args,
    registry: &Registry,
    out: &mut dyn Write,
) -> Result<Completion, Error> {
    if let Some(folder) = args.out.as_ref().filter(|folder| !is_free(folder)) {
        let cause = format!("{} exists, and is not an empty folder", folder.display());
        return Err(BadInput::new(cause, "choose another with --out").into());
    }
    let scenarios = args.files.load(Purpose::Explore, registry)?;
    let points = points(&scenarios);
    points.iter().try_for_each(|point| point.admit(Feature::Explore))?;
    points.iter().try_for_each(|point| point.expect.admit_without_comparison("explore"))?;
    let unmet = args.files.check_runs(&scenarios, registry)?;
    let jobs = plan_jobs(&Batch::of(&points), args.jobs.or(NonZeroUsize::new(machine::cores())))?;
    let progress = Progress::new(points.iter().map(|point| point.search.trials).sum());
    let mut explored = Vec::new();
    for scenario in &scenarios {
        for point in &scenario.points {
            explored
                .push((point, Explorer { scenario, point, registry }.explore(jobs, &progress)?));
        }
    }
    drop(progress);
    if args.json {
        let points = Value::from_iter(explored.iter().map(|(point, found)| to_json(point, found)));
        json::write(&json!({ "format": json::FORMAT, "points": points }), out)?;
    } else {
        explored.iter().try_for_each(|(point, found)| describe(point, found, out))?;
    }
    out.flush()?;
    let violations = explored.iter().filter_map(|(_, found)| found.violation.as_ref());
    for (number, violation) in (1..).zip(violations) {
        match &args.out {
            Some(folder) => save(violation, &folder.join(format!("finding-{number}")))?,
            None if number == 1 => {
                eprintln!("--out DIR saves each finding with a message diagram.")
            }
            None => {}
        }
    }
    let failures = explored.iter().filter_map(|(point, found)| {
        let violation = found.violation.as_ref()?;
        Some(point.blame(&point.place, format!("{} does not hold", violation.invariant)))
    });
    Ok(Completion::of(&Vec::from_iter(failures.chain(unmet))))
}

fn is_free(folder: &Path) -> bool {
    !folder.exists() || folder.read_dir().is_ok_and(|mut entries| entries.next().is_none())
}

/// `stem` is the path of its files without their extensions.
fn save(violation: &Violation, stem: &Path) -> Result<(), Error> {
    for (extension, text) in
        [("toml", Some(&violation.scenario)), ("svg", violation.diagram.as_ref())]
    {
        if let Some(text) = text {
            let path = stem.with_extension(extension);
            write_whole(&path, |file| file.write_all(text.as_bytes()))?;
            eprintln!("Saved {}.", path.display());
        }
    }
    Ok(())
}

fn never_tripped(point: &Point, found: &Exploration) -> Vec<&'static str> {
    let checks = point.spec.checks().iter().map(|check| check.name);
    checks.filter(|&check| !found.tripped.contains_key(check)).collect()
}

fn to_json(point: &Point, found: &Exploration) -> Value {
    json!({
        "file": paths::shown(&point.file),
        "case": point.case,
        "settings": point.settings,
        "trials": found.trials,
        "trials_with_faults": found.trials_with_faults,
        "violation": found.violation,
        "tripped": found.tripped,
        "never_tripped": never_tripped(point, found),
    })
}

/// All but the scenario is a comment, so that the output can be saved and run.
fn describe(point: &Point, found: &Exploration, out: &mut dyn Write) -> io::Result<()> {
    let name = one_line(&format!("{} {}", paths::shown(&point.file), point.label));
    let (name, trials) = (name.trim_end(), found.trials);
    match &found.violation {
        Some(violation) => {
            writeln!(out, "# {name}: {} is violated in trial {trials}", violation.invariant)?
        }
        None => writeln!(out, "# {name}: no violation in {}", format::count(trials, "trial"))?,
    }
    writeln!(out, "# Trials in which a fault had an effect: {}", found.trials_with_faults)?;
    let tripped = found.tripped.iter().map(|(check, trials)| format!("{check} ({trials})"));
    writeln!(out, "# Checks tripped: {}", format::list(tripped))?;
    writeln!(out, "# Never tripped: {}", format::list(never_tripped(point, found)))?;
    writeln!(out, "{}", found.violation.as_ref().map_or("", |violation| &violation.scenario))
}
