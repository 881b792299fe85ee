use std::io::Write;

use uclab_runtime::registry::Registry;

use super::{Completion, Files};
use crate::error::Error;
use crate::machine;
use crate::output::terminal::one_line;
use crate::output::{format, new_table};
use crate::runner::Batch;
use crate::scenario::Purpose;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    files: Files,
}

pub(crate) fn execute(
    args: &Args,
    registry: &Registry,
    out: &mut dyn Write,
) -> Result<Completion, Error> {
    let available = machine::memory();
    // Of all commands, `explore` has a use for the most keys.
    for scenario in args.files.load(Purpose::Explore, registry)? {
        let header = ["point", "settings", "protocol", "parties", "runs", "memory", "caveats"];
        let mut table = new_table(header);
        for (index, point) in scenario.points.iter().enumerate() {
            let mut caveats = point.caveats.clone();
            if point.memory() > available {
                caveats.push(format!("this machine has only {}", format::memory(available)));
            }
            table.add_row([
                (index + 1).to_string(),
                one_line(&point.label),
                point.spec.name().to_owned(),
                point.parties.len().to_string(),
                point.runs.to_string(),
                format::memory(point.memory()),
                caveats.join("; "),
            ]);
        }
        let points = format::count(scenario.points.len(), "point");
        writeln!(out, "{} is valid, with {points}\n{}", scenario.file, table.trim_fmt())?;
        let memory = format::memory(Batch::of(&Vec::from_iter(&scenario.points)).memory());
        writeln!(out, "All of it needs about {memory}, at one run at a time.")?;
    }
    Ok(Completion::Held)
}
