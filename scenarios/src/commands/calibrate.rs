//! Measures what each step of a scenario costs, for `compute.mode = "declared"`.

use std::collections::BTreeMap;
use std::io::Write;
use std::time::{Duration, Instant};

use serde_json::{Map, Value};
use uclab_netsim::Nanos;
use uclab_runtime::registry::Registry;
use uclab_runtime::sim::StepTime;

use super::{Completion, Files};
use crate::error::Error;
use crate::machine::Provenance;
use crate::output::format;
use crate::output::terminal::one_line;
use crate::results::paths;
use crate::results::sample::Summary;
use crate::runner::{Batch, Progress, Slot, plan_jobs};
use crate::scenario::{Point, Purpose, Scenario, literal, points};

/// A quick scenario is repeated until one of these is reached, since one run is a poor sample.
const ENOUGH_RUNS: u64 = 25;
const ENOUGH_TIME: Duration = Duration::from_secs(3);
/// A phase gets a cost of its own for a step if the common one is off by more than this share.
const TOLERANCE: f64 = 0.03;
/// A step is left out if it has less than this share of the CPU time of each phase.
const NEGLIGIBLE: f64 = 0.001;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    files: Files,
}

/// One step in the phases of one name.
struct Measured {
    phase: String,
    /// The median over the runs of its mean time.
    cost: Nanos,
    count: u64,
    /// Of all CPU time in those phases.
    share: f64,
}

pub(crate) fn execute(
    args: &Args,
    registry: &Registry,
    out: &mut dyn Write,
) -> Result<Completion, Error> {
    let mut additions = args.files.additions();
    additions.overrides.push("compute.mode=measured".to_owned());
    let scenarios = Scenario::load_all(&args.files.names()?, &additions, Purpose::Run, registry)?;
    // Points that differ only in their network, load or faults run the same code.
    let mut points = points(&scenarios);
    let mut seen = Vec::new();
    points.retain(|point| seen.len() == crate::intern(&mut seen, code_of(point)));
    let batch = Batch::of(&points);
    plan_jobs(&batch, None)?;
    for (position, point) in points.iter().enumerate() {
        let runs = measure(&batch, position)?;
        let about = format!("{} {}", paths::shown(&point.file), point.label);
        let (count, machine) = (format::count(runs.len(), "run"), Provenance::here());
        writeln!(out, "# {}: {count} on {machine}", one_line(about.trim_end()))?;
        writeln!(out, "costs = {}", literal(&Value::Object(costs(by_step(&runs)))))?;
        out.flush()?;
    }
    eprintln!(r#"Put this under [compute], with mode = "declared"."#);
    Ok(Completion::Held)
}

/// The keys that say which code runs.
fn code_of<'a>(point: &'a Point) -> (bool, Vec<(&'a str, &'a Value)>) {
    let sections = ["protocol", "params.", "realize.", "request."];
    let is_about_code = |(key, _): &(&str, _)| sections.iter().any(|own| key.starts_with(own));
    (point.workload.is_some(), point.settings.iter().filter(is_about_code).collect())
}

fn measure(batch: &Batch, point: usize) -> Result<Vec<Vec<StepTime>>, Error> {
    let (began, fewest) = (Instant::now(), batch.points[point].runs);
    let (progress, mut runs) = (Progress::new(fewest.max(ENOUGH_RUNS) as usize), Vec::new());
    for run in 0.. {
        if run >= fewest && (run >= ENOUGH_RUNS || began.elapsed() >= ENOUGH_TIME) {
            break;
        }
        let report = batch.simulate(Slot { point, run }, None, &progress, |run| run.profile())?;
        runs.push(report.step_times);
    }
    Ok(runs)
}

fn by_step(runs: &[Vec<StepTime>]) -> BTreeMap<&str, Vec<Measured>> {
    let mut samples: BTreeMap<(&str, &str), Vec<&StepTime>> = BTreeMap::new();
    let mut phase_totals: BTreeMap<&str, Nanos> = BTreeMap::new();
    for time in runs.iter().flatten().filter(|time| time.count > 0) {
        samples.entry((&time.step, &time.phase)).or_default().push(time);
        *phase_totals.entry(&time.phase).or_default() += time.total_ns;
    }
    let mut steps: BTreeMap<&str, Vec<Measured>> = BTreeMap::new();
    for ((step, phase), times) in samples {
        let means = Summary::of(times.iter().map(|time| time.total_ns / time.count));
        let total: Nanos = times.iter().map(|time| time.total_ns).sum();
        steps.entry(step).or_default().push(Measured {
            phase: phase.to_owned(),
            cost: means.map_or(0, |means| means.median),
            count: times.iter().map(|time| time.count).sum(),
            share: total as f64 / phase_totals[phase].max(1) as f64,
        });
    }
    steps
}

/// A step's common cost is that of the phases which take it most often.
fn costs(steps: BTreeMap<&str, Vec<Measured>>) -> Map<String, Value> {
    let time = |cost| Value::from(format::time(cost).replace(' ', ""));
    let (mut common, mut special) = (Map::new(), BTreeMap::new());
    for (step, phases) in steps {
        // A span without a cost would be reported as free.
        let is_span = !step.contains(':');
        let usual = phases
            .iter()
            .max_by_key(|own| own.count)
            .filter(|own| is_span || own.share >= NEGLIGIBLE);
        common.extend(usual.map(|usual| (step.to_owned(), time(usual.cost))));
        let usual_cost = usual.map_or(0, |usual| usual.cost);
        for Measured { phase, cost, share, .. } in &phases {
            let error = cost.abs_diff(usual_cost) as f64 / (*cost).max(1) as f64;
            if error > TOLERANCE && error * share.max(f64::EPSILON) >= NEGLIGIBLE {
                special.insert(format!("{phase}/{step}"), time(*cost));
            }
        }
    }
    common.extend(special);
    common
}
