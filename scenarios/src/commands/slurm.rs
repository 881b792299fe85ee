use std::io::Write;
use std::path::Path;

use uclab_runtime::registry::Registry;

use super::{Files, Verdict};
use crate::error::{BadInput, Error};
use crate::runner::{self, MAX_SHARDS};
use crate::scenario::{Purpose, points};

/// Slurm kills a job that outgrows its memory, and the estimate is rough.
const MEMORY_MARGIN: u64 = 2;
const LEAST_MEGABYTES: u64 = 256;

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
) -> Result<Verdict, Error> {
    let scenarios = args.files.load(Purpose::Run, registry)?;
    let megabytes = (runner::memory(&points(&scenarios)) >> 20).saturating_mul(MEMORY_MARGIN);
    let text = |path: &Path| {
        let refusal = || BadInput::new(format!("{} is not UTF-8", path.display()), "rename it");
        path.to_str().map(str::to_owned).ok_or_else(refusal)
    };
    let (program, folder) = (text(&std::env::current_exe()?)?, text(&std::env::current_dir()?)?);
    let mut command = vec![program, "run".into(), "--jobs=1".into(), format!("--out={}", args.out)];
    command.extend(args.trace.then(|| "--trace".into()));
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
        #SBATCH --job-name=uclab\n\
        #SBATCH --array=1-{shards}\n\
        #SBATCH --cpus-per-task=1\n\
        #SBATCH --mem={megabytes}M\n\
        #SBATCH --requeue\n\
        set -euo pipefail\n\
        cd {folder}\n\
        exec {command} --shard=\"$SLURM_ARRAY_TASK_ID/{shards}\" -- {files}\n",
        shards = args.shards,
        megabytes = megabytes.max(LEAST_MEGABYTES),
        folder = quoted(&[folder]),
        command = quoted(&command),
        files = quoted(&args.files.files),
    )?;
    Ok(Verdict::Held)
}
