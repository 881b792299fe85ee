//! The folder of `--out`. Its manifest says whose it is, its journal holds every finished run, and
//! all other files are made from those two.

mod journal;
mod manifest;

use std::fs::{self, File, Permissions};
use std::io::{self, BufReader, BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

pub(crate) use journal::Journal;
pub(crate) use manifest::Manifest;
use serde::de::DeserializeOwned;

use crate::error::{BadInput, Error};
use crate::output::{chrome, csv, json};
use crate::results::{FORMAT, Results, migration, paths};
use crate::runner::{Batch, Records, Shard};
use crate::scenario::{Scenario, resolved_files};

const MANIFEST: &str = "manifest.json";
const JOURNAL: &str = "runs.jsonl";
const RESULTS: &str = "results.json";
const TABLE: &str = "results.csv";
const RESOLVED: &str = "resolved";
const TRACES: &str = "traces";
const SHARD_PREFIX: &str = "shard-";

pub(crate) struct Folder {
    pub(crate) path: PathBuf,
    pub(crate) manifest: Manifest,
}

/// Replaces `path` in one step, so that it is never seen half written.
pub(crate) fn write_whole(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), Error> {
    let attempt = || {
        let folder =
            path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        // The user's umask decides who may read it, as for any new file.
        let everyone = Permissions::from_mode(0o666);
        let draft = tempfile::Builder::new().permissions(everyone).tempfile_in(folder)?;
        let mut writer = BufWriter::new(draft.as_file());
        write(&mut writer)?;
        writer.into_inner()?.sync_all()?;
        draft.persist(path)?;
        Ok(())
    };
    attempt().map_err(Error::saving(path))
}

/// Reads a stored document, unless a later version wrote it.
fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T, BadInput> {
    #[derive(serde::Deserialize)]
    struct Versioned {
        format: u32,
    }
    fn read<T: DeserializeOwned>(path: &Path) -> io::Result<T> {
        Ok(serde_json::from_reader(BufReader::new(File::open(path)?))?)
    }
    let unreadable = |error| {
        let help = "give a folder that `uclab run --out` wrote";
        BadInput::new(format!("cannot read {}: {error}", path.display()), help)
    };
    match read::<Versioned>(path).map_err(unreadable)?.format {
        FORMAT => read(path).map_err(unreadable),
        other => Err(BadInput::new(
            format!(
                "{} has format {other}, and this version reads format {FORMAT}",
                path.display()
            ),
            "upgrade uclab",
        )),
    }
}

/// The results in a folder, or in a file that `--json` printed.
pub(crate) fn read_results(path: &Path) -> Result<Results, BadInput> {
    let refuse = |what, help| Err(BadInput::new(format!("{} {what}", path.display()), help));
    let merge = "join them first, with `uclab merge DIR... --out DIR`";
    let file = if path.is_dir() { path.join(RESULTS) } else { path.to_owned() };
    if !file.exists() && path.join(MANIFEST).exists() {
        return refuse("is not finished", "run the same `uclab run` again, which resumes");
    }
    if !file.exists() && !shard_folders(path).is_empty() {
        return refuse("holds shards", merge);
    }
    let mut results: Results = read_json(&file)?;
    if results.shard.is_some_and(|shard| shard.count > 1) {
        return refuse("is one shard of several", merge);
    }
    if migration::is_before_0_2(&results.provenance.version) {
        results.points.iter_mut().for_each(migration::upgrade_point);
    }
    paths::shorten(&mut results.points);
    Ok(results)
}

pub(crate) fn shard_folders(parent: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(parent).into_iter().flatten().flatten();
    let shards =
        entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(SHARD_PREFIX));
    let mut paths = Vec::from_iter(shards.map(|e| e.path()).filter(|p| p.join(MANIFEST).exists()));
    paths.sort();
    paths
}

impl Folder {
    pub(crate) fn open(path: &Path) -> Result<Self, BadInput> {
        Ok(Self { path: path.to_owned(), manifest: read_json(&path.join(MANIFEST))? })
    }

    /// Claims `parent`, or for a shard that shard's folder within it. All that `parent` holds must
    /// be of one command, since `merge` and `report` take it for that.
    pub(crate) fn claim_within(
        parent: &Path,
        manifest: Manifest,
    ) -> Result<(Self, Journal), Error> {
        let own = parent.join(MANIFEST).exists().then(|| parent.to_owned());
        // Every shard has passed this test, so one stands for all.
        for path in own.into_iter().chain(shard_folders(parent).into_iter().take(1)) {
            let there = Self::open(&path)?.manifest;
            let same_split =
                |shard: Shard| manifest.shard.map(|own| Shard { count: own.count, ..shard });
            let like = manifest.with(there.shard.and_then(same_split), manifest.trace);
            if let Some((what, help)) = there.difference(&like) {
                let cause = format!("{} holds the results of {what}", parent.display());
                return Err(BadInput::new(cause, help).into());
            }
        }
        let below =
            |Shard { number, count }| parent.join(format!("{SHARD_PREFIX}{number}-of-{count}"));
        Self::claim(&manifest.shard.map_or_else(|| parent.to_owned(), below), manifest)
    }

    /// Makes `path` the folder of `manifest`, unless it is another's, and keeps other processes
    /// out for as long as the journal lives.
    pub(crate) fn claim(path: &Path, manifest: Manifest) -> Result<(Self, Journal), Error> {
        let refuse =
            |what: String, help: &str| BadInput::new(format!("{} {what}", path.display()), help);
        let admit = || match path.join(MANIFEST).exists() {
            true => match Self::open(path)?.manifest.difference(&manifest) {
                Some((what, help)) => Err(refuse(format!("holds the results of {what}"), help)),
                None => Ok(()),
            },
            false => {
                let has_runs = fs::metadata(path.join(JOURNAL)).is_ok_and(|file| file.len() > 0);
                let taken = [RESULTS, TABLE, RESOLVED, TRACES]
                    .into_iter()
                    .find(|name| path.join(name).exists());
                let refusal = |name| {
                    refuse(format!("has a {name} and no {MANIFEST}"), "choose another folder")
                };
                taken.or(has_runs.then_some(JOURNAL)).map_or(Ok(()), |name| Err(refusal(name)))
            }
        };
        // Before anything is touched, and again once no other process can get in between.
        admit()?;
        fs::create_dir_all(path).map_err(Error::saving(path))?;
        let journal = Journal::open(&path.join(JOURNAL))?;
        admit()?;
        if !path.join(MANIFEST).exists() {
            write_whole(&path.join(MANIFEST), |out| json::write(&manifest, out))?;
        }
        Ok((Self { path: path.to_owned(), manifest }, journal))
    }

    /// The finished runs of `batch`.
    pub(crate) fn records(&self, batch: &Batch) -> Result<Records, BadInput> {
        journal::read(&self.path.join(JOURNAL), batch)
    }

    /// Writes the files that are for the user.
    pub(crate) fn publish(&self, scenarios: &[Scenario], results: &Results) -> Result<(), Error> {
        for (name, text) in resolved_files(scenarios) {
            write_whole(&self.path.join(RESOLVED).join(name), |out| {
                out.write_all(text.as_bytes())
            })?;
        }
        for point in &results.points {
            for (run, report) in (1..).zip(&point.runs) {
                if let Some(trace) = &report.trace {
                    let name = format!("point-{}-run-{run}.json", point.number);
                    write_whole(&self.path.join(TRACES).join(name), |out| {
                        chrome::write(report, trace, out)
                    })?;
                }
            }
        }
        write_whole(&self.path.join(TABLE), |out| csv::write_results(results, out))?;
        // Last, as it marks the folder as finished.
        write_whole(&self.path.join(RESULTS), |out| json::write(results, out))
    }
}
