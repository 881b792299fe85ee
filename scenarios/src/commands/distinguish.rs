use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::time::Instant;

use serde_json::{Value, json};
use uclab_runtime::registry::Registry;

use super::{Completion, Files};
use crate::distinguish::{Comparison, FALSE_ALARM_RATE, compare};
use crate::error::Error;
use crate::output::junit::{Test, TestFile, Verdict};
use crate::output::terminal::one_line;
use crate::output::{format, json};
use crate::results::paths;
use crate::runner::{Batch, Progress, plan_jobs};
use crate::scenario::{Feature, Point, Purpose, VERDICTS, points};

/// Below this, even a value that one world always shows and the other never may be no evidence.
const FEW_TRIALS: usize = 12;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    files: Files,
    /// Print one JSON document instead of text
    #[arg(long)]
    json: bool,
    /// Runs at a time [default: one per core]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

pub(crate) fn execute(
    args: &Args,
    registry: &Registry,
    out: &mut dyn Write,
) -> Result<Completion, Error> {
    let scenarios = args.files.load(Purpose::Distinguish, registry)?;
    let points = points(&scenarios);
    points.iter().try_for_each(|point| point.admit(Feature::Distinguish))?;
    let mut all_failures = args.files.check_runs(&scenarios, registry)?;
    let jobs = plan_jobs(&Batch::of(&points), args.jobs)?;
    let progress = Progress::new(points.iter().map(|p| 2 * p.search.trials_per_world).sum());
    let compared = points.iter().map(|&point| Ok((point, compare(point, jobs, &progress)?)));
    let compared: Vec<_> = compared.collect::<Result<_, Error>>()?;
    drop(progress);
    if args.json {
        let points = Value::from_iter(compared.iter().map(|(point, found)| to_json(point, found)));
        json::write(&json!({ "format": json::FORMAT, "points": points }), out)?;
    } else {
        compared.iter().try_for_each(|(point, found)| describe(point, found, out))?;
        writeln!(
            out,
            "This is a test and no proof. The chance of a false alarm is at most {FALSE_ALARM_RATE} per point."
        )?;
    }
    out.flush()?;
    all_failures.extend(compared.iter().flat_map(|(point, found)| failures(point, found)));
    Ok(Completion::of(&all_failures))
}

/// Compares the worlds of one file of a test suite.
pub(super) fn as_tests(
    files: &Files,
    registry: &Registry,
    out: &mut dyn Write,
) -> Result<TestFile, Error> {
    let scenarios = files.load(Purpose::Distinguish, registry)?;
    let points = points(&scenarios);
    points.iter().try_for_each(|point| point.admit(Feature::Distinguish))?;
    // What is expected of plain runs counts towards the first point.
    let mut of_runs = files.check_runs(&scenarios, registry)?;
    let (jobs, mut tests) = (plan_jobs(&Batch::of(&points), None)?, Vec::new());
    for &point in &points {
        let began = Instant::now();
        let found = compare(point, jobs, &Progress::new(2 * point.search.trials_per_world))?;
        describe(point, &found, out)?;
        let failures = [std::mem::take(&mut of_runs), failures(point, &found)].concat();
        Completion::of(&failures);
        let (label, time) = (point.label.clone(), began.elapsed());
        tests.push(Test { label, time, verdict: Verdict::Ran(failures) });
    }
    let title = points[0].settings.get("title").map(format::value);
    Ok(TestFile { file: paths::shown(&points[0].file), title, tests })
}

fn caveats(point: &Point) -> Vec<String> {
    let few = point.search.trials_per_world < FEW_TRIALS;
    let few = few.then(|| format!("below {FEW_TRIALS} trials, little but an invariant can fail"));
    point.caveats.iter().cloned().chain(few).collect()
}

fn to_json(point: &Point, found: &Comparison) -> Value {
    let differences =
        found.differences.iter().map(|d| json!({ "test": d.test, "evidence": d.evidence }));
    json!({
        "file": paths::shown(&point.file),
        "case": point.case,
        "settings": point.settings,
        "verdict": VERDICTS[usize::from(!found.differences.is_empty())],
        "trials": point.search.trials_per_world,
        "by": found.differences.first().map(|difference| difference.test),
        "differences": Value::from_iter(differences),
        "tests": found.tests,
        "false_alarm_rate": FALSE_ALARM_RATE,
        "caveats": caveats(point),
        "failures": failures(point, found),
    })
}

fn describe(point: &Point, found: &Comparison, out: &mut dyn Write) -> io::Result<()> {
    let (layer, trials) =
        (point.settings.choice("distinguish.layer"), point.search.trials_per_world);
    write!(
        out,
        "{}, layer {layer}: ",
        one_line(&format!("{} {}", paths::shown(&point.file), point.label)).trim_end()
    )?;
    match found.differences.first() {
        Some(first) => writeln!(out, "distinguished by {}", first.test)?,
        None => {
            writeln!(out, "not distinguished in {}", format::count(trials, "trial"))?;
            writeln!(out, "  Compared: {}.", format::list(&found.tests))?;
        }
    }
    for difference in &found.differences {
        writeln!(out, "  {}: {}.", difference.test, difference.evidence)?;
    }
    caveats(point).iter().try_for_each(|caveat| writeln!(out, "  Caveat: {caveat}."))?;
    writeln!(out)
}

fn failures(point: &Point, found: &Comparison) -> Vec<String> {
    let (expect, tests) = (&point.expect, Vec::from_iter(found.differences.iter().map(|d| d.test)));
    let surprise = match (&expect.by, tests.first()) {
        (_, None) if expect.distinguished => Some("the worlds were not told apart".to_owned()),
        (_, Some(test)) if !expect.distinguished => Some(format!("{test} told the worlds apart")),
        (Some(by), _) if !tests.contains(&by.as_str()) => {
            Some(format!("{by} did not tell the worlds apart"))
        }
        _ => None,
    };
    let surprise = surprise.map(|text| (&expect.place, text));
    let all = surprise.into_iter().chain(point.idle_parts(found.real_runs.iter()));
    all.map(|(place, text)| point.blame(place, text)).collect()
}
