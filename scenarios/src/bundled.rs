//! The scenarios that are built into the binary, by names such as `latency/wan`.

use include_dir::{Dir, include_dir};

static FOLDERS: &[(&str, Dir)] = &[
    ("latency", include_dir!("$CARGO_MANIFEST_DIR/latency")),
    ("compare", include_dir!("$CARGO_MANIFEST_DIR/compare")),
    ("faults", include_dir!("$CARGO_MANIFEST_DIR/faults")),
    ("attacks", include_dir!("$CARGO_MANIFEST_DIR/attacks")),
    ("papers", include_dir!("$CARGO_MANIFEST_DIR/papers")),
    ("uc", include_dir!("$CARGO_MANIFEST_DIR/uc")),
];

/// Every bundled file's path and contents.
fn files() -> impl Iterator<Item = (String, &'static str)> {
    FOLDERS.iter().flat_map(|(folder, dir)| {
        dir.files().filter_map(move |file| {
            Some((format!("{folder}/{}", file.path().to_str()?), file.contents_utf8()?))
        })
    })
}

/// The file at `path`, such as a matrix beside a scenario.
pub(crate) fn file(path: &str) -> Option<&'static str> {
    files().find(|(known, _)| known == path).map(|(_, text)| text)
}

/// Every scenario's name and text.
pub(crate) fn scenarios() -> impl Iterator<Item = (String, &'static str)> {
    files().filter_map(|(path, text)| Some((path.strip_suffix(".toml")?.to_owned(), text)))
}

/// The names of the scenarios in the folder called `name`.
pub(crate) fn in_folder(name: &str) -> Vec<String> {
    let prefix = format!("{}/", name.trim_end_matches('/').to_lowercase());
    scenarios().map(|(name, _)| name).filter(|name| name.starts_with(&prefix)).collect()
}

/// The scenario called `name`. Its folder and `.toml` may be left out: no two share a file name.
pub(crate) fn find(name: &str) -> Option<(String, &'static str)> {
    let name = name.to_lowercase();
    let name = name.strip_suffix(".toml").unwrap_or(&name);
    scenarios().find(|(full, _)| full == name || full.rsplit('/').next() == Some(name))
}
