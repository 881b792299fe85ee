use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use uclab_runtime::registry::Registry;

use super::{Completion, Delivery, Files};
use crate::error::Error;
use crate::folder::{Folder, Manifest};
use crate::live::LiveRunner;
use crate::machine::Provenance;
use crate::output::format;
use crate::runner::{
    Batch, Progress, Record, Records, Shard, Slot, in_parallel, plan_jobs, thin_out,
};
use crate::scenario::{Purpose, Scenario, points, run_seed};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    files: Files,
    #[command(flatten)]
    delivery: Delivery,
    /// Save each run in this folder as it ends, and the results. The same command resumes
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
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
    let scenarios = Scenario::load_all(&args.files.files, &additions, Purpose::Run, registry)?;
    let batch = Batch { points: points(&scenarios), shard: args.shard, trace: args.trace };
    batch.points.iter().try_for_each(|point| point.expect.admit_without_comparison("run"))?;
    let jobs = plan_jobs(&batch, args.jobs)?;
    let claim = |parent: &PathBuf| {
        let manifest = Manifest::new(&scenarios, &additions, &batch);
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
        LiveRunner::new(&scenarios, &additions, args.roster.as_deref(), args.key.as_deref())?;
    let (progress, provenance) = (Progress::new(slots.len()), Provenance::here());
    let save = |slot, stack, report| {
        let mut record = Record::new(slot, provenance.clone(), stack, report);
        journal.iter().try_for_each(|journal| journal.append(&record))?;
        record.report.compute_times_ns = Vec::new();
        Ok::<_, Error>((slot, record))
    };
    let (live, simulated): (Vec<Slot>, Vec<Slot>) =
        slots.iter().partition(|slot| batch.points[slot.point].live.is_some());
    records.extend(in_parallel(simulated.len(), jobs, |index| {
        let slot = simulated[index];
        let stack = batch.points[slot.point].stack();
        let report = batch.simulate(slot, stack, &progress, |run| match journal {
            Some(_) => run.record_compute(),
            None => run,
        })?;
        save(slot, stack, report)
    })?);
    let mut failure = None;
    for slot in live {
        let point = batch.points[slot.point];
        let seed = run_seed(point.seed, slot.run);
        let report =
            match live_runner.run(slot.point, seed, args.trace, progress.follow(&point.label)) {
                Ok(report) => thin_out(slot, report),
                // With no folder to resume from, the finished runs are printed first.
                Err(error) if folder.is_none() && !records.is_empty() => {
                    failure = Some(error);
                    break;
                }
                Err(error) => return Err(error),
            };
        let is_last = report.halted.is_some() && !live_runner.outlives_a_halt();
        records.extend([save(slot, None, report)?]);
        if is_last {
            break;
        }
    }
    drop((progress, live_runner));
    let missing = batch.slots().len() - records.len();
    let verdict = args.delivery.deliver(&scenarios, &batch, records, folder.as_ref(), out)?;
    failure.map_or(Ok(()), Err)?;
    let unfinished = format!("the parties have ended, with {} left", format::count(missing, "run"));
    Ok(if missing == 0 { verdict } else { Completion::of([&unfinished]) })
}
