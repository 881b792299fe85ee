use std::io::Write;
use std::path::Path;

use uclab_runtime::registry::Registry;

use super::{Completion, Files};
use crate::error::{BadInput, Error};
use crate::runner::{Batch, MAX_SHARDS, Shard};
use crate::scenario::{Purpose, points};

/// The largest array that Slurm takes, unless the cluster has raised its `MaxArraySize` of 1001.
const USUAL_MOST_TASKS: u64 = 1000;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    files: Files,
    /// The number of tasks in the array
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=MAX_SHARDS as u64))]
    shards: u64,
    /// The folder for all shards, on a file system that the nodes share
    #[arg(long, value_name = "DIR")]
    out: String,
    /// Record what happened when
    #[arg(long)]
    trace: bool,
}

pub(crate) fn execute(
    args: &Args,
    registry: &Registry,
    out: &mut dyn Write,
) -> Result<Completion, Error> {
    let scenarios = args.files.load(Purpose::Run, registry)?;
    let shard = Some(Shard { number: 1, count: args.shards as usize });
    let batch = Batch { points: points(&scenarios), shard, trace: args.trace };
    batch.points.iter().try_for_each(|point| point.expect.admit_without_comparison("run"))?;
    let array_size = if args.shards > USUAL_MOST_TASKS {
        let needed = args.shards + 1;
        format!(
            "# This array needs a MaxArraySize of {needed} in slurm.conf; the default is 1001.\n"
        )
    } else {
        String::new()
    };
    eprint!("{}", array_size.trim_start_matches("# "));
    let text = |path: &Path| {
        let refusal = || BadInput::new(format!("{} is not UTF-8", path.display()), "rename it");
        path.to_str().map(str::to_owned).ok_or_else(refusal)
    };
    let (program, folder) = (text(&std::env::current_exe()?)?, text(&std::env::current_dir()?)?);
    let mut command = vec![program, "run".into(), "--jobs=1".into(), format!("--out={}", args.out)];
    command.extend(args.trace.then(|| "--trace".into()));
    command.extend(registry.allows_programs.then(|| "--allow-exec".into()));
    command.extend(args.files.assignments.iter().map(|assignment| format!("--set={assignment}")));
    let quoted = |words: &[String]| {
        shlex::try_join(words.iter().map(String::as_str)).expect("arguments hold no NUL")
    };
    // Slurm reads no directive below the first command, and the user's text comes after it.
    write!(
        out,
        "#!/bin/bash\n\
        # Submit this with sbatch, and add your cluster's --partition and --time. A task that is\n\
        # submitted again resumes. When all have ended, run `uclab merge DIR --out DIR`.\n\
        {array_size}\
        #SBATCH --job-name=uclab\n\
        #SBATCH --array=1-{shards}\n\
        #SBATCH --cpus-per-task=1\n\
        #SBATCH --mem={megabytes}M\n\
        #SBATCH --requeue\n\
        set -euo pipefail\n\
        cd {folder}\n\
        exec {command} --shard=\"$SLURM_ARRAY_TASK_ID/{shards}\" -- {files}\n",
        shards = args.shards,
        megabytes = batch.memory().div_ceil(1 << 20),
        folder = quoted(&[folder]),
        command = quoted(&command),
        files = quoted(&args.files.files),
    )?;
    Ok(Completion::Held)
}
