use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use uclab_runtime::registry::Registry;

use super::{Delivery, Files, Verdict};
use crate::error::Error;
use crate::folder::{self, Folder, Manifest};
use crate::machine::Provenance;
use crate::runner::{Batch, Progress, Record, Records, Shard, in_parallel, plan_jobs};
use crate::scenario::{Purpose, points};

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
}

pub(crate) fn execute(
    args: &Args,
    registry: &Registry,
    out: &mut dyn Write,
) -> Result<Verdict, Error> {
    let scenarios = args.files.load(Purpose::Run, registry)?;
    let batch = Batch { points: points(&scenarios), shard: args.shard, trace: args.trace };
    let jobs = plan_jobs(&batch.points, args.jobs)?;
    let claim = |parent: &PathBuf| {
        let manifest = Manifest::new(&scenarios, &args.files.assignments, &batch);
        Folder::claim(&folder::path_for(parent, args.shard), manifest)
    };
    let (folder, journal) = args.out.as_ref().map(claim).transpose()?.unzip();
    let mut records =
        folder.as_ref().map_or(Ok(Records::new()), |folder| folder.records(&batch))?;
    let mut slots = batch.slots();
    if !records.is_empty() {
        eprintln!("Resuming: {} of {} runs are done.", records.len(), slots.len());
        slots.retain(|slot| !records.contains_key(slot));
    }

    let (progress, provenance) = (Progress::new(slots.len()), Provenance::here());
    let finished = in_parallel(slots.len(), jobs, |index| {
        let report = batch.simulate(slots[index], &progress, |run| match journal {
            Some(_) => run.record_compute(),
            None => run,
        })?;
        let mut record = Record::new(slots[index], provenance.clone(), report);
        journal.iter().try_for_each(|journal| journal.append(&record))?;
        record.report.compute_times_ns = Vec::new();
        Ok::<_, Error>((record.slot, record))
    })?;
    drop(progress);
    records.extend(finished);
    args.delivery.deliver(&scenarios, &batch, records, folder.as_ref(), out)
}
