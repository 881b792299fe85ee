use std::io::Write;
use std::path::PathBuf;

use uclab_runtime::registry::Registry;
use uclab_runtime::sim::RunReport;

use super::{Completion, Delivery};
use crate::error::Error;
use crate::folder::Folder;
use crate::machine;
use crate::output::format;
use crate::results::migration;
use crate::runner::{Batch, Progress, Record, Records, in_parallel, plan_jobs};
use crate::scenario::{Feature, points};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A folder that `uclab run --out` wrote
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    #[command(flatten)]
    delivery: Delivery,
    /// Record what happened when, even if the first run did not
    #[arg(long)]
    trace: bool,
    /// Save the replayed results in this other folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub(crate) fn execute(
    args: &Args,
    registry: &Registry,
    out: &mut dyn Write,
) -> Result<Completion, Error> {
    let folder @ Folder { manifest, .. } = &Folder::open(&args.folder)?;
    let scenarios = manifest.scenarios(registry)?;
    let (shard, trace) = (manifest.shard, manifest.trace || args.trace);
    let batch = Batch { points: points(&scenarios), shard, trace };
    batch.points.iter().try_for_each(|point| point.admit(Feature::Replay))?;
    let recorded = Vec::from_iter(folder.records(&batch)?.into_values());
    // Nothing is measured, so runs cannot disturb each other.
    let jobs = plan_jobs(&batch, machine::cores().try_into().ok())?;
    let progress = Progress::new(recorded.len());
    let replayed = in_parallel(recorded.len(), jobs, |index| {
        let Record { slot, provenance, stack, report, .. } = &recorded[index];
        let times = &report.compute_times_ns;
        let mut again =
            batch.simulate(*slot, *stack, &progress, |run| run.replay_compute(times.clone()))?;
        again.compute_times_ns.clone_from(times);
        // Hashes compare only within one version.
        if provenance.version != machine::VERSION {
            again.trace_hash.clone_from(&report.trace_hash);
        }
        if report.preparation.is_none() {
            // It was recorded before runs had this.
            again.preparation = None;
        }
        if migration::is_before_0_2(&provenance.version) {
            migration::remove_later_fields(&mut again);
        }
        Ok::<_, Error>(Record::new(*slot, provenance.clone(), *stack, again))
    })?;
    drop(progress);

    let differing =
        recorded.iter().zip(&replayed).filter(|(a, b)| untraced(&a.report) != untraced(&b.report));
    let differences = Vec::from_iter(differing.map(|(Record { slot, provenance, .. }, _)| {
        let (point, version) = (batch.points[slot.point], &provenance.version);
        point.blame(
            &point.place,
            format!("run {} is not as uclab {version} recorded it", slot.run + 1),
        )
    }));
    if !differences.is_empty() {
        return Ok(Completion::of(&differences));
    }
    eprintln!(
        "Replayed {} of {}, exactly.",
        replayed.len(),
        format::count(batch.slots().len(), "run")
    );
    let records = Records::from_iter(replayed.into_iter().map(|record| (record.slot, record)));
    let copy = args.out.as_deref();
    args.delivery.deliver_copy(&scenarios, &batch, records, copy, manifest.with(shard, trace), out)
}

fn untraced(report: &RunReport) -> RunReport {
    let mut report = report.clone();
    report.trace = None;
    for phase in &mut report.phases {
        phase.critical_path = None;
        if let Some(load) = &mut phase.load {
            load.slowest = None;
        }
    }
    report
}
