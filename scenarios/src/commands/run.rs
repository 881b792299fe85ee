use std::io::Write;
use std::num::NonZeroUsize;

use uclab_runtime::registry::Registry;

use super::{Files, Verdict};
use crate::error::Error;
use crate::output::{json, table};
use crate::runner;
use crate::scenario::{Point, Purpose};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    files: Files,
    /// Print one JSON document instead of tables
    #[arg(long)]
    json: bool,
    /// Runs at a time [default: 1 with measured compute, else one per core]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Exit with status 1 unless every run is a success
    #[arg(long)]
    strict: bool,
}

pub(crate) fn execute(
    args: &Args,
    registry: &Registry,
    out: &mut dyn Write,
) -> Result<Verdict, Error> {
    let scenarios = args.files.load(Purpose::Run, registry)?;
    let points: Vec<&Point> = scenarios.iter().flat_map(|scenario| &scenario.points).collect();
    let results = runner::run_all(&points, args.jobs, args.strict)?;
    if args.json {
        json::write_results(&results, out)?;
    } else {
        let mut rest = &results[..];
        for scenario in &scenarios {
            let own = rest.split_off(..scenario.points.len()).expect("one result per point");
            table::write(scenario, own, out)?;
        }
    }
    out.flush()?;
    Ok(Verdict::of(results.iter().flat_map(|result| &result.failures)))
}
