//! The scenarios below a folder.

use std::path::Path;

use walkdir::{DirEntry, WalkDir};

use crate::bundled;
use crate::error::BadInput;

/// TOML files that other tools keep beside scenarios.
const NO_SCENARIOS: [&str; 4] = ["Cargo.toml", "clippy.toml", "rustfmt.toml", "pyproject.toml"];

/// Hidden folders, those of a build and those of results have copies of scenarios at most.
fn may_hold_scenarios(entry: &DirEntry) -> bool {
    let has = |name| entry.path().join(name).is_file();
    let is_hidden = entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".");
    let is_made =
        has("CACHEDIR.TAG") || has("pyvenv.cfg") || has("manifest.json") && has("runs.jsonl");
    !is_hidden && !is_made
}

fn files_below(folder: &str) -> Result<Vec<String>, BadInput> {
    let refusal = |why: String| BadInput::new(format!("cannot list {folder}: {why}"), "mend that");
    let mut files = Vec::new();
    let entries = WalkDir::new(folder).follow_links(true).sort_by_file_name();
    for entry in entries.into_iter().filter_entry(may_hold_scenarios) {
        let entry = entry.map_err(|error| refusal(error.to_string()))?;
        let is_toml = entry.path().extension().is_some_and(|own| own.eq_ignore_ascii_case("toml"));
        let is_another_tools = NO_SCENARIOS.iter().any(|name| entry.file_name() == *name);
        if entry.file_type().is_file() && is_toml && !is_another_tools {
            let not_text = || refusal(format!("{} is not UTF-8", entry.path().display()));
            files.push(entry.path().to_str().ok_or_else(not_text)?.to_owned());
        }
    }
    Ok(files)
}

/// The scenarios in the order of their paths, if `name` is a folder or a bundled folder.
pub(crate) fn members(name: &str) -> Result<Option<Vec<String>>, BadInput> {
    let path = Path::new(name);
    let mut files = if path.is_dir() { files_below(name)? } else { Vec::new() };
    if files.is_empty() && !path.is_file() {
        files = bundled::in_folder(name);
    }
    // A folder of results may well be called as the bundled scenario that they are of.
    if files.is_empty() && path.is_dir() && bundled::find(name).is_none() {
        let help = "give a folder with scenario files, which end in .toml";
        return Err(BadInput::new(format!("there is no scenario below {name}"), help));
    }
    Ok(Some(files).filter(|files| !files.is_empty()))
}

/// `names` with each folder's scenarios in its place.
pub(crate) fn expand(names: &[String]) -> Result<Vec<String>, BadInput> {
    let mut files = Vec::new();
    for name in names {
        files.extend(members(name)?.unwrap_or_else(|| vec![name.clone()]));
    }
    Ok(files)
}
