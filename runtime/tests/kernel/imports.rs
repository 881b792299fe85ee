//! The runtime's imports run one way.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

type Graph = BTreeMap<String, BTreeSet<String>>;

/// The code of each module below `folder`, by its path, without comments and tests.
fn modules(folder: &Path, prefix: &str, found: &mut BTreeMap<String, String>) {
    for entry in folder.read_dir().unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap();
        if path.is_dir() {
            modules(&path, &format!("{prefix}{name}::"), found);
        } else if !["lib", "tests"].contains(&name) {
            let text = std::fs::read_to_string(&path).unwrap();
            let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap().lines();
            let code = Vec::from_iter(code.filter(|line| !line.trim_start().starts_with("//")));
            let module = if name == "mod" {
                prefix.trim_end_matches(':').to_owned()
            } else {
                format!("{prefix}{name}")
            };
            found.insert(module, code.join("\n"));
        }
    }
}

fn imports() -> Graph {
    let mut code = BTreeMap::new();
    modules(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), "", &mut code);
    let mut graph = Graph::new();
    for (module, text) in &code {
        assert!(!text.contains("super::"), "{module} hides an import behind `super`");
        // A macro's paths are those of the crates that use it.
        for path in text.replace("$crate::", "").split("crate::").skip(1) {
            let is_start = |other: &&String| {
                let rest = path.strip_prefix(other.as_str());
                rest.is_some_and(|rest| {
                    !rest.starts_with(|c: char| c.is_alphanumeric() || c == '_')
                })
            };
            let target = code.keys().filter(is_start).max_by_key(|other| other.len());
            let target =
                target.unwrap_or_else(|| panic!("{module} imports by way of the crate's root"));
            graph.entry(module.clone()).or_default().insert(target.clone());
        }
    }
    graph
}

/// The nodes that are on a circle, or lead to one.
fn circles(mut graph: Graph) -> Vec<String> {
    loop {
        let before = BTreeSet::from_iter(graph.keys().cloned());
        graph.retain(|node, targets| {
            targets.iter().any(|target| target != node && before.contains(target))
        });
        if graph.len() == before.len() {
            return graph.into_keys().collect();
        }
    }
}

#[test]
fn no_file_or_folder_imports_itself_by_way_of_others() {
    let (files, mut folders) = (imports(), Graph::new());
    assert!(files["kernel::routing"].contains("kernel::scheduler"));
    let top = |module: &String| module.split("::").next().unwrap().to_owned();
    for (module, targets) in &files {
        folders.entry(top(module)).or_default().extend(targets.iter().map(top));
    }
    assert_eq!([circles(files), circles(folders)], [[""; 0]; 2]);
}

#[test]
fn a_circle_is_found() {
    let edges = [("a", "b"), ("b", "a"), ("c", "d")];
    let graph = edges.map(|(from, to)| (from.to_owned(), [to.to_owned()].into()));
    assert_eq!(circles(graph.into()), ["a", "b"]);
}
