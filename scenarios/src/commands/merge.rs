use std::io::Write;
use std::path::PathBuf;

use uclab_runtime::registry::Registry;

use super::{Completion, Delivery};
use crate::error::{BadInput, Error};
use crate::folder::{Folder, shard_folders};
use crate::output::format;
use crate::runner::{Batch, Records, Shard};
use crate::scenario::points;

const MOST_NAMED: usize = 20;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The folders that the shards were given as --out
    #[arg(required = true, value_name = "DIR")]
    folders: Vec<PathBuf>,
    #[command(flatten)]
    delivery: Delivery,
    /// Save the joined results in this folder, which may be the shards' own
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub(crate) fn execute(
    args: &Args,
    registry: &Registry,
    out: &mut dyn Write,
) -> Result<Completion, Error> {
    let shards = open_shards(&args.folders)?;
    let manifest = shards[0].1.manifest.with(None, shards[0].1.manifest.trace);
    let scenarios = manifest.scenarios(registry)?;
    let mut batch = Batch { points: points(&scenarios), shard: None, trace: manifest.trace };
    let (mut records, mut faults) = (Records::new(), Vec::new());
    let count = shards[0].0.count;
    for shard in (1..=count).map(|number| Shard { number, count }) {
        batch.shard = Some(shard);
        match Vec::from_iter(shards.iter().filter(|(own, _)| *own == shard).map(|(_, f)| f))[..] {
            [] => faults.push(format!("shard {shard} is missing")),
            [folder] => {
                let (done, all) = (folder.records(&batch)?, batch.slots().len());
                if done.len() < all {
                    faults.push(format!("shard {shard} has only {} of its {all} runs", done.len()));
                }
                records.extend(done);
            }
            ref folders => {
                let paths = format::list(folders.iter().map(|folder| folder.path.display()));
                faults.push(format!("shard {shard} is doubled, in {paths}"));
            }
        }
    }
    if !faults.is_empty() {
        let more = faults.drain(MOST_NAMED.min(faults.len())..).count();
        faults.extend((more > 0).then(|| format!("and {more} more")));
        let help = "give each shard once; run an unfinished one again, and it resumes";
        return Err(BadInput::new(faults.join("; "), help).into());
    }
    batch.shard = None;
    args.delivery.deliver_copy(&scenarios, &batch, records, args.out.as_deref(), manifest, out)
}

/// At least one, and all of one command.
fn open_shards(parents: &[PathBuf]) -> Result<Vec<(Shard, Folder)>, BadInput> {
    let mut shards: Vec<(Shard, Folder)> = Vec::new();
    for parent in parents {
        let mut paths = shard_folders(parent);
        paths.extend(paths.is_empty().then(|| parent.clone()));
        for path in paths {
            let folder = Folder::open(&path)?;
            let help = "give only the folders of one `uclab run --shard I/N --out DIR`";
            let refuse = |what: String| BadInput::new(format!("{} {what}", path.display()), help);
            let shard = folder.manifest.shard.ok_or_else(|| refuse("holds no shard".into()))?;
            if let Some((first, known)) = shards.first() {
                let like = known
                    .manifest
                    .with(Some(Shard { count: first.count, ..shard }), known.manifest.trace);
                if let Some((what, _)) = folder.manifest.difference(&like) {
                    return Err(refuse(format!(
                        "does not go with {}: it is of {what}",
                        known.path.display()
                    )));
                }
            }
            shards.push((shard, folder));
        }
    }
    Ok(shards)
}
