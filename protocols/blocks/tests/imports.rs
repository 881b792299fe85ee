//! No folder of a protocol crate imports itself by way of others, and within a functionality no file does.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

type Graph = BTreeMap<String, BTreeSet<String>>;

/// The sources at or below `path`, without tests.
fn sources(path: &Path) -> Vec<PathBuf> {
    if path.is_dir() {
        return path
            .read_dir()
            .unwrap()
            .flat_map(|entry| sources(&entry.unwrap().path()))
            .collect();
    }
    let is_source = path.extension().is_some_and(|end| end == "rs") && !path.ends_with("tests.rs");
    Vec::from_iter(is_source.then(|| path.to_owned()))
}

/// The names that follow `prefix` in `code`, also in a list such as `crate::{a, b}`.
fn names_after(code: &str, prefix: &str) -> Vec<String> {
    let is_in_a_name = |c: char| c.is_alphanumeric() || c == '_';
    let mut names = Vec::new();
    for rest in code.split(prefix).skip(1) {
        let list = rest.strip_prefix('{').and_then(|list| list.split('}').next());
        for item in list.map_or(vec![rest], |list| list.split(',').collect()) {
            names.push(item.trim_start().chars().take_while(|&c| is_in_a_name(c)).collect());
        }
    }
    names
}

/// Which entries of `folder` import which. `prefix` is the folder's path in its crate. A name that
/// is no entry comes from the file that heads the folder, which is listed as `mod`.
fn imports(folder: &Path, prefix: &str) -> Graph {
    let name = |path: &Path| path.file_stem().unwrap().to_str().unwrap().to_owned();
    let entries = Vec::from_iter(folder.read_dir().unwrap().map(|entry| entry.unwrap().path()));
    let names = BTreeSet::from_iter(entries.iter().map(|entry| name(entry)));
    let mut graph = Graph::from([("mod".to_owned(), names.clone())]);
    for entry in entries.iter().filter(|entry| !["mod", "lib"].contains(&&*name(entry))) {
        for file in sources(entry) {
            let text = std::fs::read_to_string(&file).unwrap();
            let lines = text.split("#[cfg(test)]\nmod tests {").next().unwrap().lines();
            let code = String::from_iter(lines.filter(|line| !line.trim_start().starts_with("//")));
            let mut used = names_after(&code, prefix);
            if file == *entry || file == entry.join("mod.rs") {
                used.extend(names_after(&code, "super::"));
            }
            let target = |used: String| if names.contains(&used) { used } else { "mod".to_owned() };
            graph.entry(name(entry)).or_default().extend(used.into_iter().map(target));
        }
    }
    graph
}

/// The nodes that are on a circle, or lead to one.
fn circles(mut graph: Graph) -> Vec<String> {
    let is_a_sink = |graph: &Graph, node: &String| {
        graph[node].iter().all(|to| to == node || !graph.contains_key(to))
    };
    while let Some(sink) = graph.keys().find(|node| is_a_sink(&graph, node)).cloned() {
        graph.remove(&sink);
    }
    graph.into_keys().collect()
}

fn protocols() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

#[test]
fn no_folder_is_in_a_circle() {
    for name in ["primitives", "blocks", "bbs", "ecdsa"] {
        let mut graph = imports(&protocols().join(name).join("src"), "crate::");
        // The crate's root has only aliases and exports.
        graph.remove("mod");
        assert!(graph.values().any(|targets| targets.len() > 1), "{name}");
        assert_eq!(circles(graph), [""; 0], "{name}");
    }
}

#[test]
fn a_functionality_runs_from_its_interface_to_the_file_that_registers_it() {
    let blocks = ["base_ot", "broadcast", "commit", "keygen", "ot", "zero", "zk"]
        .map(|name| ("blocks", name));
    for (home, name) in
        [&blocks[..], &[("bbs", "prep"), ("bbs", "setup"), ("ecdsa", "inverse")]].concat()
    {
        let graph =
            imports(&protocols().join(home).join("src").join(name), &format!("crate::{name}::"));
        assert!(
            graph.values().filter(|targets| targets.contains("interface")).count() > 2,
            "{name}"
        );
        assert_eq!(circles(graph), [""; 0], "{name}");
    }
}

#[test]
fn a_circle_is_found() {
    let edge = |from: &str, to: &str| (from.to_owned(), BTreeSet::from([to.to_owned()]));
    assert_eq!(circles([edge("a", "b"), edge("b", "a"), edge("c", "d")].into()), ["a", "b"]);
    assert_eq!(names_after("use crate::{a, b};use crate::c::D;", "crate::"), ["a", "b", "c"]);
}
