//! Rebuilds when a bundled scenario or the template changes, which `include_dir` cannot ask for by itself.

fn main() {
    for folder in ["latency", "compare", "faults", "attacks", "papers", "uc", "template"] {
        println!("cargo::rerun-if-changed={folder}");
    }
}
