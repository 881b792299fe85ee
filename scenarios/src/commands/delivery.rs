//! The end of `run`, `merge` and `replay`: judging, saving and printing.

use std::io::Write;
use std::path::Path;

use super::Completion;
use crate::error::{BadInput, Error};
use crate::folder::{Folder, Manifest};
use crate::output;
use crate::results::Results;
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
        let results = batch.assemble(records, self.strict);
        folder
            .iter()
            .filter(|_| is_whole)
            .try_for_each(|folder| folder.publish(scenarios, &results))?;
        output::print(&results, self.json, out)?;
        out.flush()?;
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
