//! Rebuilds when a bundled scenario changes, which `include_dir` cannot ask for by itself.

fn main() {
    for folder in ["latency", "compare", "faults", "attacks", "uc"] {
        println!("cargo::rerun-if-changed={folder}");
    }
}
