use std::collections::BTreeMap;
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use uclab_runtime::registry::Registry;

use super::suite::{Suite, admit_junit_file};
use super::{Completion, Delivery, Files};
use crate::error::Error;
use crate::folder::{Folder, Manifest};
use crate::live::LiveRunner;
use crate::machine::Provenance;
use crate::output::format;
use crate::output::terminal::Printable;
use crate::results::{Results, paths};
use crate::runner::{Batch, Progress, Record, Records, Shard, Slot, in_parallel, plan_jobs};
use crate::scenario::{Additions, Purpose, Scenario, points, run_seed};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    files: Files,
    #[command(flatten)]
    delivery: Delivery,
    /// Save each run in this folder as it ends, and the results. The same command resumes
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Save each point's verdict in this file, as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Runs at a time [default: 1 with measured compute, else one per core]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Do only this part of the runs, counted from 1, for `uclab merge`
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Record what happened when, and split each phase's critical path
    #[arg(long)]
    trace: bool,
    /// Run each party as a process on loopback, over QUIC, with the scenario's links
    #[arg(long)]
    live: bool,
    /// Coordinate this roster's running parties, over their real links
    #[arg(long, value_name = "FILE")]
    roster: Option<PathBuf>,
    /// The coordinator's secret key [default: keys/coordinator.key beside the roster]
    #[arg(long, value_name = "FILE", requires = "roster")]
    key: Option<PathBuf>,
}

pub(crate) fn execute(
    args: &Args,
    registry: &Registry,
    out: &mut dyn Write,
) -> Result<Completion, Error> {
    let mut additions = args.files.additions();
    if args.roster.is_some() {
        additions.defaults.push("live.shape=false".to_owned());
    }
    if args.live || args.roster.is_some() {
        additions.overrides.push("network.model=live".to_owned());
    }
    let files = args.files.names()?;
    let is_suite = files != args.files.files || args.junit.is_some();
    if !is_suite {
        let scenarios = Scenario::load_all(&files, &additions, Purpose::Run, registry)?;
        let Finished { results, unfinished, .. } = run_all(args, &scenarios, &additions, out)?;
        return Ok(Completion::of(results.failures().chain(unfinished.values())));
    }

    args.junit.iter().try_for_each(|path| admit_junit_file(path))?;
    let (mut suite, scenarios) = Suite::load(&files, &additions, registry);
    let Finished { results, times, unfinished } = run_all(args, &scenarios, &additions, out)?;
    Completion::of(results.failures().chain(unfinished.values()));
    suite.add_results(&results, &times);
    unfinished.into_iter().for_each(|(file, why)| suite.add_unfinished(&file, why));
    // With --json, standard output has that one document alone.
    let text: &mut dyn Write = if args.delivery.json { &mut Printable(io::stderr()) } else { out };
    if args.shard.is_none_or(|shard| shard.number == 1) {
        suite.compare(&args.files.assignments, registry, text)?;
    }
    suite.finish(args.junit.as_deref(), text)
}

struct Finished {
    results: Results,
    /// The wall time of each point's runs, by its number.
    times: BTreeMap<usize, Duration>,
    /// The files that lack runs, each with what to say of that.
    unfinished: BTreeMap<String, String>,
}

/// Makes the runs, and saves and prints their results.
fn run_all(
    args: &Args,
    scenarios: &[Scenario],
    additions: &Additions,
    out: &mut dyn Write,
) -> Result<Finished, Error> {
    let batch = Batch { points: points(scenarios), shard: args.shard, trace: args.trace };
    batch.points.iter().try_for_each(|point| point.expect.admit_without_comparison("run"))?;
    let jobs = plan_jobs(&batch, args.jobs)?;
    let claim = |parent: &PathBuf| {
        let manifest = Manifest::new(scenarios, additions, &batch);
        Folder::claim_within(parent, manifest)
    };
    let (folder, journal) = args.out.as_ref().map(claim).transpose()?.unzip();
    let mut records =
        folder.as_ref().map_or(Ok(Records::new()), |folder| folder.records(&batch))?;
    let mut slots = batch.slots();
    if !records.is_empty() {
        eprintln!("Resuming: {} of {} runs are done.", records.len(), slots.len());
        slots.retain(|slot| !records.contains_key(slot));
    }

    let live_runner =
        LiveRunner::new(scenarios, additions, args.roster.as_deref(), args.key.as_deref())?;
    let (progress, provenance) = (Progress::new(slots.len()), Provenance::here());
    let times = Mutex::new(BTreeMap::<usize, Duration>::new());
    let save = |slot: Slot, stack, report, began: Instant| {
        *times.lock().expect("no holder panics").entry(slot.point + 1).or_default() +=
            began.elapsed();
        let mut record = Record::new(slot, provenance.clone(), stack, report);
        journal.iter().try_for_each(|journal| journal.append(&record))?;
        record.report.compute_times_ns = Vec::new();
        Ok::<_, Error>((slot, record))
    };
    let (live, simulated): (Vec<Slot>, Vec<Slot>) =
        slots.iter().partition(|slot| batch.points[slot.point].live.is_some());
    records.extend(in_parallel(simulated.len(), jobs, |index| {
        let (slot, began) = (simulated[index], Instant::now());
        let stack = batch.points[slot.point].stack();
        let report = batch.simulate(slot, stack, &progress, |run| match journal {
            Some(_) => run.record_compute(),
            None => run,
        })?;
        save(slot, stack, report, began)
    })?);
    let mut failure = None;
    for slot in live {
        let (point, began) = (batch.points[slot.point], Instant::now());
        let seed = run_seed(point.seed, slot.run);
        let report = match live_runner.run(
            slot.point,
            seed,
            batch.is_traced(point),
            progress.follow(&point.label),
        ) {
            Ok(report) => batch.thin_out(slot, report),
            // With no folder to resume from, the finished runs are printed first.
            Err(error) if folder.is_none() && !records.is_empty() => {
                failure = Some(error);
                break;
            }
            Err(error) => return Err(error),
        };
        let is_last = report.halted.is_some() && !live_runner.outlives_a_halt();
        records.extend([save(slot, None, report, began)?]);
        if is_last {
            break;
        }
    }
    drop((progress, live_runner));
    let mut missing = BTreeMap::<&str, usize>::new();
    for slot in batch.slots().iter().filter(|slot| !records.contains_key(slot)) {
        *missing.entry(&batch.points[slot.point].file).or_default() += 1;
    }
    let unfinished = missing.into_iter().map(|(file, count)| {
        let left = format::count(count, "run");
        (
            file.to_owned(),
            format!("the parties have ended, with {left} left of {}", paths::shown(file)),
        )
    });
    let unfinished = unfinished.collect();
    let results = args.delivery.deliver(scenarios, &batch, records, folder.as_ref(), out)?;
    failure.map_or(Ok(()), Err)?;
    Ok(Finished { results, times: times.into_inner().expect("no holder panics"), unfinished })
}
