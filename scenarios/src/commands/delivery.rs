//! The end of `run`, `merge` and `replay`: judging, saving and printing.

use std::io::Write;
use std::path::Path;

use super::Completion;
use crate::error::{BadInput, Error};
use crate::folder::{Folder, Manifest};
use crate::output;
use crate::output::terminal::one_line;
use crate::report::paper;
use crate::results::Results;
use crate::results::request::{NamedFigure, Print};
use crate::runner::{Batch, Records};
use crate::scenario::Scenario;

#[derive(clap::Args)]
pub(super) struct Delivery {
    /// Print one JSON document instead of tables
    #[arg(long)]
    pub(super) json: bool,
    /// Exit with status 1 unless every run is a success
    #[arg(long)]
    strict: bool,
}

impl Delivery {
    pub(super) fn deliver(
        &self,
        scenarios: &[Scenario],
        batch: &Batch,
        records: Records,
        folder: Option<&Folder>,
        out: &mut dyn Write,
    ) -> Result<Results, Error> {
        let is_whole = records.len() == batch.slots().len();
        let mut results = batch.assemble(records, self.strict);
        results.figures = figures(scenarios, batch, &results);
        let folder = folder.filter(|_| is_whole);
        folder.iter().try_for_each(|folder| folder.publish(scenarios, &results))?;
        output::print(&results, self.json, out)?;
        out.flush()?;
        if let Some(folder) =
            folder.filter(|_| !results.figures.is_empty() && batch.shard.is_none())
        {
            // The runs are saved, and a figure that cannot be drawn takes nothing from them.
            let home = folder.path.join("figures");
            let failures = paper::save_all(&results, Print::default(), &home)?;
            failures
                .iter()
                .for_each(|failure| eprintln!("warning: {}", one_line(&failure.to_string())));
            eprintln!("The figures are in {}.", home.display());
        }
        Ok(results)
    }

    /// For runs that were made elsewhere, and that go into the folder `copy` too.
    pub(super) fn deliver_copy(
        &self,
        scenarios: &[Scenario],
        batch: &Batch,
        records: Records,
        copy: Option<&Path>,
        manifest: Manifest,
        out: &mut dyn Write,
    ) -> Result<Completion, Error> {
        let (folder, journal) = copy.map(|path| Folder::claim(path, manifest)).transpose()?.unzip();
        if let Some((folder, journal)) = folder.as_ref().zip(journal.as_ref()) {
            let there = folder.records(batch)?;
            if there
                .iter()
                .any(|(slot, own)| records.get(slot).is_none_or(|new| new.report != own.report))
            {
                let cause = format!("{} holds other runs of this scenario", folder.path.display());
                return Err(BadInput::new(cause, "choose another folder").into());
            }
            let mut new = records.values().filter(|record| !there.contains_key(&record.slot));
            new.try_for_each(|record| journal.append(record))?;
        }
        let results = self.deliver(scenarios, batch, records, folder.as_ref(), out)?;
        Ok(Completion::of(results.failures()))
    }
}

/// The figures of `scenarios`, each with its file as `results` call that.
fn figures(scenarios: &[Scenario], batch: &Batch, results: &Results) -> Vec<NamedFigure> {
    let as_in_results = |figure: &NamedFigure| {
        let mut points = results.points.iter();
        let point = points.find(|point| batch.points[point.number - 1].file == figure.file)?;
        Some(NamedFigure { file: point.file.clone(), ..figure.clone() })
    };
    scenarios.iter().flat_map(|scenario| &scenario.figures).filter_map(as_in_results).collect()
}
